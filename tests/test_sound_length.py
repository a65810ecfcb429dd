import pytest

from brainalign.core.errors import InputError
from brainalign.core.timeline import Timeline
from brainalign.io.checks import ALL_CHECKS, Checks
from brainalign.study.jobs.sound_length import check_lengths


def check(sound, last_word, recording, checks=ALL_CHECKS):
    check_lengths([("a.wav", sound)], [0], [[1, last_word]], Timeline([recording], 1), checks)


@pytest.mark.parametrize("lengths", [(100, 240, 250), (480, 240, 250)])
def test_a_sound_that_cannot_be_that_of_the_words_is_refused(caplog, lengths):
    with pytest.raises(InputError, match=rf"a\.wav lasts {lengths[0]}.0 s.* starts at 240.0 s"):
        check(*lengths)
    check(*lengths, Checks(skip_checks=["sound_length"]))
    assert "its last word starts" in caplog.text


@pytest.mark.parametrize(
    "lengths",
    [(240, 240.3, 250), (300, 240, 310), (240, 238, 600)],
    ids=["rounded", "music at the end", "a long recording"],
)
def test_ordinary_differences_pass(lengths):
    check(*lengths)
