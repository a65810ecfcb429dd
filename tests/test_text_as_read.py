"""Transcripts in capitals and scripts without spaces. The recordings are SIMULATED."""

import numpy as np
import pandas as pd
import pytest
import transformers as hf
from hypothesis import given
from hypothesis import strategies as st

import reference
from brainalign.models.huggingface import HuggingFace
from brainalign.models.kind import Machine
from brainalign.models.networks.pieces import tokenize_windows
from brainalign.models.static import Static
from brainalign.models.surprisal import Surprisal
from brainalign.models.text import Text, joined
from plain_study import config_of, write_recording
from tasks import run_tasks

WORDS = ["the", "cold", "river", "turn", "the", "wheel", "bell", "rope"]
CAPITALS = [word.upper() for word in WORDS]
CHINESE = ["一个", "老人", "在", "山上", "。"]


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("我 有 一个 本子 。 他 没有", "我有一个本子。他没有"),
        ("猫 が テーブル の 上 に いる", "猫がテーブルの上にいる"),
        ("แมว กิน ปลา", "แมวกินปลา"),
        ("他 在 New York 住 了 3 年 …", "他在New York住了3年…"),
        ("the word 本子 means notebook", "the word 本子 means notebook"),
        ("고양이가 생선을 먹는다", "고양이가 생선을 먹는다"),
        ("кошка ест рыбу", "кошка ест рыбу"),
    ],
)
def test_words_are_joined_as_their_script_is_written(words, text):
    assert joined(words.split(), Text(words.split()).gaps()) == text


def test_each_story_keeps_the_spacing_of_its_own_language():
    assert Text(WORDS + CHINESE, 2, [len(WORDS)]).gaps() == [" "] * len(WORDS) + [""] * 5


@pytest.mark.parametrize("context", [5, "full"])
@pytest.mark.parametrize(("spaces", "gap"), [("auto", ""), ("always", " ")])
def test_the_surprisal_of_chinese_words_sums_to_their_texts(tiny_models, context, spaces, gap):
    source = str(tiny_models["llama"])
    words = CHINESE[:4]
    bits = Surprisal(source=source, spaces=spaces).embed(Text(words, context), Machine()).layers[1]
    loaded = (own.from_pretrained(source) for own in (hf.AutoTokenizer, hf.AutoModelForCausalLM))
    expected = reference.log_probability(*loaded, gap + gap.join(words))
    assert -bits.sum() * np.log(2) == pytest.approx(expected, rel=1e-4)


def unigram_tokenizer():
    """As SentencePiece, it marks the start of a text. It has pieces that span two words."""
    pieces = ["▁", "。", "1", *"一个老人在山上", "▁一个", "老人", "人在", "在山上", "个老"]
    special = [(own, 0.0) for own in ("<pad>", "</s>", "<unk>")]
    return hf.T5Tokenizer(vocab=special + [(own, -1.0) for own in pieces], extra_ids=0)


@given(st.lists(st.sampled_from(CHINESE), min_size=1, max_size=8), st.integers(1, 4))
def test_no_token_spans_the_start_of_a_word_or_puts_a_space_before_it(words, context):
    tokenizer, windows = unigram_tokenizer(), Text(words, context).windows()
    for window, parts in zip(windows, tokenize_windows(tokenizer, words, windows), strict=True):
        before, own = ("".join(tokenizer.convert_ids_to_tokens(part)) for part in parts)
        assert (before + own) == "▁" + "".join(words[window])
        assert own.lstrip("▁") == words[window][-1]


def test_word_pieces_keep_the_known_words_of_a_stretch_with_an_unknown_one():
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "。", "ねこ", "が", "##が", "いる"]
    tokenizer = hf.BertTokenizer(
        vocab={token: index for index, token in enumerate(tokens)}, do_lower_case=False
    )
    words = ["ねこ", "が", "そこ", "いる"]
    parted = tokenize_windows(tokenizer, words, Text(words, 4).windows())
    found = [tokenizer.convert_ids_to_tokens(own) for _, own in parted]
    assert found == [["ねこ"], ["##が"], ["[UNK]"], ["いる"]]


@pytest.mark.parametrize("kind", [HuggingFace, Surprisal])
def test_capitals_are_lowered_unless_the_key_keeps_them(tiny_models, caplog, kind):
    def vectors(words, **keys):
        model = kind(source=str(tiny_models["gpt2"]), **keys)
        return model.embed(Text(words, 3), Machine()).layers[1]

    expected = vectors(WORDS)
    np.testing.assert_array_equal(vectors(CAPITALS), expected)
    np.testing.assert_array_equal(vectors(["The", *WORDS[1:]], lowercase=True), expected)
    assert not np.allclose(vectors(["The", *WORDS[1:]]), expected)
    assert "capitals" not in caplog.text
    assert not np.allclose(vectors(CAPITALS, lowercase=False), expected)
    assert "in capitals, as in THE COLD RIVER" in caplog.text
    assert "Remove lowercase: false" in caplog.text


@pytest.mark.parametrize(
    ("family", "words", "restarts", "warns"),
    [
        ("bert", CAPITALS, [], False),  # It ignores case.
        ("gpt2", [*WORDS, "I", "NASA", "OK", "TV"], [], False),
        ("gpt2", WORDS * 2 + CAPITALS, [16], True),
    ],
)
def test_the_warning_is_for_a_story_in_capitals_and_a_model_that_minds(
    tiny_models, caplog, family, words, restarts, warns
):
    HuggingFace(source=str(tiny_models[family]), lowercase=False).embed(
        Text(words, 1, restarts), Machine()
    )
    assert ("in capitals" in caplog.text) == warns


def test_word_vectors_that_hold_capitals_as_other_words(tmp_path, caplog):
    (source := tmp_path / "vectors.txt").write_text("the 1 0\nTHE 0 1\n")
    for lowercase, first in [(True, [1, 0]), (False, [0, 1])]:
        found = Static(source=str(source), lowercase=lowercase).embed(Text(CAPITALS), Machine())
        assert found.layers[0][0].tolist() == first
        assert ("in capitals" in caplog.text) != lowercase


@pytest.mark.parametrize(
    ("words", "shown"),
    [(CAPITALS, "THE COLD RIVER"), (CHINESE, "一个老人在山上。一个")],
)
def test_check_shows_the_first_words_as_each_model_reads_them(tiny_models, tmp_path, words, shown):
    story = [*np.resize(words, 12), *np.random.default_rng(0).choice(words, 228)]
    table = pd.DataFrame({"word": story, "onset": np.arange(240) + 0.5})
    table.to_csv(tmp_path / "words.tsv", sep="\t", index=False)
    write_recording(tmp_path / "data/s01.npy", np.zeros(120), 1, 0)
    source = str(tiny_models["gpt2"])
    models = {"cased": {"source": source, "lowercase": False}, "low": {"source": source}}
    log = run_tasks(tmp_path, config_of(models | {"elmo": {"kind": "elmo"}}), "check").log
    assert f'cased reads "{shown}' in log
    assert f'low reads "{shown.lower()}' in log
    assert f'elmo reads "{shown.lower()}' in log
    assert log.count("Remove lowercase: false") == (words is CAPITALS)
    assert ("with 240 tokens for 240 words" in log) == (words is CAPITALS)
