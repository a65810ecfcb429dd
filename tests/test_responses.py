"""Tables of reading times and the like. All are SIMULATED, but for the last test's."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
import yaml

from brainalign import export_model
from brainalign.core.errors import InputError
from brainalign.io.responses import ResponseColumns, read_responses
from brainalign.study.stored_fits import load_placement
from conftest import shared_folder
from plain_study import LENGTH
from small_study import ROOT, VOCABULARY, read_table, snakemake
from tasks import run_tasks

COLUMNS = {"text_column": "story", "position_column": "position", "subject_column": "reader"}


def table_of(n_texts=60, length=8, readers=("r1", "r2", "r3"), seed=0):
    """Gaze follows a word's length, and spill its predecessor's. Half of gaze is skipped."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"story": np.repeat(range(n_texts), length)})
    rows["position"] = rows.groupby("story").cumcount()
    rows["word"] = ["".join(rng.choice(list("abcdef"), rng.integers(1, 10))) for _ in rows.index]
    sizes, parts = rows["word"].str.len() - 5, []
    for reader in readers:
        gaze, spill, noise = rng.standard_normal((3, len(rows)))
        gaze = np.where(rng.random(len(rows)) < 0.5, np.nan, 300 + 20 * sizes + 25 * gaze)
        spill = sizes.groupby(rows["story"]).shift().fillna(0) + spill
        parts.append(rows.assign(reader=reader, gaze=gaze, spill=spill, noise=noise))
    return pd.concat(parts, ignore_index=True)


def study(folder, rows, models=LENGTH, **sections):
    rows.to_csv(folder / "times.tsv", sep="\t", index=False)
    dataset = {"kind": "responses", "table": "times.tsv", "responses": ["gaze", "spill", "noise"]}
    return {"dataset": dataset | COLUMNS, "models": dict(models), **sections}


def r_by_region(folder, name="group", column="r"):
    return read_table(folder / "results", name).set_index("region")[column]


def placement(folder):
    return load_placement(next((folder / "results/cache/alignments").iterdir()))[0]


def test_each_response_is_fitted_to_its_own_words(tmp_path):
    rows = table_of()
    run_tasks(tmp_path, study(tmp_path, rows))
    found = read_table(tmp_path / "results", "scores").set_index(["subject", "region"])["r"]
    for reader, own in rows.groupby("reader"):
        folds = (part.dropna() for _, part in own.groupby(own["story"] // 15))
        expected = np.mean([part["gaze"].corr(part["word"].str.len()) for part in folds])
        assert found[reader, "gaze"] == pytest.approx(expected, abs=1e-4)
    assert r_by_region(tmp_path)[["spill", "noise"]].abs().max() < 0.12
    page = (tmp_path / "results/report.html").read_text()
    assert "4 folds of whole texts" in page
    assert "TR was" not in page


def test_spill_over_is_a_delay_within_a_text(tmp_path):
    run_tasks(tmp_path, study(tmp_path, table_of(), encoding={"delays": [0, 1]}), "tables")
    assert r_by_region(tmp_path)["spill"] > 0.9
    design = np.load(next((tmp_path / "results/cache/designs").rglob("*fold-1.npz")))["test"]
    assert len(set(design[::8, 1].round(5))) == 1


def test_nothing_is_z_scored_within_a_text(tmp_path):
    rows = table_of(readers=["r1"])
    rows["difficulty"] = np.random.default_rng(1).standard_normal(60)[rows["story"]]
    rows["spill"] = rows["noise"] + 3 * rows["difficulty"]
    models = {"difficulty": {"kind": "properties", "columns": ["difficulty"]}}
    run_tasks(tmp_path, study(tmp_path, rows, models), "tables")
    assert r_by_region(tmp_path)["spill"] > 0.9


def test_shuffled_rows_absent_rows_and_zeros_read_alike(tmp_path):
    rows = table_of()
    rows.loc[rows["gaze"].isna() & (rows["reader"] == "r2"), ["spill", "noise"]] = np.nan
    run_tasks(tmp_path, study(tmp_path, rows), "tables")
    expected = read_table(tmp_path / "results", "scores")
    other = rows.dropna(subset="noise").fillna({"gaze": 0}).sample(frac=1, random_state=0)
    config = study(tmp_path, other)
    assert (
        "zeros under gaze are taken for skipped words" in run_tasks(tmp_path, config, "tables").log
    )
    pd.testing.assert_frame_equal(read_table(tmp_path / "results", "scores"), expected)
    config["dataset"]["zeros"] = "values"
    run_tasks(tmp_path, config, "tables")
    assert r_by_region(tmp_path)["gaze"] < 0.5


@pytest.mark.parametrize(
    ("encoding", "tested"),
    [
        ({"folds": "runs"}, [[0], [1], [2], [3], [4]]),
        ({"folds": 2}, [[0, 1, 2], [3, 4]]),
        ({"test_runs": ["3", "1"]}, [[3], [1]]),
    ],
)
def test_folds_keep_a_text_whole(tmp_path, encoding, tested):
    run_tasks(tmp_path, study(tmp_path, table_of(5, 100), encoding=encoding), "tables")
    for split, texts in zip(placement(tmp_path).splits, tested, strict=True):
        assert split.test == [100 * own + at for own in texts for at in range(100)]
        assert not {own // 100 for own in split.train} & set(texts)
    assert r_by_region(tmp_path)["gaze"] > 0.85


def test_a_text_that_comes_twice_is_not_trained_on(tmp_path):
    rows = table_of(readers=["r1"])
    rows.loc[rows["story"] == 59, "word"] = rows["word"][:8].to_numpy()
    run_tasks(tmp_path, study(tmp_path, rows), "check")
    assert max(placement(tmp_path).splits[0].train) == 59 * 8 - 1


def test_a_single_text_is_cut_as_a_run_is(tmp_path):
    config = study(tmp_path, table_of(1, 400, ["r1"]))
    config["dataset"] = {
        name: own for name, own in config["dataset"].items() if name not in COLUMNS
    }
    run_tasks(tmp_path, config, "tables")
    assert placement(tmp_path).splits[0].train[0] == 105
    assert read_table(tmp_path / "results", "scores")["subject"].tolist() == ["all"] * 4


@pytest.mark.parametrize("encoding", [{"folds": "runs"}, {"test_runs": ["0", "1", "2"]}], ids=str)
def test_the_other_analyses_allow_for_readers_who_read_only_some_texts(tmp_path, encoding):
    rows = table_of(6, 120, ["r1", "r2", "r3", "r4"]).query("reader != 'r1' or story > 0")
    rows["other"] = rows["position"] % 7
    models = LENGTH | {"other": {"kind": "properties", "columns": ["other"]}}
    models["both"] = {"kind": "joined", "parts": ["length", "other"]}
    config = study(tmp_path, rows, models, encoding=encoding, noise_ceiling=True)
    config |= {"controls": {"features": ["position"], "for": ["length"]}}
    config |= {"significance": {"time_shift": ["length"]}, "contrasts": {"a": ["length", "other"]}}
    run_tasks(tmp_path, config)

    def rows_of(name, query="model == 'length'"):
        return read_table(tmp_path / "results", name).query(query).set_index("region")

    assert rows_of("scores")["r"].notna().all()
    assert (
        rows_of("time_shift_group").loc["gaze", "p"]
        < 0.01
        < rows_of("time_shift_group").loc["noise", "p"]
    )
    assert rows_of("controls").loc["gaze", "unique"].min() > 0.7
    contrast = rows_of("contrasts", "contrast == 'a' and measure == 'r'").loc["gaze"]
    assert (contrast["n_subjects"], contrast["difference"] > 0.8) == (4, True)
    assert rows_of("parts_group", "part.str.contains('length')").loc["gaze", "share"] > 0.95
    # The signal's variance is 0.81 of the whole.
    ceiling = rows_of("ceiling_group")["ceiling"]
    assert ceiling["gaze"] == pytest.approx(0.9, abs=0.03)
    assert np.isnan(ceiling["noise"])


def test_export_and_heads_fit_each_response_to_its_own_words(tmp_path, tiny_bert):
    rows = table_of(60, 8, ["r1", "r2"]).query("reader == 'r1' or story < 45")
    rows["word"] = np.random.default_rng(3).choice(VOCABULARY, 480)[rows.index % 480]
    lengths = rows["word"].str.len()
    rows["spill"] = 3 * lengths + rows["noise"]
    rows.loc[lengths > 3, "noise"] = rows.loc[lengths <= 3, "gaze"] = np.nan  # No word has all.
    models = LENGTH | {"tiny": {"source": str(tiny_bert), "layers": [1], "contexts": [1]}}
    config = study(tmp_path, rows, models, heads={"region": "spill", "random_sets": 0})
    log = run_tasks(tmp_path, config, "head_tables").log
    assert "1 reader, such as r2, had too few words with a response in some folds. 3 such" in log
    assert read_table(tmp_path / "results", "quality")["n_folds"].tolist() == [4, 3]
    heads = read_table(tmp_path / "results", "heads")
    assert (set(heads["subject"]), heads["r"].min() > 0.9) == ({"r1"}, True)
    run_tasks(tmp_path, config, "tables")
    with chdir(tmp_path):
        weights = export_model(config, subject="r1", model="length").weights
    assert weights[0, 1] == pytest.approx(rows["spill"].corr(lengths), abs=0.03)


def test_imported_rows_follow_the_table(tmp_path):
    rows = table_of(readers=["r1"])
    rows["story"] = 59 - rows["story"]
    np.save(tmp_path / "mine.npy", rows[["noise"]])
    models = {"mine": {"kind": "imported", "source": "mine.npy"}}
    assert "sorted" not in run_tasks(tmp_path, study(tmp_path, rows, models), "tables").log
    assert r_by_region(tmp_path)["noise"] > 0.99


def test_surprisals_gain_and_slope_through_the_rules(tmp_path, tiny_models):
    rows = table_of(80, 6, ["r1"]).assign(frequency=np.random.default_rng(2).random(480))
    rows["word"] = np.random.default_rng(3).choice(VOCABULARY, 480)
    models = {"lm": {"kind": "surprisal", "source": str(tiny_models["gpt2"])}}
    config = study(tmp_path, rows, models, surprisal_gain={"frequency_column": "frequency"})
    run_tasks(tmp_path, config, "embed")
    stored = np.load(tmp_path / "results/cache/embeddings/lm/learned/context-full/layer-1.npz")
    nats = stored["vectors"][:, 0] * np.log(2)
    firsts = pd.Series(nats[::6]).groupby(rows["word"][::6].to_numpy())
    assert firsts.std().max() < 1e-4, "Context starts afresh with each text."

    rows["gaze"] = 300 + 30 * nats + 10 * rows["noise"] + 0 * rows["gaze"]
    snakemake(tmp_path, study(tmp_path, rows, models) | config, "surprisal_gain")
    found = read_table(tmp_path / "results", "surprisal_gain").set_index("region")
    assert found.loc["gaze", "n_words"] == rows["gaze"].count()
    assert found.loc["gaze", "slope"] == pytest.approx(30, abs=2)
    baseline = np.column_stack(
        [np.ones(480), rows["word"].str.len(), rows[["frequency", "position"]]]
    )
    left = (nats - baseline @ np.linalg.lstsq(baseline, nats)[0]).var()
    assert found.loc["gaze", "gain"] == pytest.approx(np.log(1 + 9 * left) / 2, abs=0.12)
    assert abs(found.loc["noise", "gain"]) < 0.01


@pytest.mark.parametrize(
    ("lines", "keys", "message"),
    [
        (["a,1,1,r1,slow"], {}, r"line 2: 'slow' under gaze is not a number"),
        (["a,1,1,r1,5", "a,1,1,r1,6"], {}, "line 3 has the text and position of .*line 2"),
        (["a,1,1,r1,5", "b,1,1,r2,6"], {}, "line 3 has the word 'b' in the place where .*line 2"),
        (["a,1,1,r1,5", "b,1,2,r2,6"], {"position_column": None}, r"Set dataset\.position_column"),
        ([",1,1,r1,5"], {}, "line 2 has nothing under word"),
        (["a,1,first,r1,5"], {}, "the position 'first' is not a number"),
        (["a,1,1,../r1,5"], {}, "cannot name a reader"),
        (['a,1,1,r1,"1,250"'], {}, "may part thousands or decimals"),
        (
            ["a,1,1,r1,5"],
            {"text_column": "stroy"},
            r"dataset\.text_column: .* no column stroy.*story",
        ),
        ([], {}, "holds no words"),
    ],
)
def test_a_bad_table_is_named(tmp_path, lines, keys, message):
    (path := tmp_path / "a.csv").write_text("\n".join(["word,story,position,reader,gaze", *lines]))
    with pytest.raises(InputError, match=message):
        read_responses(path, ResponseColumns(responses=["gaze"], **COLUMNS | keys))


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        ({"folds": "runs"}, "has 8 samples, but its scores need 20"),
        ({"folds": 61}, "there are only 60"),
    ],
)
def test_folds_that_the_texts_cannot_fill(tmp_path, encoding, message):
    with pytest.raises(InputError, match=message):
        run_tasks(tmp_path, study(tmp_path, table_of(), encoding=encoding))


@pytest.mark.slow
def test_the_example_matches_the_reference_figures(tmp_path):
    text = (ROOT / "examples/reading.yaml").read_text()
    config = yaml.safe_load(text)
    config["dataset"]["folder"] = str(shared_folder("ucl_reading"))
    run_tasks(tmp_path, config | {"output": "results"}, "surprisal_gain")
    found = read_table(tmp_path / "results", "surprisal_gain")
    assert found["n_words"].tolist() == [1696] * 5
    np.testing.assert_allclose(found["gain"], [0.0195, 0.0016, 0.007, 0.0008, 0.0032], atol=2e-4)
    np.testing.assert_allclose(found["slope"], [-0.088, -0.017, 2.5, 7.7, 0.95], rtol=0.03)
