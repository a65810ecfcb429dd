"""A table with a row for each trial, or for each subject and trial."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, groupby
from pathlib import Path
from typing import ClassVar, NamedTuple
from unicodedata import normalize

from brainalign.core.errors import InputError
from brainalign.core.keys import Distinct, Filled, key
from brainalign.core.limits import FEWEST_TESTED, check_limit
from brainalign.io.delimited import column_name, refuse_thousands
from brainalign.io.patterns import in_natural_order
from brainalign.io.responses import EVERYONE, check_subject_names, read_table_rows, response_values

_N_RUNS = 10  # that the trials are cut into, where the table names neither runs nor groups


@dataclass(frozen=True, kw_only=True)
class TrialColumns:
    heading: ClassVar[str] = "A table of trials"

    sentence_column: Filled = key("sentence", "The column that holds each trial's text.")
    responses: Distinct[Filled] | None = key(
        None,
        "A list of the columns to predict. They name the regions in the tables.",
        unset="required without `recordings`",
    )
    group_column: str | None = key(
        None,
        "The column that names each trial's passage. Context runs within one, in the rows' order, "
        "and a fold holds whole ones.",
        unset="each trial stands alone",
    )
    run_column: str | None = key(
        None,
        "The column that names each trial's run, for `test_runs` and `folds`.",
        unset="the groups, or else ten equal parts with the names 1 to 10",
    )
    subject_column: str | None = key(
        None, "The column that names the subject.", unset="one table for all"
    )
    encoding: str | None = key(
        None, "The code page of the table.", unset="UTF-8, UTF-16 or Windows-1252"
    )


class _Row(NamedTuple):
    where: str
    subject: str
    group: str
    run: str
    sentence: str
    cells: Mapping[str, str]


@dataclass(frozen=True)
class TrialTable:
    """Each distinct trial once. The rows of a passage that is presented again are its repeats."""

    sentences: Sequence[str]
    groups: Sequence[int]  # the number of trials in each
    runs: Sequence[str]  # each group's
    rows: Mapping[str, Sequence[Sequence[float]]]  # by subject: the trial, and then its responses
    columns: Mapping[str, list[str]]  # the further ones that are the same in a trial's rows
    follows_its_rows: bool = True  # whether the trials are in the order of their first rows
    other_columns: Sequence[str] = ()  # the names of all further ones

    @classmethod
    def of_single_trials(cls, count: int) -> "TrialTable":
        """As far as planning needs it."""
        rows = {EVERYONE: [[trial] for trial in range(count)]}
        return cls([""] * count, [1] * count, _equal_runs(count), rows, {})

    @property
    def has_repeats(self) -> bool:
        """Enough of them for a noise ceiling."""
        counts = (Counter(row[0] for row in rows) for rows in self.rows.values())
        return any(sum(n > 1 for n in count.values()) >= FEWEST_TESTED for count in counts)


def read_trials(tables: Mapping[str, str], how: TrialColumns) -> TrialTable:
    """tables: each subject's, or one under `EVERYONE`."""
    rows = [row for name, path in tables.items() for row in _rows(Path(path), name, how)]
    check_subject_names(next(iter(tables.values())), {row.subject: row.where for row in rows})
    (passages, positions), firsts = _passages(rows), dict[tuple[str, ...], _Row]()
    for row in rows:
        if (first := firsts.setdefault(passages[row.group], row)).run != row.run:
            raise InputError(
                f"dataset.run_column: {first.where} and {row.where} hold one passage or sentence, "
                "but name different runs. A split keeps each whole, for all subjects, so remove "
                "the key, or name a column such as one of training and test items."
            )
    starts = dict(zip(firsts, accumulate(map(len, firsts), initial=0), strict=False))
    trials, measures = list(chain(*firsts)), list(map(column_name, how.responses or []))
    by_subject, of_trial = defaultdict(list), defaultdict(list)
    for row in rows:
        trial = starts[passages[row.group]] + positions[row.where]
        by_subject[row.subject].append([trial, *response_values((row.where, row.cells), measures)])
        of_trial[trial].append(row.cells)
    columns = {
        name: [of_trial[trial][0][name] for trial in range(len(trials))]
        for name in rows[0].cells
        if name not in ("", *measures)
        and all(name in row.cells for row in rows)
        and all(len({cells[name] for cells in each}) == 1 for each in of_trial.values())
    }
    runs = [row.run or row.group for row in firsts.values()]
    runs = runs if how.run_column or how.group_column else _equal_runs(len(firsts))
    ordered = {name: by_subject[name] for name in in_natural_order(by_subject)}
    is_in_order = list(of_trial) == sorted(of_trial)
    return TrialTable(
        trials, list(map(len, firsts)), runs, ordered, columns, is_in_order, [*rows[0].cells]
    )


def _rows(path: Path, subject: str, how: TrialColumns) -> Iterator[_Row]:
    named = {
        f"{role}_column": getattr(how, f"{role}_column") for role in ("group", "run", "subject")
    }
    others = [*named.items(), *(("responses", column) for column in how.responses or [])]
    rows = read_table_rows(path, how.encoding, ("sentence_column", how.sentence_column), others)
    check_limit(path, len(rows), "samples")
    for name in map(column_name, how.responses or []):
        refuse_thousands((cells[name] for _, cells in rows), path, name)
    for where, cells in rows:
        found = []
        for name in (how.sentence_column, *named.values()):
            found.append(
                " ".join(normalize("NFC", cells[column_name(name)]).split()) if name else ""
            )
            if name and not found[-1]:
                raise InputError(f"{where} has nothing under {name}. Complete the row.")
        sentence, group, run, who = found
        yield _Row(where, who or subject, group or sentence, run, sentence, cells)


def _passages(rows: Sequence[_Row]) -> tuple[dict[str, tuple[str, ...]], dict[str, int]]:
    """Each group's sentences in order, and each row's place there. A subject may lack some."""
    met: dict[str, dict[str, list[_Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        met[row.group][row.subject].append(row)
    passages, positions = {}, dict[str, int]()
    for group, by_subject in met.items():
        versions = list(map(_with_repeats, by_subject.values()))
        fullest = max(versions, key=len)
        passages[group] = tuple(repeats[0].sentence for repeats in fullest)
        for version in versions:
            remaining = enumerate(passages[group])
            for first, *later in version:
                if (at := next((n for n, s in remaining if s == first.sentence), None)) is None:
                    raise InputError(
                        f"{first.where}: the group {group} has other sentences, or another order, "
                        "for another subject. Give each version its own name under group_column, "
                        "and keep the row of a rejected trial, with empty responses."
                    )
                positions |= {row.where: at for row in (first, *later)}
    return passages, positions


def _with_repeats(rows: Sequence[_Row]) -> list[list[_Row]]:
    """Those of each trial of one subject's passage. A repeat follows at once, or with the whole
    passage. Any other sentence that recurs, as in a dialogue, is a trial of its own."""
    trials = [list(repeats) for _, repeats in groupby(rows, lambda row: row.sentence)]
    said, count = [repeats[0].sentence for repeats in trials], len(trials)
    length = next(n for n in range(1, count + 1) if said == said[:n] * (count // n))
    return [list(chain(*trials[at::length])) for at in range(length)]


def _equal_runs(count: int) -> list[str]:
    return [str(at * _N_RUNS // count + 1) for at in range(count)]
