"""Goldberg's protocol: mask the one word that differs, and compare the two words' logits."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from unicodedata import category

import numpy as np
import torch
from torch import Tensor, nn

from brainalign.analyses.agreement.pairs import Pair, Scores, closed
from brainalign.models.layers import Uniform
from brainalign.models.networks.batches import Tokens, for_each_batch
from brainalign.models.networks.network import Network
from brainalign.models.networks.pieces import plain_tokens
from brainalign.models.networks.uniform import BASE, AlteredEncoder, is_plain_encoder
from brainalign.models.writing import is_unspaced

NOT_ONE_WORD, NOT_ONE_TOKEN = "not one word", "not one token"

_WORD = re.compile(r"\w+(?:['\u2019-]\w+)*|\S")
_WITHIN_WORDS = ("Mn", "Mc", "Cf")  # Unicode's combining and invisible characters

_Span = tuple[int, int]  # of characters

# From (batch, tokens), each pair's place in that batch and its (pairs, 2) candidates
# to (variants, pairs, 2) logits.
_Logits = Callable[[Tensor, Tensor, Tensor], Tensor]


class _Probe(NamedTuple):
    tokens: Tokens | None = None
    candidates: tuple[int, int] = (0, 0)
    skipped: str = ""


@torch.inference_mode()
def score_masked(
    network: Network, pairs: Sequence[Pair], altered: Sequence[int], uniform: Uniform
) -> Scores:
    """The logits of the good and the bad word, with each of the `altered` layers in turn."""
    device, limit = network.model.device, network.token_limit
    probes = [_probe(network.tokenizer, pair, limit) for pair in pairs]
    runs_as_it_is = set(altered) == {BASE} and not is_plain_encoder(network.model)
    logits = _plain_logits(network) if runs_as_it_is else _altered_logits(network, altered, uniform)
    values = np.full((len(altered), len(pairs), 2), np.nan, np.float32)

    def score(batch: list[Tokens], rows: list[int], places: list[int]) -> None:
        candidates = [probes[row].candidates for row in rows]
        tensors = (torch.tensor(part, device=device) for part in (batch, places, candidates))
        values[:, rows] = logits(*tensors).float().cpu().numpy()

    size = network.batch_tokens(1024, has_logits=runs_as_it_is)
    for_each_batch(score, (probe.tokens for probe in probes), size)
    return Scores(values, [probe.skipped for probe in probes], ["word"] * len(pairs))


def _probe(tokenizer: Any, pair: Pair, limit: int) -> _Probe:
    sentences = [closed(pair.good, " ."), closed(pair.bad, " .")]
    good_words, bad_words = map(_words, sentences)
    if list(good_words.values()) == list(bad_words.values()):
        return _Probe(skipped="identical")
    differing = [
        (good, bad)
        for good, bad in zip(good_words, bad_words, strict=False)
        if good_words[good] != bad_words[bad]
    ]
    if len(good_words) != len(bad_words) or len(differing) != 1:
        return _Probe(skipped=NOT_ONE_WORD)
    spans, words = differing[0], (good_words[differing[0][0]], bad_words[differing[0][1]])
    has_offsets = tokenizer.is_fast and not is_unspaced("".join(words))
    encoded = tokenizer(sentences, split_special_tokens=True, return_offsets_mapping=has_offsets)
    tokens, bad_tokens = encoded["input_ids"]
    if has_offsets:
        at = _place_of_word(encoded["offset_mapping"], spans)
    else:
        at = _place_of_difference(tokenizer, tokens, bad_tokens, words)
    if at is None or tokenizer.unk_token_id in (tokens[at], bad_tokens[at]):
        return _Probe(skipped=NOT_ONE_TOKEN)
    if tokens == bad_tokens:  # as when only the case differs, and the model ignores it
        return _Probe(skipped="identical")
    if len(tokens) > limit:
        return _Probe(skipped="too long")
    masked = (*tokens[:at], tokenizer.mask_token_id, *tokens[at + 1 :])
    return _Probe(masked, (tokens[at], bad_tokens[at]))


def _words(sentence: str) -> dict[_Span, str]:
    """By their places. In a script without spaces, all up to the next mark counts as one."""
    # To `re`, a vowel sign of Hindi or a joiner of Persian is no part of a word.
    letters = "".join("a" if category(letter) in _WITHIN_WORDS else letter for letter in sentence)
    return {
        match.span(): sentence[match.start() : match.end()] for match in _WORD.finditer(letters)
    }


def _place_of_word(offsets: Sequence[Sequence[_Span]], spans: Sequence[_Span]) -> int | None:
    good, bad = (
        [index for index, (start, stop) in enumerate(token_spans) if start < end and stop > begin]
        for token_spans, (begin, end) in zip(offsets, spans, strict=True)
    )
    return good[0] if len(good) == 1 and good == bad else None


def _place_of_difference(
    tokenizer: Any, good: list[int], bad: list[int], words: Sequence[str]
) -> int | None:
    """The one token that differs. Without spaces it stands for the word, if it is whole letters."""
    places = [at for at, both in enumerate(zip(good, bad, strict=False)) if both[0] != both[1]]
    if len(good) != len(bad) or len(places) != 1:
        return None
    if is_unspaced("".join(words)):
        is_whole = all(
            "\ufffd" not in tokenizer.decode(tokens[places[0]]) for tokens in (good, bad)
        )
    else:
        is_whole = all(len(plain_tokens(tokenizer, " " + word)) == 1 for word in words)
    return places[0] if is_whole else None


def _altered_logits(network: Network, altered: Sequence[int], uniform: Uniform) -> _Logits:
    """Only the masked token passes the last block, and only two words are decoded."""
    encoder = AlteredEncoder(network.model)
    transform, decoder = _head_transform(network.model), network.model.get_output_embeddings()

    def logits(tokens: Tensor, places: Tensor, candidates: Tensor) -> Tensor:
        masked = tokens == network.tokenizer.mask_token_id
        last_layers = encoder.last_layers(tokens, masked, altered, uniform)
        states = torch.stack([transform(layer) for layer in last_layers])[:, places, None]
        weights, biases = decoder.weight[candidates], decoder.bias[candidates]
        values: Tensor = (states.float() * weights).sum(-1) + biases
        return values

    return logits


def _head_transform(model: Any) -> nn.Module:
    """The language-model head up to its decoder."""
    if model.config.model_type == "bert":
        return nn.Sequential(model.cls.predictions.transform)
    if model.config.model_type == "roberta":
        return nn.Sequential(model.lm_head.dense, nn.GELU(), model.lm_head.layer_norm)
    return nn.Sequential(model.vocab_transform, model.activation, model.vocab_layer_norm)


def _plain_logits(network: Network) -> _Logits:
    def logits(tokens: Tensor, places: Tensor, candidates: Tensor) -> Tensor:
        masked = tokens == network.tokenizer.mask_token_id
        vocabulary: Tensor = network.model(input_ids=tokens).logits[masked]
        return vocabulary[places[:, None], candidates][None]

    return logits
