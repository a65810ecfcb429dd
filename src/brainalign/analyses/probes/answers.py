"""A linear probe that tells a question's right answers from its wrong ones."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sklearn.metrics import f1_score

from brainalign.analyses.probes.examples import Example, Examples
from brainalign.analyses.probes.linear import Score, classifier, sentence_columns


def probe_answers(vectors: np.ndarray, examples: Examples, measures: Sequence[str]) -> list[Score]:
    """The baseline likes all answers alike, and so finds each right or picks one by chance."""
    columns, n_train = sentence_columns(vectors), len(examples.train)
    probe = classifier().fit(
        columns[:n_train], [example.label == "1" for example in examples.train]
    )
    liking = probe.decision_function(columns[n_train:])
    return [
        Score(
            name,
            *(measured(name, examples.test, guesses) for guesses in (liking, np.ones_like(liking))),
        )
        for name in measures
    ]


def measured(name: str, answers: Sequence[Example], liking: np.ndarray) -> float:
    """liking: for each answer, above 0 where the probe takes it for right."""
    is_right, questions = np.array([answer.label == "1" for answer in answers]), defaultdict(list)
    for row, candidate in enumerate(answers):
        questions[candidate.question].append(row)
    if name == "f1":
        return float(f1_score(is_right, liking > 0, zero_division=0))
    if name == "whole_questions":
        return float(
            np.mean([(is_right == (liking > 0))[rows].all() for rows in questions.values()])
        )
    credit = np.array([answer.overlap for answer in answers]) if name == "answer_f1" else is_right
    best = (credit[rows][liking[rows] == liking[rows].max()] for rows in questions.values())
    return float(np.mean([credits.mean() for credits in best]))
