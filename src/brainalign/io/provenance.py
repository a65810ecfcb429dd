"""What a job ran on and with, as it happened."""

import json
import platform
import sys
from importlib import metadata
from pathlib import Path

PROVENANCE = "provenance.json"

_LIBRARIES = {
    **{name: name for name in ("numpy", "scipy", "torch", "transformers", "himalaya", "pandas")},
    **{name: name for name in ("tensorflow", "peft", "spacy", "nibabel", "nilearn", "mne")},
    "matplotlib": "matplotlib",
    "sklearn": "scikit-learn",
}


def provenance(device: str = "cpu") -> str:
    """As JSON: the device, and the versions of the libraries that this job has loaded."""
    versions = {"python": platform.python_version()}
    for module, name in _LIBRARIES.items():
        if module in sys.modules:
            versions[name] = str(
                getattr(sys.modules[module], "__version__", None) or metadata.version(name)
            )
    return json.dumps({"device": device, "versions": versions})


def write_provenance(folder: Path, device: str) -> None:
    (folder / PROVENANCE).write_text(provenance(device) + "\n")
