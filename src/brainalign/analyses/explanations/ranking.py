"""The highest and the lowest phrases, for each subject's targets and for the group's regions."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path

import numpy as np

from brainalign.analyses.explanations.arguments import Corpus
from brainalign.analyses.explanations.compute import beyond_length, cut_into_phrases, of_phrases
from brainalign.core.blocks import split
from brainalign.core.devices import resolve_device
from brainalign.core.errors import InputError, naming
from brainalign.core.features import Features
from brainalign.core.limits import check_limit
from brainalign.core.progress import with_progress
from brainalign.io.delimited import read_lines
from brainalign.io.npz import load_arrays, save_arrays
from brainalign.io.stored_inputs import load_features
from brainalign.models.embedding import embed_text
from brainalign.models.kind import Machine
from brainalign.models.networks.description import as_described
from brainalign.models.text import Text, joined
from brainalign.study.arguments import RunStarts
from brainalign.study.jobs.embed import read_text
from brainalign.study.stored_fits import encoder_of

_WORDS_AT_ONCE = 5000

_Batch = tuple[Features, list[int]]  # the words of some phrases, and the number in each


def rank_phrases(
    *,
    models: Sequence[Path],
    words: Path,
    run_starts: Sequence[RunStarts],
    embeddings: Path,
    corpus: Corpus | None,
    length: int,
    top: int,
    ranking: Path,
    device: str,
    threads: int,
) -> None:
    """models: each subject's. In the result, the subject -1 is their mean."""
    stored, text = list(map(load_arrays, models)), read_text(words, 1, run_starts)
    encoders = [encoder_of(arrays, json.loads(str(arrays["sampling"]))) for arrays in stored]
    features = load_features(embeddings, layer := int(stored[0]["layer"]))
    if corpus:
        phrases, width = _read_corpus(corpus.file), features.vectors.shape[1]
        del features
        machine = Machine(resolve_device(device) if corpus.model.can_use_gpu else "cpu", threads)
        batches = _embedded(phrases, corpus, text.words, layer, width, machine)
    else:
        spans, gaps = cut_into_phrases(text.parts(), length), text.gaps()
        phrases = [joined(text.words[s.start : s.stop], gaps[s.start : s.stop]) for s in spans]
        parts = (spans[some] for some in split(len(spans), _WORDS_AT_ONCE // length + 1))
        batches = ((of_phrases(features, part), list(map(len, part))) for part in parts)
    scores = np.concatenate(
        [
            np.hstack([encoder.predict_phrases([found], sizes) for encoder in encoders])
            for found, sizes in batches
        ]
    )
    columns, by_region = list[tuple[int, str, list[int]]](), defaultdict[str, list[int]](list)
    for subject, arrays in enumerate(stored):
        for at, target in enumerate(arrays["targets"].tolist()):
            by_region[target] += [len(columns)] * bool(at < arrays["n_regions"])
            columns.append((subject, target, [len(columns)]))
    columns += [(-1, region, members) for region, members in by_region.items() if members[1:]]
    numbers: dict[str, int] = {}
    owners = np.array([numbers.setdefault(phrase, len(numbers)) for phrase in phrases])
    distinct, n_words = list(numbers), np.array([len(phrase.split()) for phrase in numbers])
    count, listed, values = max(1, min(top, len(distinct) // 2)), [], []
    for _, _, members in columns:  # A phrase that recurs has its mean.
        means = np.bincount(owners, scores[:, members].mean(axis=1)) / np.bincount(owners)
        order = np.argsort(-(means := beyond_length(means, n_words)), kind="stable")
        ends = np.array([order[:count], order[::-1][:count]])
        listed.append([[distinct[at] for at in end] for end in ends])
        values.append(means[ends])
    subjects, targets, _ = zip(*columns, strict=True)
    save_arrays(
        ranking, subjects=subjects, targets=targets, phrases=listed, responses=values, layer=layer
    )


def _read_corpus(file: str) -> list[str]:
    check_limit(file, Path(file).stat().st_size, "bytes of words")
    phrases = list(
        filter(None, dict.fromkeys(" ".join(line.split()) for line in read_lines(Path(file))))
    )
    check_limit(file, len(phrases), "phrases")
    check_limit(file, max(map(len, phrases), default=0), "characters in one phrase")
    if len(phrases) < 2:
        raise InputError(f"explanations.phrases: {file} holds no two phrases. Give one a line.")
    return phrases


def _embedded(
    phrases: Sequence[str],
    corpus: Corpus,
    study_words: Sequence[str],
    layer: int,
    width: int,
    machine: Machine,
) -> Iterator[_Batch]:
    """Each phrase is read by itself."""
    model = as_described(corpus.model, corpus.description)
    primer = model.primer(study_words) or []
    machine = replace(machine, deepest_layer=layer or 1)
    batches, ends = defaultdict(list), accumulate(len(phrase.split()) for phrase in phrases)
    for phrase, end in zip(phrases, ends, strict=True):
        batches[end // _WORDS_AT_ONCE].append(phrase)
    for batch in with_progress(list(batches.values()), "batches of phrases"):
        entries = [[phrase] if model.phrases else phrase.split() for phrase in batch]
        sizes, first = list(map(len, entries)), len(primer)
        starts = list(accumulate(sizes[:-1], initial=first))
        with naming("explanations.phrases"):
            found = embed_text(
                model, Text([*primer, *chain(*entries)], corpus.context, starts), machine
            )
        places = None if found.places is None else found.places[first:]
        # Words that the study lacked have further dimensions, which have no weights.
        yield Features(found.layers[layer][first:, :width], places=places), sizes
