"""Write one simulated subject's MEG."""

import zlib
from pathlib import Path

import numpy as np

from brainalign.prepare.epochs import Bins
from brainalign.prepare.sensors import read_sensors
from brainalign.simulate.meg import simulate_meg
from brainalign.words import read_words


def run(
    *,
    words: Path,
    recording: Path,
    subject: str,
    seed: int,
    sensors: str,
    window: list[float],
    bin: float,
) -> None:
    text, times = read_words(words), np.array(Bins(window, bin).times)
    rng = np.random.default_rng([seed, zlib.crc32(subject.encode())])
    places = read_sensors(sensors).places
    np.save(recording, simulate_meg(text.words, text.columns["pos"], places, times, rng))
