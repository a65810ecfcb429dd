"""The tables of each response's gain from surprisal."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.analyses.surprisal_gain.compute import likelihood_gains, slopes
from brainalign.analyses.surprisal_gain.settings import SurprisalGain
from brainalign.core.errors import InputError, naming
from brainalign.core.feature_set import ModelVariant
from brainalign.core.stimulus import bare
from brainalign.encoding.alignment import delayed_features
from brainalign.encoding.passages import PassageSums
from brainalign.encoding.placement import Placement
from brainalign.io.stored_inputs import load_features
from brainalign.io.tsv import write_tsv
from brainalign.io.words import read_words
from brainalign.models.frequency import zipf_frequencies
from brainalign.models.properties import column_numbers
from brainalign.models.text import Text
from brainalign.stats.intervals import interval_columns
from brainalign.study.by_passage import spread_of
from brainalign.study.stored_fits import load_placement


def gather_gains(
    *,
    words: str,
    recordings: Mapping[str, str],
    responses: Sequence[str],
    surprisals: Mapping[ModelVariant, Path],
    alignment: Path,
    settings: SurprisalGain,
    dataset: str,
    table: Path,
    means: Path,
) -> None:
    """recordings: each reader's responses in their own units."""
    placement, rows, group_rows = load_placement(alignment)[0], [], []
    baseline = _baseline(Path(words), placement, settings)
    values = {name: np.load(path) for name, path in recordings.items()}
    for variant, folder in surprisals.items():
        nats = _with_spill_over(load_features(folder, 1).vectors * math.log(2), placement)
        for column, response in enumerate(responses):
            labels = {"model": variant.model, "context": variant.context, "region": response}
            by_passage, shares, found = [], [], []
            for name, of_model in values.items():
                gains = likelihood_gains(of_model[:, column], baseline, nats, placement.splits)
                if n_words := np.isfinite(gains).sum():
                    sums, is_tested = PassageSums(1, 1), np.isfinite(gains)
                    sums.add(0, gains[is_tested, None], np.asarray(placement.passages)[is_tested])
                    by_passage.append([np.nanmean(gains), *sums.deviations()[:, 0]])
                    shares.append(sums.fold_shares)
                    weights = slopes(of_model[:, column], baseline, nats)
                    found.append(
                        {"subject": name, **labels, "n_words": n_words, "gain": np.nanmean(gains)}
                        | {
                            "slope": weights[np.argmin(placement.delays)],
                            "summed_slope": weights.sum(),
                        }
                    )
            if found:
                mean = pd.DataFrame(found)[["gain", "slope", "summed_slope"]].mean()
                spread = spread_of(shares, is_cross_validated=not placement.folding.held_out)
                interval = {
                    k: column.item()
                    for k, column in interval_columns(np.array(by_passage), spread).items()
                    if k != "mean"
                }
                group_rows.append(labels | mean.to_dict() | interval | {"n_subjects": len(found)})
                rows += found
    if not rows:
        raise InputError("surprisal_gain: too few words have both a response and a frequency.")
    write_tsv(pd.DataFrame(rows).assign(dataset=dataset), table)
    write_tsv(pd.DataFrame(group_rows).assign(dataset=dataset), means, unrounded=["p"])


def _baseline(words: Path, placement: Placement, settings: SurprisalGain) -> np.ndarray:
    """Length and frequency with their spill-over, and the position in the text."""
    read = read_words(words)
    with naming("surprisal_gain"):
        if settings.frequency_column:
            text = Text(read.words, columns=read.columns)
            frequencies = column_numbers(text, settings.frequency_column)
        else:
            frequencies = zipf_frequencies(list(map(bare, read.words)), settings.language)
    lexical = np.column_stack([list(map(len, read.words)), frequencies])
    positions = np.concatenate([np.arange(length) for length in placement.timeline.texts])
    return np.column_stack([_with_spill_over(lexical, placement), positions])


def _with_spill_over(values: np.ndarray, placement: Placement) -> np.ndarray:
    """Centred, so that what lies before a text's start counts as a usual word."""
    centred = values - np.nanmean(values, axis=0)
    return delayed_features(centred, placement.samples, placement.timeline, placement.delays)
