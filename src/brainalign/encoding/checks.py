"""Checks of the settings against a recording's length. Plain Python, like the timeline."""

from collections import Counter
from collections.abc import Sequence

from brainalign.core.errors import InputError
from brainalign.core.limits import FEWEST_TESTED
from brainalign.core.split import Split
from brainalign.core.timeline import Timeline, run_labels
from brainalign.encoding.delays import delays_in_samples
from brainalign.encoding.settings import Classification, Encoding


def check_folds(
    timeline: Timeline,
    encoding: Encoding,
    scoring: Classification,
    recording: str,
    splits: Sequence[Split] | None = None,
) -> None:
    """splits: given where they depend on the words, as with a story that is heard twice."""
    runs, set_size = run_labels(timeline.kept_runs), scoring.set_sizes[-1]
    delays = delays_in_samples(encoding.delays, encoding.delay_seconds, timeline.tr)
    longest, n_texts = max(timeline.texts or timeline.runs), len(timeline.texts)
    if (reach := max(map(abs, delays))) >= longest:
        raise InputError(
            f"encoding.delays: {reach} is beyond the longest run of {recording}, which has "
            f"{longest} samples. Give delays in samples, or delay_seconds in seconds, "
            "and check that the matrix is not transposed."
        )
    is_by_run = encoding.test_runs or n_texts or isinstance(encoding.folds, list)
    for fold in splits or encoding.splits(timeline):
        pieces = [len(fold.test)]
        if scoring.sampler == "contiguous":
            pieces = list(Counter(runs[sample] for sample in fold.test).values())
        if n_texts > 1 and len(fold.test) < (needed := max(2 * set_size, FEWEST_TESTED)):
            raise InputError(
                f"encoding.folds: fold {fold.number} of {recording} has {len(fold.test)} samples, "
                f"but its scores need {needed}. Choose a smaller number of folds, so that each "
                "holds several texts."
            )
        if scoring.set_size_for(pieces) is None:
            spread = f" in {len(pieces)} runs, which sets cannot span" if len(pieces) > 1 else ""
            raise InputError(
                f"scoring.set_size: a trial needs two separate sets of {set_size} samples, but "
                f"fold {fold.number} of {recording} has only {len(fold.test)} samples{spread}. "
                f"Lower scoring.set_size or encoding.folds{' or dataset.trim' * any(timeline.trim)}"
                ", and check that the matrix is not transposed."
            )
        n_train = len(fold.train if is_by_run else set(fold.moments or fold.train))
        if n_train < 2 * encoding.inner_folds:
            raise InputError(
                f"encoding.inner_folds: fold {fold.number} of {recording} leaves {n_train} "
                f"training samples, too few for {encoding.inner_folds} inner folds. "
                "Lower encoding.gap or encoding.inner_folds."
            )
