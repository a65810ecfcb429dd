"""A file of a model in a folder or on Hugging Face."""

import logging
from pathlib import Path

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import GatedRepoError, RevisionNotFoundError

from brainalign.errors import InputError

log = logging.getLogger(__name__)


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
        raise InputError(f"{source} has no revision {revision}. Correct `revision`.") from error
    except Exception as error:  # The hub passes on whatever its HTTP library raises.
        log.info("%s", " ".join(str(error).split()))
        raise InputError(
            f"{source} is no folder and cannot be fetched from Hugging Face. Check the name, the "
            "network and, for a private model, your login. Or save the model and its tokenizer "
            "with save_pretrained elsewhere and give that folder."
        ) from error
