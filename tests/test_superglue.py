"""SuperGLUE's tasks whose items are more than a pair and a label. All items are made up."""

import json

import numpy as np
import pandas as pd
import pytest

from brainalign.analyses.probes.benchmarks import LAYOUTS, read_labelled
from brainalign.analyses.probes.compute import measured
from brainalign.analyses.probes.examples import Example
from brainalign.core.errors import InputError
from small_study import VOCABULARY, read_table
from tasks import run_tasks

COPA = {"premise": "It rang.", "choice1": "We pulled.", "choice2": "We slept.", "label": 0}
WSC = {"span1_index": 0, "span1_text": "The bell", "span2_index": 4, "span2_text": "it"}
ANSWERS = [{"text": "Ann", "label": 1}, {"text": "Nobody", "label": 0}]
PASSAGE = "Ann Lee met Ann in Rome."


def read(tmp_path, task, *items):
    (path := tmp_path / "items.jsonl").write_text("\n".join(map(json.dumps, items)))
    return read_labelled(path, LAYOUTS["superglue"][task])


def plain(examples):
    return [(*map(" ".join, own.texts), own.label) for own in examples]


def test_copa_puts_the_cause_first(tmp_path):
    found = read(tmp_path, "copa", *(COPA | {"question": own} for own in ("cause", "effect")))
    assert plain(found) == [
        ("We pulled.", "It rang.", "1"), ("We slept.", "It rang.", "0"),
        ("It rang.", "We pulled.", "1"), ("It rang.", "We slept.", "0"),
    ]  # fmt: skip
    assert pd.factorize(np.array([own.question for own in found]))[0].tolist() == [0, 0, 1, 1]


def test_wsc_marks_the_noun_and_the_pronoun(tmp_path):
    text = {"text": "The bell rang as it fell."}
    official, flat = read(
        tmp_path, "wsc", text | {"target": WSC, "label": True}, text | WSC | {"label": 1}
    )
    assert official == flat == Example([text["text"].split()] * 2, "1", [1, 4])


def test_multirc_has_a_pair_for_each_answer(tmp_path):
    asked = {"text": "Ann rang.", "questions": [{"question": "Who?", "answers": ANSWERS}]}
    texts = {"paragraph": "Ann rang.", "question": "Who?"}
    flat = [texts | {"answer": own["text"], "label": own["label"]} for own in ANSWERS]
    found = read(tmp_path, "multirc", {"passage": asked})
    assert found == read(tmp_path, "multirc", *flat)
    assert plain(found) == [("Ann rang. Who?", "Ann", "1"), ("Ann rang. Who?", "Nobody", "0")]


def test_record_has_a_pair_for_each_entity(tmp_path):
    spans = [{"start": a, "end": b} for a, b in [(0, 6), (12, 14), (19, 22), (0, 2)]]
    query = {"query": "@placeholder left.", "answers": [{"text": "Ann Lee"}]}
    found = read(
        tmp_path, "record", {"passage": {"text": PASSAGE, "entities": spans}, "qas": [query]}
    )
    flat = {"passage": PASSAGE, "entities": ["Ann Lee", "Ann", "Rome"], "answers": ["Ann Lee"]}
    assert found == read(tmp_path, "record", query | flat)
    assert [own[1:] for own in plain(found)] == [
        ("Ann Lee left.", "1"), ("Ann left.", "0"), ("Rome left.", "0"),
    ]  # fmt: skip
    assert [own.overlap for own in found] == pytest.approx([1, 2 / 3, 0])


@pytest.mark.parametrize(
    ("task", "item", "message"),
    [
        ("copa", COPA | {"question": "why"}, "has the question why"),
        ("copa", COPA | {"question": "cause", "label": 2}, "has the label 2"),
        ("wsc", WSC | {"text": "The bell rang.", "label": 1}, "no words it from word 4"),
        ("multirc", {"passage": {"text": "Ann rang."}}, "not in the task's layout"),
        ("record", {"passage": "a", "query": "b", "entities": ["a"], "answers": []}, "no answers"),
    ],
)
def test_a_bad_item_is_named_by_file_and_line(tmp_path, task, item, message):
    with pytest.raises(InputError, match=rf"items\.jsonl.*{message}"):
        read(tmp_path, task, item)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("f1", 2 / 3), ("whole_questions", 0.5), ("exact_match", 0.5), ("answer_f1", 0.75)],
)
def test_the_measures(name, expected):
    cells = [("1", "a", 1), ("0", "a", 0), ("1", "b", 1), ("1", "b", 1), ("0", "b", 0.5)]
    answers = [Example([], label, None, *rest) for label, *rest in cells]
    assert measured(name, answers, np.array([1, -1, -1, 1, 2])) == pytest.approx(expected)


def test_a_planted_rule_is_learned(tmp_path, tiny_bert):
    rng = np.random.default_rng(0)
    for part, count in (("train", 150), ("test", 40)):
        rows = []
        for label in rng.integers(2, size=count).tolist():
            premise = " ".join(rng.choice(VOCABULARY, 4))
            choices = ["cold river", "the bell"][:: 1 - 2 * label]
            rows.append([premise, *choices, "effect", label])
        columns = ["premise", "choice1", "choice2", "question", "label"]
        pd.DataFrame(rows, columns=columns).to_csv(tmp_path / f"{part}.csv", index=False)
    task = {"kind": "superglue", "task": "copa", "train": "train.csv", "test": "test.csv"}
    models = {"tiny": {"source": str(tiny_bert), "layers": [1]}}
    run_tasks(tmp_path, {"models": models, "probes": {"tasks": {"copa": task}}})
    (row,) = read_table(tmp_path / "results", "probes").to_dict("records")
    assert (row["measure"], row["score"], row["baseline"]) == ("choice_accuracy", 1, 0.5)


def test_an_index_that_is_off_is_mended_only_where_the_word_stands_beside_it(tmp_path, caplog):
    def marked(index, pronoun):
        item = {"text": "The Kamtchatka dog saw him, and ran", "label": True, "span1_index": 0}
        item |= {"span1_text": "the Kamchatka", "span2_index": index, "span2_text": pronoun}
        (tmp_path / "a.jsonl").write_text(json.dumps(item))
        return read_labelled(tmp_path / "a.jsonl", LAYOUTS["superglue"]["wsc"])[0].marked

    assert (marked(4, "him"), caplog.text) == ([1, 4], "")
    assert marked(3, "him") == [1, 4]
    assert "a.jsonl, line 1: him does not start at word 3" in caplog.text
    with pytest.raises(InputError, match="line 1: its text has no words she from word 4"):
        marked(4, "she")


def test_an_empty_answer_counts_in_the_flat_layout_too(tmp_path):
    item = {"paragraph": "It rained.", "question": "Why?", "answer": "", "label": 0}
    (tmp_path / "a.jsonl").write_text(json.dumps(item))
    assert len(read_labelled(tmp_path / "a.jsonl", LAYOUTS["superglue"]["multirc"])) == 1
