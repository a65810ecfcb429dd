"""A file of a model in a folder or on Hugging Face."""

import json
import logging
from pathlib import Path

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import GatedRepoError, RevisionNotFoundError

from brainalign.core.errors import InputError

# In the order in which transformers looks for them
_WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)

log = logging.getLogger(__name__)


class UnavailableRevision(InputError):
    """The model is there, but not in that version."""


def model_file(source: str, name: str, revision: str | None) -> Path:
    if Path(source).is_dir():
        return Path(source, name)
    try:
        return Path(hf_hub_download(source, name, revision=revision))
    except GatedRepoError as error:
        raise InputError(
            f"{source} is gated. Accept its terms on its page at Hugging Face, and log in with "
            "`hf auth login` or set HF_TOKEN. Or give a folder that save_pretrained wrote."
        ) from error
    except RevisionNotFoundError as error:
        raise UnavailableRevision(
            f"{source} has no revision {revision}. Give one of its commits, tags or branches."
        ) from error
    except Exception as error:  # The hub passes on whatever its HTTP library raises.
        log.info("%s", " ".join(str(error).split()))
        if revision is None:
            raise InputError(
                f"{source} is no folder and cannot be fetched from Hugging Face. Check the name, "
                "the network and, for a private model, your login. Or save the model and its "
                "tokenizer with save_pretrained elsewhere and give that folder."
            ) from error
        # A mirror, or a cache without a network, does not say what it lacks.
        model_file(source, "config.json", None)
        raise UnavailableRevision(
            f"{name} of {source} cannot be fetched at the revision {revision}, though the model "
            "is there. Give another revision, or try again where Hugging Face can be reached."
        ) from error


def fetch_weights(source: str, revision: str | None) -> None:
    _fetch_if_there(source, "generation_config.json", revision)
    weights = next(filter(None, (_fetch_if_there(source, n, revision) for n in _WEIGHTS)), None)
    if weights is None:
        raise InputError(f"{source} has no weights for PyTorch. Choose another source.")
    if weights.suffix == ".json":
        for shard in sorted(set(json.loads(weights.read_text())["weight_map"].values())):
            model_file(source, shard, revision)


def _fetch_if_there(source: str, name: str, revision: str | None) -> Path | None:
    try:
        return Path(hf_hub_download(source, name, revision=revision))
    except Exception as error:  # The hub passes on whatever its HTTP library raises.
        # By the status, since the library takes a mirror's plain 404 for a lost connection.
        responses = (getattr(each, "response", None) for each in (error, error.__cause__))
        if any(getattr(response, "status_code", None) == 404 for response in responses):
            return None
    return model_file(source, name, revision)  # A second try, which explains a failure.
