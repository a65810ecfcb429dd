"""Pickles that may name only the classes on a list, so that no other code can run."""

import io
import pickle
from collections.abc import Collection
from typing import Any


def load_restricted(content: bytes, classes: Collection[str] = ()) -> Any:
    """Dicts, lists, tuples, text and numbers need no class. A damaged pickle can raise anything."""

    class Restricted(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            if f"{module}.{name}" not in classes:
                raise pickle.UnpicklingError(f"it asks for {module}.{name}")
            return super().find_class(module.replace("numpy.core.", "numpy._core."), name)

    return Restricted(io.BytesIO(content)).load()
