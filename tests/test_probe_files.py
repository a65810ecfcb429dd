"""The probes' readers, on made-up items in each layout."""

import json

import pandas as pd
import pytest

from brainalign.analyses.probes.benchmarks import LAYOUTS, read_choices, read_labelled
from brainalign.analyses.probes.conllu import read_trees, read_word_labels
from brainalign.analyses.probes.examples import Example
from brainalign.core.errors import InputError

A, B = 'She said "ring it', "a bell, rang"
TREEBANK = """# text = Don't # go.
1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_
1\tDo\tdo\tAUX\tVB\t_\t4\taux\t_\t_
2\tn't\tnot\tPART\tRB\t_\t4\tadvmod\t_\t_
3\t#\t#\tPUNCT\t.\t_\t4\tpunct\t_\t_
3.1\tyou\t_\t_\t_\t_\t_\t_\t_\t_
4\tgo\tgo\tVERB\tVB\tMood=Imp\t0\troot\t_\t_

1\tYes\tyes\tINTJ\tUH\t_\t0\troot\t_\t_"""
OWN_FILES = {
    "cola": f"x\t0\t*\t{A}",
    "sst2": f"sentence\tlabel\n{A}\t0",
    "mrpc": f"\ufeffQuality\t#1 ID\t#2 ID\t#1 String\t#2 String\n0\t7\t8\t{A}\t{B}",
    "qqp": f"id\tqid1\tqid2\tquestion1\tquestion2\tis_duplicate\n1\t2\t3\t{A}\t{B}\t0",
    "stsb": f"index\tsentence1\tsentence2\tscore\n1\t{A}\t{B}\t0.000",
    "mnli": f"sentence1_parse\tsentence1\tsentence2\tlabel1\tgold_label\n(S)\t{A}\t{B}\t1\t0",
    "qnli": f"index\tquestion\tsentence\tlabel\n1\t{A}\t{B}\t0",
    "rte": f"index\tsentence1\tsentence2\tlabel\n1\t{A}\t{B}\t0",
    "wnli": f"index\tsentence1\tsentence2\tlabel\n1\t{A}\t{B}\t0",
}


def saved(folder, text, name="items.tsv", **options):
    (folder / name).write_text(text, **options)
    return folder / name


@pytest.mark.parametrize("options", [{}, {"encoding": "utf-16", "newline": "\r\n"}])
def test_a_treebank_gives_its_words_alone(tmp_path, options):
    path, words = saved(tmp_path, TREEBANK, **options), [["Do", "n't", "#", "go"]]
    assert read_word_labels(path, "xpos") == [
        Example(words, ["VB", "RB", ".", "VB"]),
        Example([["Yes"]], ["UH"]),
    ]
    assert read_trees(path)[0] == Example(words, [3, 3, 3, -1], [0, 1, 3])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\n\n", "\n", "line 8 is not word 5"),
        ("\taux", " aux", "line 3 is not word 1"),
        ("4\taux", "1\taux", "from line 3 is no tree"),
        ("4\taux", "0\taux", "is no tree"),
        ("4\taux", "9\taux", "is no tree"),
        ("4\taux", "_\taux", "is no tree"),
    ],
)
def test_a_broken_treebank_is_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_trees(saved(tmp_path, TREEBANK.replace(old, new)))


@pytest.mark.parametrize("task", LAYOUTS["glue"])
def test_glues_own_files(tmp_path, task):
    texts = [A.split(), B.split()][: 1 if task in ("cola", "sst2") else 2]
    found = read_labelled(saved(tmp_path, OWN_FILES[task]), LAYOUTS["glue"][task])
    assert found == [Example(texts, 0.0 if task == "stsb" else "0")]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
@pytest.mark.parametrize(
    ("task", "row", "label"),
    [
        ("boolq", {"passage": B, "question": A, "label": False}, "0"),
        ("cb", {"premise": A, "hypothesis": B, "label": "neutral"}, "neutral"),
        ("rte", {"premise": A, "hypothesis": B, "label": 1}, "1"),
    ],
)
def test_superglues_layouts(tmp_path, name, task, row, label):
    text = json.dumps(row) if name == "a.jsonl" else pd.DataFrame([row]).to_csv()
    found = read_labelled(saved(tmp_path, text, name), LAYOUTS["superglue"][task])
    assert found == [Example([A.split(), B.split()], label)]


@pytest.mark.parametrize(
    ("task", "text", "message"),
    [
        ("cola", "index\tsentence\n0\tA bell.", "test on the dev or validation file"),
        ("sst2", "sentence,label\nA bell.,-1", "line 2 has no label"),
        ("sst2", "sentence,label\n,1", "line 2 has nothing under sentence"),
        ("mrpc", "sentence1,sentence2,label\na,b,equivalent", "Give 1 for yes"),
        ("sst2", "sentence,label\na,NaN", "has NaN in place of a label"),
        ("stsb", "sentence1,sentence2,label\na,b,high", "Give a number"),
    ],
)
def test_a_faulty_item_is_named(tmp_path, task, text, message):
    with pytest.raises(InputError, match=message):
        read_labelled(saved(tmp_path, text), LAYOUTS["glue"][task])


def test_wic_marks_its_word_without_the_punctuation(tmp_path):
    row = {"sentence1": A, "sentence2": B, "start1": 10, "end1": 14, "start2": 2, "end2": 6}
    path = saved(tmp_path, json.dumps(row | {"label": True}), "a.jsonl")
    words = [["She", "said", '"', "ring", "it"], ["a", "bell", ",", "rang"]]
    assert read_labelled(path, LAYOUTS["superglue"]["wic"]) == [Example(words, "1", [3, 1])]


def test_swags_layout(tmp_path):
    row = {"sent1": A, "sent2": "He", **{f"ending{n}": f"rang {n}" for n in range(4)}, "label": 2}
    (found,) = read_choices(saved(tmp_path, pd.DataFrame([row]).to_csv()))
    assert found == Example([[*A.split(), "He"], *(["rang", str(n)] for n in range(4))], 2)
    with pytest.raises(InputError, match="from 0 to 3"):
        read_choices(saved(tmp_path, pd.DataFrame([row | {"label": 4}]).to_csv()))


def test_the_published_files_are_read_whole(knowledge_folder):
    for path in knowledge_folder.glob("cola/*.tsv"):
        rows = [line.split("\t") for line in path.read_text().splitlines()]
        expected = [Example([own[3].split()], own[1]) for own in rows]
        assert read_labelled(path, LAYOUTS["glue"]["cola"]) == expected
    trees = read_trees(knowledge_folder / "ud_ewt/en_ewt-ud-test.conllu")
    assert (len(trees), sum(len(own.label) for own in trees)) == (2077, 25094)


def test_a_file_without_a_header_is_read_whole_and_gives_no_warning(tmp_path, caplog):
    path = saved(tmp_path, "x\t0\t*\tBell a rings.\nx\t1\t\tA bell rings.")
    assert [own.label for own in read_labelled(path, LAYOUTS["glue"]["cola"])] == ["0", "1"]
    assert not caplog.text
