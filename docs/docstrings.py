"""For the site: each `name: meaning` of a docstring becomes an item of a list."""

import re
from typing import Any

from griffe import Extension, Object

_ARGUMENT = re.compile(r"^(\w+(?:, \w+)*): ", re.MULTILINE)
_FIRST_ITEM = re.compile(r"^([^-\s].*\n)(?=- )", re.MULTILINE)


class ArgumentsAsList(Extension):
    def on_instance(self, *, obj: Object, **_: Any) -> None:
        if obj.docstring:
            listed = _ARGUMENT.sub(r"- `\1`: ", obj.docstring.value)
            obj.docstring.value = _FIRST_ITEM.sub("\\1\n", listed)
