"""SuperGLUE's nested items as flat rows. Those of Hugging Face's copies are flatter already."""

import string
from collections import Counter
from collections.abc import Iterator
from typing import Any

_Row = dict[str, Any]


def wsc_rows(item: _Row) -> Iterator[_Row]:
    yield item | item.get("target", {})


def multirc_rows(item: _Row) -> Iterator[_Row]:
    if "passage" not in item:
        yield item
        return
    for asked in item["passage"]["questions"]:
        for answer in asked["answers"]:
            texts = {"paragraph": item["passage"]["text"], "question": asked["question"]}
            yield texts | {"answer": answer["text"], "label": answer["label"]}


def record_rows(item: _Row) -> Iterator[_Row]:
    """A row for each entity that could fill a query's gap."""
    if "qas" in item:
        passage = item["passage"]["text"]
        entities = [
            passage[entity["start"] : entity["end"] + 1] for entity in item["passage"]["entities"]
        ]
        queries = [
            (question["query"], [a["text"] for a in question["answers"]])
            for question in item["qas"]
        ]
    else:
        passage, entities = item["passage"], item["entities"]
        queries = [(item["query"], item["answers"])]
    for query, answers in queries:
        if not answers:
            raise KeyError("answers")
        for entity in dict.fromkeys(entities):
            words, right = _answer_words(entity), list(map(_answer_words, answers))
            overlap = max(_f1(Counter(words), Counter(answer)) for answer in right)
            texts = {"passage": passage, "query": query, "entity": entity}
            yield texts | {"overlap": overlap, "label": words in right}


def _answer_words(answer: str) -> list[str]:
    """The benchmark compares answers without case, punctuation and articles."""
    words = answer.lower().translate(str.maketrans("", "", string.punctuation)).split()
    return [word for word in words if word not in ("a", "an", "the")]


def _f1(given: Counter[str], right: Counter[str]) -> float:
    return 2 * (given & right).total() / max(1, given.total() + right.total())
