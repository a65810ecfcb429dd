"""Find a model's architecture and revision, without loading it."""

import json
import logging
from dataclasses import asdict
from pathlib import Path

from huggingface_hub import hf_hub_download

from brainalign.embed.architecture import read_architecture
from brainalign.errors import InputError

log = logging.getLogger(__name__)


def run(*, description: Path, model: str, source: str) -> None:
    if Path(source).is_dir():
        config_file, revision = Path(source, "config.json"), None
    else:
        config_file = _fetch_config(model, source)
        revision = config_file.parent.name  # The hub's cache keeps a folder per commit.
    architecture = asdict(read_architecture(config_file))
    facts = {"source": source, "revision": revision, "architecture": architecture}
    description.write_text(json.dumps(facts, indent=2) + "\n")


def _fetch_config(model: str, source: str) -> Path:
    try:
        return Path(hf_hub_download(source, "config.json"))
    except Exception as error:  # The hub passes on whatever its HTTP library raises.
        log.info("%s", " ".join(str(error).split()))
        raise InputError(
            f"models.{model}.source: {source} is no folder and cannot be fetched from Hugging "
            "Face. Check the name and the network, or save the model and its tokenizer with "
            "save_pretrained elsewhere and give that folder."
        ) from error
