import csv

import pandas as pd
import pytest

from brainalign.errors import InputError
from brainalign.report.tsv import write_tsv
from brainalign.words import read_words

WORDS = ["null", "NA", "007", '"', "café,", '"Stop', 'now!"', "nan"]
ONSETS = [0.0, 0.5, 1.25, 1.25, 2.0, 2.5, 3.0, 10.75]
TABLE = pd.DataFrame({"word": WORDS, "onset": ONSETS})
TYPED = "word\tonset\n" + "".join(f"{w}\t{t}\n" for w, t in zip(WORDS, ONSETS, strict=True))

SAVED_AS = {
    "typed": TYPED.encode(),
    "windows": TYPED.replace("\n", "\r\n").encode("cp1252"),
    "byte-order mark": TYPED.encode("utf-8-sig"),
    "utf-16": TYPED.encode("utf-16"),
    "title and gaps": f"A story\n\n{TYPED}\t\n\n".replace("word\tonset", " Word\tONSET ").encode(),
    "pandas": TABLE.to_csv(sep="\t").encode(),
    "r": TABLE.to_csv(sep="\t", index=False, quoting=csv.QUOTE_NONNUMERIC).encode(),
    "commas": TABLE[["onset", "word"]].to_csv(index=False).encode(),
    "decimal commas": TABLE.to_csv(sep=";", decimal=",", index=False).encode(),
}


def read(tmp_path, content, name="story.tsv"):
    (tmp_path / name).write_bytes(content)
    return read_words(tmp_path / name)[:2]


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == (WORDS, ONSETS)


def test_a_quoted_word_keeps_its_quotes(tmp_path):
    assert read(tmp_path, b'word\tonset\nsaid\t1\n"no"\t2\n')[0] == ["said", '"no"']


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no header"),
        (b"the\t1\nend\t2\n", "no header"),
        (b"word\tonset\n", "no words"),
        (b"word\tonset\na\t1\nb\tn/a\n", "line 3: the onset 'n/a'"),
        (b"word\tonset\na\tnan\n", "line 2: the onset 'nan'"),
        (b"word\tonset\na\t2\n\nb\t1\n", "line 4: the onset 1 lies before"),
        (b"word,onset\nwell,,1\n", "line 2 has more cells"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"story\.tsv.*{message}"):
        read(tmp_path, content)


def test_alices_textgrid(alice_folder):
    words, onsets, _ = read_words(next(alice_folder.glob("*/*.TextGrid")))
    assert (len(words), words[:3], words[-1]) == (2127, ["Alice", "was", "beginning"], "cake")
    assert onsets[0] == pytest.approx(20.0589, abs=1e-4)


def test_a_broken_textgrid_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"story\.TextGrid"):
        read(tmp_path, b"word\tonset\n", "story.TextGrid")


def test_a_written_table_keeps_text_as_text(tmp_path):
    words = ["=1+1", "@SUM(A1)", "-cmd", "+1+1", "+", "--", "-5", '"', "a\tb"]
    write_tsv(pd.DataFrame({"word": words, "r": -0.5}), tmp_path / "words.tsv")
    written = pd.read_csv(tmp_path / "words.tsv", sep="\t")
    assert written["word"].tolist() == [f"'{word}" for word in words[:4]] + words[4:]
    assert (written["r"] == -0.5).all()
