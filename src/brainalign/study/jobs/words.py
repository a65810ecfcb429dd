"""Reading the stories, and placing a subject's words on the samples."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.core.errors import InputError
from brainalign.core.feature_set import ModelVariant
from brainalign.core.split import Folding
from brainalign.core.stimulus import Stimulus, word_numbers
from brainalign.core.timeline import Timeline
from brainalign.core.timing import Timing
from brainalign.encoding.placement import place_trials, place_words
from brainalign.encoding.settings import Lags
from brainalign.io.audio import Sound
from brainalign.io.npz import load_arrays, save_arrays
from brainalign.io.stored_inputs import load_layout
from brainalign.io.tsv import write_tsv
from brainalign.io.words import read_words
from brainalign.io.words.entries import WordFormat
from brainalign.io.words.runs import Source
from brainalign.models.kind import ModelKind
from brainalign.models.passages import NOTES
from brainalign.study.jobs.sound_length import check_lengths
from brainalign.study.stored_fits import save_placement


def read_stories(
    *,
    sources: Sequence[Source],
    how: WordFormat,
    columns: Sequence[str],
    dataset: str,
    words: Path,
    table: Path,
) -> None:
    """Each distinct story once, with the onsets of its first file."""
    stories: dict[str, tuple[str, Stimulus]] = {}
    of_file, file_onsets = [], []
    for file, run in sources:
        stimulus = read_words(Path(file), how, run)
        of_file.append(stimulus.story(columns))
        file_onsets += stimulus.onsets
        stories.setdefault(of_file[-1], (Path(file).name, stimulus))
    texts = [stimulus for _, stimulus in stories.values()]
    rows = pd.DataFrame(
        (word, onset, dataset, int(is_interpolated), name)
        for name, text in stories.values()
        for word, onset, is_interpolated in zip(
            text.words, text.onsets, text.is_interpolated, strict=True
        )
    ).set_axis(["word", "onset", "dataset", "interpolated", "file"], axis=1)
    names = list(dict.fromkeys(name for text in texts for name in text.columns))
    save_arrays(
        words,
        words=rows["word"].tolist(),
        onsets=rows["onset"].tolist(),
        text_edges=list(accumulate((len(text.words) for text in texts), initial=0)),
        column_names=names,
        cells=[
            [cell for text in texts for cell in text.columns.get(name, [""] * len(text.words))]
            for name in names
        ],
        stories=list(stories),
        file_stories=of_file,
        file_onsets=file_onsets,
        # Planning tells from these two how much memory embedding takes.
        n_distinct=len(np.unique(word_numbers(rows["word"].tolist()))),
        most_story_words=max(len(text.words) for text in texts),
    )
    write_tsv(rows, table, unrounded=["onset"])


def align_words(
    *,
    words: Path,
    sources: Sequence[Source],
    how: WordFormat,
    columns: Sequence[str],
    clock: Timeline | Timing | Path,
    folding: Folding,
    lags: Lags,
    recording: str,
    audio: Sequence[str],
    audio_starts: Sequence[float],
    sample: str,
    alignment: Path,
) -> None:
    """clock: a timeline, the layout that holds one, or the timing of samples that are words.

    sample: as in `Modality`.
    """
    texts = [read_words(Path(file), how, run) for file, run in sources]
    files = [f"{file} (run {run.name or run.place + 1})" if run else file for file, run in sources]
    if isinstance(clock, Timing):
        timeline = clock.timeline_of_words([len(text.words) for text in texts], files)
    else:
        timeline = load_layout(clock).timeline if isinstance(clock, Path) else clock
    if sounds := [(path, Sound(path).seconds) for path in audio]:
        onsets = [text.onsets for text in texts]
        timed = None if isinstance(clock, Timing) else timeline
        check_lengths(sounds, audio_starts, onsets, timed, how)
    named = list(zip(files, texts, strict=True))
    if sample == "trial":
        placement = place_trials(texts[0].words, timeline, folding, recording)
    else:
        kind = sample == "word", sample == "volume"
        placement = place_words(named, timeline, folding, lags, recording, *kind)
    stored = load_arrays(words, without=["cells", "words"])
    stories = [text.story(columns) for text in texts]
    rows = dict(zip(stored["stories"].tolist(), pairwise(stored["text_edges"]), strict=True))
    for file, story in zip(files, stories, strict=True):
        if story not in rows:
            raise InputError(f"{file} has changed since this run began. Run again.")
    save_placement(
        alignment,
        placement,
        stories=stories,
        rows=np.concatenate([np.arange(*rows[story]) for story in stories]),
        is_interpolated=np.concatenate([text.is_interpolated for text in texts]),
        n_words=[len(text.words) for text in texts],
        n_pauses=sum(text.n_pauses for text in texts),
    )


def summarise(
    *, words: Path, rows: Sequence[tuple[ModelVariant, ModelKind, Path]], dataset: str, table: Path
) -> None:
    """What models say of the text, such as its perplexity."""
    text = load_arrays(words, without=["cells"])["words"].tolist()
    summaries = [
        {
            "model": variant.model,
            "context": variant.context,
            **model.summary(text, load_arrays(folder / NOTES)),
        }
        for variant, model, folder in rows
    ]
    write_tsv(pd.DataFrame(summaries).assign(dataset=dataset), table)
