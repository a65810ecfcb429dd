"""From a subject's runs to all of that subject's files and timing."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import cast

from brainalign.core.errors import InputError
from brainalign.core.files import File
from brainalign.core.keys import only
from brainalign.core.spelling import listed, suggestion
from brainalign.datasets.dataset import Repeat, Subject
from brainalign.datasets.own_files import OwnFiles
from brainalign.datasets.run_order import Run, Sorter, as_listed, by_name, with_index
from brainalign.io.checks import Checks
from brainalign.io.disk import size_on_disk
from brainalign.io.patterns import (
    NoMatch,
    existing_file,
    fill,
    find,
    in_natural_order,
    on_disk,
    placeholders,
)
from brainalign.io.recordings.presentation import onset_of_file

_OF_BIDS = {"task", "session", "dir", "acq"}
_RUN_PLACEHOLDERS = {"run", "index", *_OF_BIDS}


def find_runs(settings: OwnFiles, planned: Collection[str] = ()) -> dict[str, list[Run]]:
    """For each subject, the files that fit `recordings`."""
    pattern = settings.recordings
    if "subject" not in placeholders(pattern):
        raise InputError(
            f"dataset.recordings: {pattern} lacks {{subject}}. Write it where the subject's name "
            "stands, as in data/{subject}.npy."
        )
    if foreign := placeholders(pattern) & {"index", *_OF_BIDS}:
        raise InputError(f"dataset.recordings: write {{run}} for {{{min(foreign)}}}.")
    _check_repeats(settings)
    choices = {"subject": settings.subjects, "run": settings.run_names}
    others = [settings.words, *settings.companions().values()]
    others = [other for other in others if not other.endswith(".mat")]  # It may hold both.
    hearings: dict[tuple[str, str], dict[str, Run]] = {}
    matches = find("recordings", pattern, choices, planned, others)
    for path, values in (matches | _heard_once(pattern, choices, [*others, pattern])).items():
        values = _with_whole_name(settings, values)
        hemisphere, repeat = values.pop("hemi", ""), values.get("repeat", "")
        by_repeat = hearings.setdefault((values["subject"], values.get("run", "")), {})
        by_repeat[repeat] = Run(
            values, {**by_repeat.get(repeat, Run(values, {})).files, hemisphere: path}
        )
    found: dict[str, dict[str, Run]] = {}
    for (subject, run), by_repeat in hearings.items():
        first, *later = (by_repeat[repeat] for repeat in in_natural_order(by_repeat))
        if later and (
            "" in by_repeat or len({any(map(str.isdigit, name)) for name in by_repeat}) > 1
        ):
            files = listed(repeat.file for repeat in by_repeat.values())
            raise InputError(
                f"dataset.recordings: {files} are not named alike, so one may be no repeat, but "
                "their mean. Number it, or move it away."
            )
        found.setdefault(subject, {})[run] = first._replace(repeats=later)
    chosen = choose_subjects(settings, found, pattern)
    if "run" not in placeholders(pattern):
        return {subject: [found[subject][""]] for subject in chosen}
    return choose_runs(settings, {name: [*runs.values()] for name, runs in found.items()}, chosen)


def choose_runs(
    settings: OwnFiles,
    found: Mapping[str, Sequence[Run]],
    subjects: Sequence[str],
    sort: Sorter | None = None,
) -> dict[str, list[Run]]:
    """Those of `run_names`, in its order. Without `sort`, the names' order is the user's own."""
    everyones = [run for runs in found.values() for run in runs]
    known = in_natural_order(set(_names(everyones)))
    for name in settings.run_names or []:
        if not any(run.is_called(name) for run in everyones):
            parts = {f"{key}-{label}" for run in everyones for key, label in run.entities.items()}
            hint = suggestion(name, [*filter(None, known), *sorted(parts)])
            raise InputError(f"dataset.run_names: there is no run {name}. {hint}")
    patterns = {"words": settings.words} | settings.companions()
    indexed = [key for key, pattern in patterns.items() if "index" in placeholders(pattern)]
    chosen, words = {}, settings.words
    has_one_clock = words and not placeholders(words) & _RUN_PLACEHOLDERS
    for subject in subjects:
        of_subject = as_listed(found[subject], settings.run_names, sort or by_name)
        every = (sort or by_name)(found[subject]) if settings.run_names else of_subject
        lists_starts = isinstance(settings.timing_of(subject).start_time, list)
        if sort and of_subject.doubt and (has_one_clock or lists_starts):
            raise InputError(
                f"The timing of the words depends on the runs' order. {of_subject.doubt}"
            )
        is_matched_by_name = settings.run_column and not sort
        if has_one_clock and not lists_starts and not is_matched_by_name:
            expected = known if _shares_a_clock(words) else _names(every.runs)
            _refuse_gap(_names(of_subject.runs), expected, subject, words)
        chosen[subject] = of_subject.runs
        for key in indexed[:1]:
            chosen[subject] = with_index(of_subject, every, key, patterns[key])
    return chosen


def choose_subjects(settings: OwnFiles, found: Collection[str], pattern: str) -> list[str]:
    for key in ("subjects", "per_subject"):
        for subject in getattr(settings, key) or []:
            if subject not in found:
                raise InputError(
                    f"dataset.{key}: there is no file {fill(pattern, {'subject': subject})}. "
                    f"Choose from {', '.join(found)}, and put a name with leading zeros in quotes."
                )
    return list(settings.subjects or found)


def make_subject(
    settings: OwnFiles,
    name: str,
    runs: Sequence[Run],
    planned: Collection[str] = (),
    given: Mapping[str, Sequence[File]] | None = None,
) -> Subject:
    """`given` holds files that are found another way than by their key's pattern."""
    if not runs:
        raise InputError(
            f"dataset.run_names: the subject {name} has none of them. List dataset.subjects."
        )
    hemispheres = sorted(runs[0].files)
    for run in (hearing for first in runs for hearing in (first, *first.repeats)):
        if len(run.files) != (1 if hemispheres == [""] else len(hemispheres)):
            raise InputError(f"{run.file}: the subject's runs differ in hemispheres.")
    files = dict(given or {})
    patterns = {"words": settings.words, "audio": settings.audio} | settings.companions()
    for key, pattern in patterns.items():
        if pattern:
            paths = _filled(key, pattern, settings.run_names, runs, hemispheres)
            files[key] = [existing_file(key, path, planned) for path in paths]
    words, audio = files.pop("words"), files.pop("audio", [])
    if len(audio) not in (0, 1, len(words)) and not settings.run_column:
        raise InputError(
            "dataset.audio has a file for each run, but the runs share one words file and its "
            "clock. Give one sound for all runs, or each run its words file."
        )

    def scans_of(run: Run) -> list[File]:
        return [existing_file("recordings", run.files[h], planned) for h in hemispheres]

    def repeat_of(run: Run) -> Repeat:
        table = settings.companions().get("confounds_file")
        confounds = existing_file("confounds_file", fill(table, run.values)) if table else None
        return Repeat(scans_of(run), confounds)

    scans = list(map(scans_of, runs))
    n_bytes = sum(size_on_disk(file) for run in scans for file in run if file not in planned)
    return Subject(
        scans,
        words,
        replace(settings.timing_of(name), n_word_files=len(words)),
        n_values=n_bytes / 4,
        checks=only(Checks, settings),
        companions={key: paths for key, paths in files.items() if paths},
        audio=audio,
        audio_starts=_audio_starts(settings, runs, words, audio),
        hemispheres=[hemisphere for hemisphere in hemispheres if hemisphere],
        repeats={at: [*map(repeat_of, run.repeats)] for at, run in enumerate(runs) if run.repeats},
        named_runs=_named_runs(settings, runs),
    )


def check_alike(runs: Mapping[str, Sequence[Run]], words: str | None) -> None:
    """On one clock, a missing run would move all later ones. A missing hemisphere is a fault."""
    (first, expected), *others = runs.items()
    for name, of_subject in others:
        if of_subject and expected and of_subject[0].files.keys() != expected[0].files.keys():
            raise InputError(f"The subjects {first} and {name} differ in their hemispheres' files.")
        if _shares_a_clock(words) and list(map(_label, of_subject)) != list(map(_label, expected)):
            raise InputError(
                f"The subjects {first} and {name} have different runs, but share the one clock of "
                f"{words}. Give each run its words file, with {{run}} in dataset.words."
            )


def _audio_starts(
    settings: OwnFiles, runs: Sequence[Run], words: Sequence[str], audio: Sequence[str]
) -> list[float]:
    if isinstance(given := settings.audio_start, list):
        stories, heard = _stories(settings, runs)
        if len(given) == len(stories) and set(heard) <= set(stories):
            return [given[stories.index(name)] for name in heard]
        if len(given) != len(words) and not (settings.run_column and len(given) == len(audio)):
            raise InputError(
                f"dataset.audio_start lists {len(given)} times for {len(words)} words files. Give "
                "one time, or one for each story in dataset.run_names."
            )
        return given
    if given is not None or not words[0].endswith("events.tsv"):
        return [given or 0]
    starts = [onset_of_file(Path(path), sound) for path, sound in zip(words, cycle(audio))]
    return [] if None in starts else cast(list[float], starts)


def _stories(settings: OwnFiles, runs: Sequence[Run]) -> tuple[Sequence[str], list[str]]:
    """The study's, and those of these runs. Both are empty unless one placeholder names them."""
    for key, pattern in (("words", settings.words), ("audio", settings.audio or "")):
        names = placeholders(pattern) - {"subject"}
        if len(names) == 1 and (name := min(names)) in ("run", "task") and name in runs[0].values:
            found = find(key, pattern, {"subject": settings.subjects, "run": settings.run_names})
            stories = settings.chosen(name) or in_natural_order({v[name] for v in found.values()})
            return stories, [run.values[name] for run in runs]
        if names:
            break
    return [], []


def _heard_once(
    pattern: str, choices: Mapping[str, Sequence[str] | None], others: Collection[str]
) -> dict[str, dict[str, str]]:
    """The files whose names lack the part with `{repeat}`."""
    bare = re.sub(r"(?<=\{run\})[-_.]?[A-Za-z]*-?\{repeat\}", "", pattern)
    if bare == pattern:
        return {}
    try:
        return find("recordings", bare, choices, (), others)
    except NoMatch:
        return {}


def _with_whole_name(settings: OwnFiles, values: dict[str, str]) -> dict[str, str]:
    """story_b is no repeat b of the run story, if a run story_b is listed or has words."""
    both = re.search(r"\{run\}[^{}/]*\{repeat\}", settings.recordings)
    if not (both and "repeat" in values):
        return values
    whole = {name: value for name, value in values.items() if name != "repeat"}
    whole["run"] = fill(both[0], values)
    has_words = "run" in placeholders(settings.words) and os.path.isfile(
        on_disk(fill(settings.words, whole))
    )
    return whole if has_words or whole["run"] in (settings.run_names or []) else values


def _check_repeats(settings: OwnFiles) -> None:
    has_repeats = "repeat" in placeholders(settings.recordings)
    if has_repeats and settings.used_modality().samples_are_words:
        raise InputError(
            "dataset.recordings: {repeat} is for fMRI and continuous recordings. Average the "
            "epochs beforehand."
        )
    if "repeat" in placeholders(settings.words):
        raise InputError(
            "dataset.words: repeats are averaged, so they must share their words and timing. "
            "Remove {repeat}. Hearings with other timing are runs of their own."
        )
    table = settings.companions().get("confounds_file")
    if has_repeats and table and "repeat" not in placeholders(table):
        raise InputError("dataset.confounds_file: each repeat has its own. Write {repeat} in it.")


def _named_runs(settings: OwnFiles, runs: Sequence[Run]) -> list[Run]:
    if runs[0].values.keys() & _RUN_PLACEHOLDERS:
        return [Run(run.values, {}, run.entities) for run in runs]
    if "run" not in placeholders(settings.words):
        return [Run({"run": name}, {}) for name in settings.run_names or [] if settings.run_column]
    order = _runs_of_pattern("words", fill(settings.words, runs[0].values), settings.run_names)
    return [Run({"run": name}, {}) for name in order]


def _runs_of_pattern(key: str, pattern: str, run_names: list[str] | None) -> list[str]:
    found = {values["run"] for values in find(key, pattern, {}).values()}
    return run_names or in_natural_order(found)


def _names(runs: Sequence[Run]) -> list[str]:
    return [run.values.get("run", "") for run in runs]


def _label(run: Run) -> list[str | None]:
    return [run.values.get(name) for name in ("session", "task", "run")]


def _filled(
    key: str,
    pattern: str,
    run_names: list[str] | None,
    runs: Sequence[Run],
    hemispheres: Sequence[str],
) -> list[str]:
    """One path, or one for each run or hemisphere."""
    names = placeholders(pattern)
    if key == "mesh" and "hemi" in names and any(hemispheres):
        return [fill(pattern, {**runs[0].values, "hemi": each}) for each in hemispheres]
    if not names & _RUN_PLACEHOLDERS:
        return [fill(pattern, runs[0].values)]
    if key not in ("words", "audio", "mask", "confounds_file"):
        raise InputError(f"dataset.{key}: a subject has one such file. Remove the run from it.")
    if names & {"run", "index"} and runs[0].values.keys() == {"subject"}:  # One matrix holds all.
        pattern = fill(pattern, {**runs[0].values, "index": "{run}"})
        return [fill(pattern, {"run": run}) for run in _runs_of_pattern(key, pattern, run_names)]
    return [fill(pattern, run.values) for run in runs]


def _shares_a_clock(words: str | None) -> bool:
    return words is not None and not placeholders(words) & {*_RUN_PLACEHOLDERS, "subject"}


def _refuse_gap(present: Sequence[str], known: Sequence[str], subject: str, words: str) -> None:
    """Only numbered runs have an order that tells of a gap."""
    numbered = [name for name in known if name[-1:].isdigit()]
    places = [numbered.index(name) for name in present if name in numbered]
    for name in numbered[min(places) : max(places)] if places else []:
        if name not in present:
            raise InputError(
                f"The subject {subject} goes without the run {name}, which would move the later "
                f"ones on the clock of {words}. List each run's start in dataset.start_time."
            )
