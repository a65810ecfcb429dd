"""Configs of speech, iEEG, responses and presets that can be planned, but not run."""

from pathlib import Path

_SENSORS = {"words": "words.tsv", "recordings": "{subject}_raw.fif", "audio": "a.wav"}
_MODELS = {"lm": {"kind": "surprisal", "source": "a/c"}}
OTHER_KINDS = [
    {"dataset": {"kind": "ieeg", **_SENSORS}, "models": {"a": {"kind": "speech", "source": "a/b"}}},
    {"dataset": {"kind": "eeg", "continuous": True, **_SENSORS}, "models": _MODELS},
    {"dataset": {"kind": "responses", "table": "times.csv", "responses": ["t"]}, "models": _MODELS},
    {"dataset": {"kind": "ucl"}, "models": _MODELS},
    {"dataset": {"kind": "tuckute"}, "models": _MODELS},
    {
        "dataset": {"kind": "lebel_components", "run_names": ["tetris", "exorcism"]},
        "models": _MODELS,
    },
]


def write_other_kinds():
    for name in ("words.tsv", "p1_raw.fif", "a.wav"):
        Path(name).touch()
    Path("times.csv").write_text("word,t\n" + "a,1\n" * 200)
