"""Simulated recordings and confounds as text, with what else people keep in such tables."""

import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainalign.core.errors import InputError
from brainalign.datasets.shapes import peek
from brainalign.io.formats.arrays import read_matrix
from brainalign.io.recordings.confounds import read_confounds
from plain_study import config_of, response, scores, write_story
from tasks import run_tasks

N = 30
NAMES = ["left IFG", "TR", "V1"]
VALUES = np.random.default_rng(0).standard_normal((N, 3)).round(4)
TABLE = pd.DataFrame(VALUES, columns=NAMES)
CLOCK = 2 * np.arange(N) + np.random.default_rng(1).uniform(0, 0.01, N).round(3)
OTHERS = {
    "Time (s)": CLOCK,
    "volume_index": np.arange(N) % 15,
    "Run": np.arange(N) // 15,
    "quality": ["good", "so so, 1 2"] * 15,
    "note": ["moved" if row == 3 else None for row in range(N)],
    "taken": [f"2024-03-14 10:00:{row:02}" for row in range(N)],
}
ROW_NAMES = {"counted": range(N), "named": [f"vol {row}" for row in range(N)]}


@st.composite
def saved_tables(draw, n_empty=None):
    """The file's name and content, and the number of samples without values that it starts with."""
    table, n_empty = TABLE.copy(), 0 if n_empty is None else draw(n_empty)
    table.iloc[:n_empty] = np.nan
    for name in draw(st.lists(st.sampled_from(list(OTHERS)), unique=True, max_size=3)):
        table.insert(draw(st.integers(0, table.shape[1])), name, OTHERS[name])
    index = draw(st.sampled_from([None, *ROW_NAMES]))
    name, sep = draw(
        st.sampled_from([("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t"), ("a.txt", " ")])
    )
    text = table.set_axis(ROW_NAMES.get(index, table.index)).to_csv(
        sep=sep,
        decimal="," if sep == ";" else ".",
        na_rep="NA" if sep == " " else draw(st.sampled_from(["", "n/a"])),
        index=bool(index),
        index_label=draw(st.sampled_from([False] if sep == " " else [False, None])),  # False: as R
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
    )
    return name, text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))), n_empty


@given(saved_tables(st.sampled_from([0, 1, 6])))
def test_only_the_channels_are_read_and_every_sample_keeps_its_row(tmp_path, saved):
    name, content, n_empty = saved
    (tmp_path / name).write_bytes(content)
    values, names = read_matrix(tmp_path / name, trim=(n_empty, 0))
    assert names == NAMES
    np.testing.assert_array_equal(values[n_empty:], VALUES[n_empty:])
    assert peek(str(tmp_path / name), (n_empty, 0)) == VALUES.shape


@given(saved_tables(st.integers(0, 2)), st.sampled_from(["all", ["LEFT_ifg", "tr", "v?"], ["*"]]))
def test_confounds_are_found_in_any_letter_case_among_other_columns(tmp_path, saved, wanted):
    name, content, n_empty = saved
    (tmp_path / name).write_bytes(content)
    values = read_confounds(tmp_path / name, wanted, N)
    np.testing.assert_array_equal(values[n_empty:], VALUES[n_empty:])


@pytest.mark.parametrize("header", [False, ["Zeit", *NAMES]])
def test_a_clock_is_known_by_its_even_steps_whatever_its_name(tmp_path, header, caplog):
    pd.DataFrame(np.c_[CLOCK, VALUES]).to_csv(tmp_path / "a.csv", index=False, header=header)
    np.testing.assert_array_equal(read_matrix(tmp_path / "a.csv").values, VALUES)
    assert "counts rows or time, and is not read as a channel" in caplog.text


@pytest.mark.parametrize("units", ["a.u.,a.u.,a.u.", "-,-,-", ""])
def test_a_row_of_units_or_one_gap_under_the_header_is_no_sample(tmp_path, units):
    (tmp_path / "a.csv").write_text(TABLE.to_csv(index=False).replace("\n", f"\n{units}\n", 1))
    values, names = read_matrix(tmp_path / "a.csv")
    assert (names, values.tolist()) == (NAMES, VALUES.tolist())


@pytest.mark.parametrize("trim", [0, 10])
def test_one_row_of_empty_cells_may_be_a_gap_or_a_sample(tmp_path, trim):
    (tmp_path / "a.csv").write_text(TABLE.to_csv(index=False).replace("\n", "\n,,\n", 1))
    with pytest.raises(InputError, match="line 2 is empty, which may be a gap"):
        read_matrix(tmp_path / "a.csv", trim=(trim, 0))


@pytest.mark.parametrize(("name", "empty"), [("a.csv", ",,"), ("a.txt", "\t\t"), ("a.1D", "")])
def test_trimmed_samples_may_be_empty_without_a_header(tmp_path, name, empty):
    rows = TABLE.to_csv(sep=empty[:1] or " ", index=False, header=False)
    (tmp_path / name).write_text(f"{empty}\n" * 3 + rows)
    np.testing.assert_array_equal(read_matrix(tmp_path / name, trim=(3, 0)).values[3:], VALUES)


def test_each_of_several_stacked_runs_may_have_empty_ends(tmp_path):
    run = ",,\n" * 2 + TABLE.to_csv(index=False, header=False) + ",,\n"
    (tmp_path / "a.csv").write_text("a,b,c\n" + run * 2)
    values = read_matrix(tmp_path / "a.csv", trim=(2, 1)).values
    np.testing.assert_array_equal(values.reshape(2, N + 3, 3)[:, 2:-1], [VALUES, VALUES])
    (tmp_path / "a.csv").write_text("a,b,c\n" + run)
    with pytest.raises(InputError, match=r"starts with 2 empty rows\. .* dataset\.trim"):
        read_matrix(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a,b\n1.5,"1,234.5"\n2.5,"2,234.5"\n', "'1,234.5' is not a number"),
        ("a,b\n1.5,2.5\n2.5,lost\n0.5,lost\n", "line 3: 'lost' is not a number"),
        (",a,b\nv1,1.5,2.5\nv2,0.5,1.5\nMean,1.0,2.0\n", "ends with a row of the Mean"),
    ],
)
def test_a_channel_with_faults_is_not_passed_over_as_text(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_matrix(tmp_path / "a.csv")


def test_flags_trends_and_a_first_row_of_zeros_are_confounds(tmp_path):
    table = pd.DataFrame({"state": "ok", "x": np.sort(abs(VALUES[:, 0])), "trend": range(N)})
    table.loc[0, "x"] = 0
    table.assign(spike=VALUES[:, 1] > 1).to_csv(path := tmp_path / "a.csv", index=False)
    expected = np.c_[table[["x", "trend"]], VALUES[:, 1] > 1]
    np.testing.assert_array_equal(read_confounds(path, "all", N), expected)
    with pytest.raises(InputError, match="line 2: 'ok' is not a number"):
        read_confounds(path, ["State"], N)


def test_a_study_keeps_its_clock_and_its_regions_however_each_table_was_saved(tmp_path):
    words, onsets = write_story(tmp_path / "words.tsv", 0)
    signal = response(np.array(list(map(len, words))), onsets)
    (tmp_path / "data").mkdir()
    for seed, names in enumerate([["Left", "Right"], ["LEFT", "RIGHT"]]):
        values = signal[:, None] + np.random.default_rng(seed).normal(0, 0.3, (120, 2))
        values[:6] = np.nan
        pd.DataFrame(values, columns=names).to_csv(tmp_path / f"data/s{seed}.csv", index=seed)
    config = config_of(recordings="data/{subject}.csv")
    config["dataset"]["trim"] = [6, 0]
    run_tasks(tmp_path, config, "results/tables/scores.tsv")
    assert min(scores(tmp_path).values()) > 0.85
    regions = pd.read_csv(tmp_path / "results/tables/regions.tsv", sep="\t")["region"]
    assert regions.tolist() == ["all", "Left", "Right"] * 2
