"""How well a language model's layers predict brain recordings.

The public interface is the command, the workflow's config keys and output files, and the names in
`__all__`, which docs/python.md describes. Import them from here: every module of this package is
private and may change between releases.
"""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = [
    "SNAKEFILE",
    "Dataset",
    "Embedded",
    "EncodingModel",
    "Features",
    "Files",
    "InputError",
    "Machine",
    "ModelKind",
    "Results",
    "Ridge",
    "Scores",
    "ShiftTest",
    "StudyFit",
    "Text",
    "Threshold",
    "Variance",
    "cross_validate",
    "draw_figure",
    "embed_words",
    "export_model",
    "fdp_threshold",
    "fit_ridge",
    "group_interval",
    "group_test",
    "key",
    "load_model",
    "noise_ceiling",
    "open_fit",
    "open_results",
    "partition_variance",
    "score_predictions",
    "time_shift_test",
]

if TYPE_CHECKING:
    from brainalign.api.drawing import draw_figure
    from brainalign.api.embedding import embed_words
    from brainalign.api.encoding import cross_validate
    from brainalign.api.evidence import (
        ShiftTest,
        Variance,
        noise_ceiling,
        partition_variance,
        time_shift_test,
    )
    from brainalign.api.export import export_model
    from brainalign.api.fit import StudyFit, open_fit
    from brainalign.api.group import group_interval, group_test
    from brainalign.api.prediction import EncodingModel, load_model
    from brainalign.api.results import Results, open_results
    from brainalign.api.ridge import Ridge, fit_ridge
    from brainalign.api.scoring import Threshold, fdp_threshold, score_predictions
    from brainalign.core.bundle import SNAKEFILE
    from brainalign.core.errors import InputError
    from brainalign.core.features import Features
    from brainalign.core.keys import key
    from brainalign.datasets.dataset import Dataset
    from brainalign.datasets.files import Files
    from brainalign.encoding.scores import Scores
    from brainalign.models.kind import Machine, ModelKind
    from brainalign.models.text import Embedded, Text
else:
    # Each is imported on first use, since Snakemake's own environment has no numerical library.
    _MODULES = {
        "SNAKEFILE": "core.bundle",
        "Dataset": "datasets.dataset",
        "Embedded": "models.text",
        "EncodingModel": "api.prediction",
        "Features": "core.features",
        "Files": "datasets.files",
        "InputError": "core.errors",
        "Machine": "models.kind",
        "ModelKind": "models.kind",
        "Results": "api.results",
        "Ridge": "api.ridge",
        "Scores": "encoding.scores",
        "ShiftTest": "api.evidence",
        "StudyFit": "api.fit",
        "Text": "models.text",
        "Threshold": "api.scoring",
        "Variance": "api.evidence",
        "cross_validate": "api.encoding",
        "draw_figure": "api.drawing",
        "embed_words": "api.embedding",
        "export_model": "api.export",
        "fdp_threshold": "api.scoring",
        "fit_ridge": "api.ridge",
        "group_interval": "api.group",
        "group_test": "api.group",
        "key": "core.keys",
        "load_model": "api.prediction",
        "noise_ceiling": "api.evidence",
        "open_fit": "api.fit",
        "open_results": "api.results",
        "partition_variance": "api.evidence",
        "score_predictions": "api.scoring",
        "time_shift_test": "api.evidence",
    }

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__():
        return [*__all__, "__version__"]
