"""A Hugging Face model with its tokenizer, ready to read windows."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from brainalign.core.blocks import gpu_batch
from brainalign.core.errors import InputError
from brainalign.models.networks.checkpoint import (
    Checkpoint,
    bare_loader,
    causal_loader,
    without_head,
)
from brainalign.models.networks.pieces import plain_tokens
from brainalign.models.networks.products import fuse_activations, use_fastest_products
from brainalign.models.networks.windows import Frame, Window
from brainalign.models.text import FULL, Text

_MOST_TOKENS = 32_768  # Larger batches keep no GPU busier.
# How much a later token may change an earlier one's state, as a share of the change in its own
_ROUNDING = 1e-3


class _DeepEnough(Exception):
    """It ends a pass, since the blocks above are not needed."""


@dataclass(frozen=True)
class Network:
    tokenizer: Any
    model: Any
    is_causal: bool

    @classmethod
    def load(
        cls, checkpoint: Checkpoint, device: str = "cpu", loader: Any = None, is_tuned: bool = False
    ) -> "Network":
        """Without a `loader`, the network without a head; of an encoder-decoder, the encoder."""
        config, tokenizer = checkpoint.config(), checkpoint.tokenizer()
        has_decoder, causal = config.is_encoder_decoder, causal_loader(config) is not None
        model = checkpoint.model(config, loader or bare_loader(config), device)
        model = model if loader else without_head(model)
        fuse_activations(model)
        if device == "cpu" and not is_tuned:
            use_fastest_products(model)
        network = cls(tokenizer, model.get_encoder() if has_decoder else model, causal)
        return replace(network, is_causal=False) if causal and network._looks_ahead() else network

    @property
    def token_limit(self) -> int:
        positions = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        if not positions or positions < 0:  # Positions are relative, as in T5.
            return min(int(self.tokenizer.model_max_length), sys.maxsize)
        # RoBERTa numbers its positions from just above the padding token's.
        embeddings = getattr(self.model.base_model, "embeddings", None)
        padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
        return int(positions if padding is None else positions - padding - 1)

    @property
    def frame(self) -> Frame:
        """A causal network's first position is unlike the others, so a start token takes it."""
        tokenizer = self.tokenizer
        if self.is_causal:
            starts = [tokenizer.bos_token_id, tokenizer.eos_token_id]
            starts += [*plain_tokens(tokenizer, "\n"), *plain_tokens(tokenizer, ".")]
            start = next(token for token in starts if token is not None)
            return Frame(tokenizer, (start,), (), self.token_limit)
        plain, framed = plain_tokens(tokenizer, "a"), tuple(tokenizer("a")["input_ids"])
        at = framed.index(plain[0])
        return Frame(tokenizer, framed[:at], framed[at + len(plain) :], self.token_limit)

    def batch_tokens(self, on_cpu: int, has_logits: bool = False) -> int:
        """On a GPU, as many as its free memory takes."""
        if self.model.device.type != "cuda":
            return on_cpu
        config = self.model.config.get_text_config()
        values = self.model.get_input_embeddings().weight.shape[1] * (self._depth + 24)
        return gpu_batch(4 * (values + 3 * config.vocab_size * has_logits), _MOST_TOKENS)

    @property
    def blocks(self) -> torch.nn.ModuleList | None:
        """None where layers share one block, as in ALBERT."""
        stacks = (part for part in self.model.modules() if isinstance(part, torch.nn.ModuleList))
        return next((stack for stack in stacks if len(stack) == self._depth), None)

    def windows(self, text: Text, window_tokens: int, advance: float = 0.5) -> Iterator[Window]:
        if text.context != FULL:
            return self.frame.sliding(text)
        self.require_causal("A context of full")
        return self.frame.strided(text, window_tokens, advance)

    def run(self, tokens: Tensor, **options: Any) -> Any:
        if self.model.config.model_type == "xlnet":  # Its closing <cls> is a segment of its own.
            options["token_type_ids"] = 2 * (tokens == self.tokenizer.cls_token_id)
        return self.model(
            input_ids=tokens, **options, **{"use_cache": False} if self.is_causal else {}
        )

    def block_outputs(self, tokens: Tensor, deepest: int | None = None) -> Sequence[Tensor]:
        """(batch, tokens, dimensions) for each block, the last after the model's final norm.

        deepest: the blocks above it may be left out.
        """
        if deepest and deepest < self._depth and self._can_stop_early:
            return self._first_outputs(tokens, deepest)
        states = self._states(tokens)
        if len(states) != self._depth + 1 or any(s.shape[:2] != tokens.shape for s in states):
            raise InputError(
                f"{self.tokenizer.name_or_path} does not give a vector for every token in each of "
                f"its {self._depth} layers. Choose another model."
            )
        return [*states[:-2], states[-1]] if self._omits_embedding else list(states[1:])

    def surprisal(self, tokens: Tensor, wanted: Tensor | None = None) -> Tensor:
        """(n,) in nats: of the `wanted` tokens, or of all but each sequence's first."""
        logits, following = self.run(tokens[:, :-1]).logits, tokens[:, 1:]
        if wanted is not None:
            logits, following = logits[wanted[:, 1:]], tokens[wanted]
        return cross_entropy(logits.flatten(0, -2).float(), following.flatten(), reduction="none")

    def require_causal(self, purpose: str) -> None:
        if not self.is_causal:
            raise InputError(
                f"{purpose} needs a causal model, but {self.tokenizer.name_or_path} lets a word "
                "see later ones. Choose a model such as openai-community/gpt2."
            )

    def _first_outputs(self, tokens: Tensor, count: int) -> list[Tensor]:
        outputs: list[Tensor] = []

        def keep(_: Any, __: Any, output: Any) -> None:
            outputs.append(output if isinstance(output, Tensor) else output[0])
            if len(outputs) == count:
                raise _DeepEnough

        with ExitStack() as hooks, suppress(_DeepEnough):
            for block in (self.blocks or [])[:count]:
                hooks.enter_context(block.register_forward_hook(keep))
            self.run(tokens)
        return outputs

    @cached_property
    def _can_stop_early(self) -> bool:
        """Whether its layers are just what its blocks return. Some are transposed or mixed."""
        tokens = torch.tensor(
            [[*plain_tokens(self.tokenizer, "the a the")]], device=self.model.device
        )
        with torch.no_grad():
            early, layers = self._first_outputs(tokens, self._depth - 1), self.block_outputs(tokens)
        return len(early) == self._depth - 1 and all(map(torch.equal, early, layers))

    def _states(self, tokens: Tensor) -> Sequence[Tensor]:
        output = self.run(tokens, output_hidden_states=True)
        stream = getattr(self.model.config, "altup_active_idx", None)
        if stream is None:
            return list(output.hidden_states)
        # Gemma 3n carries several streams. Its blocks work on one, and its output mixes them.
        *lower, last = (streams[stream] for streams in output.hidden_states)
        return [*lower, output.get("last_hidden_state", last)]

    @property
    def _depth(self) -> int:
        return int(self.model.config.get_text_config().num_hidden_layers)

    @cached_property
    def _omits_embedding(self) -> bool:
        """Mamba's and RWKV's states start at the first block, and hold the last one twice."""
        if (stack := self.blocks) is None:
            return False
        outputs = []
        with stack[0].register_forward_hook(lambda _, __, output: outputs.append(output)):
            first_state = self._probe(0)[0]
        first_block = outputs[0] if isinstance(outputs[0], Tensor) else outputs[0][0]
        return torch.equal(first_block.cpu(), first_state.cpu())

    def _looks_ahead(self) -> bool:
        """XLNet and some embedding models are causal by their type, but read both ways."""
        change = (self._probe(0)[-1].float() - self._probe(1)[-1].float())[0].norm(dim=-1)
        # Two calls of one shape round alike in any precision. But an expert takes its tokens as a
        # batch, so there a later token changes how an earlier one is rounded.
        has_experts = any("expert" in name for name, _ in self.model.named_modules())
        allowed = max(_ROUNDING, 6 * torch.finfo(self.model.dtype).eps * has_experts)
        return bool(change[1] > allowed * change[2])

    @torch.inference_mode()
    def _probe(self, ending: int) -> Sequence[Tensor]:
        """The hidden states of a text of three tokens, with the first or the second ending."""
        both = [plain_tokens(self.tokenizer, word)[-1] for word in ("the", "a")]
        if both[0] == both[1]:  # The vocabulary is of another script.
            both = [len(self.tokenizer) // 2, len(self.tokenizer) // 2 + 1]
        return self._states(torch.tensor([[*both, both[ending]]], device=self.model.device))
