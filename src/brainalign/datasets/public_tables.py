"""Presets that are one published table: Tuckute's sentences, the UCL corpus, Natural Stories."""

import csv
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.core.files import File
from brainalign.core.keys import Distinct, key
from brainalign.datasets.dataset import Conversion, Dataset
from brainalign.datasets.files import folder_key
from brainalign.datasets.responses import Outline, ResponseTable
from brainalign.datasets.trials import Trials
from brainalign.io.disk import sha256_of
from brainalign.io.patterns import existing_file
from brainalign.io.public import NATURAL_STORIES, TUCKUTE, UCL, PublicData
from brainalign.io.responses import EVERYONE
from brainalign.io.trials import TrialTable

_FIXED = ("table", "subjects", "subject_column", "encoding", "skip_checks")
_OF_RESPONSES = (*_FIXED, "word_column", "text_column", "position_column", "zeros")
_N_SENTENCES = 1000


@dataclass(frozen=True, kw_only=True)
class Tuckute(Trials):
    without = (
        *_FIXED,
        *("sentence_column", "group_column", "run_column", "recordings", "variable", "mask"),
        *("mask_order", "labels", "mesh", "neighbourhoods", "channels", "space"),
    )
    public = TUCKUTE
    title = "Sentence fMRI of Tuckute et al."
    methods = "the left language network's fMRI responses to sentences (Tuckute et al., 2024)"
    references = (
        "Tuckute, G., Sathe, A., Srikant, S., Taliaferro, M., Wang, M., Schrimpf, M., Kay, K., & "
        "Fedorenko, E. (2024). Driving and suppressing the human language network using large "
        "language models. Nature Human Behaviour, 8, 544-561.",
    )

    folder: str | None = folder_key(None)
    responses: Distinct[str] = key(["lang_LH_netw"])

    def describe(self, folder: str) -> Dataset:
        table = _source(TUCKUTE, self.folder, folder)
        outline = TrialTable.of_single_trials(_N_SENTENCES)
        dataset = replace(self, table=table).with_table(outline, {EVERYONE: table}, folder)
        return _with_source(dataset, TUCKUTE, self.folder, folder)


@dataclass(frozen=True, kw_only=True)
class Ucl(ResponseTable):
    without = _OF_RESPONSES
    public = UCL
    title = "The UCL corpus"
    methods = "ERP amplitudes and reading times of the UCL corpus (Frank et al., 2013 and 2015)"
    references = (
        "Frank, S. L., Fernandez Monsalve, I., Thompson, R. L., & Vigliocco, G. (2013). Reading "
        "time data for evaluating broad-coverage models of English sentence processing. Behavior "
        "Research Methods, 45(4), 1182-1190.",
        "Frank, S. L., Otten, L. J., Galli, G., & Vigliocco, G. (2015). The ERP response to the "
        "amount of information conveyed by words in sentences. Brain and Language, 140, 1-11.",
    )

    folder: str | None = folder_key(None)
    responses: Distinct[str] = key(
        ["N400", "P600", "RTfirstpass", "RTgopast", "self_paced_reading_time"]
    )
    text_column: str | None = key("sentence")
    position_column: str | None = key("position")

    def describe(self, folder: str) -> Dataset:
        (sha256,), table = UCL.checksums.values(), File(f"{folder}/ucl.csv")
        source = _source(UCL, self.folder, folder)
        conversion = Conversion(f"{__name__}:restore_first_words", source, sha256, [table])
        dataset = ResponseTable.describe(replace(self, table=table), folder)
        return _with_source(replace(dataset, conversions=[conversion]), UCL, self.folder, folder)

    def outline(self) -> Outline:
        return _outline(UCL)


@dataclass(frozen=True, kw_only=True)
class NaturalStories(ResponseTable):
    without = _OF_RESPONSES
    public = NATURAL_STORIES
    title = "Natural Stories"
    methods = "the mean self-paced reading times of Natural Stories (Futrell et al., 2021)"
    references = (
        "Futrell, R., Gibson, E., Tily, H. J., Blank, I., Vishnevetsky, A., Piantadosi, S. T., & "
        "Fedorenko, E. (2021). The Natural Stories corpus: A reading-time corpus of English texts "
        "containing rare syntactic constructions. Language Resources and Evaluation, 55, 63-77.",
    )

    folder: str | None = folder_key(None)
    responses: Distinct[str] = key(["meanItemRT"])
    text_column: str | None = key("item")
    position_column: str | None = key("zone")

    def describe(self, folder: str) -> Dataset:
        table = _source(NATURAL_STORIES, self.folder, folder)
        dataset = ResponseTable.describe(replace(self, table=table), folder)
        return _with_source(dataset, NATURAL_STORIES, self.folder, folder)

    def outline(self) -> Outline:
        return _outline(NATURAL_STORIES)


def restore_first_words(*, source: str, sha256: str, outputs: Sequence[Path]) -> None:
    """The published table is shuffled, and has no row for a sentence's first word."""
    with open(source, encoding="utf-8", newline="") as published:
        rows = {(int(r["sent_id"]), int(r["context_length"])): r for r in csv.DictReader(published)}
    sentences = {number: row["sentence"].split() for (number, _), row in sorted(rows.items())}
    with outputs[0].open("w", encoding="utf-8", newline="") as restored:
        table = csv.DictWriter(restored, ["position", *next(iter(rows.values()))])
        table.writeheader()
        for number, words in sentences.items():
            for position, word in enumerate(words):
                place = {"sentence": number, "position": position, "word": word}
                table.writerow(rows.get((number, position), {}) | place)


def _source(data: PublicData, local: str | None, folder: str) -> File:
    """A local copy must be the published file, since the study is planned by its known sizes."""
    ((name, sha256),) = data.checksums.items()
    if local is None:
        return File(f"{folder}/{name}")
    if sha256_of(file := existing_file("folder", os.path.join(local, name))) != sha256:
        raise InputError(
            f"dataset.folder: {file} is not the published file. Fetch it again, or read it with "
            "the kind responses or trials."
        )
    return file


def _with_source(dataset: Dataset, data: PublicData, local: str | None, folder: str) -> Dataset:
    return dataset if local else replace(dataset, checksums=data.checksums_in(folder), url=data.url)


def _outline(data: PublicData) -> Outline:
    texts = (fact.split(":") for fact in data.facts(*data.checksums))
    return Outline({name: int(n_words) for name, n_words in texts}, [EVERYONE])
