"""The kinds of model that need no network."""

import gzip
import re
import struct
import tracemalloc

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from brainalign.core.errors import InputError
from brainalign.io.vector_files import read_vectors
from brainalign.models.kind import Machine
from brainalign.models.model import Model
from brainalign.models.static import Static
from brainalign.models.text import Text

VECTORS = {"the": [1, 0, 0.5], "Bell": [0, 2, 0], "bell": [0, -2, 0], "café": [3, 3, 3]}
GLOVE = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in VECTORS.items())
BINARY = [word.encode() + b" " + struct.pack("<3f", *row) for word, row in VECTORS.items()]
FORMATS = {
    "glove": (GLOVE + "the . . 9 9 9\nthe 8 8 8\n").encode(),
    "word2vec text": f"4 3\n{GLOVE}".encode(),
    "fasttext": f"4 3\n{GLOVE}".replace("\n", " \n").encode(),
    "windows": f"4 3\n{GLOVE}\n".replace("\n", "\r\n").encode("utf-8-sig"),
    "tabs": GLOVE.replace(" ", "\t").encode(),
    "binary": b"4 3\n" + b"\n".join(BINARY) + b"\n",
    "binary, gzipped, without newlines": gzip.compress(b"4 3\n" + b"".join(BINARY), mtime=0),
}


def embed(text, **keys):
    """As the config's entry with these keys would."""
    return Model.of("m", keys, lambda: text.columns).settings.embed(text, Machine())


@pytest.mark.parametrize("content", FORMATS.values(), ids=FORMATS)
def test_static_vectors_in_every_format(tmp_path, content, caplog):
    (tmp_path / "vectors").write_bytes(content)
    text = Text(["zzz", "The", "Bell", "zzz", '"BELL,"', "café"], 2)
    kind = Static(source=str(tmp_path / "vectors"))
    features = kind.embed(text, Machine())
    the, upper, lower, cafe = np.array(list(VECTORS.values()))
    np.testing.assert_array_equal(features.layers[0], [0 * the, the, upper, 0 * the, lower, cafe])
    means = [0 * the, the, (the + upper) / 2, upper, lower, (lower + cafe) / 2]
    np.testing.assert_array_equal(features.layers[1], means)
    summary = kind.summary(text.words, features.notes)
    assert summary == {"n_words": 6, "n_unknown": 2, "commonest_unknown": "zzz"}
    assert "lacks 2 of 6 words: zzz" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds 0 vectors"),
        (f"5 3\n{GLOVE}".encode(), "holds 4 vectors, but its header announces 5"),
        (FORMATS["binary"][:-5], "holds 3 vectors"),
        (FORMATS["binary, gzipped, without newlines"][:-12], "is cut short"),
        (GLOVE.encode()[:-3], "line 4 is not a word and 3 numbers"),
        (f"4 2\n{GLOVE}".encode(), "line 2 has more numbers than the header's 2"),
        (GLOVE.replace(" ", ",").encode(), "line 1 is not a word and"),
        (b"\x80\x04N.", "is a pickle"),
        (b"\xba\x16\x4f\x2f\x0c", "Give its .vec file"),
        (b"zzz 1 2\n", "knows none of the words"),
    ],
)
def test_a_faulty_file_of_vectors_is_named(tmp_path, content, message):
    (tmp_path / "a.vec").write_bytes(content)
    with pytest.raises(InputError, match=rf"a\.vec.*{re.escape(message)}"):
        embed(Text(["the"]), kind="static", source=str(tmp_path / "a.vec"))


@pytest.mark.parametrize(
    "row", [b"0.5 " * 500, struct.pack("<500f", *range(500))], ids=["text", "binary"]
)
def test_a_large_file_is_streamed(tmp_path, row):
    lines = [b"10000 500", *(b"w%d %s" % (number, row) for number in range(10_000))]
    (tmp_path / "large").write_bytes(b"\n".join(lines))
    tracemalloc.start()
    vectors = read_vectors(tmp_path / "large", {"w9999"})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert vectors["w9999"][-1] in (0.5, 499)
    assert peak < (tmp_path / "large").stat().st_size / 2


def test_one_hot_ignores_case_and_punctuation_and_restarts():
    layers = embed(
        Text(["The", "bell,", "the", "--", "bell"], 2, restarts=[4]), kind="one_hot"
    ).layers
    np.testing.assert_array_equal(layers[0], np.eye(3)[[0, 1, 0, 2, 1]])
    np.testing.assert_array_equal(
        2 * layers[1], [[2, 0, 0], [1, 1, 0], [1, 1, 0], [1, 0, 1], [0, 2, 0]]
    )


def test_an_accent_or_a_vowel_sign_is_no_punctuation():
    words = ["cafe", "caf\u00e9", "cafe\u0301!", "\u0915", "\u0915\u0940"]
    assert embed(Text(words), kind="one_hot").layers[0].argmax(axis=1).tolist() == [0, 1, 1, 2, 3]


def test_tfidf_is_scikit_learns_on_the_windows_so_far():
    words = np.random.default_rng(0).choice(["the", "the", "bell", "rope", "boat"], 20).tolist()
    windows = [" ".join(words[max(0, at - 2) : at + 1]) for at in range(len(words))]
    for at, row in enumerate(embed(Text(words, 3), kind="tfidf").layers[1]):
        model = TfidfVectorizer(vocabulary=list(dict.fromkeys(words)), norm=None)
        expected = model.fit_transform(windows[: at + 1]).toarray()[-1] / min(at + 1, 3)
        np.testing.assert_allclose(row, expected, rtol=1e-6)


def test_tfidf_of_a_story_does_not_depend_on_the_story_before_it():
    first, second = ["the", "bell", "the", "the"], ["the", "bell", "bell"]
    both = Text(first + second, 2, [4], stories={"first": 4, "second": 3})
    np.testing.assert_array_equal(
        embed(both, kind="tfidf").layers[1][4:], embed(Text(second, 2), kind="tfidf").layers[1]
    )


def test_word_properties():
    columns = {"pos": ["det", "NOUN", "", "DET"], "log_count": ["1,5", "-2", "3e1", "0"]}
    text = Text(["A", 'bell."', "Oh,", "the"], 1, [3], columns)
    names = ["length", "rate", "position", "sentence_position", "punctuation", "part_of_speech"]
    features = embed(text, kind="properties", properties=names, columns=["Log count"])
    assert features.layers[0].tolist() == [
        [1, 1, 0, 0, 0, 0, 1, 0, 1.5],
        [6, 1, 1, 1, 1, 0, 0, 1, -2],
        [3, 1, 2, 0, 0, 1, 0, 0, 30],
        [3, 1, 0, 0, 0, 0, 1, 0, 0],
    ]
    assert features.is_summed == [False, True] + [False] * 7


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("count", "word 2, 'bell', has 'two' under count"),
        ("cuont", "Did you mean count?"),
        ("size", "the comma may part thousands"),
    ],
)
def test_a_faulty_column_is_named(name, message):
    text = Text(["a", "bell"], columns={"count": ["1", "two"], "size": ["7", "1,200"]})
    with pytest.raises(InputError, match=re.escape(message)):
        embed(text, kind="properties", columns=[name])


def test_a_title_ends_no_sentence():
    text = Text(["Then", "Mrs.", "Hill", "left.", "Why?"])
    rows = embed(text, kind="properties", properties=["sentence_position"])
    assert rows.layers[0].ravel().tolist() == [0, 1, 2, 3, 0]


@pytest.mark.parametrize("cells", [["1", "2"], ["", ""]])
def test_a_pos_column_without_tags_is_refused(cells):
    text = Text(["a", "bell"], columns={"pos": cells})
    with pytest.raises(InputError, match="the column pos of the words table holds no tags"):
        embed(text, kind="properties", properties=["part_of_speech"])


def released_files(folder, model, numbers, **settings):
    for context in (1, 10):
        for number in numbers:
            values = np.tile(1e4 * number + np.arange(1024), (3, 1))
            np.save(folder / f"{model}_length_{context}_layer_{number}.npy", values)
    source = str(folder / f"{model}_length_{{context}}_layer_{{layer}}.npy")
    return Model.of("m", {"kind": "imported", "source": source} | settings)


@pytest.mark.parametrize(
    ("model", "numbering", "file_of_layer", "width"),
    [
        ("bert", "auto", {0: 0, 1: 1, 2: 2}, 1024),
        ("transformer_xl", "auto", {0: 1, 1: 2}, 1024),
        ("transformer_xl", "plain", {0: 0, 1: 1, 2: 2}, 1024),
        ("elmo", "auto", {0: 0, 1: 1, 2: 2}, 512),
        ("use", "auto", {1: 0}, 1024),
    ],
)
def test_the_released_codes_files_get_our_numbers(tmp_path, model, numbering, file_of_layer, width):
    found = released_files(
        tmp_path, model, [0] if model == "use" else [0, 1, 2], numbering=numbering
    )
    assert (found.contexts, found.scored_layers) == ([1, 10], list(file_of_layer))
    layers = found.settings.embed(Text("abc", 10), Machine()).layers
    for layer, number in file_of_layer.items():
        np.testing.assert_array_equal(layers[layer][0], 1e4 * number + np.arange(width))


def test_numbers_written_out_in_a_name_label_the_file(tmp_path):
    source = str(tmp_path / "bert_length_10_layer_2.npy")
    found = released_files(tmp_path, "bert", [2], source=source)
    assert found.settings.files == {10: {2: source}}
    with pytest.raises(InputError, match="no file for context 5"):
        released_files(tmp_path, "bert", [2], source=source, contexts=[5])


def test_a_missing_imported_file_is_named(tmp_path):
    with pytest.raises(
        InputError, match=r"no file for context 1 and layer 2 \(layer 3 in its name"
    ):
        released_files(tmp_path, "transformer_xl", [1, 2], layers=[2])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.zeros((5, 3)), r"has the shape \(5, 3\), but there are 3 words"),
        (np.zeros((3, 2, 2)), "has the shape"),
        (np.array([1, np.nan, 2]), "holds NaN"),
        (np.array([{}, {}, {}]), "pickled objects are never loaded"),
    ],
)
def test_a_faulty_imported_file_is_named(tmp_path, values, message):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(InputError, match=rf"a\.npy.*{message}"):
        embed(Text("abc"), kind="imported", source=str(tmp_path / "a.npy"))
