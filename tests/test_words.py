import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from brainalign.core.errors import InputError
from brainalign.io.tsv import write_tsv
from brainalign.io.words import read_words
from brainalign.io.words.entries import WordFormat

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
    "synonyms": TYPED.replace("word\tonset", "Token\tStart time (s)").encode(),
    "milliseconds": TABLE.assign(onset=TABLE["onset"] * 1000)
    .to_csv(header=["text", "onset_ms"])
    .encode(),
}


def words_and_onsets(path, **how):
    stimulus = read_words(path, WordFormat(**how))
    return stimulus.words, stimulus.onsets


def read(tmp_path, content, name="story.tsv", **how):
    (tmp_path / name).write_bytes(content)
    return words_and_onsets(tmp_path / name, **how)


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == (WORDS, ONSETS)


def test_a_line_break_in_a_quoted_cell_makes_no_word(tmp_path):
    content = b'word,onset,note\na,1,"said\ntwice, fast"\nb,2,\n'
    assert read(tmp_path, content) == (["a", "b"], [1, 2])
    assert read(tmp_path, b'word,onset,note\n"Stop,2\nit,,\nnow",3,\n') == (
        ['"Stop', "it", 'now"'],
        [2, 2.5, 3],
    )


def test_at_a_fixed_rate_pauses_take_time_and_no_word_is_a_header(tmp_path):
    assert read(tmp_path, b"word\nThe\n<pause>\nend\n", seconds_per_word=1) == (
        ["The", "end"],
        [0, 2],
    )
    with pytest.raises(InputError, match="no header"):
        read(tmp_path, b"She\nread\nwords\naloud\n", seconds_per_word=1)


def test_empty_columns_make_no_table_gentles(tmp_path):
    assert read(tmp_path, b"onset,word,,\n1,a,,\n2,b,,\n", "a.csv") == (["a", "b"], [1, 2])


def test_a_quoted_word_keeps_its_quotes(tmp_path):
    assert read(tmp_path, b'word\tonset\nsaid\t1\n"no"\t2\n')[0] == ["said", '"no"']


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no header"),
        (b"the\t1\nend\t2\n", "no header"),
        (b"word\tonset\n", "no words"),
        (b"word\tonset\na\t1\nb\t0:02\n", "line 3: the onset '0:02'"),
        (b"word\tonset\na\tnan\n", "only 0 of 1 words have an onset"),
        (b"word\tonset\na\t500\nb\t900\n", "look like milliseconds.*dataset.time_unit"),
        (b"word\tstart\tbegin\na\t1\t2\n", "columns start and begin.*dataset.onset_column"),
        (b"word\tend\na\t1\n", "has no onsets: its columns are word, end"),
        (b"word,onset\na,1\nTotal,1\n", "line 3: 'Total' may be a spreadsheet's sum"),
        (b"A,the,1,2\nB,end,2,3\n", "no header"),
        (b"tmin\ttier\ttext\n1\tAnn\ta\n1\tBo\tb\n", "tiers Ann, Bo.*dataset.tier"),
        (b"word\tonset\na\t1\nb\t2\nsa", "line 4 ends before its onset"),
        (b"word\tonset (ms)\na\t20,000\n", "'20,000' is not a number"),
        (b"a,1,2,3\nb,2,3,4\n", "no header"),
        (b"word\tonset\n" + b"a" * 1001 + b"\t1", "above the limit of 1,000"),
        (b"word\tonset\na\t2\n\nb\t1\n", "line 4: the onset 1 lies before"),
        (b"word,onset\nwell,,1\n", "line 2 has more cells"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"story\.tsv.*{message}"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ({"word_order": "onsets"}, (["b", "c", "a"], [1, 2, 3])),
        ({"word_order": "rows", "time_unit": "ms"}, (["a", "b", "c"], [0.003, 0.001, 0.002])),
        ({"word_rows": {"Type": "w"}}, (["b", "c"], [1, 2])),
        ({"word_column": "Type", "onset_column": "End"}, (["x", "w", "w"], [4, 5, 6])),
        ({"pauses": ["a"]}, (["b", "c"], [1, 2])),
        ({"seconds_per_word": 0.5}, (["a", "b", "c"], [0, 0.5, 1])),
    ],
)
def test_the_config_names_columns_units_and_order(tmp_path, how, expected):
    assert read(tmp_path, b"word,onset,end,type\na,3,4,x\nb,1,5,w\nc,2,6,w\n", **how) == expected


def test_pauses_are_dropped_and_untimed_words_interpolated_and_both_counted(tmp_path, caplog):
    rows = ["so,", "sp,0", "it,1", "{BR},1.5", "'s,n/a", "a,NA", ",3", "boat,4", "now,5", "go,6"]
    (tmp_path / "a.csv").write_text("\n".join(["word,onset", *rows]))
    words = read_words(tmp_path / "a.csv")
    assert words.words == ["so", "it", "'s", "a", "boat", "now", "go"]
    assert words.onsets == [1, 1, 2, 3, 4, 5, 6]
    assert (words.is_interpolated, words.n_pauses) == ([1, 0, 1, 1, 0, 0, 0], 3)
    assert "left out, 3 in all" in caplog.text
    assert "3 words have no onset" in caplog.text


def write_textgrid(path, words, onsets, form, name="speaker - words"):
    grid, end = textgrid.Textgrid(), onsets[-1] + 1
    grid.addTier(textgrid.IntervalTier("phones", [(0, end, "AH")], 0, end))
    spans = [(onset, onset + 0.05, word) for word, onset in zip(words, onsets, strict=True)]
    grid.addTier(textgrid.IntervalTier(name, spans, 0, end))
    grid.save(str(path), f"{form}_textgrid", includeBlankSpaces=True)


def write_as(form, path, words, onsets):
    """Write the words as that program does, and return the file."""
    pairs = list(zip(words, onsets, strict=True))
    if form in ("long", "short"):
        write_textgrid(path := path.with_suffix(".TextGrid"), words, onsets, form)
        return path
    if form == "gentle json":
        items = [{"word": w, "start": t, "case": "success"} for w, t in pairs]
        content = json.dumps({"words": [{"case": "not-found-in-transcript", "start": 0}, *items]})
    elif form == "whisper":
        content = json.dumps(
            {"segments": [{"words": [{"word": f" {w}", "start": t}]} for w, t in pairs]}
        )
    else:
        rows = [[w, "<unk>", t, t + 0.05] for w, t in pairs]
        header = [] if form == "gentle csv" else [["Word", "lemma", "Onset", "offset"]]
        csv.writer(text := io.StringIO(), delimiter=";" if header else ",").writerows(header + rows)
        content = text.getvalue()
    path = path.with_suffix(".json" if form in ("gentle json", "whisper") else ".csv")
    path.write_bytes(content.encode())
    return path


@pytest.mark.parametrize("form", ["table", "long", "short", "gentle csv", "gentle json", "whisper"])
@given(
    st.lists(
        st.tuples(
            st.sampled_from(WORDS) | st.text("aé语'\",;.=-0", min_size=1, max_size=6),
            st.integers(1, 40),
        ),
        max_size=12,
    ),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_words_come_back_from_every_format(tmp_path, form, steps, encoding):
    words = ["Once", *(word for word, _ in steps)]
    onsets = (np.cumsum([1, *(step for _, step in steps)]) / 8).tolist()
    path = write_as(form, tmp_path / "story", words, onsets)
    path.write_bytes(path.read_bytes().decode().encode(encoding))
    assert words_and_onsets(path) == (words, onsets)


def test_aligners_keep_the_texts_order_and_its_untimed_words(tmp_path):
    expected = (["a", "lost", "b", "c"], [1, 2, 3, 2.9])
    assert read(tmp_path, b"a,a,1,2\r\nlost,,,\r\nb,b,3,4\r\nc,c,2.9,4\r\n", "a.csv") == expected
    items = [{"word": "a", "start": 1}, {"word": "lost", "case": "not-found-in-audio"}]
    items += [{"word": "b", "start": 3}, {"word": "c", "start": 2.9}]
    assert read(tmp_path, json.dumps({"words": items}).encode(), "a.json") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"segments": [{"text": "a b", "start": 0}]}', "--word_timestamps"),
        (b'{"words": [{"word": "a", "st', "cut short"),
        (b'{"results": 3}', "not laid out as by Gentle or Whisper"),
    ],
)
def test_other_json_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"a\.json .*{message}"):
        read(tmp_path, content, "a.json")


@pytest.mark.parametrize("form", ["long", "short"])
def test_a_textgrids_tier_can_be_named_and_a_cut_one_is_refused(tmp_path, form):
    write_textgrid(
        path := tmp_path / "a.TextGrid", ["one", "two", "three"], [1, 2, 3], form, "Mary"
    )
    with pytest.raises(InputError, match=r"tiers phones, Mary\. .* dataset\.tier"):
        read_words(path)
    assert read_words(path, WordFormat(tier="Mary")).words == ["one", "two", "three"]
    path.write_text(path.read_text().partition('"two"')[0] + '"two"\n')
    with pytest.raises(InputError, match="cut short"):
        read_words(path, WordFormat(tier="Mary"))


def test_a_tier_of_sentences_is_read_only_if_it_is_named(tmp_path):
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier("Ann", [(1, 2, "It rained."), (2, 3, "We left.")], 0, 3))
    grid.save(str(path := tmp_path / "a.TextGrid"), "long_textgrid", includeBlankSpaces=True)
    with pytest.raises(InputError, match=r"hold several words.*dataset\.tier"):
        read_words(path)
    assert len(read_words(path, WordFormat(tier="Ann")).words) == 2


def test_a_labs_table_with_untimed_clitics(word_timings_folder):
    words = read_words(word_timings_folder / "alice_annotations.tsv")
    table = pd.read_csv(word_timings_folder / "alice_annotations.tsv", sep="\t")
    assert words.words == table["Words"].tolist()
    np.testing.assert_allclose(words.onsets, table["Word Onset"].interpolate())
    assert sum(words.is_interpolated) == 31


def test_bids_events_in_milliseconds(word_timings_folder):
    path = word_timings_folder / "ds003974_sub-01_task-read_run-1_events.tsv"
    with pytest.raises(InputError, match="look like milliseconds"):
        read_words(path)
    words = read_words(path, WordFormat(time_unit="ms"))
    assert (words.words[0], words.onsets[0], len(words.words), words.n_pauses) == (
        "math",
        9.537,
        330,
        292,
    )


def test_bids_events_without_words(word_timings_folder):
    with pytest.raises(InputError, match="has no words: its columns are onset, duration, trial_"):
        read_words(word_timings_folder / "ds002345_sub-017_task-pieman_events.tsv")


def test_alices_textgrid(alice_folder):
    words, onsets = words_and_onsets(next(alice_folder.glob("*/*.TextGrid")))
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


def test_whispers_pieces_without_a_space_join_their_word(tmp_path):
    def words_of(*pieces):
        items = [{"word": piece, "start": at} for at, piece in enumerate(pieces)]
        return read(tmp_path, json.dumps({"segments": [{"words": items}]}).encode(), "a.json")

    pieces = [" l", "'horloge", " sonne", " 2", ",5", " fois", " 你", "好"]
    assert words_of(*pieces) == (
        ["l'horloge", "sonne", "2,5", "fois", "你", "好"],
        [0, 2, 3, 5, 6, 7],
    )
    assert words_of("as", "WhisperX", "does")[0] == ["as", "WhisperX", "does"]


SUBTITLES = {
    "a.srt": "1\n00:00:01,500 --> 00:00:02,000\n<i>R&D</i>\n\n"
    "2\n01:00:02,250 --> 01:00:03,000\n3\n",
    "a.vtt": "WEBVTT\n\nNOTE by Ann\n\n00:01.500 --> 00:02.000 align:start\n<v Ann>R&amp;D\n\n"
    "last\n01:00:02.250 --> 01:00:03.000\n3",
    "a.eaf": """<ANNOTATION_DOCUMENT><TIME_ORDER>
        <TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="1500"/>
        <TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="3603000"/>
        <TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="3602250"/></TIME_ORDER>
        <TIER TIER_ID="words"><ANNOTATION>
        <ALIGNABLE_ANNOTATION ANNOTATION_ID="2" TIME_SLOT_REF1="b" TIME_SLOT_REF2="c">
        <ANNOTATION_VALUE>3</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION><ANNOTATION>
        <ALIGNABLE_ANNOTATION ANNOTATION_ID="1" TIME_SLOT_REF1="a" TIME_SLOT_REF2="b">
        <ANNOTATION_VALUE>R&amp;D</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
        <TIER TIER_ID="tags"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="3" ANNOTATION_REF="1">
        <ANNOTATION_VALUE>noun</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
        </ANNOTATION_DOCUMENT>""",
}


@pytest.mark.parametrize("name", SUBTITLES)
def test_subtitles_and_elan_files_with_a_word_to_an_entry(tmp_path, name):
    content = SUBTITLES[name].replace("\n", "\r\n").encode("utf-8-sig")
    assert read(tmp_path, content, name, time_unit="s") == (["R&D", "3"], [1.5, 3602.25])
    with pytest.raises(InputError, match=r"entry \d does not have one line|cannot be read"):
        read(tmp_path, content[: content.index(b"3</" if name == "a.eaf" else b"-->")], name)


def test_subtitles_of_whole_phrases_are_refused(tmp_path):
    with pytest.raises(InputError, match="times whole phrases"):
        read(tmp_path, b"1\n00:00:01,500 --> 00:00:04,000\nIt was\nlate.\n", "a.srt")
