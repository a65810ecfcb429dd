"""The report's methods, from the recordings to the scores."""

from collections.abc import Iterator

import pandas as pd

from brainalign.analyses.accuracy.facts import Facts, reduction_text
from brainalign.core.spelling import counted, listed
from brainalign.encoding.settings import Encoding, Scoring
from brainalign.io.responses import EVERYONE
from brainalign.report.page import Page
from brainalign.report.wording import FDP_REFERENCE
from brainalign.study.settings import Config

_RESAMPLING = {"mean": "averaged within", "sum": "summed within", "lanczos": "Lanczos-resampled to"}
_GAP_FROM = {"training": "training", "test": "the middle test folds, and else from training"}
_HIMALAYA = (
    "Dupré la Tour, T., Eickenberg, M., Nunez-Elizalde, A. O., & Gallant, J. L. (2022). "
    "Feature-space selection with banded ridge regression. NeuroImage, 264, 119728."
)
_AAL = (
    "Tzourio-Mazoyer, N., et al. (2002). Automated anatomical labeling of activations in SPM using "
    "a macroscopic anatomical parcellation of the MNI MRI single-subject brain. NeuroImage, 15(1), "
    "273-289."
)


def describe_methods(
    page: Page, config: Config, facts: Facts, quality: pd.DataFrame, is_too_narrow: bool
) -> None:
    seconds = listed(sorted(set(quality["tr"].dropna())))
    trs = [f"The time between samples (TR) was {seconds} s."] * facts.modality.is_haemodynamic
    n_subjects = counted(len(quality), "subject")
    # A table of responses without readers may hold the means of any number.
    is_counted = list(quality["subject"]) != [EVERYONE]
    data = page.sections["data"] = facts.data + f" of {n_subjects}" * is_counted
    analysed = f"We analysed {data}."
    page.describe("data", analysed, *trs, *facts.cleaning, cites=facts.references)
    page.describe("features", *facts.features)
    page.describe(
        "fit",
        *_encoding(config.encoding, facts),
        *_scoring(config.scoring, facts),
        cites=[_HIMALAYA],
    )
    if config.significance.rule == "time_shift":
        page.describe(
            "fit",
            "A channel counted as significant if its r passed the time-shift test at a false "
            f"discovery rate of {config.significance.q:g}.",
        )
    elif not is_too_narrow:
        page.describe(
            "fit",
            f"Accuracies were thresholded at a false discovery proportion of "
            f"{config.significance.q:g}, estimated from those below chance "
            "(Barber and Candès, 2015).",
            cites=[FDP_REFERENCE],
        )
    if (threshold := config.figures.threshold) is not None:
        page.describe(
            "fit",
            f"In the figures, a channel counted as explained if its accuracy was {threshold:g} or "
            "more.",
        )


def describe_atlas(page: Page) -> None:
    page.describe(
        "fit",
        "The paper's masks are not published, so its regions were approximated from the AAL atlas "
        "(Tzourio-Mazoyer et al., 2002).",
        cites=[_AAL],
    )


def _encoding(encoding: Encoding, facts: Facts) -> Iterator[str]:
    if encoding.components and facts.has_vectors:
        yield (
            "Except for word properties and where stated otherwise, "
            f"{reduction_text(encoding.components)}."
        )
    if encoding.standardise and facts.has_vectors and facts.modality.has_trials:
        yield "Each dimension was standardised before any reduction."
    elif encoding.standardise and facts.has_vectors:
        yield (
            "Each dimension was standardised before any reduction. At contexts of over 40 words, "
            "12 cosines of a word's position in the network's window were first regressed out."
        )
    if encoding.standardise and facts.modality.is_haemodynamic:
        yield "Any high-pass filter of the recordings was also applied to the delayed features."
    if not facts.modality.has_trials:
        yield "Features that were not reduced were centred within each run, except for word rate."
    in_samples, seconds = encoding.delays or [], encoding.delay_seconds
    delays = listed(in_samples) if in_samples else ""
    if facts.modality.has_kernels:
        first, last = min(in_samples), max(in_samples)
        yield (
            "A word's features were an impulse at its onset. We fitted a temporal response "
            f"function with {len(in_samples)} delays, from {first} to {last} samples."
        )
    elif facts.modality.is_haemodynamic:
        interval = "[t, t + TR)" if encoding.boundary == "start" else "(t, t + TR]"
        delays = f"{listed(seconds)} s, rounded to samples" if seconds else f"{delays} TR"
        delays = delays if seconds or in_samples else "every whole TR from 2 to 8 s"
        how = _RESAMPLING[encoding.resampling]
        yield f"Features were {how} each sample, {interval}, and delayed by {delays}."
    elif encoding.delays != [0]:
        yield f"Features were delayed by {delays} positions in the text."
    if encoding.test_runs:
        trained = listed(encoding.train_runs or ["all other runs"])
        yield f"We tested on {listed(encoding.test_runs)}, and trained once on {trained}."
    elif isinstance(encoding.folds, list):
        yield f"We held out these runs in turn: {'; '.join(map(listed, encoding.folds))}."
    elif facts.modality.has_trials:
        folds = "each run" if encoding.folds == "runs" else f"{encoding.folds} random folds"
        yield f"We held out {folds} of the trials in turn, without parting any passage."
    elif facts.has_texts and encoding.folds == "runs":
        yield "Each text was held out in turn."
    elif facts.has_texts:
        yield f"We held out {encoding.folds} folds of whole texts in turn."
    elif encoding.folds == "runs":
        yield "Each run was held out in turn."
    else:
        yield (
            f"We held out {encoding.folds} contiguous folds in turn, with a gap of "
            f"{counted(encoding.gap, 'sample')} taken from {_GAP_FROM[encoding.gap_from]}."
        )
    yield "Any stimulus that was presented again was kept on one side of each split."
    penalties = encoding.penalties
    yield (
        f"Ridge regression (himalaya; Dupré la Tour et al., 2022) chose one of {len(penalties)} "
        f"penalties from {min(penalties):g} to {max(penalties):g} for each channel, on "
        f"{encoding.inner_folds} inner folds{' of whole runs' * bool(encoding.test_runs)}."
    )


def _scoring(scoring: Scoring, facts: Facts) -> Iterator[str]:
    yield "We correlated each channel's prediction with its held-out recording (Pearson r)."
    fewer = " (fewer in a fold too short for that)" * (scoring.set_size == "auto")
    drawn = "consecutive" if scoring.sampler == "contiguous" else "randomly drawn"
    yield (
        f"In each of {scoring.trials} draws per fold, we asked whether the recording of "
        f"{scoring.set_sizes[0]} {drawn} held-out samples{fewer} was nearer to its own prediction "
        f"than to that for as many others, over {facts.searchlight}."
    )
    if facts.is_pooled:
        yield "For the results by location and time, distances were also summed over subjects."
