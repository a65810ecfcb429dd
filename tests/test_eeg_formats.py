"""EDF, BDF, EEGLAB and BrainVision files, SIMULATED and written here by their specifications."""

from dataclasses import replace

import hdf5storage
import mne
import numpy as np
import pytest
from scipy.io import savemat

from brainalign.core.errors import InputError
from brainalign.core.stimulus import Stimulus
from brainalign.io.recordings.continuous import read_continuous
from brainalign.io.recordings.epochs import Bins, Opening, read_with_mne

BINS, SECONDS, RATE = Bins([0, 0.4], 0.1), 12, 100
ONSETS = [1.0, 1.7, 2.2, 3.9, 4.3, 6.0, 8.8, 9.5]
WORDS = Stimulus(list("abcdefgh"), ONSETS, {}, [False] * 8, 0)


def microvolts(times, channel):
    return 100 * np.sin(2 * np.pi * (channel + 1) * np.asarray(times) / 2)


def expected(n_channels, rate=RATE):
    times = np.add.outer(ONSETS, np.arange(0.4 * rate) / rate).reshape(8, 4, -1)
    return np.stack([microvolts(times, at).mean(axis=2) for at in range(n_channels)], axis=1)


def read(path, counts_gaps=None):
    return (
        1e6 * read_with_mne(path, WORDS, BINS, None, Opening(["eeg"], counts_gaps=counts_gaps))[0]
    )


def write_edf(path, rates, n_records=SECONDS):
    is_bdf, n = path.suffix == ".bdf", len(rates)
    fields = [("X", 80), ("X", 80), ("01.01.20", 8), ("10.00.00", 8), (256 * (n + 1), 8)]
    fields += [("24BIT" * is_bdf, 44), (n_records, 8), (1, 8), (n, 4)]
    fields += [(f"E{at}", 16) for at in range(n)]
    for field in [("", 80), ("uV", 8), (-300, 8), (300, 8), (-30000, 8), (30000, 8), ("", 80)]:
        fields += [field] * n
    fields += [(rate, 8) for rate in rates] + [("", 32)] * n
    header = "".join(str(value).ljust(width) for value, width in fields).encode()
    records = [
        microvolts(second + np.arange(rate) / rate, at)
        for second in range(SECONDS)
        for at, rate in enumerate(rates)
    ]
    numbers = np.round(100 * np.concatenate(records)).astype("<i4")
    data = numbers.view(np.uint8).reshape(-1, 4)[:, : 2 + is_bdf].tobytes()
    path.write_bytes((b"\xffBIOSEMI" if is_bdf else b"0       ") + header + data)


@pytest.mark.parametrize("name", ["a.edf", "a.EDF", "a.bdf"])
@pytest.mark.parametrize("rates", [[200, 200], [100, 200, 50], [200, 30]])
def test_channels_of_any_rates_are_cut_at_the_same_times(tmp_path, name, rates):
    write_edf(tmp_path / name, rates)
    np.testing.assert_allclose(read(tmp_path / name), expected(len(rates), 200), atol=0.05)


@pytest.mark.parametrize("name", ["a.edf", "a.bdf"])
@pytest.mark.parametrize("n_records", [-1, 0, 5])
def test_a_file_that_the_recorder_did_not_close_is_read_whole(tmp_path, caplog, name, n_records):
    write_edf(path := tmp_path / name, [100, 50], n_records)
    path.write_bytes(path.read_bytes() + bytes(70))  # the start of a further record
    np.testing.assert_allclose(read(path), expected(2), atol=0.05)
    assert "not closed by the recorder. All its 12 s" in caplog.text


def test_a_file_that_lacks_records_is_refused(tmp_path):
    write_edf(tmp_path / "a.edf", [100], SECONDS + 3)
    with pytest.raises(InputError, match=r"a\.edf is cut short: it holds 12 of the 15 records"):
        read(tmp_path / "a.edf")


def structures(rows):
    array = np.zeros((1, len(rows)), [(name, object) for name in rows[0]])
    array[0] = [tuple(row.values()) for row in rows]
    return array


def write_set(path, data, start=0.0, layout="flat", **events):
    """data: channels x samples x epochs."""
    fields = {"nbchan": 2.0, "pnts": float(data.shape[1]), "trials": float(data.shape[2])}
    fields |= {"srate": float(RATE), "xmin": start, "xmax": start + (data.shape[1] - 1) / RATE}
    fields |= {"chanlocs": structures([{"labels": name} for name in ("Fz", "Cz")])}
    fields |= {"data": data.squeeze(), "event": np.zeros((0, 0))}
    fields |= {name: structures(rows) for name, rows in events.items()}
    if layout == "fdt":
        data.astype("<f4").ravel("F").tofile(path.with_suffix(".fdt"))
        fields["data"] = path.with_suffix(".fdt").name
    save = hdf5storage.savemat if layout == "v7.3" else savemat
    save(str(path), {"EEG": fields} if layout == "nested" else fields, appendmat=False)


def write_epochs(path, kept, layout="flat", has_origins=True):
    """From -0.2 to 0.8 s, so some hold their neighbour's event too. A button was pressed once."""
    originals = sorted([(onset, "word") for onset in ONSETS] + [(2.0, "button")])
    urevent = [{"type": kind, "latency": time * RATE + 1} for time, kind in originals]
    event = [
        {"type": kind, "latency": (epoch + 0.2 + lag) * RATE + 1, "urevent": float(number)}
        for epoch, row in enumerate(kept)
        for number, (time, kind) in enumerate(originals, start=1)
        if -0.2 <= (lag := time - ONSETS[row]) < 0.8
    ]
    times = np.add.outer(np.arange(-20, 80) / RATE, np.take(ONSETS, kept))
    data = np.stack([microvolts(times, channel) for channel in range(2)])
    write_set(
        path, data, -0.2, layout, event=event, **({"urevent": urevent} if has_origins else {})
    )


@pytest.mark.filterwarnings("ignore:The chararray class")
@pytest.mark.parametrize("layout", ["flat", "nested", "fdt", "v7.3"])
def test_eeglab_epochs_keep_their_words_when_some_were_rejected(tmp_path, layout):
    write_epochs(tmp_path / "a.set", [0, 2, 3, 4, 6, 7], layout)
    values = expected(2)
    values[[1, 5]] = np.nan
    np.testing.assert_allclose(read(tmp_path / "a.set"), values, atol=1e-3)


def test_without_their_origins_eeglab_epochs_must_be_as_many_as_the_words(tmp_path):
    write_epochs(tmp_path / "a.set", range(8), has_origins=False)
    np.testing.assert_allclose(read(tmp_path / "a.set"), expected(2), atol=1e-3)
    write_epochs(tmp_path / "a.set", range(7), has_origins=False)
    with pytest.raises(InputError, match="has 7 epochs of 7 events, but its words file has 8"):
        read(tmp_path / "a.set")


def continuous():
    return np.stack([microvolts(np.arange(SECONDS * RATE) / RATE, at) for at in range(2)])


@pytest.mark.parametrize("layout", ["nested", "fdt"])
def test_a_continuous_eeglab_set_is_cut_at_the_onsets(tmp_path, layout):
    cut = [{"type": "boundary", "latency": 1100.5, "duration": 250.0}]
    write_set(tmp_path / "a.set", continuous()[..., None], layout=layout, event=cut)
    np.testing.assert_allclose(read(tmp_path / "a.set"), expected(2), atol=1e-3)


def write_with_gap(path, seconds, notes=()):
    """Only those seconds of the session are kept. notes: (time, text), for EDF."""
    values = continuous().reshape(2, SECONDS, RATE)[:, seconds]
    if path.suffix == ".set":
        steps = enumerate(np.diff(seconds, prepend=-1) - 1)
        cuts = [
            {"type": "boundary", "latency": at * RATE + 0.5, "duration": float(n * RATE)}
            for at, n in steps
            if n
        ]
        return write_set(path, values.reshape(2, -1, 1), event=cuts)
    fields = [(0, 8), ("X X X X", 80), ("Startdate X X X X", 80), ("01.01.20", 8), ("10.00.00", 8)]
    fields += [(1024, 8), ("EDF+D", 44), (len(seconds), 8), (1, 8), (3, 4)]
    fields += [(name, 16) for name in ("Fz", "Cz", "EDF Annotations")]
    for field in [("", 80), ("uV", 8), (-300, 8), (300, 8), (-30000, 8), (30000, 8), ("", 80)]:
        fields += [field] * 3
    fields += [(RATE, 8)] * 3 + [("", 32)] * 3
    content = "".join(str(value).ljust(width) for value, width in fields).encode()
    for second, record in zip(seconds, values.swapaxes(0, 1), strict=True):
        text = f"+{second}\x14\x14\0"
        text += "".join(f"+{at}\x150.1\x14{note}\x14\0" for at, note in notes if int(at) == second)
        content += np.round(100 * record).astype("<i2").tobytes() + text.encode().ljust(200, b"\0")
    return path.write_bytes(content)


@pytest.mark.parametrize("name", ["a.edf", "a.set"])
def test_onsets_that_may_or_may_not_count_a_gap_are_refused(tmp_path, name):
    write_with_gap(path := tmp_path / name, [0, 1, 2, 3, *range(5, SECONDS)])
    with pytest.raises(InputError, match=r"1 gap\(s\) of 1 s.*dataset\.onsets_count_gaps"):
        read(path)
    values = expected(2)
    values[[3, 4]] = np.nan  # One runs into the gap, and one falls in it.
    np.testing.assert_allclose(read(path, True), values, atol=0.05)
    np.testing.assert_allclose(read(path, False)[6, 0], -values[6, 0], atol=0.05)


@pytest.mark.parametrize("name", ["a.edf", "a.set"])
def test_words_that_outlast_the_joined_pieces_count_the_gaps(tmp_path, name):
    write_with_gap(path := tmp_path / name, [0, 1, 2, 6, 8, 9, 10])
    values = expected(2)
    values[[3, 4]] = np.nan
    values[5] = np.nan  # It starts on the seam.
    np.testing.assert_allclose(read(path), values, atol=0.05)
    series = 1e6 * read_continuous(path, 0.01, None, None, Opening(["eeg"]), ONSETS).values
    assert np.isnan(series[np.r_[300:600, 700:800]]).all()
    np.testing.assert_allclose(series[801:], continuous().T[801:1100], atol=0.05)


def test_an_edf_files_annotations_tell_the_clock_and_keep_their_times(tmp_path):
    notes = [*((onset, "word") for onset in ONSETS), (9.6, "BAD_blink")]
    write_with_gap(path := tmp_path / "a.edf", [*range(5), *range(6, SECONDS)], notes)
    values = expected(2)
    values[[5, 7]] = np.nan
    np.testing.assert_allclose(read(path), values, atol=0.05)


def test_a_file_that_is_only_marked_as_discontinuous_is_read_as_it_is(tmp_path, caplog):
    write_with_gap(tmp_path / "a.edf", list(range(SECONDS)))
    np.testing.assert_allclose(read(tmp_path / "a.edf"), expected(2), atol=0.05)
    assert not caplog.text


@pytest.mark.parametrize(
    ("first_time", "shift", "told_by"),
    [(20, 0, "span"), (20, 20, "span"), (0.5, 0, "trigger"), (0.5, 0.5, "trigger"), (0.5, 0, "")],
)
def test_onsets_may_count_from_the_start_of_acquisition(tmp_path, first_time, shift, told_by):
    trigger = np.isin(np.arange(SECONDS * RATE), np.round(np.multiply(ONSETS, RATE)))
    data = np.vstack([continuous(), trigger * (told_by == "trigger")])
    info = mne.create_info(3, RATE, ["eeg", "eeg", "stim"])
    raw = mne.io.RawArray(data, info, round(first_time * RATE), verbose="error")
    raw.save(path := tmp_path / "a_raw.fif", verbose="error")
    words, start = replace(WORDS, onsets=list(np.add(ONSETS, shift))), None
    if not told_by:
        with pytest.raises(InputError, match=r"set dataset\.start_time to 0\..* to 0\.5"):
            read_with_mne(path, words, BINS, start, Opening(["eeg"]))
        start = 0
    values = read_with_mne(path, words, BINS, start, Opening(["eeg"]))[0]
    np.testing.assert_allclose(values, expected(2), atol=1e-3)


def test_brainvision_is_cut_at_the_onsets(tmp_path):
    continuous().T.astype("<f4").tofile(tmp_path / "a.eeg")
    (tmp_path / "a.vmrk").write_text("Brain Vision Data Exchange Marker File, Version 1.0\n")
    (tmp_path / "a.vhdr").write_text(
        "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\nDataFile=a.eeg\n"
        "MarkerFile=a.vmrk\nDataFormat=BINARY\nDataOrientation=MULTIPLEXED\nNumberOfChannels=2\n"
        "SamplingInterval=10000\n[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n[Channel Infos]\n"
        "Ch1=Fz,,1,uV\nCh2=Cz,,1,uV\n"
    )
    np.testing.assert_allclose(read(tmp_path / "a.vhdr"), expected(2), atol=1e-3)
