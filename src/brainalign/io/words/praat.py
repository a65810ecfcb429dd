"""The tiers of a TextGrid in each form that Praat saves: long, short, chronological and binary.

All four hold the same values, so one parser reads them. praatio knows only the first two, and drops
the sign of a negative time.
"""

import io
import re
import struct
from collections import deque
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.io.words.tiers import Interval, Tier

BINARY = b"ooBinaryFile\x08TextGrid"

_CHRONOLOGICAL = "Praat chronological TextGrid text file"
_CLASSES = ("IntervalTier", "TextTier")
# Praat reads free-standing texts and numbers, and skips all else. Scripts forget to double quotes.
_VALUE = re.compile(
    r'(?<![^\s=])(?:"(?P<text>(?:[^"]|"")*)"(?!\S)|"(?P<careless>.*)"'
    r"|(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?!\S)|!.*)|\[.*?\]"
)


def is_textgrid(text: str) -> bool:
    return bool(re.match(rf'\s*(File type ?= ?"ooTextFile|"?ooTextFile|"{_CHRONOLOGICAL})', text))


def parse_textgrid(path: Path, content: str | bytes) -> list[Tier]:
    try:
        if isinstance(content, bytes):
            return _binary_tiers(_Bytes(content.removeprefix(BINARY)))
        values = _Values(content)
        return _chronological(values) if values.text() == _CHRONOLOGICAL else _tiers(values)
    except (EOFError, struct.error) as error:
        raise InputError(
            f"{path} has fewer intervals than it declares. It may be cut short."
        ) from error
    except (ValueError, LookupError) as error:
        raise InputError(
            f"{path} cannot be read ({error}). Save the TextGrid alone from Praat, as a text file."
        ) from error


class _Values:
    def __init__(self, text: str) -> None:
        self._left: deque[str | float] = deque(
            float(match[0]) if match["number"] else match[match.lastgroup].replace('""', '"')
            for match in _VALUE.finditer(text)
            if match.lastgroup
        )

    def __bool__(self) -> bool:
        return bool(self._left)

    def has_number_next(self) -> bool:
        return bool(self) and isinstance(self._left[0], float)

    def number(self) -> float:
        if isinstance(value := self._next(), str):
            raise ValueError(f"{value!r} stands in place of a number")
        return value

    def text(self) -> str:
        if not isinstance(value := self._next(), str):
            raise ValueError(f"{value:g} stands in place of a text")
        return value

    def _next(self) -> str | float:
        if not self:
            raise EOFError
        return self._left.popleft()


class _Bytes(io.BytesIO):
    def number(self, code: str = "d") -> float:
        value: float = struct.unpack(f">{code}", self.read(struct.calcsize(code)))[0]
        return value

    def text(self, code: str = "H") -> str:
        """ASCII, or after the largest length UTF-16, whose length counts a pair of units once."""
        if (length := int(self.number(code))) != 0xFFFF:
            return struct.unpack(f"{length}s", self.read(length))[0].decode("latin-1")  # type: ignore[no-any-return]
        units = []
        for _ in range(int(self.number(code))):
            units.append(unit := int(self.number("H")))
            units += [int(self.number("H"))] if 0xD800 <= unit < 0xDC00 else []
        return struct.pack(f">{len(units)}H", *units).decode("utf-16-be")


def _tiers(values: _Values) -> list[Tier]:
    """A file edited by hand may have more entries than it declares."""
    if (kind := values.text()) != "TextGrid":
        raise ValueError(f"it holds a {kind}")
    _, _, n_tiers = values.number(), values.number(), values.number()
    tiers: list[Tier] = []
    while values or len(tiers) < n_tiers:
        kind, tier = _heading(values, values.text())
        size = values.number()
        while values.has_number_next():
            tier.intervals.append(_interval(values, kind))
        if len(tier.intervals) < size:
            raise EOFError
        tiers.append(tier)
    return tiers


def _chronological(values: _Values) -> list[Tier]:
    """It declares no sizes, but a tier of intervals has no gap, and so reaches the end."""
    _, end, n_tiers = values.number(), values.number(), values.number()
    tiers = {number + 1: _heading(values, values.text()) for number in range(int(n_tiers))}
    while values:
        kind, tier = tiers[int(values.number())]
        tier.intervals.append(_interval(values, kind))
    spans = (
        interval
        for kind, tier in tiers.values()
        if kind == _CLASSES[0]
        for interval in tier.intervals
    )
    if max((span.end for span in spans), default=end) < end - 1e-3:
        raise EOFError
    return [tier for _, tier in tiers.values()]


def _binary_tiers(values: _Bytes) -> list[Tier]:
    _, _, has_tiers = values.number(), values.number(), values.number("B")
    tiers = []
    for _ in range(int(has_tiers and values.number("i"))):
        kind, tier = _heading(values, values.text("B"))
        tier.intervals.extend(_interval(values, kind) for _ in range(int(values.number("i"))))
        tiers.append(tier)
    return tiers


def _heading(values: _Values | _Bytes, kind: str) -> tuple[str, Tier]:
    if kind not in _CLASSES:
        raise ValueError(f"{kind!r} is no kind of tier")
    name, _, _ = values.text(), values.number(), values.number()
    return kind, Tier(name, [])


def _interval(values: _Values | _Bytes, kind: str) -> Interval:
    start = values.number()
    return Interval(start, values.number() if kind == "IntervalTier" else start, values.text())
