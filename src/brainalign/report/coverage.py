"""Words against samples, to see that the clocks agree."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from brainalign.core.timeline import Timeline, run_ranges
from brainalign.report.canvas import new_figure
from brainalign.report.style import BLUE, VERMILLION, without_frame


def words_against_samples(words: pd.DataFrame, timeline: Timeline, title: str) -> Figure:
    """words: each one's untrimmed `sample`, or -1, and whether it is `covered`."""
    figure = new_figure(4)
    above, below = figure.subplots(2, sharex=True, height_ratios=[2, 1])
    inside, covered = words[words["sample"] >= 0], words["covered"] == 1
    # A word outside the recording is drawn at the edge that it lies beyond.
    at = words["sample"].where(words["sample"] >= 0).ffill().fillna(0)
    for chosen, colour, label in [
        (covered, BLUE, "covered"),
        (~covered, VERMILLION, "context only"),
    ]:
        label = f"{chosen.sum():,} words {label}"
        above.plot(
            at[chosen], words.index[chosen] + 1, ".", color=colour, markersize=3, label=label
        )
    counts = np.bincount(inside["sample"], minlength=timeline.n_samples)
    below.stairs(counts, fill=True, color=BLUE)
    head, tail = timeline.trim
    for axes in (above, below):
        for run in run_ranges(timeline.runs):
            axes.axvline(run.start, color="grey", linewidth=0.7)
            for start, width in [(run.start, head), (run.stop - tail, tail)]:
                axes.axvspan(start, start + width, color="grey", alpha=0.25, linewidth=0)
        without_frame(axes)
    above.set_ylabel("Word number")
    above.legend(loc="upper left", markerscale=3)
    below.set(xlabel="Sample (lines start runs; grey is trimmed)", ylabel="Words in sample")
    figure.suptitle(title)
    return figure
