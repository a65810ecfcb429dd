"""SyntaxGym's formulas and suites, on made-up items."""

import json
import math
import shutil

import pandas as pd
import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer

import reference
from brainalign.analyses.suites.file import read_suite
from brainalign.analyses.suites.formula import Region, evaluate, parse_formula
from brainalign.analyses.suites.tables import verdicts
from brainalign.core.errors import InputError
from brainalign.io.npz import load_arrays, save_arrays
from small_study import read_table
from tasks import run_tasks

VALUES = {Region("1", "a"): 2.0, Region("2", "no-b"): 5.0, Region("*", "a"): 9.0}
ITEMS = [
    {"good": ["the bell", "", verb, "a rope"], "bad": ["the bells", "cold", verb, "a rope"]}
    for verb in ("rings", "turn", "walked", "ring", "turns")
]
FORMULAS = ["(3;%good%) < (3;%bad%)", "(*;%good%) < (*;%bad%) & (2;%good%) = 0"]


def suite(name="007", formulas=FORMULAS, metric="sum"):
    def conditions(item):
        for condition, texts in item.items():
            regions = [{"region_number": n, "content": own} for n, own in enumerate(texts, 1)]
            yield {"condition_name": condition, "regions": regions[::-1]}

    return {
        "meta": {"name": name, "metric": metric},
        "predictions": [{"type": "formula", "formula": own} for own in formulas],
        "items": [
            {"item_number": n, "conditions": list(conditions(own))} for n, own in enumerate(ITEMS)
        ],
    }


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("(1;%a%)<(2;%no-b%)", True),
        ("[ (1;%a%) + 3.5 ] < ( 02 ; %no-b% )", False),
        ("(*;%a%) - (2;%no-b%) - (1;%a%) = 2", True),
        ("(*;%a%) - ((2;%no-b%) - (1;%a%)) = 6.0005", True),
        ("(1;%a%) = 2.01", False),
        ("(1;%a%) - (2;%no-b%) > -4", True),
        ("[(1;%a%) > 1] | [(1;%a%) > 3] & [(1;%a%) > 3]", False),
        ("[(1;%a%) > 1] | [[(1;%a%) > 3] & [(1;%a%) > 3]]", True),
    ],
)
def test_a_formula(formula, expected):
    assert evaluate(parse_formula(formula), VALUES) is expected


@pytest.mark.parametrize(
    "formula",
    [
        "",
        "(1;%a%)",
        "1 < 2 < 3",
        "1 & 2",
        "[1 < 2",
        "[1 < 2)",
        "1 < 2 3",
        "print(1) < 2",
        "[" * 119,
        "[" * 9999,
    ],
    ids=lambda own: own[:12],
)
def test_what_is_no_formula_is_refused(formula):
    with pytest.raises(InputError, match="formula"):
        parse_formula(formula)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (suite(formulas=["(5;%good%) > 0"]), "region 5 of the condition good, which item 0 lacks"),
        (suite(formulas=["(1;%god%) > 0"]), "the condition god"),
        (suite(formulas=["1 > 0"]), "names no region"),
        (suite(formulas=[]), "at least one prediction"),
        (suite(metric="range"), "the metric is range"),
        (suite() | {"items": suite()["items"] * 2}, "item 0 has the condition good twice"),
        ({"items": []}, "the key 'predictions' is missing"),
        ([], "no suite in SyntaxGym's JSON format"),
    ],
)
def test_a_faulty_suite_is_named(tmp_path, content, message):
    (tmp_path / "a.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=f"a.json: .*{message}"):
        read_suite(tmp_path / "a.json")


def test_the_mean_is_over_a_regions_tokens(tmp_path):
    (tmp_path / "a.json").write_text(
        json.dumps(
            suite(formulas=["(1;%good%) = 2 & (2;%good%) = 0 & (*;%good%) = 2.5"], metric="mean")
        )
    )
    regions = pd.DataFrame({"region": ["1", "2", "3"], "bits": [6.0, 0, 4], "n_tokens": [3, 0, 1]})
    found = verdicts(read_suite(tmp_path / "a.json"), regions.assign(condition="good", item="0"))
    assert found.tolist() == [[True]]


def test_the_tables_are_those_of_plainly_altered_models(tiny_models, tmp_path):
    source = str(tiny_models["gpt2"])
    (tmp_path / "suites").mkdir()
    (tmp_path / "suites/a.json").write_text(json.dumps(suite()), encoding="utf-16")
    config = {
        "models": {"gpt": {"source": source, "uniform_attention": [2]}},
        "suites": {"path": "suites"},
    }
    run_tasks(tmp_path, config)
    tokenizer = AutoTokenizer.from_pretrained(source)
    table, by_prediction, regions = (
        read_table(tmp_path / "results", name).groupby("variant")
        for name in ("suites", "suite_predictions", "suite_regions")
    )
    for layer, variant in [(0, "base"), (2, "uniform_2")]:
        model = AutoModelForCausalLM.from_pretrained(source)
        model = reference.with_uniform_attention(model, layer)

        def bits(texts, model=model):
            text = " ".join(filter(None, texts))
            return -reference.log_probability(tokenizer, model, text) / math.log(2)

        verbs = [[bits(own[:3]) - bits(own[:2]) for own in item.values()] for item in ITEMS]
        found = regions.get_group(variant).query("region == 3")["bits"]
        assert found.to_numpy().reshape(-1, 2) == pytest.approx(
            pd.DataFrame(verbs).to_numpy(), abs=1e-3
        )
        holds = pd.DataFrame(
            (good < bad, bits(item["good"]) < bits(item["bad"]))
            for (good, bad), item in zip(verbs, ITEMS, strict=True)
        )
        assert by_prediction.get_group(variant)["accuracy"].tolist() == holds.mean().tolist()
        assert table.get_group(variant)["accuracy"].item() == holds.all(axis=1).mean()
    assert "<td>007</td>" in (tmp_path / "results/report.html").read_text().replace("th>", "td>")

    (tmp_path / "suites/b.json").write_text(json.dumps(suite("new")).replace("rope", "boat"))
    log = run_tasks(tmp_path, config, "suite_tables").log
    assert ("new through base, uniform_2" in log, "007 through" in log) == (True, False)


def test_a_stored_result_that_was_replaced_by_a_valid_one_is_made_again(tiny_models, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(suite()))
    model = {"source": str(tiny_models["gpt2"]), "uniform_attention": [1, 2]}
    config = {"models": {"gpt": model}, "suites": {"path": "a.json"}}
    run_tasks(tmp_path, config, target := "results/tables/suite_regions.tsv")
    right, cache = read_table(tmp_path / "results", "suite_regions"), tmp_path / "results/cache"
    copied, edited, whole = sorted(cache.glob("suites/store/*.npz"))
    copied.write_bytes(whole.read_bytes())
    save_arrays(edited, **(arrays := load_arrays(edited)) | {"bits": arrays["bits"] + 1})
    inode = whole.stat().st_ino
    shutil.rmtree(cache / "records")
    run_tasks(tmp_path, config, target)
    pd.testing.assert_frame_equal(read_table(tmp_path / "results", "suite_regions"), right)
    assert whole.stat().st_ino == inode


def test_a_masked_model_is_refused(tiny_bert, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(suite()))
    config = {"models": {"bert": {"source": str(tiny_bert)}}, "suites": {"path": "a.json"}}
    with pytest.raises(InputError, match=r"suites\.model: .* needs a causal model"):
        run_tasks(tmp_path, config)


def test_the_published_suites_are_read(knowledge_folder):
    suites = list(map(read_suite, knowledge_folder.glob("syntaxgym/suites/*.json")))
    assert len(suites) == 34
    assert sum(len({own.item for own in suite.sentences}) for suite in suites) == 842
