"""Setting every r beside its ceiling."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.core.feature_set import ModelVariant
from brainalign.io.npz import load_layer
from brainalign.io.regions.matching import UNMATCHED
from brainalign.io.stored_inputs import load_layout, load_recording, load_without_data
from brainalign.io.tsv import write_tsv
from brainalign.stats.ceiling import (
    Ceiling,
    ceiling_of_repeats,
    ceilings_of_subjects,
    repeated_folds,
)
from brainalign.stats.intervals import as_correlation, estimate
from brainalign.study.arguments import Group
from brainalign.study.by_passage import spread_of
from brainalign.study.cohort import Channels, Cohort, each_layer, layer_folder
from brainalign.study.means import ROW_KEYS, group_means
from brainalign.study.stored_fits import load_placement

_ALONE = (
    "noise_ceiling: a subject has none if no other has the same words and timing. "
    "See the empty rows of %s."
)
_UNREPEATED = (
    "A subject has no noise ceiling unless a test fold holds only runs with repeats. Name such "
    "runs in encoding.test_runs. See the empty rows of %s."
)

log = logging.getLogger(__name__)


def set_beside_ceiling(
    *,
    group: Group,
    alignments: Sequence[Path],
    scores: Mapping[ModelVariant, Sequence[Path]],
    has_repeats: bool,
    is_cross_validated: bool,
    table: Path,
    means: Path,
    folder: Path,
) -> None:
    cohort = Cohort(group)
    channels, rows = Channels(cohort, group), []
    (found, folds), intervals = find_ceilings(group, channels, alignments, has_repeats, table), []
    for subject, ceiling in enumerate(found):
        channels.write(folder, subject, ceiling=ceiling)
    for features, folders in each_layer(scores):
        by_region, shares = [], []
        for subject, ceiling in enumerate(found):
            stored, used = load_layer(folders[subject], features.layer), folds[subject]
            r = stored["fold_r"][used].mean(0) if 0 < used.sum() < len(used) else stored["r"]
            if has_repeats:
                normalised = r / np.where(ceiling > 0, ceiling, np.nan)
                channels.write(layer_folder(folder, features), subject, normalised_r=normalised)
            # The ceiling comes first, so that r is a mean over the channels that have one.
            in_regions = cohort.means(subject, np.vstack([ceiling, r, stored["passage_r"]]))
            counts = cohort.counts(subject, ~np.isnan(ceiling))
            rows.append(
                cohort.rows(
                    features,
                    subject,
                    r=in_regions[:, 1],
                    ceiling=in_regions[:, 0],
                    ratio=np.nan,
                    n_channels=counts,
                )
            )
            by_region.append(in_regions[:, 1:])
            shares.append(stored["passage_shares"])
        _, low, high, _ = as_correlation(
            estimate(np.stack(by_region, 1), spread_of(shares, is_cross_validated))
        )
        is_of_all_folds = all(
            is_repeated.all() or not is_repeated.any() for is_repeated in folds
        )  # as the deviations are
        limits = np.where(is_of_all_folds, [low, high], np.nan)
        intervals.append(cohort.rows(features, r_low=limits[0], r_high=limits[1]))
    by_subject = pd.concat(rows)
    write_tsv(_with_ratio(by_subject), table)
    by_group = _with_ratio(group_means(by_subject, ["r", "ceiling", "ratio"]))
    write_tsv(
        by_group.merge(pd.concat(intervals)[[*ROW_KEYS, "r_low", "r_high"]], "left", ROW_KEYS),
        means,
    )


def find_ceilings(
    group: Group, channels: Channels, alignments: Sequence[Path], has_repeats: bool, table: Path
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each subject's ceiling by channel, and which folds it is of. table: for messages."""
    tests = [
        [np.array(split.test) for split in load_placement(path)[0].splits] for path in alignments
    ]
    if has_repeats:
        ceilings, folds = _from_repeats(group, tests, table)
    else:
        ceilings = _from_others(group, channels, alignments, tests, table)
        folds = [np.ones(len(folds), bool) for folds in tests]
    geometries = (load_layout(path).geometry for path in group.layouts)
    return list(map(Ceiling.as_scored, ceilings, geometries)), folds


def _from_repeats(
    group: Group, tests: Sequence[Sequence[np.ndarray]], table: Path
) -> tuple[list[Ceiling], list[np.ndarray]]:
    """Each subject's ceiling, and the folds that it is of."""
    found, folds = [], []
    for brain, test_folds in zip(map(load_without_data, group.recordings), tests, strict=True):
        folds.append(repeated_folds(brain, test_folds))
        found.append(ceiling_of_repeats(brain, list(compress(test_folds, folds[-1]))))
    if not all(is_repeated.any() for is_repeated in folds):
        log.warning(_UNREPEATED, table)
    return found, folds


def _from_others(
    group: Group,
    channels: Channels,
    alignments: Sequence[Path],
    tests: Sequence[Sequence[np.ndarray]],
    table: Path,
) -> list[Ceiling]:
    found = [Ceiling.none(len(load_without_data(path).is_kept)) for path in group.recordings]
    if (common := channels.common_as_recorded) is None:
        log.warning("noise_ceiling: there is none. %s", UNMATCHED)
        return found
    for peers in _same_stimulus(alignments):
        if len(peers) == 1:
            log.warning(_ALONE, table)
            continue
        loaders = [partial(load_recording, group.recordings[n]) for n in peers]
        of_peers = ceilings_of_subjects(
            loaders, [common.channels[n] for n in peers], tests[peers[0]]
        )
        for subject, ceiling in zip(peers, of_peers, strict=True):
            found[subject] = ceiling
    return found


def _same_stimulus(alignments: Sequence[Path]) -> list[list[int]]:
    """The subjects whose samples hold the same words, and who are tested on the same runs."""
    peers = defaultdict(list)
    for subject, (placement, stories) in enumerate(map(load_placement, alignments)):
        clock, folding = placement.timeline, placement.folding
        tested = str([folding.held_out, folding.fold_runs])
        timing = clock.tr, *clock.runs, *clock.trim
        peers[*stories, placement.samples.tobytes(), timing, tested].append(subject)
    return list(peers.values())


def _with_ratio(table: pd.DataFrame) -> pd.DataFrame:
    """Of the means: a mean of ratios would follow the channels whose ceiling is near 0."""
    return table.assign(ratio=table["r"] / table["ceiling"].where(table["ceiling"] > 0))
