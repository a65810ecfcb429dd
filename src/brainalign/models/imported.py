"""Features computed elsewhere: a .npy file for each layer and context."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from brainalign.core.errors import InputError
from brainalign.core.files import File, Label
from brainalign.core.keys import Count, DistinctOrNone, Filled, Positive, key
from brainalign.core.spelling import composed
from brainalign.io.patterns import fill, on_disk, paths_like, placeholders
from brainalign.models.audio_model import LOW_PASS
from brainalign.models.kind import Machine, ModelKind, TextSize, source_key
from brainalign.models.text import Embedded, Text

if TYPE_CHECKING:
    import numpy as np

_PLACEHOLDER = re.compile(r"\{(context|layer)\}")
_NAMED = re.compile(r"(length|layer)_(\d+)")
_RELEASED_NAME = re.compile(r"(bert|elmo|use|transformer_xl)_length_.+_layer_", re.IGNORECASE)
# From the layer in a file's name to ours.
_SHIFTS = {"plain": 0, "bert": 0, "elmo": 0, "use": 1, "transformer_xl": -1}

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Imported(ModelKind):
    heading = "Word properties and imported features"
    without = ("restart_each_run",)
    reads_phrases = True
    methods = "features imported from {source}"

    contexts: DistinctOrNone[Literal["full"] | Count] = key([])  # empty for those found
    source: Filled = source_key()
    numbering: Literal["auto", "plain", "bert", "elmo", "use", "transformer_xl"] = key(
        "auto",
        "How imported files number their layers. `auto` knows the names that the "
        "paper's code gives them.",
        more="See [how each is read](formats.md#imported-features).",
    )
    rows: Literal["words", "samples"] | Positive = key(
        "words",
        "What a file has a row for: its `words`, the recording's `samples`, or frames at this "
        "rate in Hz.",
    )
    # By context and layer. Those that go with the runs are patterns, in which `{run}` may stand.
    files: Mapping[Any, Mapping[int, str]] = field(default_factory=dict)

    def reads(self) -> str:
        return "files" if self.rows != "words" or placeholders(self.source) else "words"

    def context_unit(self) -> str:
        return super().context_unit() if self.rows == "words" else ""

    def methods_details(self) -> list[str]:
        return [] if isinstance(self.rows, str) else [f"Their rate was {self.rows:g} Hz.", LOW_PASS]

    def located(self, section: str, columns: Callable[[], Collection[str]]) -> "Imported":
        pattern = os.path.normpath(os.path.expanduser(self.source))
        name, numbering = os.path.basename(pattern), str(self.numbering)
        if numbering == "auto":
            numbering = released[1].lower() if (released := _RELEASED_NAME.match(name)) else "plain"
        if foreign := placeholders(pattern) & {"subject", "hemi", "repeat"}:
            raise InputError(
                f"{section}.source: all who hear a run share its features, so remove "
                f"{{{min(foreign)}}} from it."
            )
        if numbering != "plain" and self.reads() == "files":
            raise InputError(
                f"{section}.numbering: the paper's code writes one file with a row for each word. "
                "Set it to plain."
            )
        files: dict[Any, dict[int, str]] = _find(pattern, shift := _SHIFTS[numbering])
        if not files:
            hint = " Transformer-XL's file 0 is not read." if shift < 0 else ""
            raise InputError(
                f"{section}.source: no file matches {pattern}. Correct the path, in which "
                f"{{context}} and {{layer}} stand for numbers.{hint}"
            )
        contexts = self.contexts or sorted(files)
        if len(contexts) == 1 and not ("{context}" in pattern or re.search(r"length_\d", name)):
            files = {contexts[0]: files[1]}  # It only labels the results.
        files = {context: files.get(context, {}) for context in contexts}
        with_files = replace(self, source=Label(pattern), contexts=contexts, files=files)
        wanted = (with_files.known_layers() or [0]) if self.layers == "all" else self.layers
        for context in contexts:
            for layer in sorted(set(wanted) - files[context].keys()):
                raise InputError(
                    f"{section}: {pattern} has no file for context {context} and layer {layer} "
                    f"(layer {layer - shift} in its name). Add it, or list other contexts or "
                    "layers."
                )
        return replace(with_files, numbering=numbering)  # type: ignore[arg-type]

    def known_layers(self) -> list[int]:
        return sorted({layer for by_layer in self.files.values() for layer in by_layer})

    def narrowed(self, attention: str, context: int | str) -> "Imported":
        return replace(super().narrowed(attention, context), files={context: self.files[context]})

    def memory_mb(self, size: TextSize) -> float:
        return (
            5
            * sum(os.path.getsize(f) for by_layer in self.files.values() for f in by_layer.values())
            / 1e6
        )

    def embed(self, text: Text, machine: Machine) -> Embedded:
        if self.numbering != "plain":
            log.warning(
                "Files are read as the paper's code writes them for %s. Their first rows differ "
                "from those computed here: see docs/formats.md.",
                self.numbering,
            )
        files = self.files[text.context].items()
        return Embedded({layer: self._read(path, text, machine) for layer, path in files})

    def _read(self, path: str, text: Text, machine: Machine) -> "np.ndarray":
        import numpy as np

        from brainalign.io.formats.arrays import read_array
        from brainalign.models.imported_rows import rows_for

        values = read_array(Path(path))
        if not np.isfinite(values).all():
            raise InputError(f"{path} holds NaN or infinity. Give every word a vector of numbers.")
        values = rows_for(text, values, path, machine.notebook)
        if self.numbering != "elmo":
            return values
        if values.shape[1] != 1024:
            raise InputError(
                f"{path} has {values.shape[1]} columns, but the paper's ELMo files have 512 for "
                "each direction. Set numbering: plain to take the files as they are."
            )
        return values[:, :512]


def _find(pattern: str, shift: int) -> dict[int, dict[int, str]]:
    parts = _PLACEHOLDER.split(pattern)
    texts, names = parts[::2], parts[1::2]
    # A run's name may be anything. No path holds a zero byte, which marks its place meanwhile.
    marked = [fill(text, dict.fromkeys(placeholders(text), "\0")) for text in texts]
    expression = re.compile(r"(\d+)".join(map(re.escape, composed(marked))).replace("\0", "[^/]+"))
    files: dict[int, dict[int, str]] = defaultdict(dict)
    for path in sorted(paths_like("\0".join(marked).split("\0"))):
        if match := expression.fullmatch(composed(path)):
            rebuilt = "".join(map("".join, zip(texts, [*match.groups(), ""], strict=True)))
            # A number may also be written out, as in use_length_10_layer_0.npy.
            named = _NAMED.findall(os.path.basename(rebuilt))
            numbers = {name.replace("length", "context"): int(number) for name, number in named}
            numbers |= zip(names, map(int, match.groups()), strict=True)
            layer = numbers["layer"] + shift if "layer" in numbers else 0
            if layer >= 0:
                files[numbers.get("context", 1)][layer] = File(on_disk(rebuilt))
    return dict(files)
