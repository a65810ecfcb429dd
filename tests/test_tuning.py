"""Tuning tiny networks on SIMULATED recordings that follow pairs of words."""

import json
from itertools import pairwise

import numpy as np
import pandas as pd
import peft
import pytest
import torch
import transformers as hf
from scipy import stats
from sklearn.linear_model import Ridge

import brainalign
from brainalign.core.errors import InputError
from brainalign.core.features import Features
from brainalign.core.recording import Recording
from brainalign.core.split import Folding
from brainalign.core.stimulus import Stimulus
from brainalign.core.timeline import Timeline
from brainalign.encoding.design import fold_design
from brainalign.encoding.placement import place_words
from brainalign.encoding.settings import Lags, Reduction
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.hidden_states import embed_variants
from brainalign.models.networks.network import Network
from brainalign.models.text import Text
from brainalign.tuning import head, reader, training
from brainalign.tuning.excerpts import HELD_OUT, Presentation
from brainalign.workflow.plan import plan_study
from small_study import VOCABULARY, read_table, run_script
from tasks import run_tasks, stale_tasks

N_RUNS, N_SAMPLES, N_CHANNELS = 12, 60, 8
ADAPTERS = "results/adapters/tuned"


def pair_signal(kinds):
    """No weighted sum of a word and the one before gives it."""
    table = np.random.default_rng(1).standard_normal((len(VOCABULARY), len(VOCABULARY), 2))
    mixing = np.random.default_rng(2).standard_normal((2, N_CHANNELS))
    return table[np.roll(kinds, 1), kinds] @ mixing


def write_stories(folder, source, strength=1.0, **tuning):
    rng = np.random.default_rng(0)
    for run in range(N_RUNS):
        kinds = rng.integers(len(VOCABULARY), size=2 * N_SAMPLES)
        words = {"word": np.array(VOCABULARY)[kinds], "onset": np.arange(len(kinds)) + 0.5}
        pd.DataFrame(words).to_csv(folder / f"run{run:02}.tsv", sep="\t", index=False)
        signal = np.roll(pair_signal(kinds).reshape(N_SAMPLES, 2, -1).mean(axis=1), 2, axis=0)
        for subject in "ab":
            noise = 0.5 * rng.standard_normal(signal.shape)
            np.save(folder / f"{subject}_run{run:02}.npy", strength * signal + noise)
    tuned = {"kind": "tuned", "of": "net", "subjects": ["a"], "learning_rate": 0.02, "epochs": 2}
    return {
        "dataset": {"kind": "files", "words": "{run}.tsv", "recordings": "{subject}_{run}.npy"}
        | {"tr": 2, "trim": [2, 0], "start_time": 0},
        "models": {
            "net": {"source": str(source), "layers": [2], "contexts": [2]},
            "tuned": tuned | {"controls": []} | tuning,
        },
        "encoding": {"test_runs": ["run09", "run10", "run11"], "delays": [2], "components": None},
        "controls": [],
        "significance": {"rule": "paper"},
        "scoring": {"trials": 10},
    }


def weights_of(folder):
    return (folder / ADAPTERS / "adapter_model.safetensors").read_bytes()


def gains(folder):
    return read_table(folder / "results", "tuning").set_index(["model", "subject"])


@pytest.fixture(scope="module")
def study(tmp_path_factory, tiny_models):
    folder = tmp_path_factory.mktemp("tuned")
    config = write_stories(folder, tiny_models["gpt2"], controls=["shifted", "text"], epochs=4)
    pairs = [(f"the {a} {b}", f"the {b} {a}") for a, b in pairwise(VOCABULARY)]
    pd.DataFrame(pairs, columns=["good", "bad"]).to_csv(folder / "pairs.csv", index=False)
    items = {"kind": "file", "path": "pairs.csv"}
    config |= {"agreement": {"items": items}, "tuning": {"pairs": {"order": items}}}
    run_tasks(folder, config)
    return folder, config


def test_a_signal_that_needs_another_network_is_recovered_in_another_subject(study):
    table = gains(study[0])
    assert table["was_tuned_on"].tolist() == [True, False, True, False, False, False]
    other = table.loc["tuned", "b"]
    assert min(other["low"], other["over_shifted_low"], other["over_text_low"]) > 0.05
    assert table.loc["tuned-shifted", "low"].max() < 0
    r = read_table(study[0] / "results", "scores").set_index(["model", "subject"])["r"]
    assert other["gain"] == pytest.approx(r["tuned", "b"] - r["net", "b"], abs=1e-5)
    report = (study[0] / "results/report.html").read_text()
    assert (
        "In 1 subject whose recordings were not used, tuning net on the recordings (tuned)"
        in report
    )
    assert "and more than tuning on recordings that were rotated in time or on the text" in report


def test_noise_gives_no_gain(tmp_path, tiny_bert):
    run_tasks(tmp_path, write_stories(tmp_path, tiny_bert, strength=0), "tuning_tables")
    table = gains(tmp_path)
    assert (table["low"] < 0).all()
    assert table["gain"].abs().max() < 0.06


def test_the_perplexity_is_that_of_the_test_runs_and_the_text_control_lowers_it(study):
    folder, config = study
    table = (
        read_table(folder / "results", "tuning_language")
        .set_index(["test", "condition", "model"])
        .sort_index()
    )
    source = config["models"]["net"]["source"]
    tokenizer, model = (
        hf.AutoTokenizer.from_pretrained(source),
        hf.AutoModelForCausalLM.from_pretrained(source),
    )
    losses = []
    for run in config["encoding"]["test_runs"]:
        words = pd.read_csv(folder / f"{run}.tsv", sep="\t")["word"][
            :-4
        ]  # The rest reach no sample.
        for chunk in torch.tensor(tokenizer(" " + " ".join(words))["input_ids"]).split(31):
            tokens = torch.cat([torch.tensor([tokenizer.bos_token_id]), chunk])[None]
            losses += [model(tokens, labels=tokens).loss.item()] * len(chunk)
    text = table.loc["perplexity", "all", "tuned-text"]
    assert text["untuned"] == pytest.approx(np.exp(np.mean(losses)), rel=1e-4)
    assert (text["verdict"], text["high"] < 0) == ("gain", True)
    base = read_table(folder / "results", "agreement")["accuracy"].item()
    assert table.loc[["agreement", "order"], "untuned"].tolist() == pytest.approx([base] * 12)


def test_plain_transformers_and_peft_load_the_adapters_and_give_the_stored_vectors(study):
    folder, config = study
    source, adapters = config["models"]["net"]["source"], folder / ADAPTERS
    tokenizer, words = (
        hf.AutoTokenizer.from_pretrained(source),
        pd.read_csv(folder / "run00.tsv", sep="\t")["word"],
    )
    tokens = torch.tensor(
        [[tokenizer.bos_token_id, *tokenizer(f" {words[0]} {words[1]}")["input_ids"]]]
    )
    stored, untuned = (
        np.load(folder / f"results/cache/embeddings/{name}/learned/context-2/layer-2.npz")[
            "vectors"
        ][1]
        for name in ("tuned", "net")
    )
    assert np.abs(stored - untuned).max() > 0.1
    for model in (
        peft.PeftModel.from_pretrained(hf.AutoModelForCausalLM.from_pretrained(source), adapters),
        hf.AutoModelForCausalLM.from_pretrained(adapters),
    ):
        states = model(tokens, output_hidden_states=True).hidden_states
        assert states[2][0, -1].detach().numpy() == pytest.approx(stored, abs=1e-4)


def test_another_study_takes_the_adapters_and_another_network_refuses_them(
    study, tmp_path, tiny_models
):
    config = write_stories(tmp_path, tiny_models["gpt2"])
    config["models"] = {"net": config["models"]["net"] | {"adapters": str(study[0] / ADAPTERS)}}
    run_tasks(tmp_path, config, "results/tables/scores.tsv")
    expected = gains(study[0]).loc["tuned", "r"].tolist()
    assert read_table(tmp_path / "results", "scores")["r"].tolist() == pytest.approx(
        expected, abs=1e-5
    )
    config["models"]["net"]["source"] = str(tiny_models["llama"])
    with pytest.raises(InputError, match="cannot be added to"):
        run_tasks(tmp_path, config, "embed")


def test_a_tuned_model_is_exported_with_its_adapters(study, monkeypatch):
    monkeypatch.chdir(study[0])
    which = {"subject": "b", "model": "tuned"}
    model = brainalign.export_model(study[1], **which)
    expected = brainalign.open_fit(study[1], **which).predictions().loc[1]
    predicted = model.predict("run09.tsv", n_samples=N_SAMPLES, scale="run")
    np.testing.assert_allclose(predicted, expected, atol=1e-3)


def test_settings_that_the_tuning_does_not_read_do_not_repeat_it(study):
    folder, config = study
    changed = config | {
        "scoring": {"trials": 20},
        "encoding": config["encoding"] | {"components": 5},
    }
    assert not stale_tasks(folder, changed).keys() & {"tune", "embed"}
    assert "tune" not in stale_tasks(folder, config, "check")


def test_other_test_recordings_and_a_kill_give_the_same_adapters(tmp_path, tiny_bert, monkeypatch):
    config = write_stories(tmp_path, tiny_bert, learning_rate=[0.02, 1e-5], text_weight=0.01)
    run_tasks(tmp_path, config, "tune")
    first = weights_of(tmp_path)
    epochs = json.loads((tmp_path / ADAPTERS / "search.json").read_text())["epochs"]
    (chosen,) = (epoch for epoch in epochs if epoch["is_chosen"])
    assert chosen["validation"] == max(epoch["validation"] for epoch in epochs)
    assert chosen["learning_rate"] == 0.02

    for run in config["encoding"]["test_runs"]:
        np.save(
            tmp_path / f"a_{run}.npy",
            np.random.default_rng(int(run[3:])).random((N_SAMPLES, N_CHANNELS)),
        )
    run_epoch, started = training.Tuner._run_epoch, []

    def killed_once(tuner, number, *arguments):
        started.append(number)
        if len(started) == 2:
            raise KeyboardInterrupt
        return run_epoch(tuner, number, *arguments)

    monkeypatch.setattr(training.Tuner, "_run_epoch", killed_once)
    with pytest.raises(KeyboardInterrupt):
        run_tasks(tmp_path, config, "tune")
    run_tasks(tmp_path, config, "tune")
    assert started == [1, 2, 2, 1, 2]
    assert weights_of(tmp_path) == first


def test_a_table_of_responses_with_gaps_is_tuned_on(tmp_path, tiny_bert):
    rng = np.random.default_rng(0)
    kinds = rng.integers(len(VOCABULARY), size=1500)
    times = pair_signal(kinds)[:, :2] + 0.5 * rng.standard_normal((len(kinds), 2))
    times[rng.random(times.shape) < 0.2] = np.nan
    table = {"word": np.array(VOCABULARY)[kinds], "text": np.arange(len(kinds)) // 50}
    pd.DataFrame(table).assign(first=times[:, 0], second=times[:, 1]).to_csv(
        tmp_path / "times.csv", index=False
    )
    config = write_stories(tmp_path, tiny_bert, subjects=None, epochs=4, learning_rate=0.004)
    config["dataset"] = {
        "kind": "responses",
        "table": "times.csv",
        "text_column": "text",
        "responses": ["first", "second"],
    }
    config["encoding"] = {"test_runs": list(map(str, range(0, 30, 4))), "components": None}
    run_tasks(tmp_path, config, "tuning_tables")
    assert gains(tmp_path).query("region == 'all'")["low"].item() > 0.03


@pytest.mark.parametrize("array_device", ["cuda", "mock cuda"], indirect=True)
def test_a_gpu_gives_the_adapters_and_the_perplexity_of_the_cpu(
    tmp_path, tiny_bert, array_device, monkeypatch
):
    monkeypatch.setattr(reader, "has_fast_bfloat16", lambda _: False)
    config = write_stories(tmp_path, tiny_bert, epochs=1, learning_rate=1e-3, text_weight=0.1)
    config["dataset"]["run_names"] = ["run00", "run01", "run02", "run09"]
    config["encoding"]["test_runs"], found = ["run09"], []
    for device in ("cpu", array_device):
        run_tasks(tmp_path, config | {"device": device, "output": device}, "tuning_language")
        search = json.loads((tmp_path / device / "adapters/tuned/search.json").read_text())
        assert device in search["provenance"]
        perplexity = read_table(tmp_path / device, "tuning_language")["tuned"][0]
        found.append([search["epochs"][-1]["validation"], perplexity])
    assert found[1] == pytest.approx(found[0], rel=1e-3)


@pytest.mark.slow
@pytest.mark.full_size
def test_the_rules_tune_and_test_a_network_in_their_own_environments(tmp_path, tiny_models):
    run_script(tmp_path, write_stories(tmp_path, tiny_models["gpt2"], epochs=4))
    assert gains(tmp_path)["low"].min() > 0.05
    assert "Language after tuning" in (tmp_path / "results/report.html").read_text()


def test_a_region_limits_the_channels(tmp_path, tiny_bert):
    config = write_stories(tmp_path, tiny_bert, region="front", epochs=1, validation=0)
    (tmp_path / "regions.txt").write_text("front\n" * 3 + "back\n" * 5)
    config["regions"] = {"channels": "regions.txt"}
    run_tasks(tmp_path, config, "tune")
    assert json.loads((tmp_path / ADAPTERS / "search.json").read_text())["n_channels"] == 3
    config["models"]["tuned"]["region"] = "frontal"
    with pytest.raises(InputError, match=r"models\.tuned: a has no region frontal"):
        run_tasks(tmp_path, config, "tune")


@pytest.mark.parametrize(
    ("section", "change", "message"),
    [
        ("encoding", {"test_runs": None}, "needs encoding.test_runs"),
        ("tuned", {"subjects": ["c"]}, "subjects: there is no subject c"),
        ("tuned", {"of": "tuned"}, "tuned cannot be tuned"),
        ("tuned", {"validation": 0, "rank": [2, 4]}, "nothing is held out"),
        ("net", {"layers": [0]}, "name a layer from 1"),
        ("net", {"adapters": "nowhere"}, "adapters: there is no nowhere"),
    ],
)
def test_what_cannot_be_tuned_is_refused(
    tmp_path, monkeypatch, tiny_bert, section, change, message
):
    monkeypatch.chdir(tmp_path)
    config = write_stories(tmp_path, tiny_bert)
    (config["models"] | config)[section].update(change)
    with pytest.raises(InputError, match=message):
        plan_study(config)


def presented(order=range(7), resampling="mean", high_pass=None, stories=None):
    """Seven stories in this order. The last is the test run."""
    stories = stories or [[f"w{story}x{at}" for at in range(150)] for story in order]
    stories = [Stimulus(words, np.linspace(0.1, 79.9, len(words)).tolist()) for words in stories]
    timeline = Timeline([40] * 7, 2, [0] * 7, (3, 1), high_pass=high_pass)
    named = [(str(at), story) for at, story in enumerate(stories)]
    placement = place_words(named, timeline, Folding(held_out=[6]), Lags(), "simulated")
    text = Text(
        [word for story in stories for word in story.words],
        1,
        range(0, 7 * len(stories[0].words), len(stories[0].words)),
    )
    reduction = Reduction(resampling=resampling, components=None)
    return Presentation(placement, text, reduction), placement, text, reduction


@pytest.mark.parametrize(
    ("resampling", "high_pass"), [("mean", None), ("sum", 0.02), ("lanczos", 0.02)]
)
def test_an_excerpts_design_is_that_of_the_encoding_model(resampling, high_pass):
    presentation, placement, text, reduction = presented(range(7), resampling, high_pass)
    excerpt = presentation.excerpts(0)[1]
    rows = [text.words.index(word) for word in excerpt.text.words]
    vectors = np.zeros((len(text.words), 3))
    vectors[:150] = np.random.default_rng(0).standard_normal((150, 3))
    vectors[rows] = vectors[: len(rows)] - vectors[: len(rows)].mean(axis=0)
    vectors[300:900] = np.tile(vectors[:150], (4, 1))
    expected = fold_design(Features(vectors), placement, placement.fits[0], reduction).train
    found = head.design(excerpt, torch.tensor(vectors[rows]), None)
    assert found.numpy() == pytest.approx(expected[excerpt.samples], abs=1e-4)


def test_a_story_that_another_subject_is_tested_on_is_not_tuned_on():
    first, second = presented()[0], presented([6, 1, 2, 3, 4, 5, 0])[0]
    excerpts = first.excerpts(0.2, second.phrases())
    stories = {excerpt.text.words[0][1]: excerpt.fold for excerpt in excerpts}
    assert list(stories) == list("12345")
    assert [story for story, fold in stories.items() if fold == HELD_OUT] == ["5"]


def test_nor_is_a_short_sentence_that_another_subject_met_in_another_order():
    def in_order(seed):
        order = np.random.default_rng(seed).permutation(168)
        return presented(
            stories=[
                [f"s{n}w{at}" + "." * (at == 5) for n in run for at in range(6)]
                for run in order.reshape(7, -1)
            ]
        )[0]

    first, second = in_order(0), in_order(1)
    tuned = {word for excerpt in first.excerpts(0, second.phrases()) for word in excerpt.text.words}
    assert len(tuned) > 200
    assert tuned.isdisjoint(second.test_text().words)


def test_validation_holds_out_samples_that_have_data():
    excerpts = presented()[0].excerpts(0.2, has_data=np.arange(7 * 36) < 5 * 36)
    assert [excerpt.text.words[0][1] for excerpt in excerpts if excerpt.fold == HELD_OUT] == ["4"]


def test_half_precision_is_tuned_and_an_encoder_decoder_refused(tmp_path, tiny_models):
    config = write_stories(tmp_path, tiny_models["gpt2"], epochs=1, validation=0)
    config["models"]["net"]["dtype"] = "float16"
    run_tasks(tmp_path, config, "tune")
    assert (
        json.loads((tmp_path / ADAPTERS / "search.json").read_text())["epochs"][1]["training"] > 0
    )
    config["models"]["net"]["source"] = str(tiny_models["t5"])
    with pytest.raises(InputError, match="an encoder-decoder cannot be tuned"):
        run_tasks(tmp_path, config, "tune")


def test_analyses_of_the_training_runs_leave_a_tuned_model_out(tmp_path, monkeypatch, tiny_bert):
    monkeypatch.chdir(tmp_path)
    config = write_stories(tmp_path, tiny_bert)
    tasks = {
        task.rule: task for task in plan_study(config | {"rsa": {}, "learning_curve": True}).tasks
    }
    for rule in ("rsa", "learning_curve"):
        assert [variant.model for variant in tasks[rule].work.arguments["layers"]] == ["net"]
    for named in ({"rsa": {"models": ["tuned"]}}, {"learning_curve": {"for": ["tuned"]}}):
        with pytest.raises(InputError, match="tuned is tuned on"):
            plan_study(config | named)


class GivenVectors:
    def __init__(self, width):
        self._width = width

    def vectors(self, text):
        rng = np.random.default_rng(int(text.words[0][1]))
        return torch.tensor(rng.standard_normal((len(text.words), self._width), np.float32))


def test_the_head_is_a_ridge_without_the_story_on_the_best_of_many_channels(tmp_path, monkeypatch):
    monkeypatch.setattr(head, "MOST_CHANNELS", 4)
    monkeypatch.setattr(head, "_CHANNELS_AT_ONCE", 7)
    excerpts, given = presented()[0].excerpts(0), GivenVectors(3)
    designs = [
        head.design(excerpt, given.vectors(excerpt.text), None).numpy() for excerpt in excerpts
    ]
    rng, planted = np.random.default_rng(0), [2, 9, 10, 19]
    data = rng.standard_normal((7 * 36, 20), np.float32)
    data[: 6 * 36, planted] += np.vstack(designs) @ rng.standard_normal((12, 4))
    brain = Recording(data, np.arange(7).repeat(36), *np.zeros((2, 20), bool))
    listener = head.Listener(lambda: brain, np.arange(20))
    audience = head.Audience(excerpts, [listener], False, [30.0], tmp_path)
    found = np.load(audience.fit_head(given, "a", 1).files[excerpts[0].fold])
    others = [at for at, excerpt in enumerate(excerpts) if excerpt.fold != excerpts[0].fold]
    x = np.vstack([designs[at] for at in others])
    y = np.vstack([stats.zscore(data[excerpts[at].samples][:, planted]) for at in others])
    expected = Ridge(30, fit_intercept=False).fit(x, y).coef_.T
    assert found == pytest.approx(expected / np.linalg.norm(expected, axis=0), abs=1e-4)

    monkeypatch.setattr(head, "_MOST_COLUMNS", 8)
    assert audience.fit_head(given, "b", 1).axes.shape == (3, 2)


@pytest.mark.parametrize(
    ("family", "layer"), [("gpt2", 3), ("llama", 1), ("roberta", 2), ("t5", 2)]
)
def test_the_tuned_vectors_are_the_embedded_ones_however_few_states_are_kept(
    tiny_models, monkeypatch, family, layer
):
    monkeypatch.setattr(reader, "has_fast_bfloat16", lambda _: False)
    network = Network.load(Checkpoint(str(tiny_models[family])), is_tuned=True)
    text = Text([*VOCABULARY, "ringing", "bells"], 4, [6])
    expected, gradients = embed_variants(network, text, [None])[0][layer], []
    for kept_bytes in (1e9, 1e5):
        monkeypatch.setattr(reader, "_KEPT_BYTES", kept_bytes)
        reading = reader.Reader(network, layer, "mean", 16, True)
        weight = next(reading.blocks.parameters()).requires_grad_()
        vectors = reading.vectors(text)
        assert vectors.detach().numpy() == pytest.approx(expected - expected.mean(axis=0), abs=1e-4)
        gradients += torch.autograd.grad((vectors**3).sum(), weight)
    assert gradients[0].abs().max() > 0
    assert gradients[1].numpy() == pytest.approx(gradients[0].numpy(), rel=1e-3, abs=1e-3)
