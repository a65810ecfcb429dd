"""Paths with placeholders, such as data/{subject}_{run}.npy, and the files that fit them."""

import glob
import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from unicodedata import normalize

from brainalign.core.errors import InputError
from brainalign.core.files import File
from brainalign.core.spelling import composed

_PLACEHOLDER = re.compile(r"\{(subject|session|task|run|dir|acq|index|repeat|hemi)\}")
_FIXED_FORMS = {"hemi": "[LRlr]h?|[Ll]eft|[Rr]ight", "index": "[0-9]+", "repeat": "[0-9A-Za-z]+"}
_FOLDER_FORMATS = (".ds", ".mff")


class NoMatch(InputError):
    """No file fits a pattern."""


def placeholders(pattern: str) -> set[str]:
    return set(_PLACEHOLDER.findall(pattern))


def fill(pattern: str, values: Mapping[str, str]) -> str:
    """Placeholders without a value stay."""
    return _PLACEHOLDER.sub(
        lambda match: values.get(match[1], match[0]), os.path.expanduser(pattern)
    )


def paths_like(texts: Sequence[str]) -> set[str]:
    """Those that may hold these texts with anything between them, in either Unicode form."""
    wildcard = "*".join(map(glob.escape, texts))
    any_form = re.sub("[A-Za-z]?[^\0-\x7f]+", "*", normalize("NFD", wildcard))
    return {path for spelling in {wildcard, any_form} for path in glob.glob(spelling)}


def on_disk(path: str) -> str:
    """As the file is spelt. macOS writes an accent apart from its letter, and keyboards do not."""
    if path.isascii() or os.path.lexists(path):
        return path
    name = composed(os.path.normpath(path))
    return min((file for file in paths_like([name]) if composed(file) == name), default=path)


def find(
    key: str,
    pattern: str,
    choices: Mapping[str, Sequence[str] | None],
    planned: Collection[str] = (),
    others: Collection[str] = (),
) -> dict[str, dict[str, str]]:
    """The placeholders' values for each path that fits, among those that exist or are `planned`.

    `choices` settle a name that could be split in two ways. A path that fits a more specific
    pattern among the `others`, as a mask beside the recordings may, is left out.
    """
    pattern = os.path.normpath(os.path.expanduser(pattern))
    greedy, lazy = (_matcher(pattern, {}, anything) for anything in ("[^/]+", "[^/]+?"))
    rivals = [
        _matcher(other, {}, "[^/]+")
        for other in (os.path.normpath(os.path.expanduser(each)) for each in others)
        if len(_PLACEHOLDER.sub("", other)) > len(_PLACEHOLDER.sub("", pattern))
    ]
    found, spellings = {}, dict[str, str]()
    for path in sorted({*paths_like(_PLACEHOLDER.split(pattern)[::2]), *planned}):
        name = composed(path)
        if any(rival.fullmatch(name) for rival in rivals):
            continue
        match, other = greedy.fullmatch(name), lazy.fullmatch(name)
        if match and other and match.groupdict() != other.groupdict():
            if not any(choices.values()):
                raise InputError(
                    f"dataset.{key}: {path} could be of the subject {other['subject']} or "
                    f"{match['subject']}. List dataset.subjects or dataset.run_names."
                )
            match = _matcher(pattern, choices, "[^/]+").fullmatch(name)
        if match and not _is_same_file(spellings.setdefault(name, path), path):
            raise InputError(
                f"dataset.{key}: two files have the name {name}, in two Unicode forms. Keep one."
            )
        if match and spellings[name] == path:
            found[path] = match.groupdict()
    if not found:
        raise NoMatch(
            f"dataset.{key}: no file matches {pattern}. "
            f"Correct the path; a relative one starts from {os.getcwd()}."
        )
    return found


def _is_same_file(first: str, second: str) -> bool:
    """On macOS, both forms lead to one file."""
    return first == second or os.path.samefile(first, second)


def existing_file(
    key: str, path: str, planned: Collection[str] = (), section: str = "dataset"
) -> File:
    path = os.path.expanduser(path)
    if path in planned:
        return File(path)
    path = on_disk(path)
    if left := placeholders(path):
        raise InputError(
            f"{section}.{key}: {{{min(left)}}} in {path} has no value. "
            "Remove it, or write it in dataset.recordings too. In BIDS the runs' names must hold "
            "it, and {index} stands for a run's position."
        )
    if not (os.path.isfile(path) or (path.endswith(_FOLDER_FORMATS) and os.path.isdir(path))):
        raise InputError(
            f"{section}.{key}: there is no file {path}. "
            f"Correct the path; a relative one starts from {os.getcwd()}."
        )
    if re.search("[{}]", path):
        raise InputError(f"{section}.{key}: Snakemake cannot use braces in {path}. Rename it.")
    return File(path)


def in_natural_order(names: Collection[str]) -> list[str]:
    return sorted(sorted(names), key=natural_key)


def natural_key(name: str) -> list[int | str]:
    """So that run 10 comes after run 2."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", name))]


def _matcher(
    pattern: str, choices: Mapping[str, Sequence[str] | None], anything: str
) -> re.Pattern[str]:
    expression, seen = "", set()
    for index, part in enumerate(_PLACEHOLDER.split(composed(pattern))):
        if index % 2 == 0:
            expression += re.escape(part)
        elif part in seen:
            expression += f"(?P={part})"
        else:
            seen.add(part)
            listed = "|".join(map(re.escape, choices.get(part) or []))
            expression += f"(?P<{part}>{_FIXED_FORMS.get(part, listed or anything)})"
    return re.compile(expression)


def file_or_folder(section: str, key: str, path: str, suffixes: Collection[str]) -> list[File]:
    """That file, or those of that folder which have one of the suffixes."""
    folder = Path(on_disk(os.path.expanduser(path)))
    if not folder.is_dir():
        return [existing_file(key, path, section=section)]
    files = [File(file) for file in sorted(folder.glob("[!.]*")) if file.suffix.lower() in suffixes]
    if not files:
        raise InputError(f"{section}.{key}: {path} holds no file in {', '.join(suffixes)}.")
    return files
