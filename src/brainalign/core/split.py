"""Which samples are trained on and which are tested. Plain Python, like the timeline."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Annotated, Literal

from brainalign.core.errors import InputError, naming
from brainalign.core.keys import Distinct, Natural, key, limits
from brainalign.core.spelling import composed, suggestion
from brainalign.core.timeline import Timeline, even_ranges, run_labels, run_ranges

_Lists = Annotated[list[Distinct[str]], limits(minItems=2)]


@dataclass(frozen=True)
class Split:
    """Indices into the samples that are kept after trimming."""

    number: int  # from 1
    train: list[int]
    test: list[int]
    # A label for each training sample. Those that share one share their inner fold, as the
    # hearings of one passage must.
    moments: list[int] | None = None
    test_folds: list[int] | None = None  # each test sample's number, where one fit has several

    @classmethod
    def of_one_fit(cls, splits: Sequence["Split"]) -> "Split":
        """From those that train on the same samples."""
        test = [sample for split in splits for sample in split.test]
        numbers = [split.number for split in splits for _ in split.test]
        return replace(splits[0], test=test, test_folds=numbers)


@dataclass(frozen=True)
class Folding:
    """How a recording is split, as the keys of `encoding` say."""

    folds: Literal["runs"] | Annotated[int, limits(minimum=2)] | _Lists = key(
        4,
        "The number of contiguous test folds, at least 2, or `runs` for a fold per run, or a list "
        "of runs for each fold, as in `[[a, b], [c, d]]`.",
        more="A run that no fold lists is only trained on. [Trials](trials.md) are dealt to a "
        "number of folds at random.",
        short_form=composed,
    )
    gap: Natural = key(
        5,
        "Samples left out of training on each side of the test fold.",
        more="Folds by run have none.",
    )
    gap_from: Literal["training", "test"] = key(
        "training",
        "The gap is taken from `training`, or from the middle `test` folds as in the "
        "paper's released code.",
    )
    test_runs: Distinct[str] | None = key(
        None,
        "A list of the runs to test on, in place of `folds`. One fit is made on all other runs.",
        more="Runs without names have the numbers 1, 2 and so on. See [Many stories](stories.md).",
        short_form=composed,
    )
    train_runs: Distinct[str] | None = key(
        None,
        "A list of the runs to train on, beside `test_runs`.",
        unset="all other runs",
        short_form=composed,
    )
    held_out: Sequence[int] = ()  # the places of the `test_runs` among a subject's runs, from 0
    trained: Sequence[int] = ()  # likewise of the `train_runs`
    fold_runs: Sequence[Sequence[int]] = ()  # likewise of the lists under `folds`
    are_trials: bool = False  # Their test runs are scored together, and their folds are dealt.
    n_training_runs: int | None = None  # if only the first are trained on

    @property
    def is_contiguous(self) -> bool:
        """Whether its folds are cut without regard to runs."""
        return isinstance(self.folds, int) and not self.test_runs

    @property
    def cleaned_folds(self) -> int | Literal["runs"]:
        """Those within which a channel must vary. Other test runs then prepare nothing anew."""
        return self.folds if isinstance(self.folds, int) and self.is_contiguous else "runs"

    def for_runs(
        self, names: Sequence[str], find: Callable[[str], list[int]], whose: str = ""
    ) -> "Folding":
        """With its runs found among a subject's. find: from a name to their places."""

        def places(section: str, listed: Sequence[str] | None) -> list[int]:
            found: dict[int, None] = {}
            with naming(f"encoding.{section}{whose}"):
                for name in listed or []:
                    if not (runs := find(name)):
                        hint = suggestion(name, dict.fromkeys(names))
                        raise InputError(f"there is no run {name}. {hint}")
                    found |= dict.fromkeys(runs)
                if len(found) == len(names) and section != "train_runs":
                    raise InputError("no run is left to train on. Name fewer.")
            return list(found)

        lists = self.folds if isinstance(self.folds, list) else []
        if lists and self.test_runs:
            raise InputError("encoding.test_runs takes the place of folds. Remove one of them.")
        if self.train_runs and not self.test_runs:
            raise InputError("encoding.train_runs needs test_runs. Name the runs to test on.")
        tested, trained = places("test_runs", self.test_runs), places("train_runs", self.train_runs)
        fold_runs = [sorted(places("folds", listed)) for listed in lists]
        for at, count in Counter(chain(tested, trained, *fold_runs)).items():
            if count > 1:
                where = "in two of encoding.folds" if lists else "in encoding.train_runs too"
                raise InputError(f"The test run {names[at]} is {where}. Remove it from one list.")
        return replace(self, held_out=tested, trained=trained, fold_runs=fold_runs)

    def splits(self, timeline: Timeline, moments: Sequence[int] | None = None) -> list[Split]:
        """moments: for each kept sample, the one that first heard its words, if any repeat."""
        by_run = Timeline(timeline.texts, timeline.tr) if timeline.texts[1:] else timeline
        if self.held_out and not self.are_trials:
            return self._of_test_runs(by_run, moments)
        if self.held_out or self.fold_runs or timeline.texts[1:]:
            lists = [self.held_out] if self.held_out else self.fold_runs or self._of_texts(timeline)
            # A fold is as test runs are, which takes their repeats out of training too.
            fits = (replace(self, held_out=runs)._of_test_runs(by_run, moments) for runs in lists)
            return [
                replace(Split.of_one_fit(tests), number=number, test_folds=None)
                for number, tests in enumerate(fits, start=1)
            ]
        n_kept, splits = sum(timeline.kept_runs), []
        gap = 0 if self.folds == "runs" else self.gap  # Runs are apart already.
        for number, test in enumerate(self.tests(timeline), start=1):
            train = [*range(test.start - gap), *range(test.stop + gap, n_kept)]
            if moments is None:
                splits.append(Split(number, train, list(test)))
                continue
            # One more, since the samples of two hearings need not start at the same words.
            tested = {
                moments[sample] + step for sample in test for step in range(-gap - 1, gap + 2)
            }
            train = [sample for sample in train if moments[sample] not in tested]
            splits.append(Split(number, train, list(test), [moments[sample] for sample in train]))
        return splits

    def tests(self, timeline: Timeline) -> list[range]:
        n_kept = sum(timeline.kept_runs)
        if self.held_out:
            runs = run_ranges(timeline.kept_runs)
            return [runs[at] for at in self.held_out]
        if not isinstance(self.folds, int):
            if len(timeline.runs) < 2:
                raise InputError("encoding.folds: runs needs two runs or more for every subject.")
            return run_ranges(timeline.kept_runs)
        if self.gap_from == "training":
            return even_ranges(n_kept, self.folds)
        # As in the paper's code: the last takes the remainder, and the middle ones give the gap.
        size, remainder = divmod(n_kept, self.folds)
        first, *middle, last = run_ranges([size] * (self.folds - 1) + [size + remainder])
        return [
            first,
            *(range(span.start + self.gap, span.stop - self.gap) for span in middle),
            last,
        ]

    def _of_texts(self, timeline: Timeline) -> list[Sequence[int]]:
        count = len(timeline.texts)
        n_folds = self.folds if isinstance(self.folds, int) else count
        if n_folds > count:
            raise InputError(
                f"encoding.folds: a fold holds whole texts, and there are only {count}. Set it to "
                "runs, which gives each text its fold."
            )
        order = list(range(count))
        if self.are_trials:  # Their table is often sorted by condition, which a fold would then be.
            order.sort(key=lambda text: hashlib.sha256(str(text).encode()).digest())
        return [sorted(order[at] for at in fold) for fold in even_ranges(count, n_folds)]

    def _of_test_runs(self, timeline: Timeline, moments: Sequence[int] | None) -> list[Split]:
        """An inner fold holds whole runs, and a later hearing goes with the run of the first."""
        moments, tests = moments or timeline.kept_samples, self.tests(timeline)
        run_of, runs = run_labels(timeline.runs), run_ranges(timeline.kept_runs)
        heard = {moments[sample] for test in tests for sample in test}
        tested = {moment + step for moment in heard for step in (-1, 0, 1)}
        tested_runs = {run_of[moment] for moment in heard}

        def is_tested(moment: int) -> bool:
            return moment in tested and run_of[moment] in tested_runs

        runs = [runs[at] for at in self.trained] or runs
        untested = ([sample for sample in run if not is_tested(moments[sample])] for run in runs)
        train = sorted(chain(*[*filter(None, untested)][: self.n_training_runs]))
        groups = [run_of[moments[sample]] for sample in train]
        # A single run is cut into inner folds, as it is without test runs.
        groups = groups if len(set(groups)) > 1 else [moments[sample] for sample in train]
        return [Split(n, train, list(test), groups) for n, test in enumerate(tests, start=1)]
