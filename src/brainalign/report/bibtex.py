"""The report's references as BibTeX. They are written as the APA's style has them."""

import re
import unicodedata
from collections.abc import Iterable

_REFERENCE = re.compile(
    r"(?P<authors>.+?) \((?P<year>\d{4})(?P<letter>[a-z]?)\)\. "
    r"(?P<title>.+[.?]) (?P<place>[^.]+(?:\.\d+)?)\."
)
_JOURNAL = re.compile(
    r"(?P<journal>[^,]+), (?P<volume>[\d-]+)(?:\((?P<number>\d+)\))?(?:, (?P<pages>[\w-]+))?"
)
_AUTHOR = re.compile(r"[^,&]+, (?:\w\.[ -]?)+")
_SPECIAL = re.compile(r"[&%$#_{}]")
# LaTeX's commands, by the combining marks and the letters that they make
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        "`'^~=u.\"rHvck",
        strict=True,
    )
)
_LETTERS = {"æ": "ae", "Æ": "AE", "œ": "oe", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "ß": "ss"}


def bibtex(references: Iterable[str]) -> str:
    """One in another style, as a plug-in may give, becomes a note."""
    entries: dict[str, str] = {}
    for reference in references:
        kind, name, fields = _entry(reference)
        while name in entries:
            name += "x"
        lines = (f"  {field} = {{{text}}}" for field, text in fields.items())
        entries[name] = ",\n".join([f"@{kind}{{{name}", *lines]) + "\n}\n"
    return "".join(map(_in_ascii, "\n".join(entries.values())))


def _in_ascii(letter: str) -> str:
    """A .bib file cannot name its encoding, so browsers and BibTeX would each guess one."""
    parts = unicodedata.normalize("NFD", letter)
    if accent := _ACCENTS.get(parts[1:]):
        return f"{{\\{accent}{{{parts[0]}}}}}"
    return f"{{\\{_LETTERS[letter]}}}" if letter in _LETTERS else letter


def _entry(reference: str) -> tuple[str, str, dict[str, str]]:
    found = _REFERENCE.fullmatch(reference)
    authors = [author.strip() for author in _AUTHOR.findall(found["authors"])] if found else []
    if not (found and authors):
        return "misc", "note", {"note": _escaped(reference)}
    surname = unicodedata.normalize("NFKD", authors[0].partition(",")[0].lower())
    name = re.sub("[^a-z]", "", surname) + found["year"] + found["letter"]
    fields = {
        "author": " and ".join([*authors, *["others"] * ("et al." in found["authors"])]),
        "title": f"{{{_escaped(found['title'].removesuffix('.'))}}}",  # Its capitals stay.
        "year": found["year"],
    }
    place = found["place"]
    if journal := _JOURNAL.fullmatch(place):
        given = {field: text for field, text in journal.groupdict().items() if text}
        return (
            "article",
            name,
            fields | {k: _escaped(text).replace("-", "--") for k, text in given.items()},
        )
    if place.startswith(("arXiv", "Zenodo")):
        return "misc", name, fields | {"howpublished": _escaped(place)}
    return "inproceedings", name, fields | {"booktitle": _escaped(place)}


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text.replace("\\", "/"))
