"""A suite's predictions, such as `[(6;%match%) + 1] < (6;%mismatch%)`. None is run as code."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from brainalign.core.errors import InputError

WHOLE = "*"  # in place of a region's number


class Region(NamedTuple):
    number: str
    condition: str


class Operation(NamedTuple):
    sign: str
    left: "Formula"
    right: "Formula"


Formula = Operation | Region | float

_MOST_SIGNS = 120  # Each deepens the recursion.
_REGION = re.compile(r"\(\s*(\d+|\*)\s*;\s*%([^%]+)%\s*\)")
_NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_TOKEN = re.compile(rf"{_REGION.pattern}|{_NUMBER.pattern}|\S")
_CLOSING = {"[": "]", "(": ")"}
# From the loosest to the tightest. Those of one level are read from the left, as in SyntaxGym.
_LEVELS = (("&", "|"), ("<", ">", "="), ("+", "-"))
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "&": operator.and_,
    "|": operator.or_,
    "<": operator.lt,
    ">": operator.gt,
    "=": lambda left, right: abs(left - right) <= 1e-3 + 1e-5 * abs(right),  # SyntaxGym's margin
    "+": operator.add,
    "-": operator.sub,
}


def parse_formula(text: str) -> Formula:
    tokens = [match[0] for match in _TOKEN.finditer(text)][::-1]
    if len(tokens) > _MOST_SIGNS:
        raise InputError(f"a formula has more than {_MOST_SIGNS} parts. Split it into several.")
    try:
        formula = _chain(tokens, 0)
        if tokens:
            raise ValueError(f"{tokens[-1]} is out of place")
        if not _is_claim(formula):
            raise ValueError("it compares nothing")
    except ValueError as error:
        raise InputError(f"the formula {text!r} cannot be read, since {error}.") from error
    return formula


def evaluate(formula: Formula, values: Mapping[Region, Any]) -> Any:
    """The values may be numbers, or arrays with one for each item."""
    if isinstance(formula, Operation):
        left, right = evaluate(formula.left, values), evaluate(formula.right, values)
        return _OPERATORS[formula.sign](left, right)
    return values[formula] if isinstance(formula, Region) else formula


def regions_of(formula: Formula) -> Iterator[Region]:
    if isinstance(formula, Operation):
        yield from (*regions_of(formula.left), *regions_of(formula.right))
    elif isinstance(formula, Region):
        yield formula


def _chain(tokens: list[str], level: int) -> Formula:
    """It takes its tokens from the end of the list."""
    operand = _atom if level + 1 == len(_LEVELS) else lambda tokens: _chain(tokens, level + 1)
    left = operand(tokens)
    while tokens and tokens[-1] in _LEVELS[level]:
        sign = tokens.pop()
        right = operand(tokens)
        if {_is_claim(left), _is_claim(right)} != {level == 0}:
            raise ValueError(f"{sign} needs {'number' if level else 'comparison'}s on both sides")
        left = Operation(sign, left, right)
    return left


def _atom(tokens: list[str]) -> Formula:
    if not tokens:
        raise ValueError("it ends too early")
    token = tokens.pop()
    if region := _REGION.fullmatch(token):
        return Region(region[1] if region[1] == WHOLE else str(int(region[1])), region[2])
    if token == "-" and tokens and _NUMBER.fullmatch(tokens[-1]):
        return -float(tokens.pop())
    if _NUMBER.fullmatch(token):
        return float(token)
    if token not in _CLOSING:
        raise ValueError(f"{token} is out of place")
    inner = _chain(tokens, 0)
    if not tokens or tokens.pop() != _CLOSING[token]:
        raise ValueError(f"a {token} is not closed")
    return inner


def _is_claim(formula: Formula) -> bool:
    return isinstance(formula, Operation) and formula.sign not in _LEVELS[-1]
