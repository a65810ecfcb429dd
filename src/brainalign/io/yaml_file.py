"""Reading a YAML or JSON file that a user wrote."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from brainalign.core.errors import InputError
from brainalign.core.validation import AsTyped


class _Composer(yaml.composer.Composer):  # type: ignore[misc]
    def compose_mapping_node(self, anchor: Any) -> Any:
        """YAML keeps the last of two equal keys without a word, which would lose a setting."""
        node, seen = super().compose_mapping_node(anchor), set()
        for name in (
            key_node for key_node, _ in node.value if isinstance(key_node, yaml.ScalarNode)
        ):
            if name.value in seen:
                raise InputError(
                    f"line {name.start_mark.line + 1}: the key {name.value} is given twice. "
                    "Keep one of them."
                )
            seen.add(name.value)
        return node


class _Loader(_Composer, yaml.SafeLoader):  # type: ignore[misc]
    pass


class _TextLoader(_Composer, yaml.BaseLoader):  # type: ignore[misc]
    pass


class _TypedLoader(_Composer, yaml.SafeLoader):  # type: ignore[misc]
    def construct_object(self, node: Any, deep: bool = False) -> Any:
        value = super().construct_object(node, deep)
        if not isinstance(node, yaml.ScalarNode) or isinstance(value, str) or value is None:
            return value
        typed = AsTyped(node.value)
        typed.value = value
        return typed


def read_yaml(path: Path, as_text: bool = False) -> Any:
    """as_text: every value stays as it was typed."""
    return _load(path, _TextLoader if as_text else _Loader)


def read_config(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"there is no config file {path}. `brainalign init` writes one.")
    if not isinstance(config := read_yaml(path), dict):
        raise InputError(f"{path} holds no keys. `brainalign init` writes a config to start from.")
    return dict(as_typed(config, [path]))


def as_typed(config: Mapping[str, Any], paths: Sequence[Path]) -> Mapping[str, Any]:
    """The config that Snakemake parsed from these files, with the spelling of their names.

    It has turned a run 010 into 8 and a subject no into False. What a later file or the command
    line overrides stays as it is.
    """
    for path in reversed(paths):
        sections = list(_sections(_load(path, _TypedLoader)))
        # A module gets one section of its user's file.
        best = max(sections, key=lambda typed: _n_alike(config, typed), default={})
        config = _respelt(config, best)
    return config


def _sections(typed: Any, depth: int = 3) -> Iterator[Mapping[str, Any]]:
    if isinstance(typed, Mapping) and depth:
        yield typed
        for part in typed.values():
            yield from _sections(part, depth - 1)


def _n_alike(parsed: Any, typed: Any) -> int:
    if not (isinstance(parsed, Mapping) and isinstance(typed, Mapping)):
        return int(parsed == _value(typed))
    shared = {_value(name): value for name, value in typed.items() if _value(name) in parsed}
    return sum(1 + _n_alike(parsed[name], value) for name, value in shared.items())


def _respelt(parsed: Any, typed: Any) -> Any:
    if not (isinstance(parsed, Mapping) and isinstance(typed, Mapping)):
        return _spelt(typed) if parsed == _value(typed) else parsed
    respelt: dict[Any, Any] = {}
    for name, part in parsed.items():
        spellings = [spelling for spelling in typed if _value(spelling) == name]
        if len(spellings) > 1:  # Of the names 010 and 8, Snakemake has kept one.
            respelt |= {str(spelling): _spelt(typed[spelling]) for spelling in spellings}
        elif spellings:
            respelt[str(spellings[0])] = _respelt(part, typed[spellings[0]])
        else:
            respelt[name] = part
    return respelt


def _spelt(typed: Any) -> Any:
    if isinstance(typed, Mapping):
        return {str(name): _spelt(part) for name, part in typed.items()}
    return [_spelt(item) for item in typed] if isinstance(typed, list) else typed


def _value(typed: Any) -> Any:
    if isinstance(typed, Mapping):
        return {_value(name): _value(part) for name, part in typed.items()}
    if isinstance(typed, list):
        return [_value(item) for item in typed]
    return typed.value if isinstance(typed, AsTyped) else typed


def _load(path: Path, loader: Any) -> Any:
    try:
        text = path.read_text(encoding="utf-8-sig")
        # JSON may be indented with tabs, which YAML forbids.
        text = text.expandtabs() if text.lstrip().startswith("{") else text
        return yaml.load(text, loader)
    except InputError as error:
        raise InputError(f"{path}, {error}") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except (UnicodeDecodeError, yaml.reader.ReaderError) as error:
        raise InputError(f"{path} is not plain text in UTF-8. Save it as such.") from error
    except yaml.MarkedYAMLError as error:
        raise InputError(
            f"{path}, line {error.problem_mark.line + 1}: this is not valid YAML "
            f"({error.problem}). Indent with spaces, and put a value in quotes if it starts with "
            "a brace or a star, or holds a colon."
        ) from error
    except ValueError as error:
        raise InputError(
            f"{path} holds a value that looks like a date. Put it in quotes."
        ) from error
