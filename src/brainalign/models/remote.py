"""Networks that lie in a folder or are downloaded."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, TypeVar

from brainalign.core.errors import InputError
from brainalign.core.files import File, Label
from brainalign.core.keys import Distinct, Filled, Natural, key, limits
from brainalign.models.capitals import Lowercase, lowercase_key, lowered, lowering_sentences
from brainalign.models.kind import Machine, ModelKind, TextSize, source_key
from brainalign.models.text import FULL, Text

TRANSFORMERS_REFERENCE = (
    "Wolf, T., et al. (2020). Transformers: State-of-the-art natural language processing. "
    "EMNLP, System Demonstrations."
)

if TYPE_CHECKING:
    from brainalign.models.networks.architecture import Architecture

MOST_WORDS_AT_ONCE = 20_000  # that a slow kind is given, unless one passage has more

_Kind = TypeVar("_Kind", bound="RemoteModel")
_Hub = TypeVar("_Hub", bound="HubModel")
_Transformer = TypeVar("_Transformer", bound="Transformer")
_BERT_MB = 440


@dataclass(frozen=True, kw_only=True)
class RemoteModel(ModelKind):
    is_slow = True
    remote: ClassVar[tuple[str, str]] = ("https?://.+", "a URL")  # a source that is no folder
    is_cased: ClassVar[bool] = True  # unless its tokenizer turns out to ignore case

    source: Filled = source_key()
    lowercase: Lowercase = lowercase_key()
    spaces: Literal["auto", "always"] = key(
        "auto",
        "`auto` puts no spaces between the words of scripts such as Chinese, Japanese and Thai. "
        "`always` suits a network that was trained on text with spaces added.",
    )
    files: Sequence[File] = ()  # those in its folder

    @property
    def folder(self) -> str | None:
        return self.source if os.path.isdir(self.source) else None

    def located(self: _Kind, section: str, columns: Callable[[], Collection[str]]) -> _Kind:
        source = os.path.expanduser(self.source)
        if os.path.isdir(source):
            # Other subfolders than a SavedModel's two hold earlier checkpoints and the like.
            parts = (Path(source, part).glob("[!.]*") for part in ("", "variables", "assets"))
            files = [File(path) for part in parts for path in sorted(part) if path.is_file()]
            return replace(self, source=Label(source), files=files)
        if not re.fullmatch(self.remote[0], source):
            raise InputError(
                f"{section}.source: there is no folder {source}. "
                f"Correct the path, or give {self.remote[1]}."
            )
        return self

    def as_read(self, text: Text) -> Text:
        return lowered(replace(text, is_always_spaced=self.spaces == "always"), self.lowercase)

    def methods_details(self) -> list[str]:
        return lowering_sentences(self.lowercase) if self.reads() == "words" else []

    def size_mb(self) -> float:
        """A guess that needs no download."""
        return sum(map(os.path.getsize, self.files)) / 1e6 if self.folder else _BERT_MB

    def fetch(self) -> None:
        """Download all that its jobs will read, which the libraries then keep."""
        self.embed(Text(["the"]), Machine())

    def memory_mb(self, size: TextSize) -> float:
        return 2000 + 3 * self.size_mb() + 0.01 * size.n_words


@dataclass(frozen=True, kw_only=True)
class HubModel(RemoteModel):
    """One of Hugging Face. A job of its own finds its architecture and its commit."""

    heading = "Networks of Hugging Face"
    environment = "torch"
    own_layers: ClassVar[Sequence[int] | None] = None
    can_use_gpu = True
    remote = (r"\w[\w.-]*(/[\w.-]+)?", "a name on Hugging Face")

    revision: str | None = key(
        None,
        "A commit, tag or branch on Hugging Face. Put one made of digits in quotes.",
        more="A folder has none, and the official Transformer-XL has a fixed commit. A list here "
        "or as `source` makes a [family](models.md#families).",
        unset="the latest at the first run",
    )
    depths: Distinct[Annotated[float, limits(minimum=0, maximum=1)]] | None = key(
        None,
        "A list of relative depths from 0 to 1, in place of `layers`.",
        more="Each stands for the nearest layer, and of two as near for the lower.",
    )

    def relative_depths(self) -> Sequence[float]:
        return self.depths or ()

    def narrowed(self: _Hub, attention: str, context: int | str) -> _Hub:
        return replace(super().narrowed(attention, context), depths=None)

    def origin(self) -> "Origin":
        return Origin(self.source, self.revision, files=self.files)

    def at_commit(self: _Hub, commit: str | None) -> _Hub:
        return replace(self, revision=commit)

    def bytes_per_weight(self) -> int:
        return 4

    def network_mb(self, facts: "Architecture", n_words: int) -> float:
        """The libraries, the weights with room to load them, a batch's states, and the output."""
        weights = facts.n_parameters * self.bytes_per_weight() / 1e6
        batch = 4 * 2048 * 8 * facts.n_outputs / max(1, (facts.depth or 0) + 1) * 4 / 1e6
        return (
            900 + 1.25 * weights + min(weights, 500) + batch + 4 * n_words * facts.n_outputs / 1e6
        )


@dataclass(frozen=True)
class Origin:
    """What decides a network's architecture."""

    source: str
    revision: str | None
    trust_remote_code: bool = False
    files: Sequence[File] = ()


@dataclass(frozen=True, kw_only=True)
class Transformer(HubModel):
    """One that the current transformers loads."""

    takes_full_context = True
    reads_phrases = True

    trust_remote_code: bool = key(
        False, "`true` lets the model run the Python code that comes with it."
    )
    dtype: Literal["float32", "bfloat16", "float16"] = key(
        "float32",
        "The precision in which the network runs.",
        more="Features are stored in float32. [Performance](performance.md#networks) has the"
        " error of half precision.",
    )
    device_map: Literal["auto", "balanced", "balanced_low_0", "sequential"] | None = key(
        None,
        "How to spread a large network over GPUs and memory, as in transformers.",
        more="It is not applied where the job runs on the CPU, nor to BERT, RoBERTa, "
        "DistilBERT or an untrained model.",
    )
    untrained: bool = key(False, "`true` gives the network random weights.")
    seed: Natural = key(0, "Seeds the weights of an untrained network.")
    window_tokens: Annotated[int, limits(minimum=8)] = key(
        1024,
        "The tokens in each strided window at a context of `full`.",
        more="It is capped at the model's limit.",
    )
    adapters: Filled | None = key(
        None,
        "A folder of low-rank adapters as peft saves them, which are added to the weights.",
        more="[Tuning](tuning.md) writes such folders.",
    )
    adapter_files: Sequence[File | Path] = ()

    def located(
        self: _Transformer, section: str, columns: Callable[[], Collection[str]]
    ) -> _Transformer:
        found = super().located(section, columns)
        if self.adapters is None:
            return found
        folder = Path(self.adapters).expanduser()
        if not (folder / "adapter_config.json").is_file():
            raise InputError(
                f"{section}.adapters: there is no {folder / 'adapter_config.json'}. "
                "Give a folder that peft has saved."
            )
        files = [File(path) for path in sorted(folder.glob("adapter_*"))]
        return replace(found, adapters=Label(folder), adapter_files=files)

    def origin(self) -> Origin:
        return Origin(self.source, self.revision, self.trust_remote_code, self.files)

    def narrowed(self, attention: str, context: int | str) -> Any:
        narrow = super().narrowed(attention, context)
        return narrow if context == FULL else replace(narrow, window_tokens=0)

    def bytes_per_weight(self) -> int:
        return 4 if self.dtype == "float32" else 2

    def checkpoint(self) -> Any:
        from brainalign.models.networks.checkpoint import Checkpoint

        return Checkpoint(**{entry.name: getattr(self, entry.name) for entry in fields(Checkpoint)})

    def fetch(self) -> None:
        """The weights are not loaded, since a login node may lack the memory."""
        from brainalign.models.networks.hub import fetch_weights

        checkpoint = self.checkpoint()
        checkpoint.tokenizer()
        if self.trust_remote_code:
            checkpoint.count_parameters(checkpoint.config())  # It imports the model's own code.
        if not self.untrained:
            fetch_weights(self.source, self.revision)
