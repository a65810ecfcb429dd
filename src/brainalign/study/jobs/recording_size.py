"""How large a subject's MEG, EEG or iEEG will be in memory. A file's size does not tell."""

import json
from pathlib import Path

from brainalign.datasets.dataset import Subject
from brainalign.datasets.modality import EpochReading
from brainalign.io.formats.suffixes import ARRAYS, is_format
from brainalign.io.recordings.edf import EDF
from brainalign.io.recordings.epochs import Bins, read_extent
from brainalign.io.words import read_words


def measure_recording(
    *, subject: Subject, reading: EpochReading, is_continuous: bool, size: Path
) -> None:
    """Stores the number of values that are `loaded` from a file at once, and of all `prepared`."""
    files = [run[0] for run in subject.runs]
    files += [repeat.files[0] for repeats in subject.repeats.values() for repeat in repeats]
    loaded, prepared = 0, 0.0
    for number, file in enumerate(files):
        if is_format(file, ARRAYS):
            continue
        n_channels, n_times, rate = read_extent(Path(file))
        if is_continuous or reading.high_gamma or is_format(file, (*EDF, ".set")):
            loaded = max(loaded, n_channels * n_times)
        if is_continuous:
            prepared += n_channels * n_times / rate / subject.timing.tr
        else:
            text = read_words(Path(subject.words[number % len(subject.words)]), reading.word_format)
            prepared += n_channels * len(text.words) * Bins(reading.window, reading.bin).count
    size.write_text(json.dumps({"loaded": loaded, "prepared": round(prepared)}) + "\n")
