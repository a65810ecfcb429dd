"""A network's architecture and commit, as they are stored."""

import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from brainalign.io.disk import write_whole
from brainalign.models.networks.architecture import Architecture
from brainalign.models.remote import HubModel

_FETCHED = "fetched.json"  # beside the description


@dataclass(frozen=True)
class Description:
    source: str
    requested: str | None  # the revision that the config names
    revision: str | None  # the commit; None for a folder
    architecture: Architecture

    def save(self, path: Path) -> None:
        write_whole(path, json.dumps(asdict(self), indent=2) + "\n")

    @classmethod
    def load(cls, path: Path) -> "Description":
        facts = json.loads(path.read_text())
        return cls(**facts | {"architecture": Architecture(**facts["architecture"])})

    @classmethod
    def load_if_whole(cls, path: Path) -> "Description | None":
        try:
            return cls.load(path)
        except (OSError, ValueError):
            return None


def known_architecture(description: Path | None) -> Architecture | None:
    """None until its job has described the network."""
    found = description and Description.load_if_whole(description)
    return found.architecture if found else None


def record_fetched(description: Path, model: HubModel, files: Iterable[Path]) -> None:
    record = {"for": _purpose(description, model), "files": sorted(map(str, files))}
    description.with_name(_FETCHED).write_text(json.dumps(record, indent=2) + "\n")


def is_fetched(description: Path, model: HubModel) -> bool:
    """Whether jobs need not ask the hub. Without a network each question waits for its time-out."""
    try:
        record = json.loads(description.with_name(_FETCHED).read_text())
    except (OSError, ValueError):
        return False
    purpose = _purpose(description, model)
    is_current = record["for"] in (purpose, purpose | {"untrained": False})
    return is_current and all(map(os.path.exists, record["files"]))


def as_described(model: Any, description: Path | None) -> Any:
    """The model at the commit of its first run, for a job that is about to load it."""
    if description is None:
        return model
    if is_fetched(description, model):
        os.environ["HF_HUB_OFFLINE"] = "1"  # The hub's library reads it on import.
    return model.at_commit(Description.load(description).revision)


def _purpose(description: Path, model: HubModel) -> dict[str, Any]:
    """All that decides which files are needed, and where they are looked for."""
    return {
        "revision": Description.load(description).revision,
        **{
            name: getattr(model, name, None)
            for name in ("source", "untrained", "trust_remote_code")
        },
        **{
            variable: os.environ.get(variable)
            for variable in ("HF_HUB_CACHE", "HF_HOME", "XDG_CACHE_HOME")
        },
    }
