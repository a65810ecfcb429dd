"""Pickles of plain values. Without a class, no code can run."""

import io
import pickle
from typing import Any, NoReturn


class _BuiltinUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it asks for {module}.{name}")


def load_builtins(content: bytes) -> Any:
    """Dicts, lists, tuples, text and numbers. A damaged pickle can raise anything."""
    return _BuiltinUnpickler(io.BytesIO(content)).load()
