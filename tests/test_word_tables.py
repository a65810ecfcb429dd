"""Tables of words as programs write them. All are made up, in the layouts of real tools."""

import csv
import json
import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainalign.core.errors import InputError
from brainalign.io.delimited import read_text
from brainalign.io.words import read_words
from brainalign.io.words.entries import WordFormat
from plain_study import config_of, response, scores, write_recording, write_story
from tasks import run_tasks

STORY = "the old heron found that very very heavy drum and then carried it home slowly".split()  # noqa: SIM905
TIMES = [0.5 + place / 4 for place in range(len(STORY))]
TRICKY = ['"Bring', 'here,"', '"no"', '"', "don't", "NA", "007", "a;b", "café", "New York", "5'"]


def read(path, text, **how):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    stimulus = read_words(path, WordFormat(**how))
    return stimulus.words, stimulus.onsets


def as_r(table, sep, row_names, escape):
    """write.table, which escapes a quote. write.csv doubles it, and heads the row names."""

    def line(cells):
        quoted = (f'"{c.replace(chr(34), escape)}"' if isinstance(c, str) else c for c in cells)
        return sep.join(map(str, quoted)) + "\n"

    rows = [[str(n)] * row_names + row for n, row in enumerate(table.to_numpy().tolist(), 1)]
    return "".join(map(line, [[""] * (row_names and escape == '""') + list(table), *rows]))


WRITERS = {
    "pandas": lambda table, sep, index: table.to_csv(sep=sep, index=index and sep != " "),
    "all quoted": lambda table, sep, index: table.to_csv(
        sep=sep, index=index, quoting=csv.QUOTE_ALL
    ),
    "write.table": lambda table, sep, index: as_r(table, sep, index, '\\"'),
    "write.csv": lambda table, sep, index: as_r(table, sep, index, '""'),
}


@pytest.mark.parametrize("writer", WRITERS)
@given(
    words=st.lists(st.sampled_from(TRICKY + STORY), min_size=1, max_size=10),
    columns=st.permutations(["Word", "onset", "speaker"]),
    sep=st.sampled_from("\t,; "),
    index=st.booleans(),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]),
)
def test_a_table_comes_back_from_every_program(
    tmp_path, writer, words, columns, sep, index, newline, encoding
):
    onsets = TIMES[: len(words)]
    table = pd.DataFrame({"Word": words, "onset": onsets, "speaker": "Ann"})[columns]
    content = WRITERS[writer](table, sep, index).replace("\n", newline).encode(encoding)
    assert read(tmp_path / "a.txt", content) == (words, onsets)


@given(
    words=st.lists(st.sampled_from(['"Bring', 'it!"', '"no"', "said"]), max_size=10),
    columns=st.permutations(["word", "onset"]),
    sep=st.sampled_from("\t "),
)
def test_bare_quotes_of_dialogue_stay_and_swallow_no_row(tmp_path, words, columns, sep):
    words = ["She", *words]
    table = pd.DataFrame({"word": words, "onset": TIMES[: len(words)]})[columns]
    rows = [columns, *table.astype(str).to_numpy()]
    assert read(tmp_path / "a.tsv", "\n".join(map(sep.join, rows))) == (words, TIMES[: len(words)])


def test_a_line_break_shows_that_a_program_put_the_quotes(tmp_path):
    assert read(tmp_path / "a.tsv", 'word\tonset\n"New\nYork"\t1\n')[0] == ["New York"]


def test_spaces_may_line_up_the_columns_but_hide_no_empty_cell(tmp_path):
    table = pd.DataFrame({"onset": TIMES, "word": STORY, "end": TIMES})
    assert read(tmp_path / "a.txt", table.to_string()) == (STORY, TIMES)
    assert read(tmp_path / "a.txt", "word onset end\na 1 2\nb  3\nc 3 4\n")[1] == [1, 2, 3]
    with pytest.raises(InputError, match="line 3 has fewer cells"):
        read(tmp_path / "a.txt", "word onset end\na 1 2\nb 3\nc 3 4\n")


@given(
    words=st.lists(st.sampled_from(["он и её", "我 看见 。", "à été œuf", "ð ə ʃ"]), min_size=1),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]),
)
def test_unicode_is_never_taken_for_another_encoding(tmp_path, words, encoding):
    text = "word\tonset\n" + "".join(f"{w}\t{n}\n" for n, w in enumerate(" ".join(words).split()))
    (tmp_path / "a.tsv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.tsv") == text


@pytest.mark.parametrize(("word", "page"), [("дом", "cp1251"), ("王子", "gbk"), ("ねこ", "sjis")])
def test_another_code_page_is_named_in_the_config(tmp_path, word, page):
    content = f"word,onset\n{word},1\n".encode(page)
    assert read(tmp_path / "a.csv", content, encoding=page) == ([word], [1])
    with pytest.raises(InputError, match=r"dataset\.encoding: .* cannot be read as utf-8"):
        read(tmp_path / "a.csv", content, encoding="utf-8")


@pytest.mark.parametrize(("word", "page"), [("дом", "cp1251"), ("王子", "gbk"), ("była", "cp1250")])
def test_text_that_makes_no_sense_as_windows_1252_is_refused(tmp_path, word, page):
    with pytest.raises(InputError, match=r"no sense as Windows-1252.*dataset\.encoding"):
        read(tmp_path / "a.csv", f"word,onset\n{word},1".encode(page))


def test_utf_8_that_went_through_excel_for_the_mac_is_read(tmp_path):
    words = ["I\u2019m", "at", "the", "café"]
    saved = listed(words).encode().decode("cp1252").encode("mac_roman")
    assert read(tmp_path / "a.tsv", saved)[0] == words


def test_western_text_in_windows_1252_is_read(tmp_path):
    words = ["“Été”", "ação", "¿Qué?", "größer", "hyvää", "à", "l\u2019œuf"]
    assert read(tmp_path / "a.tsv", listed(words).encode("cp1252"))[0] == words


def listed(words):
    return "word\tonset\n" + "".join(f"{word}\t{at}\n" for at, word in enumerate(words))


def test_the_marks_of_aligners_are_left_out_and_words_like_them_stay(tmp_path, caplog):
    marks = ["#", "sil", "SP", "spn", "!SIL", "h#", "<p:>", "<usb>", "</s>", "{NS}", "[laughter]"]
    marks += ["<SPOKEN_NOISE>", "[bracketed]", "++UM++", "silB", "(.)", "(laughs)", "_"]
    words = ["Sil", "silence", "pause", "#1", "[sic]", "(and)", "-", "...", "<unk>"]
    assert read(tmp_path / "a.tsv", listed(words + marks))[0] == words
    assert "the aligner wrote <unk> for 1 words" in caplog.text


def test_the_config_adds_to_the_marks_or_replaces_them(tmp_path):
    text = listed(["a", "#", "xxx", "sp"])
    assert read(tmp_path / "a.tsv", text, more_pauses=["xxx"])[0] == ["a"]
    assert read(tmp_path / "a.tsv", text, pauses=["sp"])[0] == ["a", "#", "xxx"]


def token_rows():
    rows = [
        (number, word, onset, piece, place)
        for number, (word, onset) in enumerate(zip(STORY, TIMES, strict=True))
        for place, piece in enumerate(filter(None, [word[:4], word[4:]]))
    ]
    table = pd.DataFrame(rows, columns=["word_idx", "word", "onset", "token", "place"])
    first = table["place"] == 0
    return table.assign(
        gpt=np.where(first, "Ġ", "") + table["token"],
        bert=np.where(first, "", "##") + table["token"],
        own_onset=table["onset"] + table["place"] / 8,
    )


@pytest.mark.parametrize(
    "columns",
    [
        {"word_idx": "word_idx", "word": "word", "onset": "start"},
        {"word": "word", "onset": "onset", "gpt": "hftoken"},
        {"word": "word", "own_onset": "onset", "token": "token"},
        {"word_idx": "word_id", "token": "token", "own_onset": "onset"},
        {"gpt": "token", "onset": "onset"},
        {"bert": "word", "own_onset": "onset"},
    ],
    ids=str,
)
def test_the_rows_of_a_words_tokens_are_one_word(tmp_path, columns):
    table = token_rows()[list(columns)].rename(columns=columns)
    assert read(tmp_path / "a.csv", table.to_csv(index=False)) == (STORY, TIMES)


def test_a_tokens_own_value_is_no_property_of_its_word(tmp_path):
    token_rows().assign(speaker="Ann").to_csv(tmp_path / "a.csv", index=False)
    assert list(read_words(tmp_path / "a.csv").columns) == ["word_idx", "speaker"]


def events(cells_of):
    rows = [
        {"onset": onset, "duration": 0.1, **cells_of(kind, text)}
        for word, onset in zip(STORY, TIMES, strict=True)
        for kind, text in [("phoneme", word[0]), ("word", word)]
    ]
    return pd.DataFrame(rows).to_csv(sep="\t", index=False, na_rep="n/a")


EVENTS = {
    "a dict": lambda kind, text: {"trial_type": {"kind": kind, kind: text, "start": 0.0}},
    "json": lambda kind, text: {"info": json.dumps({kind: text, "sure": True})},
    "value": lambda kind, text: {"trial_type": kind, "value": text},
    "tagged": lambda kind, text: {"trial_type": f"{kind}/{text}", "value": 3},
    "stimulus": lambda kind, text: {"trial_type": kind, "stimulus": text},
    "a column each": lambda kind, text: {kind: text},
}


@pytest.mark.parametrize("layout", EVENTS)
def test_the_words_of_an_events_file_are_found_among_its_phonemes(tmp_path, layout):
    assert read(tmp_path / "events.tsv", events(EVENTS[layout])) == (STORY, TIMES)


def test_conditions_are_not_taken_for_words_and_a_dicts_key_can_be_named(tmp_path):
    with pytest.raises(InputError, match=r"has no words: .* dataset\.word_column"):
        read(tmp_path / "events.tsv", events(lambda kind, _: {"trial_type": kind}))
    text = events(lambda kind, text: {"trial_type": {"said": text, "level": kind}})
    how = {"word_column": "said", "word_rows": {"level": "word"}}
    assert read(tmp_path / "events.tsv", text, **how) == (STORY, TIMES)


@pytest.mark.parametrize("is_stacked", [False, True])
def test_a_column_tells_apart_runs_with_their_own_clocks(tmp_path, is_stacked):
    tables, signals = [], []
    for run in (10, 2, 1):
        words, onsets = write_story(tmp_path / "words.tsv", run, 60)
        tables.append(pd.DataFrame({"Word": words, "Segment": run, "onset": onsets}))
        signals.insert(0, response(np.array(list(map(len, words))), onsets, 60))
        write_recording(tmp_path / f"runs/s_{run:02}.npy", signals[0], 0.3, run)
    write_recording(tmp_path / "data/s.npy", np.concatenate(signals), 0.3, 0)
    pd.concat(tables).to_csv(tmp_path / "words.tsv", sep="\t", index=False)
    config = config_of() if is_stacked else config_of(recordings="runs/{subject}_{run}.npy")
    config["dataset"] |= {"runs": [60] * 3} if is_stacked else {}
    with pytest.raises(InputError, match=r"set dataset\.run_column to segment"):
        run_tasks(tmp_path, config, "results/tables/words.tsv")
    config["dataset"]["run_column"] = "Segment"
    run_tasks(tmp_path, config, "results/tables/scores.tsv")
    assert scores(tmp_path)["s"] > 0.85


def test_other_events_with_text_are_words_only_if_the_config_lists_them(tmp_path):
    text = "onset,kind,word\n0,fixation,+\n1,word,cat\n2,nonword,blick\n3,button,left\n"
    with pytest.raises(InputError, match=r"'nonword' or 'button' .* dataset\.word_rows"):
        read(tmp_path / "a.csv", text)
    chosen = {"kind": ["word", "nonword"]}
    assert read(tmp_path / "a.csv", text, word_rows=chosen)[0] == ["cat", "blick"]


def test_a_doubled_row_is_refused_unless_other_words_share_onsets_too(tmp_path):
    with pytest.raises(InputError, match="line 4 repeats the word and the onset"):
        read(tmp_path / "a.csv", "word,onset\nso,0\nvery,1\nvery,1\nold,2\n")
    coarse = "word,onset\nso,0\nvery,0\nvery,0\nold,2\n"
    assert read(tmp_path / "a.csv", coarse)[0] == ["so", "very", "very", "old"]


def test_two_columns_of_one_name_must_agree(tmp_path):
    assert read(tmp_path / "a.csv", "word,onset,x,x\na,1,2,2\n")[0] == ["a"]
    with pytest.raises(InputError, match="two columns x that differ"):
        read(tmp_path / "a.csv", "word,onset,x,x\na,1,2,3\n")


def test_a_text_that_the_aligner_hardly_knew_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"<unk> for 3 words of 18.*dataset\.more_pauses"):
        read(tmp_path / "a.tsv", listed([*STORY, *["<unk>"] * 3]))


NAMES = ["word", "text", "onset", "time", "label", "start", "n/a", "```", '""', "#", "1,5"]
PIECES = st.sampled_from([*NAMES, *TRICKY, *'""\t\n,; |\\']) | st.characters(codec="utf-8")
# Marks of tokens are the one text that is no word, and a word has no space around it.
ANY_WORD = (
    st.lists(PIECES, min_size=1, max_size=3)
    .map(lambda pieces: re.sub("[\0\r]", "", "".join(pieces)).strip())
    .filter(lambda word: word and not word.startswith(("##", "Ġ", "▁")))
)
AS_TYPED = {"pauses": [], "word_order": "rows"}


@settings(max_examples=300)
@given(
    words=st.lists(ANY_WORD, min_size=1, max_size=8),
    columns=st.permutations(["word", "onset", "note"]),
    sep=st.sampled_from("\t,;"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
)
def test_any_text_that_a_program_writes_is_a_word(tmp_path, words, columns, sep, quoting):
    table = pd.DataFrame({"word": words, "onset": TIMES[: len(words)], "note": "x"})[columns]
    text = table.to_csv(sep=sep, index=False, quoting=quoting)
    onsets = TIMES[: len(words)]
    if quoting or not any("\n" in word and sep in word for word in words):
        expected = [word.replace("\n", " ") for word in words]
        assert read(tmp_path / "a.csv", text, **AS_TYPED) == (expected, onsets)
    else:  # Such a word has the very bytes of two typed rows. Neither reading may lose one.
        with suppress(InputError):
            assert set(read(tmp_path / "a.csv", text, **AS_TYPED)[1]) >= set(onsets)


@settings(max_examples=300)
@given(
    words=st.lists(ANY_WORD.filter(lambda word: not re.search("[\t\n]", word)), max_size=8),
    columns=st.sampled_from(["word onset", "onset word", "word onset note", "onset note word"]),
    has_stray_quote=st.booleans(),
)
def test_any_text_that_is_typed_is_a_word_and_no_row_is_lost(
    tmp_path, words, columns, has_stray_quote
):
    words = ['5"' if has_stray_quote else "She", *words]
    rows = [{"word": word, "onset": str(at), "note": ""} for at, word in enumerate(words)]
    lines = ["\t".join(row[name] for name in columns.split()).rstrip("\t") for row in rows]
    text = "\n".join([columns.replace(" ", "\t"), *lines, ""])
    found, onsets = read(tmp_path / "a.tsv", text, **AS_TYPED)
    assert onsets == list(range(len(words)))
    # Without a stray quote, a word that is wholly in quotes may be a program's.
    for word, own in zip(words, found, strict=True):
        assert own == word or (not has_stray_quote and word[0] == word[-1] == '"')


@settings(max_examples=300)
@given(
    words=st.lists(ANY_WORD.filter(lambda word: "\n" not in word), min_size=1, max_size=8),
    columns=st.permutations(["word", "onset"]),
    sep=st.sampled_from(",;"),
)
def test_text_that_is_typed_into_csv_stops_the_run_or_loses_no_row(tmp_path, words, columns, sep):
    # By CSV's rules, these start with an empty cell.
    words = [word for word in words if not re.match(rf'("\s*")?({sep}|$)', word)]
    rows = [{"word": word, "onset": str(at)} for at, word in enumerate(["She", *words])]
    lines = [sep.join(row[name] for name in columns) for row in rows]
    try:
        onsets = read(tmp_path / "a.csv", "\n".join([sep.join(columns), *lines]), **AS_TYPED)[1]
    except InputError:
        assert any(sep in word for word in words)
    else:
        assert len(onsets) == len(rows)


@pytest.mark.parametrize("sep", "\t,")
def test_dialogue_swallows_no_short_row(tmp_path, sep):
    words = ["She", '"Bring', *STORY, 'here"', "said"]
    rows = (f"{word}{sep}{at}" + f"{sep}minor" * (word == 'here"') for at, word in enumerate(words))
    assert read(tmp_path / "a.tsv", "\n".join([f"word{sep}onset{sep}break", *rows]))[0] == words


@pytest.mark.parametrize("sep", "\t,")
def test_dialogue_swallows_no_word_without_an_onset(tmp_path, sep):
    text = 'word onset\n"Stop 1\nit\nnow" 3\n'.replace(" ", sep)
    assert read(tmp_path / "a.txt", text) == (['"Stop', "it", 'now"'], [1, 2, 3])


def test_a_column_whose_text_is_all_quoted_loses_its_quotes(tmp_path):
    rows = "".join(f'{at}\t"{word}"\n' for at, word in enumerate(["sp", *STORY]))
    assert read(tmp_path / "a.tsv", f"onset\tword\n{rows}99\t7\n")[0] == [*STORY, "7"]


@pytest.mark.parametrize("onset", ["9", "n/a"])
def test_a_row_whose_words_are_names_of_columns_is_no_header(tmp_path, onset):
    rows = [f"{at}\tword\t{word}" for at, word in enumerate(STORY)]
    rows.insert(9, f"{onset}\tword\ttime")
    text = "\n".join(["onset\ttrial_type\tvalue", *rows])
    assert read(tmp_path / "a.tsv", text)[0] == [*STORY[:9], "time", *STORY[9:]]
