"""The files of features computed elsewhere, by context and layer."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from brainalign.errors import InputError

_PLACEHOLDER = re.compile(r"\{(context|layer)\}")
_NAMED = re.compile(r"(length|layer)_(\d+)")
_RELEASED_NAME = re.compile(r"(bert|elmo|use|transformer_xl)_length_.+_layer_", re.IGNORECASE)
# From the layer in a file's name to ours.
_SHIFTS = {"plain": 0, "bert": 0, "elmo": 0, "use": 1, "transformer_xl": -1}


class ImportedFiles:
    def __init__(self, name: str, settings: Mapping[str, Any]) -> None:
        pattern = os.path.normpath(os.path.expanduser(settings["source"]))
        self.numbering: str = settings["numbering"]
        if self.numbering == "auto":
            released = _RELEASED_NAME.match(os.path.basename(pattern))
            self.numbering = released[1].lower() if released else "plain"
        self.by_context = _find(pattern, _SHIFTS[self.numbering])
        if not self.by_context:
            hint = " Transformer-XL's file 0 is not read." if _SHIFTS[self.numbering] < 0 else ""
            raise InputError(
                f"models.{name}.source: no file matches {pattern}. Correct the path, in which "
                f"{{context}} and {{layer}} stand for numbers.{hint}"
            )
        contexts = settings["contexts"] or sorted(self.by_context)
        has_context = "{context}" in pattern or re.search(r"length_\d", os.path.basename(pattern))
        if not has_context and len(contexts) == 1:  # It only labels the results.
            self.by_context = {contexts[0]: self.by_context[1]}
        self.contexts = contexts
        found = {layer for context in contexts for layer in self.by_context.get(context, {})}
        wanted = sorted(found or {0}) if settings["layers"] == "all" else settings["layers"]
        for context in contexts:
            if absent := set(wanted) - self.by_context.get(context, {}).keys():
                layer = min(absent)
                raise InputError(
                    f"models.{name}: {pattern} has no file for context {context} and layer {layer}"
                    f" (layer {layer - _SHIFTS[self.numbering]} in its name). "
                    "Add it, or list other contexts or layers."
                )
        self.layers = sorted(found)


def _find(pattern: str, shift: int) -> dict[int, dict[int, str]]:
    parts = _PLACEHOLDER.split(pattern)
    texts, names = parts[::2], parts[1::2]
    expression = re.compile(r"(\d+)".join(map(re.escape, texts)))
    files: dict[int, dict[int, str]] = defaultdict(dict)
    for path in sorted(glob.glob("*".join(map(glob.escape, texts)))):
        if match := expression.fullmatch(path):
            # A number may also be written out, as in use_length_10_layer_0.npy.
            named = _NAMED.findall(os.path.basename(path))
            numbers = {key.replace("length", "context"): int(number) for key, number in named}
            numbers |= zip(names, map(int, match.groups()), strict=True)
            layer = numbers["layer"] + shift if "layer" in numbers else 0
            if layer >= 0:
                files[numbers.get("context", 1)][layer] = path
    return dict(files)
