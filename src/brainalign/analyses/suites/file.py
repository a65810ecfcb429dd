"""Suites in SyntaxGym's JSON format, and as they are stored."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from brainalign.analyses.suites.formula import WHOLE, parse_formula, regions_of
from brainalign.core.errors import InputError, naming
from brainalign.io.delimited import read_text

METRICS = ("sum", "mean")  # of a region's tokens


class Sentence(NamedTuple):
    item: str
    condition: str
    regions: dict[str, str]  # in their order, the text under each number


class Suite(NamedTuple):
    name: str
    metric: str
    formulas: list[str]
    sentences: list[Sentence]


def read_suites(*, sources: Sequence[str], suites: Path) -> None:
    found: dict[str, Suite] = {}
    for source in sources:
        suite = read_suite(Path(source))
        if found.setdefault(suite.name, suite) is not suite:
            raise InputError(f"{source}: another suite is also named {suite.name}. Rename one.")
    suites.write_text(json.dumps(list(found.values())))


def load_suites(path: Path) -> list[Suite]:
    stored = (Suite(*row) for row in json.loads(path.read_text()))
    return [
        suite._replace(sentences=[Sentence(*row) for row in suite.sentences]) for suite in stored
    ]


def read_suite(path: Path) -> Suite:
    text = read_text(path)
    with naming(str(path)):
        try:
            suite = _suite(json.loads(text), path.stem)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            fault = f"the key {error} is missing" if isinstance(error, KeyError) else error
            raise InputError(f"this is no suite in SyntaxGym's JSON format ({fault}).") from error
        _check(suite)
    return suite


def _suite(content: Any, file_name: str) -> Suite:
    meta = content.get("meta", {})
    return Suite(
        str(meta.get("name") or file_name),
        meta.get("metric", "sum"),
        [
            str(prediction if isinstance(prediction, str) else prediction["formula"])
            for prediction in content["predictions"]
        ],
        [
            Sentence(
                str(item["item_number"]),
                str(condition["condition_name"]),
                _regions(condition["regions"]),
            )
            for item in content["items"]
            for condition in item["conditions"]
        ],
    )


def _regions(given: Sequence[Any]) -> dict[str, str]:
    ordered = sorted(given, key=lambda region: int(region["region_number"]))
    regions = {
        str(int(region["region_number"])): " ".join(region["content"].split()) for region in ordered
    }
    if len(regions) < len(given):
        raise ValueError("two regions of a sentence have one number")
    return regions


def _check(suite: Suite) -> None:
    if suite.metric not in METRICS:
        raise InputError(f"the metric is {suite.metric}. Choose {' or '.join(METRICS)}.")
    if not suite.formulas or not suite.sentences:
        raise InputError("a suite needs at least one prediction and one item.")
    for (item, condition), count in Counter(sentence[:2] for sentence in suite.sentences).items():
        if count > 1:
            raise InputError(f"item {item} has the condition {condition} twice. Renumber one.")
    for checked in suite.sentences:
        if not any(checked.regions.values()):
            raise InputError(
                f"item {checked.item} has no text in the condition {checked.condition}."
            )
    regions = {sentence[:2]: {WHOLE, *sentence.regions} for sentence in suite.sentences}
    for text in suite.formulas:
        if not (named := list(regions_of(parse_formula(text)))):
            raise InputError(f"the formula {text!r} names no region.")
        for number, condition in named:
            for item, _ in regions:
                if number not in regions.get((item, condition), ()):
                    raise InputError(
                        f"a prediction needs region {number} of the condition {condition}, "
                        f"which item {item} lacks."
                    )
