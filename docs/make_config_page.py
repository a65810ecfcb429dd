"""Write config.md from the declarations of the keys."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from brainalign.analyses.agreement.settings import ITEM_KEYS
from brainalign.analyses.probes.settings import TASK_KEYS
from brainalign.core.feature_set import NamedSet
from brainalign.core.keys import REQUIRED, Schema, schema_of
from brainalign.core.registry import Registry
from brainalign.datasets.modality import EPOCHS
from brainalign.datasets.registry import DATASET_KINDS
from brainalign.models.registry import MODEL_KINDS
from brainalign.workflow.plan import config_schema

PAGE = Path(__file__).with_name("config.md")

Keys = Mapping[str, Schema]
Kinds = Mapping[str, Keys]

_NOTICE = "<!-- Written by make_config_page.py. Edit the keys' declarations in src/ instead. -->"
_INTRODUCTION = (
    "A config needs `models`, and at least one of `dataset`, `agreement`, `suites` and `probes`. "
    "It inherits nothing from any other config. Relative paths start from the working directory.\n"
    "An unknown or repeated key is an error. [Your own study](study.md) starts from a short one."
)
_USES_OF_SETS = (
    "Every key `for` names feature sets in this way. So do `shared`, `contrasts`, "
    "`significance.time_shift` and the parts of a joined or residual model."
)
_LONGEST_LIST = 6
_MOST_KINDS = 4


def page() -> str:
    keys = config_schema()["properties"]
    sections = {name: part for name, part in keys.items() if "object" in part.get("type", [])}
    links = ", ".join(f"[{name}](#{name})" for name in sections)
    blocks = [_NOTICE, "# Config", _INTRODUCTION, f"Sections: {links}."]
    blocks.append(_key_table({name: part for name, part in keys.items() if name not in sections}))
    for name, section in sections.items():
        blocks += [f"## {name}", _meaning(section), *_section(name, section)]
    named = schema_of(NamedSet)
    blocks += ["## Feature sets", f"{_meaning(named)} {_USES_OF_SETS}"]
    return "\n\n".join([*blocks, _key_table(named["properties"])]) + "\n"


def _section(name: str, section: Schema) -> Iterator[str]:
    if name == "dataset":
        kinds = _kinds(DATASET_KINDS)
        # Only a preset has a title of its own for the figures.
        presets = {kind: keys for kind, keys in kinds.items() if DATASET_KINDS.kind(kind).title}
        own = {kind: keys for kind, keys in kinds.items() if kind not in presets}
        choice = _choice(DATASET_KINDS, "The form of your own data, or the name of a preset.")
        yield from _tables_by_kind(choice, own, presets)
        yield from ["### Presets", "[Preset data sets](data.md) describes them."]
        rows = (_preset_row(kind, keys, own) for kind, keys in presets.items())
        yield _table(["`kind`", "Takes", "Its own defaults"], rows)
    elif name == "models":
        choice = _choice(MODEL_KINDS, "What makes the features.")
        yield from _tables_by_kind(choice, _kinds(MODEL_KINDS), {})
    elif name == "agreement.items":
        keys = section["properties"]
        kinds = {kind: {key: keys[key] for key in own} for kind, own in ITEM_KEYS.items()}
        yield from _tables_by_kind(keys["kind"], kinds, {})
    elif name == "probes.tasks":
        keys = section["additionalProperties"]["properties"]
        kinds = {
            kind: {key: keys[key] for key in ("test", *own)} for kind, own in TASK_KEYS.items()
        }
        yield from _tables_by_kind(keys["kind"], kinds, {})
    elif keys := section.get("properties"):
        yield _key_table(keys, name)
        for key in (key for key in keys if "properties" in keys[key] or key == "tasks"):
            yield from [f"### {name}.{key}", _meaning(keys[key])]
            yield from _section(f"{name}.{key}", keys[key])


def _kinds(registry: Registry[Any]) -> Kinds:
    """Ours alone, whatever other packages are installed."""
    return {name: schema_of(registry.kind(name))["properties"] for name in registry.built_in}


def _choice(registry: Registry[Any], description: str) -> Schema:
    """The key `kind`, which no class declares."""
    notes = {"description": description, "x-group": registry.base.heading}
    return {"default": registry.default, "enum": list(registry.built_in), **notes}


def _key_table(keys: Keys, section: str = "") -> str:
    rows, for_epochs = [], EPOCHS.defaults.get(section, {})
    for key, part in keys.items():
        default = f"[see below](#{section}{key})" if "properties" in part else _default(part)
        if key in for_epochs:
            default += f"; in MEG and EEG {_value(for_epochs[key])}"
        scope = " For fMRI only." if key in EPOCHS.refused.get(section, ()) else ""
        rows.append([f"`{key}`", default, _meaning(part) + scope])
    return _table(["Key", "Default", "Meaning"], rows)


def _tables_by_kind(choice: Schema, kinds: Kinds, presets: Kinds) -> Iterator[str]:
    """A table for each group of keys. `presets` are named only for keys that no kind takes."""
    groups = {choice["x-group"]: [["`kind`", "all", _default(choice), _meaning(choice)]]}
    keys: dict[str, Schema] = {}
    for own in (*kinds.values(), *presets.values()):
        for key in sorted(own, key=lambda key: own[key]["default"] is not REQUIRED):
            keys.setdefault(key, own[key])
    for key, part in keys.items():
        parts = _declarations(key, kinds) or _declarations(key, presets)
        # Trials give some of the usual names a meaning of their own.
        if "trials" in parts and parts["trials"]["description"] != part["description"]:
            rows = [(part, parts), (parts["trials"], {"trials": parts.pop("trials")})]
        else:
            rows = [(part, parts)]
        for meant, takers in rows:
            row = [
                f"`{key}`",
                _some_of(list(takers), list(kinds)),
                _by_kind(takers),
                _meaning(meant),
            ]
            groups.setdefault(meant["x-group"], []).append(row)
    for group, rows in groups.items():
        if group:
            yield f"### {group}"
        yield _table(["Key", "Kinds", "Default", "Meaning"], rows)


def _preset_row(name: str, keys: Keys, own: Kinds) -> list[str]:
    """Told as its differences from the most similar kind, where that is shorter."""
    nearest = min(own, key=lambda kind: len(keys.keys() ^ own[kind].keys()))
    base = own[nearest] if len(keys.keys() ^ own[nearest].keys()) < len(keys) else {}
    takes = _names(key for key in keys if key not in base)
    if base:
        takes = f"The keys of `{nearest}`, and {takes}"
    if lacking := [key for key in base if key not in keys]:
        takes += f"; but not {_names(lacking)}"
    changed = {
        key: part["default"]
        for key, part in keys.items()
        if part["default"] != base.get(key, {}).get("default")
    }
    found = [key for key, value in changed.items() if value in (None, "")]
    defaults = [_setting(key, value) for key, value in changed.items() if key not in found]
    if found:
        defaults.append(f"{_names(found)} from its files")
    return [f"`{name}`", takes, "<br>".join(defaults)]


def _declarations(key: str, kinds: Kinds) -> dict[str, Schema]:
    return {kind: keys[key] for kind, keys in kinds.items() if key in keys}


def _setting(key: str, value: Any) -> str:
    text = _value(value)
    return f"`{key}: {text[1:]}" if text.startswith("`") else f"`{key}`: {text}"


def _some_of(chosen: Sequence[str], kinds: Sequence[str]) -> str:
    others = [kind for kind in kinds if kind not in chosen]
    if not others:
        return "all"
    is_short = len(chosen) <= max(_MOST_KINDS, len(others))
    return _names(chosen) if is_short else f"all but {_names(others)}"


def _by_kind(parts: Mapping[str, Schema]) -> str:
    """The first kind's default, and then the exceptions."""
    takers: dict[str, list[str]] = {}
    for kind, part in parts.items():
        takers.setdefault(_default(part), []).append(kind)
    usual, *exceptions = takers
    return "<br>".join([usual, *(f"{_names(takers[text])}: {text}" for text in exceptions)])


def _default(part: Schema) -> str:
    """A key that cannot be null is left unset by an empty value."""
    unset = [None] if "null" in part.get("type", []) else [None, "", []]
    is_told = "x-unset" in part and part["default"] in unset
    return str(part["x-unset"]) if is_told else _value(part["default"])


def _value(value: Any) -> str:
    if value is REQUIRED:
        return "required"
    if str(value).startswith("https://"):
        return f"[this address]({value})"
    return f"`{_as_yaml(value)}`"


def _as_yaml(value: Any) -> str:
    if isinstance(value, list):
        shown = value if len(value) <= _LONGEST_LIST else [*value[:2], "...", value[-1]]
        return f"[{', '.join(map(_as_yaml, shown))}]"
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, str):
        return f"'{value}'" if "," in value else value
    return json.dumps(value)


def _meaning(part: Schema) -> str:
    """The description, with the choices that it does not name itself."""
    sentences = [part["description"]]
    choices = [choice for choice in part.get("items", part).get("enum", []) if choice is not None]
    if any(f"`{choice}`" not in part["description"] for choice in choices):
        sentences.append(f"{'Any' if 'items' in part else 'One'} of {_names(choices)}.")
    return " ".join([*sentences, part.get("x-more", "")]).strip()


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *others = (f"| {' | '.join(row)} |" for row in [header, *rows])
    return "\n".join([first, "|---" * len(header) + "|", *others])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
