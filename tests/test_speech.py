"""Speech networks and other timed features. No real recording is used: responses are SIMULATED."""

import shutil
import tracemalloc

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
import transformers as hf
import wordfreq
from scipy.signal import resample_poly

from brainalign import embed_words
from brainalign.core.devices import resolve_device
from brainalign.core.errors import InputError
from brainalign.encoding.frames import by_word, low_passed
from brainalign.io.audio import Sound
from brainalign.models.acoustic import Acoustic
from brainalign.models.frequency import zipf_frequencies
from brainalign.models.kind import Machine
from brainalign.models.networks.speech import SpeechNetwork
from brainalign.models.speech import Speech
from brainalign.study.jobs.listen import listen
from conftest import shared_folder
from plain_study import LENGTH, config_of, scores, write_recording, write_story
from small_study import read_table, snakemake
from tasks import run_tasks

FAMILIES = ["whisper", "wav2vec2", "hubert", "wavlm"]
ENVELOPE = {"envelope": {"kind": "acoustic"}}


@pytest.fixture(scope="module")
def networks(tmp_path_factory):
    """By family, the folder of a network with two blocks and random weights."""
    folders = {}
    for family in FAMILIES:
        size = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
        size |= {"intermediate_size": 32, "conv_dim": [8] * 7, "num_conv_pos_embedding_groups": 2}
        extractor = hf.Wav2Vec2FeatureExtractor()
        if family == "whisper":
            size = {"d_model": 16, "encoder_layers": 2, "decoder_layers": 1, "init_std": 0.2}
            size |= {f"{own}_attention_heads": 2 for own in ("encoder", "decoder")}
            size |= {"encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
            extractor = hf.WhisperFeatureExtractor()
        torch.manual_seed(0)
        folders[family] = str(tmp_path_factory.mktemp(family))
        for part in (hf.AutoModel.from_config(hf.AutoConfig.for_model(family, **size)), extractor):
            part.save_pretrained(folders[family])
    return folders


@pytest.fixture(scope="module")
def alice_audio():
    return shared_folder("alice_audio")


def noise(seconds, rate=16_000, seed=0):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, round(seconds * rate)).astype(np.float32)


def frames(model, path, values=None, rate=16_000, context=1):
    """(layers, frames, dimensions)"""
    if values is not None:
        soundfile.write(path, values, rate, "FLOAT" if path.suffix == ".wav" else None)
    batches = list(model.listen(Sound(path), context, Machine()))
    return np.array([np.vstack([own[layer] for own in batches]) for layer in batches[0]])


def write_sound(path, loudness, seconds_each, seed=0):
    """Noise whose loudness takes each of the values in turn."""
    path.parent.mkdir(exist_ok=True)
    steps = np.repeat(loudness, round(8000 * seconds_each))
    soundfile.write(path, steps * noise(len(steps) / 8000, 8000, seed), 8000)


@torch.no_grad()
@pytest.mark.parametrize("family", FAMILIES)
def test_a_frame_is_the_end_of_its_window_read_alone(networks, family, tmp_path):
    sound, source = noise(2.6), networks[family]
    found = frames(Speech(source=source, rate=5), tmp_path / "a.wav", sound, context=2)
    model = hf.AutoModel.from_pretrained(source)
    model = model.encoder if family == "whisper" else model
    extractor = hf.AutoFeatureExtractor.from_pretrained(source)
    assert found.shape == (2, 13, 16)
    for frame in (0, 9, 12):
        window = np.r_[np.zeros(32_000, np.float32), sound][3200 * (frame + 1) :][:32_000]
        given = extractor(window, sampling_rate=16_000, return_tensors="pt")
        states = torch.cat(model(**given, output_hidden_states=True).hidden_states[1:])
        np.testing.assert_allclose(found[:, frame], states[:, :100][:, -10:].mean(1), atol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_batches_shrink_on_a_gpu_that_runs_out_of_memory(networks, family, mock_gpu, tmp_path):
    model = Speech(source=networks[family], padding=False)
    expected = frames(model, tmp_path / "a.wav", noise(1.6))
    network = SpeechNetwork(model.checkpoint(), 1, False, resolve_device("cuda"))
    mock_gpu.peak = 0
    next(network.frames(Sound(tmp_path / "a.wav"), model.rate, at_once=3))
    mock_gpu.capacity = mock_gpu.peak
    batches = network.frames(Sound(tmp_path / "a.wav"), model.rate, at_once=8)
    np.testing.assert_allclose(
        np.hstack([list(own.values()) for own in batches]), expected, atol=1e-4
    )
    assert mock_gpu.n_refused == 1


@pytest.mark.parametrize("name", [*FAMILIES, "unpadded", "envelope", "log_mel"])
def test_later_sound_leaves_earlier_rows_unchanged(networks, name, tmp_path):
    model = Speech(source=networks.get(name, networks["whisper"]), rate=4, padding=name in FAMILIES)
    model = Acoustic(feature=name) if name in ("envelope", "log_mel") else model
    sound, rate = noise(2, 44_100), 44_100
    changed = np.r_[sound[:rate], 2 * noise(1, rate, seed=1)]
    first, second = (frames(model, tmp_path / "a.wav", own, rate) for own in (sound, changed))
    half = round(model.frame_rate())
    np.testing.assert_array_equal(first[:, :half], second[:, :half])
    assert np.abs(first[:, half] - second[:, half]).max() > 1e-3


@pytest.mark.parametrize(
    ("name", "rate", "n_channels"),
    [("a.flac", 48_000, 2), ("a.mp3", 44_100, 2), ("a.wav", 22_050, 1)],
)
def test_any_format_and_rate_gives_the_same_frames(
    alice_audio, networks, tmp_path, name, rate, n_channels
):
    real = soundfile.read(next(alice_audio.glob("*.wav")), 4 * 44_100, dtype="float32")[0]
    other = np.tile(resample_poly(real, rate, 44_100)[:, None], n_channels)
    for model in (Acoustic(), Speech(source=networks["hubert"])):
        expected = frames(model, tmp_path / "real.wav", real, 44_100)
        found = frames(model, tmp_path / name, other, rate)
        assert found.shape == expected.shape
        centred = (own - own.mean(axis=1, keepdims=True) for own in (found, expected))
        assert np.corrcoef(*(own.ravel() for own in centred))[0, 1] > 0.97


def test_a_tone_has_its_loudness_and_its_band(tmp_path):
    times = np.arange(32_000) / 16_000
    tones = 0.5 * np.sin(2 * np.pi * np.where(times < 1, 400, 4000) * times)
    assert frames(Acoustic(), tmp_path / "a.wav", tones)[0, 5:] == pytest.approx(0.5 / 2**0.5, 0.01)
    bands = frames(Acoustic(feature="log_mel"), tmp_path / "a.wav")[0].argmax(axis=1)
    # On Slaney's scale they are at 6 and 35.2 of the 45.2 mels to 8 kHz.
    assert [bands[50], bands[150]] == [round(33 * own / 45.2) - 1 for own in (6, 35.2)]


def test_memory_does_not_grow_with_the_sound(tmp_path):
    peaks = []
    for seconds in (30, 30, 300):
        soundfile.write(path := tmp_path / "a.wav", noise(seconds), 16_000)
        shutil.rmtree(folder := tmp_path / "frames", ignore_errors=True)
        how = {"description": None, "context": 1, "layers": None, "device": "cpu", "threads": 1}
        tracemalloc.start()
        listen(audio=path, model=Acoustic(feature="log_mel"), name="a", frames=folder, **how)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert np.load(folder / "layer-0.npz")["vectors"].shape == (30_000, 32)
    assert peaks[2] < 1.05 * peaks[1]


@pytest.mark.parametrize(("rate", "tr"), [(10, 2), (100, 0.025), (29.97, 1.5), (10, 0.01)])
def test_slow_waves_pass_in_time_and_fast_ones_do_not(rate, tr):
    period, times = max(tr, 1 / rate), (np.arange(round(200 * rate)) + 0.5) / rate
    slow, fast, at = 0.1 / period, 0.95 / period, 50 + tr * np.arange(60)
    found = low_passed(np.sin(2 * np.pi * times[:, None] * [slow, fast]), rate, at, tr)
    np.testing.assert_allclose(found[:, 0], np.sin(2 * np.pi * slow * at), atol=0.02)
    assert rate * tr < 1 or np.abs(found[:, 1]).max() < 0.02


def test_a_word_gets_the_frames_until_the_next():
    values = np.arange(40.0)[:, None]
    found = by_word(values, 10, np.array([0, 0.3, 2, 9]))[:, 0] + values.mean()
    assert found.tolist() == [1, 7.5, 24.5, values.mean()]


@pytest.fixture
def heard(tmp_path):
    """Three runs of sound alone. Each sample follows the loudness two samples before it."""
    for seed, run in enumerate("abc"):
        loudness = np.random.default_rng(seed).uniform(0.1, 1, 40)
        write_sound(tmp_path / f"audio/{run}.wav", loudness, 2, seed)
        # The recording starts 4 s before the sound.
        signal = np.r_[np.zeros(4), loudness - loudness.mean()] / loudness.std()
        write_recording(tmp_path / f"s1/{run}.npy", signal, 0.3, seed)
    config = config_of(ENVELOPE, None, "{subject}/{run}.npy", encoding={"folds": "runs"})
    config["dataset"] |= {"audio": "audio/{run}.wav", "start_time": -4}
    return config


def test_sound_alone_needs_no_words(heard, tmp_path):
    heard["encoding"]["delays"] = [2]
    assert "lasts" not in run_tasks(tmp_path, heard).log
    assert scores(tmp_path)["s1"] > 0.9
    heard["dataset"]["start_time"] = 0
    assert not run_tasks(tmp_path, heard)["listen"]
    assert abs(scores(tmp_path)["s1"]) < 0.2


@pytest.mark.full_size
def test_a_speech_network_with_acoustic_controls_through_the_rules(heard, networks, tmp_path):
    speech = {"kind": "speech", "source": networks["whisper"], "rate": 1, "padding": False}
    heard["models"] = {"net": speech | {"contexts": [1, 2]}}
    heard["controls"] = ["envelope", "log_mel"]
    snakemake(tmp_path, heard, "control_tables")
    assert not run_tasks(tmp_path, heard)["listen"]
    assert set(read_table(tmp_path / "results", "scores")["layer"]) == {1, 2}
    (row,) = read_table(tmp_path / "results", "controls").to_dict("records")
    assert row["r2_controls"] > 0.7 > 0.02 > row["unique"]
    page = (tmp_path / "results/report.html").read_text()
    assert "at contexts of 1 and 2 seconds" in page
    assert "2 words" not in page


def test_a_sound_that_is_heard_twice_is_not_trained_on(heard, tmp_path):
    shutil.copy(tmp_path / "audio/a.wav", tmp_path / "audio/c.wav")
    assert "presents some words more than once" in run_tasks(tmp_path, heard, "check").log


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"models": LENGTH}, "dataset.words is missing. models.length needs the words"),
        ({"controls": {"features": ["rate"], "for": ["envelope"]}}, "The control rate needs"),
        ({"rsa": {}}, "RSA takes only models"),
    ],
)
def test_what_needs_words_says_so(heard, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        run_tasks(tmp_path, heard | change)


def test_bad_sounds_and_networks_are_named(heard, tmp_path, tiny_bert, networks):
    with pytest.raises(InputError, match=r"is of type bert\. Choose one of: whisper"):
        run_tasks(tmp_path, heard | {"models": {"a": {"kind": "speech", "source": str(tiny_bert)}}})
    with pytest.raises(InputError, match="Set kind: speech"):
        embed_words(networks["hubert"], ["a"], context=1)
    (tmp_path / "audio/b.wav").write_text("no sound")
    with pytest.raises(InputError, match=r"b\.wav cannot be read as sound"):
        run_tasks(tmp_path, heard)


def test_a_sound_of_another_length_is_refused_with_both(tmp_path):
    write_story(tmp_path / "words.tsv", 0)
    write_sound(tmp_path / "story.wav", np.arange(100) % 3 / 3, 1)
    write_recording(tmp_path / "data/s1.npy", np.zeros(120), 1, 0)
    config = config_of(ENVELOPE)
    with pytest.raises(InputError, match=r"dataset\.audio is missing\. models\.envelope"):
        run_tasks(tmp_path, config)
    config["dataset"]["audio"] = "story.wav"
    with pytest.raises(InputError, match=r"lasts 100\.0 s, but its last word starts at 239\.4 s"):
        run_tasks(tmp_path, config, "check")


@pytest.mark.parametrize("told_by", ["the key", "its row", "its row alone", "nothing"])
def test_a_sound_that_starts_after_a_bids_scan(tmp_path, told_by):
    loudness = np.random.default_rng(0).uniform(0.1, 1, 100)
    write_sound(tmp_path / "story.wav", loudness, 2)
    signal = np.r_[np.zeros(8), loudness - loudness.mean(), 0, 0] / loudness.std()
    values = 100 + signal + 0.3 * np.random.default_rng(1).standard_normal((2, 2, 2, 110))
    (folder := tmp_path / "bids/sub-01/func").mkdir(parents=True)
    nib.Nifti1Image(values, np.eye(4)).to_filename(folder / "sub-01_task-a_desc-preproc_bold.nii")
    nib.Nifti1Image(np.ones((2, 2, 2)), np.eye(4)).to_filename(tmp_path / "mask.nii")
    played = {"onset": [12], "duration": 200, "stim_file": "sounds/story.wav", "word": "n/a"}
    words = pd.DataFrame({"onset": 13 + np.arange(198), "duration": 1, "stim_file": "n/a"})
    words["word"] = "w" + words["onset"].astype(str)
    events = pd.concat([pd.DataFrame(played), words]) if told_by == "its row" else words
    events = pd.DataFrame(played).drop(columns="word") if told_by == "its row alone" else events
    events.to_csv(folder / "sub-01_task-a_events.tsv", sep="\t", index=False)
    config = config_of(ENVELOPE, encoding={"delays": [2]})
    config["dataset"] = {"kind": "bids", "folder": "bids", "tr": 2, "audio": "story.wav"}
    config["dataset"] |= {"mask": "mask.nii", "audio_start": 12 if told_by == "the key" else None}
    if told_by == "nothing":
        with pytest.raises(InputError, match=r"dataset\.audio_start is missing"):
            run_tasks(tmp_path, config)
        return
    assert "lasts" not in run_tasks(tmp_path, config, "tables").log
    assert scores(tmp_path)[1] > 0.85


@pytest.mark.parametrize("rows", ["samples", 4, "words"])
def test_imported_features_with_a_file_for_each_run(tmp_path, rows):
    (tmp_path / "my/features").mkdir(parents=True)
    for seed, run in enumerate(["a", "b10", "c"]):
        write_story(tmp_path / f"words/{run}.tsv", seed, 60)
        values = np.random.default_rng(seed).standard_normal((60, 2))
        each = {"samples": 1, 4: 8, "words": 3}[rows]
        for layer in (1, 2):
            own = values if layer == 2 else values[::-1]
            np.save(tmp_path / f"my/features/{run}_{layer}.npy", 5 + np.repeat(own, each, axis=0))
        write_recording(tmp_path / f"s1/{run}.npy", np.roll(values[:, 0], 2), 0.2, seed + 9)
    mine = {"mine": {"kind": "imported", "source": "my/features/{run}_{layer}.npy", "rows": rows}}
    encoding = {"folds": "runs", "delays": [2]}
    config = config_of(mine, "words/{run}.tsv", "{subject}/{run}.npy", encoding=encoding)
    config["dataset"]["trim"] = [2, 0]
    run_tasks(tmp_path, config)
    r = scores(tmp_path, "layer")
    assert r[2] > 0.93 > 0.25 > abs(r[1])
    np.save(tmp_path / "my/features/c_1.npy", np.ones((7, 2)))
    if rows == 4:
        with pytest.raises(InputError, match=r"c_1\.npy lasts 1\.8 s, .* which is 4 Hz"):
            run_tasks(tmp_path, config, "check")
        config["dataset"]["skip_checks"] = ["sound_length"]
        log = run_tasks(tmp_path, config, "check").log
        assert "my/features/c_1.npy lasts 1.8 s, but its last word" in log
    else:
        with pytest.raises(InputError, match=rf"c_1\.npy has 7 rows, but there are \d+ {rows}"):
            run_tasks(tmp_path, config, "check")


def test_word_frequency_is_wordfreqs_in_the_language_given(caplog):
    def frequencies(words, **keys):
        found = embed_words(None, words, kind="properties", properties=["frequency"], **keys)
        return found[0].vectors[:, 0].tolist()

    assert frequencies(["The", "river,"]) == pytest.approx([7.73, 5.03], abs=0.02)
    assert not caplog.text
    french = ["nous", "avons", "toujours", "mangé"]
    assert np.mean(frequencies(french, language="fr")) > 5
    assert frequencies(french, language="auto") == frequencies(french, language="fr")
    with pytest.raises(InputError, match="Set it to fr"):
        frequencies(french)
    counted = frequencies(["qzx", "qzy", "qzx", "qzx"], language="auto")
    assert counted == pytest.approx(9 + np.log10([0.75, 0.25, 0.75, 0.75]))
    with pytest.raises(InputError, match="there is no list xx"):
        frequencies(french, language="xx")


@pytest.mark.parametrize(
    ("language", "given", "text"),
    [
        ("zh", "zh", "我们 今天 在 山上 看到 了 一个 老人"),
        ("zh", "auto", "我們 今天 在 這裡 看到 了 一個 老人 他 說 這 是 他 的 家"),
        ("ja", "auto", "私 は 今日 山 で 老人 を 見 まし た"),
        ("ko", "ko", "우리 는 오늘 산 에서 노인 을 보 았 다"),
    ],
    ids=["Chinese", "traditional Chinese", "Japanese", "Korean"],
)
def test_east_asian_words_have_the_frequencies_of_their_list(language, given, text):
    simplified = text.translate(str.maketrans("們這裡個說", "们这里个说")).split()
    listed = wordfreq.get_frequency_dict(language)
    expected = [9 + np.log10(listed[word]) for word in simplified]
    assert zipf_frequencies(text.split(), given) == pytest.approx(expected, abs=0.01)


def test_an_empty_cell_takes_its_columns_mean(caplog):
    table = {"cloze": [1, None, "n/a", 4]}
    found = embed_words(None, list("abcd"), kind="properties", columns=["cloze"], table=table)
    assert found[0].vectors[:, 0].tolist() == [1, 2.5, 2.5, 4]
    assert "2 of 4 words have no value under cloze" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize(
    "source",
    [
        "openai/whisper-tiny",
        pytest.param("facebook/wav2vec2-base-960h", marks=pytest.mark.full_size),
    ],
)
def test_a_response_planted_in_real_speech_is_found(alice_audio, tmp_path, source):
    audio = next(alice_audio.glob("*.wav"))
    words = pd.read_csv(alice_audio / "AliceChapterOne-EEG.csv").query("Segment == 12")
    words[["Word", "onset"]].to_csv(tmp_path / "words.csv", index=False)
    sound, rate = soundfile.read(audio)
    loudness = (
        sound[: len(sound) // (rate // 10) * (rate // 10)].reshape(-1, rate // 10).std(axis=1)
    )
    signal = np.roll(np.log(loudness + 1e-3), 2)
    write_recording(tmp_path / "data/s1.npy", signal / signal.std(), 0.5, 0)
    speech = {"kind": "speech", "source": source, "layers": [1], "contexts": [1], "padding": False}
    models = {"net": speech, "untrained": speech | {"untrained": True}, **LENGTH}
    config = config_of(models, "words.csv", encoding={"delays": [2], "components": 30})
    config["dataset"] |= {"audio": str(audio), "tr": 0.1}
    assert "lasts" not in run_tasks(tmp_path, config, "tables").log
    r = scores(tmp_path, "model")
    assert r["net"] > 0.65 > 0.3 > abs(r["length"])
