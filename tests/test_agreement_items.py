import json
import os
import pickle
import re
import zipfile
from collections import Counter, defaultdict

import numpy as np
import pytest
from transformers import AutoTokenizer

from brainalign.analyses.agreement.items import marvin_linzen
from brainalign.analyses.agreement.items.file import read_pair_file
from brainalign.analyses.agreement.items.generated import generate_pairs
from brainalign.analyses.agreement.items.marvin_linzen import read_marvin_linzen
from brainalign.analyses.agreement.items.sampling import choose_pairs
from brainalign.analyses.agreement.jobs import choose_items
from brainalign.analyses.agreement.masked import _probe
from brainalign.analyses.agreement.pairs import Pair
from brainalign.analyses.agreement.settings import Sample
from brainalign.core.errors import InputError
from small_study import ROOT

PUBLISHED_COUNTS = {
    "simple_agrmt": 120,
    "sent_comp": 1440,
    "vp_coord": 720,
    "long_vp_coord": 400,
    "prep": 19440,
    "subj_rel": 9600,
    "obj_rel_across": 19680,
    "obj_rel_no_comp_across": 19680,
    "obj_rel_within": 15960,
    "obj_rel_no_comp_within": 15960,
    "simple_reflexives": 280,
    "reflexive_sent_comp": 3360,
    "reflexives_across": 22400,
}
TEMPLATES = """
words:
  noun: [dog|dogs, fox|foxes]
  place: [on]
  verb: [is old|are old]
templates:
  near:
    - the {noun:a} {place} the {noun:b} {verb:a?}
"""


@pytest.fixture(scope="module")
def published(marvin_linzen_folder):
    files = (marvin_linzen_folder / name for name in marvin_linzen.CONDITIONS)
    return [pair for file in files for pair in read_marvin_linzen(file)]


@pytest.fixture(scope="module")
def generated():
    return generate_pairs(ROOT / "src/brainalign/analyses/agreement/items/templates.yaml")


def scored_by_bert(pairs):
    tokenizer = AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    alike = defaultdict(list)  # Pairs that differ in the same words are skipped together.
    for pair in pairs:
        differing = set(zip(pair.good.split(), pair.bad.split(), strict=False))
        alike[pair.condition, *sorted(own for own in differing if own[0] != own[1])].append(pair)
    scored = (own for own in alike.values() if not _probe(tokenizer, own[0], 512).skipped)
    return Counter(pair.condition for own in scored for pair in own)


@pytest.mark.slow
def test_the_13_counts_are_the_papers(published):
    assert scored_by_bert(published) == PUBLISHED_COUNTS


def test_the_subject_noun_is_the_one_that_the_tested_word_agrees_with(published):
    nouns = {(pair.condition, pair.good): pair.subject_noun for pair in published}
    assert nouns["prep", "the authors next to the guard laugh"] == "author"
    assert nouns["sent_comp", "the mechanic said the authors laugh"] == "author"
    assert nouns["obj_rel_across", "the movies that the guard likes are good"] == "movie"
    assert nouns["obj_rel_within", "the movie that the taxi drivers like is good"] == "driver"
    per_condition = Counter(key for key, _ in {(key, noun) for (key, _), noun in nouns.items()})
    assert set(per_condition.values()) == {10, 19}


def test_only_a_changed_pickle_draws_a_warning(marvin_linzen_folder, tmp_path, caplog):
    for name in marvin_linzen.CONDITIONS:
        read_marvin_linzen(marvin_linzen_folder / name)
    assert not caplog.text
    (tmp_path / "vp_coord.pickle").write_bytes(pickle.dumps({"": [("a dog is", "a dog are")]}))
    assert len(read_marvin_linzen(tmp_path / "vp_coord.pickle")) == 1
    assert "differs from the published file" in caplog.text


def test_a_pickle_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "vp_coord.pickle").write_bytes(pickle.dumps({"": [Trap()]}))
    with pytest.raises(InputError, match=r"vp_coord\.pickle is not one of .*asks for \w+\.mkdir"):
        read_marvin_linzen(tmp_path / "vp_coord.pickle")
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_bert_can_score_our_own_13_constructions(generated):
    sample = choose_pairs(generated, "all", 100, seed=0)
    assert scored_by_bert(sample) == dict.fromkeys(PUBLISHED_COUNTS, 100)


def test_no_generated_sentence_is_a_published_one(generated, published):
    assert not {pair.good for pair in generated} & {pair.good for pair in published}


def test_a_template_gives_every_sentence_with_distinct_entries(tmp_path):
    (tmp_path / "own.yaml").write_text(TEMPLATES)
    pairs = generate_pairs(tmp_path / "own.yaml")
    assert len(pairs) == 8
    assert [pair[1:] for pair in pairs if pair.subject_noun == "fox"] == [
        ("the fox on the dog is old", "the fox on the dog are old", "fox"),
        ("the fox on the dogs is old", "the fox on the dogs are old", "fox"),
        ("the foxes on the dog are old", "the foxes on the dog is old", "fox"),
        ("the foxes on the dogs are old", "the foxes on the dogs is old", "fox"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{place}", "{plaice}", "names no list of words: plaice. Did you mean place?"),
        ("{place}", "{place", "has a faulty slot"),
        ("a?}", "a}", "exactly one tested slot"),
        ("fox|foxes", "fox", "needs 'fox' in noun to be singular|plural"),
        (", fox|foxes", "", "gives no sentence"),
        ("[on]", "on", "words.place must be a list of texts"),
        ("templates:", "template:", "lacks the section templates"),
        ("place:", "noun:", "line 4: the key noun is given twice"),
        ("- the ", "- ", "is not valid YAML"),
    ],
)
def test_a_fault_in_the_templates_is_named(tmp_path, old, new, message):
    (tmp_path / "own.yaml").write_text(TEMPLATES.replace(old, new))
    with pytest.raises(InputError, match=rf"(?s)own\.yaml.*{re.escape(message)}"):
        generate_pairs(tmp_path / "own.yaml")


def test_a_sample_follows_its_seed_and_lies_within_every_larger_one(generated):
    small = choose_pairs(generated, ["prep"], 20, seed=0)
    assert len(set(small)) == 20
    assert set(small) < set(choose_pairs(generated, ["sent_comp", "prep"], 21, seed=0))
    assert len(set(small) & set(choose_pairs(generated, ["prep"], 20, seed=1))) < 3


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("good\tbad\tcondition\nNo, Zoë is.\tNo, Zoë are.\tNA\n", "utf-8"),
        ('Condition,Bad,Good\r\nNA,"No, Zoë are.","No, Zoë is."\r\n,,\r\n', "utf-8-sig"),
        ("My pairs\n\ngood;bad;condition\n No, Zoë is. ;No, Zoë are.;NA", "cp1252"),
        ('good\tbad\tcondition\n"No, Zoë is."\t"No, Zoë are."\tNA\n', "utf-16"),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "pairs.csv").write_bytes(text.encode(encoding))
    assert read_pair_file(tmp_path / "pairs.csv") == [Pair("NA", "No, Zoë is.", "No, Zoë are.")]


def test_without_a_condition_the_files_name_is_one(tmp_path):
    (tmp_path / "mine.tsv").write_text("good\tbad\tSubject noun\ndogs  are\tdogs is\tdog\n")
    assert read_pair_file(tmp_path / "mine.tsv") == [Pair("mine", "dogs are", "dogs is", "dog")]


def test_a_repeated_pair_counts_once(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("good,bad,condition\na,b,x\nc,d,x\na,b,x\na,b,y\n")
    pairs = tmp_path / "pairs.npz"
    choose_items(sources=[tmp_path / "a.csv"], kind="file", sample=Sample(), pairs=pairs)
    assert ["".join(row) for row in np.load(pairs)["pairs"]] == ["xab", "xcd", "yab"]
    assert "1 sentence pairs repeat" in caplog.text


def test_blimps_json_lines(tmp_path):
    row = {"sentence_good": "Ann is.", "sentence_bad": "Ann are.", "UID": "number", "pairID": "0"}
    (tmp_path / "blimp.jsonl").write_text(f"{json.dumps(row)}\n\n" * 2)
    assert read_pair_file(tmp_path / "blimp.jsonl") == [Pair("number", "Ann is.", "Ann are.")] * 2
    with zipfile.ZipFile(archive := tmp_path / "blimp.zip", "w") as packed:
        packed.write(tmp_path / "blimp.jsonl", "data/blimp.jsonl")
        packed.writestr("__MACOSX/data/._blimp.jsonl", b"\0\5")
    assert read_pair_file(archive) == read_pair_file(tmp_path / "blimp.jsonl")
    archive.write_bytes(archive.read_bytes()[:-30])
    with pytest.raises(InputError, match=r"blimp\.zip cannot be unpacked"):
        read_pair_file(archive)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", "good\tbad\na\tb\n\nonly one\n", "a.tsv, line 4 has no text under bad"),
        ("a.tsv", "good\tbad\tcondition\na\tb\n", "a.tsv, line 2 has no text under condition"),
        ("a.csv", "good,bad\nno, it is,no, it are\n", "a.csv, line 2 has more cells"),
        ("a.csv", "right,wrong\na,b\n", "a.csv has no header with one column good and one column"),
        ("a.csv", 'good,bad\n"it is,it are\n', "a.csv, line 2 opens a quote"),
        ("a.csv", "good,bad\na,b\ngood,bad\n", "a.csv, line 3 repeats the header"),
        ("a.csv", "good,bad,subject_noun\na,b,\nc,d,e", "a.csv, line 2 has no subject_noun"),
        ("a.csv", "good,bad,condition\na,b,prep\nc,d,Prep", "Prep and prep would count as two"),
        ("a.csv", "good,bad,conditions\na,b,prep", "the column conditions would not be read"),
        ("a.csv", "good,bad\n", "a.csv holds no sentence pairs"),
        ("a.jsonl", '\n{"sentence_good": "a", ', "a.jsonl, line 2 is not a whole JSON object"),
        ("a.jsonl", '{"sentence_good": "a"}', "a.jsonl, line 1 has no text under sentence_bad"),
    ],
)
def test_a_malformed_row_is_named_by_its_line(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=re.escape(message)):
        read_pair_file(tmp_path / name)
