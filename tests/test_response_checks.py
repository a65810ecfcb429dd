"""What a table of responses leaves open: its zeros, its gaps, and the order of imported rows."""

import numpy as np
import pandas as pd
import pytest

from brainalign.core.errors import InputError
from brainalign.io.responses import ResponseColumns, read_responses
from brainalign.models.imported_rows import rows_for
from brainalign.models.text import Text
from brainalign.study.jobs.responses import split_table
from plain_study import scores
from tasks import run_tasks

RNG = np.random.default_rng(0)
TIMES = RNG.lognormal(5.4, 0.35, 400).round()
IS_ZERO = RNG.random(400) < 0.3
ROWS = pd.DataFrame({"text": np.arange(400) // 8, "place": np.arange(400) % 8}).assign(
    word=[f"w{n}" for n in range(400)], y=TIMES
)


def split(folder, rows, zeros="auto", imported=(), **keys):
    rows.to_csv(table := folder / "a.csv", index=False)
    how = ResponseColumns(responses=["y"], text_column="text", position_column="place", **keys)
    files = {"words": folder / "words.json", "recordings": [folder / "all.npy"]}
    split_table(table=table, how=how, zeros=zeros, subjects=["all"], imported=imported, **files)
    return np.load(folder / "all.npy")[:, 0]


@pytest.mark.parametrize(
    ("values", "are_skips"),
    [
        (TIMES, True),
        (np.where(np.arange(400) % 80 == 1, 16, TIMES), True),
        (RNG.geometric(0.2, 400), False),
        (RNG.random(400), False),
        (RNG.standard_normal(400), False),
    ],
    ids=["milliseconds", "short fixations", "counts", "shares", "amplitudes"],
)
def test_zeros_are_skips_among_milliseconds_alone(tmp_path, values, are_skips):
    found = split(tmp_path, ROWS.assign(y=values * ~IS_ZERO))
    np.testing.assert_allclose(found, np.where(IS_ZERO, np.nan if are_skips else 0, values))


def test_zeros_among_seconds_are_asked_about(tmp_path):
    rows = ROWS.assign(y=TIMES / 1000 * ~IS_ZERO)
    with pytest.raises(InputError, match=r"dataset\.zeros: .* under y"):
        split(tmp_path, rows)
    for zeros, n_missing in [("values", 0), ("skipped", IS_ZERO.sum()), (["y"], IS_ZERO.sum())]:
        assert np.isnan(split(tmp_path, rows, zeros)).sum() == n_missing


def test_a_word_without_a_row_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 5: the position skips.*positions to dataset\.skip"):
        split(tmp_path, ROWS.drop(3))
    assert len(split(tmp_path, ROWS.drop(3), skip_checks=["positions"])) == 399
    assert len(split(tmp_path, ROWS.assign(place=5 * ROWS["place"]))) == 400


def test_imported_rows_that_could_follow_two_orders_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"files of mine could follow either order\. Sort"):
        split(tmp_path, ROWS.sample(frac=1, random_state=0), imported=["mine"])


@pytest.mark.parametrize("mode", ["words", "samples"])
def test_imported_rows_follow_their_texts_when_the_table_is_reordered(tmp_path, mode):
    np.save(tmp_path / "mine.npy", TIMES[:, None])
    dataset = {"kind": "responses", "table": "a.csv", "responses": ["y"], "text_column": "text"}
    model = {"kind": "imported", "source": "mine.npy", "rows": mode}
    config = {"dataset": dataset, "models": {"mine": model}}
    for rows in (ROWS, ROWS.sort_values(["text", "place"], ascending=[False, True])):
        rows.to_csv(tmp_path / "a.csv", index=False)
        run_tasks(tmp_path, config | {"scoring": {"trials": 20}}, "results/tables/scores.tsv")
        assert scores(tmp_path)["all"] > 0.99


def test_imported_rows_outlast_a_corrected_spelling_but_no_other_text(tmp_path):
    def rows(words):
        return rows_for(Text(words, stories={" ".join(words): 400}), TIMES, "a.npy", tmp_path)[:, 0]

    words = ROWS["word"].tolist()
    for same in (words, ["fixed", *words[1:]], [f"{word.upper()}," for word in words]):
        np.testing.assert_array_equal(rows(same), TIMES)
    for other in (words[::-1], [*words[1:], "more"], [words[1], words[0], *words[2:]]):
        with pytest.raises(InputError, match=r"a\.npy was first read for other stories"):
            rows(other)


def read(folder, rows, **keys):
    rows.to_csv(folder / "a.csv", index=False)
    return read_responses(folder / "a.csv", ResponseColumns(responses=["y"], **keys))


def test_several_columns_may_name_a_text(tmp_path):
    rows = ROWS.assign(talk=ROWS["text"] // 10, part=ROWS["text"] % 10)
    found = read(tmp_path, rows, text_column=["talk", "part"], position_column="place")
    assert found.words == ROWS["word"].tolist()
    assert found.texts == {f"{talk}_{part}": 8 for talk in range(5) for part in range(10)}


def test_a_reader_is_one_in_either_unicode_form_and_letter_case_is_asked_about(tmp_path):
    keys = {"text_column": "text", "subject_column": "reader"}
    rows = ROWS.assign(reader=np.where(ROWS["text"] < 9, "Zo\u00eb", "Zoe\u0308"))
    assert list(read(tmp_path, rows, **keys).values) == ["Zo\u00eb"]
    with pytest.raises(InputError, match="has the readers R1 and r1"):
        read(tmp_path, ROWS.assign(reader=np.where(ROWS["text"] < 9, "R1", "r1")), **keys)
