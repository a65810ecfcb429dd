"""The story's first words as each network reads them. No weights are loaded."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from brainalign.core.errors import naming
from brainalign.io.npz import load_arrays
from brainalign.models.capitals import capitals_warning
from brainalign.models.networks.description import Description, as_described, is_fetched
from brainalign.models.remote import RemoteModel, Transformer
from brainalign.models.text import Text, joined

_SHOWN = 12


def read_first_words(
    *,
    words: Path,
    models: Mapping[str, RemoteModel],
    descriptions: Mapping[str, Path],
    readings: Path,
) -> None:
    """descriptions: those of the models that the current transformers loads."""
    stored = load_arrays(words, without=["cells"])
    text = Text(stored["words"].tolist(), 2, stored["text_edges"].tolist())
    networks = {name: model for name, model in models.items() if isinstance(model, Transformer)}
    # Going offline holds for the whole job, and must precede the import of the libraries.
    is_offline = all(is_fetched(descriptions[name], model) for name, model in networks.items())
    for name, network_keys in networks.items():
        commit = Description.load(descriptions[name]).revision
        networks[name] = (
            as_described(network_keys, descriptions[name])
            if is_offline
            else network_keys.at_commit(commit)
        )
    found = {}
    for name, model in models.items():
        with naming(f"models.{name}"):
            read = model.as_read(text)
            found[name] = (
                _tokenized(networks[name], read) if name in networks else _plain(model, read)
            )
    readings.write_text(json.dumps(found, indent=2) + "\n")


def _tokenized(model: Transformer, text: Text) -> dict[str, str | None]:
    from brainalign.models.networks.pieces import plain_tokens, tokenize_windows

    tokenizer = model.checkpoint().tokenizer()
    parted = tokenize_windows(tokenizer, text.words, text.windows(), text.gaps())
    pieces = [of_word for _, of_word in parted]
    first = [token for of_word in pieces[:_SHOWN] for token in of_word]
    decoded = tokenizer.decode(first, clean_up_tokenization_spaces=False).strip()
    n_tokens = sum(map(len, pieces))
    return {
        "reading": f'"{decoded} ...", with {n_tokens:,} tokens for {len(pieces):,} words',
        "warning": capitals_warning(text, model.source, partial(plain_tokens, tokenizer)),
    }


def _plain(model: RemoteModel, text: Text) -> dict[str, str | None]:
    """For a network whose tokenizer only its own environment has."""
    return {
        "reading": f'"{joined(text.words[:_SHOWN], text.gaps()[:_SHOWN])} ..."',
        "warning": capitals_warning(text, model.source) if model.is_cased else None,
    }
