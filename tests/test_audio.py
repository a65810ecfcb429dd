"""Compressed sound, against one read of the whole file by soundfile."""

import numpy as np
import pytest
import soundfile

from brainalign.io.audio import Sound

RATE = 8000
NOISE = np.random.default_rng(0).normal(0, 0.2, 2 * RATE)
SILENCE = np.zeros(8 * RATE)


def samples(path):
    return np.concatenate(list(Sound(path).windows(0.01, 100, 7))).ravel()


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg", "a.flac", "a.wav"])
def test_reading_in_pieces_changes_no_sample(tmp_path, name):
    soundfile.write(tmp_path / name, np.tile(NOISE, 6) * np.linspace(0.1, 1, 12 * RATE), RATE)
    np.testing.assert_allclose(
        samples(tmp_path / name), soundfile.read(tmp_path / name)[0], atol=1e-5
    )


@pytest.mark.parametrize("parts", [(NOISE, SILENCE), (SILENCE, NOISE)])
def test_an_mp3_without_a_header_has_its_true_length(tmp_path, parts):
    soundfile.write(path := tmp_path / "a.mp3", np.concatenate(parts), RATE)
    content = path.read_bytes()
    path.write_bytes(content[content.index(content[:2], 100) :] + b"TAG" + bytes(125))
    assert Sound(path).seconds == pytest.approx(10, abs=0.25)


@pytest.mark.parametrize("tag", [b"", b"TAG" + bytes(125)], ids=len)
def test_joined_mp3_files_are_read_to_the_end(tmp_path, tag):
    soundfile.write(path := tmp_path / "a.mp3", np.r_[NOISE, SILENCE, NOISE], RATE)
    once = soundfile.read(path)[0]
    path.write_bytes((path.read_bytes() + tag) * 2)
    np.testing.assert_allclose(samples(path), np.tile(once, 2), atol=1e-5)


def test_an_mp3_that_was_cut_is_as_long_as_what_is_left(tmp_path):
    soundfile.write(path := tmp_path / "a.mp3", np.tile(NOISE, 5), RATE)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert Sound(path).seconds == pytest.approx(5, abs=0.4)
