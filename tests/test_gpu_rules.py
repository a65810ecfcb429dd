"""Every rule that can use a GPU keeps CUDA's rules, on a MOCK of one and with SIMULATED data."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
import transformers as hf

import tasks
from brainalign.core.devices import resolve_device
from brainalign.workflow.perform import perform
from small_study import VOCABULARY
from test_heads import PAIRS
from test_probes import write_treebank
from test_suites import suite


@pytest.mark.parametrize(
    "fault",
    [
        lambda here, there: here + there,
        lambda here, there: torch.cat([here, there]),
        lambda here, there: here[there.long()],
        lambda here, there: there.__setitem__([0, 1], here),
        lambda here, there: torch.nn.Linear(2, 2).to("cuda")(here),
        lambda _, there: there[1:].numpy(),
        lambda _, there: np.asarray(there),
        lambda _, there: there * np.ones(2),
        lambda _, there: there.new_zeros(1000),
        lambda _, there: torch.conv1d(there[None, None], there[None, None]),
    ],
)
def test_the_mock_refuses_what_cuda_does_and_tf32(mock_gpu, fault):
    mock_gpu.capacity, there = 1000, torch.ones(2, device="cuda")
    with pytest.raises((RuntimeError, TypeError), match=r"same device|to numpy|out of memory|TF32"):
        fault(torch.ones(2), there)
    assert (there * torch.tensor(2))[torch.tensor([0])].cpu().numpy() == 2


def test_tf32_is_off_even_if_a_notebook_has_turned_it_on(mock_gpu):
    with torch.backends.flags(fp32_precision="tf32"):
        torch.backends.cuda.matmul.allow_tf32 = True
        there = torch.ones(1, 2, 2, device=resolve_device("auto"))
        assert torch.conv1d(there @ there, there).item() == 8


def write_study(folder, tiny_models):
    """A minute of continuous EEG, with its words and its sound."""
    rng = np.random.default_rng(0)
    words = {"word": rng.choice(VOCABULARY, 120), "onset": np.arange(120) / 2}
    pd.DataFrame(words).to_csv(folder / "words.csv", index=False)
    np.save(folder / "01.npy", rng.standard_normal((600, 5)))
    soundfile.write(folder / "story.wav", rng.uniform(-0.5, 0.5, 60 * 8000), 8000)
    size = {"d_model": 8, "encoder_layers": 1, "decoder_layers": 1, "init_std": 0.2}
    size |= {f"{own}_attention_heads": 2 for own in ("encoder", "decoder")}
    size |= {"encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    torch.manual_seed(0)
    for part in (hf.WhisperModel(hf.WhisperConfig(**size)), hf.WhisperFeatureExtractor()):
        part.save_pretrained(folder / "whisper")
    pd.DataFrame(PAIRS).to_csv(folder / "pairs.csv", index=False)
    (folder / "suite.json").write_text(json.dumps(suite()))
    for name in ("train", "test"):
        write_treebank(folder / f"{name}.conllu", rng.choice(VOCABULARY, (12, 6)))
    (folder / "endings.csv").write_text(
        "startphrase,ending0,ending1,ending2,ending3,label\nthe bell,ring,turn,walk,a rope,0"
    )
    files = {"words": "words.csv", "recordings": "{subject}.npy", "audio": "story.wav"}
    network = {"layers": [1], "contexts": [2], "uniform_attention": [1]}
    bert, gpt2 = str(tiny_models["bert"]), str(tiny_models["gpt2"])
    speech = {"kind": "speech", "source": "whisper", "contexts": [1], "rate": 1, "padding": False}
    probes = {
        "labels": {"kind": "word_label", "train": "train.conllu", "test": "test.conllu"},
        "endings": {"kind": "swag", "test": "endings.csv"},
    }
    return {
        "dataset": {"kind": "eeg", "continuous": True, "bin": 0.1, "window": [0, 0.1], **files},
        "models": {
            "bert": {"source": bert, **network},
            "gpt2": {"source": gpt2, **network},
            "surprisal": {"kind": "surprisal", "source": gpt2, "contexts": [2]},
            "speech": speech,
            "joined": {
                "kind": "joined",
                "parts": [{"model": "speech", "layer": 1}, "surprisal"],
                "method": "stacked",
            },
        },
        "encoding": {"folds": 2, "inner_folds": 2, "components": 3, "penalties": [1, 1000]},
        "scoring": {"trials": 20},
        "controls": {"features": ["rate"], "for": ["surprisal"]},
        "kernels": {"for": ["surprisal"]},
        "heads": {"model": "bert", "random_sets": 0},
        "agreement": {"model": "bert", "items": {"kind": "file", "path": "pairs.csv"}},
        "suites": {"model": "gpt2", "path": "suite.json"},
        "probes": {"model": ["bert", "gpt2"], "tasks": probes},
    }


def test_each_rule_gives_the_results_of_the_cpu(
    tiny_models, full_studies, mock_gpu, tmp_path, monkeypatch
):
    rules = {task.rule for own in full_studies for task in own.tasks if task.needs.can_use_gpu}
    rules -= {"tune", "tuning_tests"}  # They need fMRI, and test_tuning.py takes them through it.
    rules -= {
        "identification",
        "explanation_model",
        "explanation_ranking",
    }  # in test_interpreting.py
    config, using = write_study(tmp_path, tiny_models), set()

    def watched(task, *more, **options):
        mock_gpu.peak = before = mock_gpu.used
        perform(task, *more, **options)
        using.update([task.rule] * (mock_gpu.peak > before))

    monkeypatch.setattr(tasks, "perform", watched)
    for device in ("cpu", "cuda"):
        tasks.run_tasks(tmp_path, config | {"device": device, "output": device}, *sorted(rules))
        assert using == (rules if device == "cuda" else set())
    stored = [path.relative_to("cpu") for path in Path("cpu/cache").rglob("*.npz")]
    assert {"embeddings", "frames", "fits", "controls", "heads"} < {own.parts[1] for own in stored}
    for path in stored:
        expected, found = np.load("cpu" / path), np.load("cuda" / path)
        for name in (name for name in expected if expected[name].dtype.kind == "f"):
            np.testing.assert_allclose(
                found[name], expected[name], atol=1e-3, err_msg=f"{path} {name}"
            )
