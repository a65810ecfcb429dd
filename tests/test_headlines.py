"""The report's opening sentences, from tables with planted values."""

import pandas as pd
import pytest

from brainalign.analyses.overview.headlines import Headlines

KEYS = ["model", "attention", "layer", "context"]
EMBEDDING, MIDDLE = ("net", "learned", 0, "1"), ("net", "learned", 2, "1")
UNIFORM, RATE = ("net", "uniform", 2, "1"), ("rate", "learned", 0, "1")
CONTRAST = ["contrast", "model_b", "layer_b", "difference", "low", "high", "q"]


def table(columns, *rows):
    whole = pd.DataFrame(rows, columns=KEYS + columns)
    return whole.assign(region="all", region_source="", measure="r")


def headlines(**more):
    tables = {
        "group": table(["r"], (*EMBEDDING, 0.1), (*MIDDLE, 0.3), (*UNIFORM, 0.4), (*RATE, 0.15)),
        "best_layers": table(
            ["held_out", "low", "high", "n_candidates"],
            (*MIDDLE, 0.2, 0.1, 0.3, 2),
            (*RATE, 0.15, 0.1, 0.2, 1),
        ),
    }
    return Headlines(tables | more, pd.DataFrame([MIDDLE, RATE], columns=KEYS), q=0.05)


def test_the_held_out_r_is_told_from_the_layers_own():
    text = " ".join(headlines().best_model())
    assert "net reaches a mean r of 0.200 (95% interval 0.100 to 0.300)" in text
    assert "layer 2 of net with 1 word of context, whose own r is 0.300" in text
    assert "uniform attention are not counted" in text


def test_with_one_fold_the_highest_r_is_said_to_be_picked():
    none = table(["held_out", "low", "high", "n_candidates"])
    text = " ".join(headlines(best_layers=none).best_model())
    assert "r of 0.300 on held-out data" in text
    assert "picked for this r" in text


@pytest.mark.parametrize(
    ("tested", "expected"),
    [
        ([(*UNIFORM, 0.001, 0.001)], "not tested. The calibrated time-shift test backs 1 of"),
        ([(*EMBEDDING, 0.001, 0.001)], "That choice was not tested"),
        ([(*UNIFORM, 0.001, 0.001), (*MIDDLE, 0.04, 0.08)], "does not back it (p = 0.04"),
        ([(*MIDDLE, 0.01, 0.02)], "test backs it (p = 0.01, q = 0.02)"),
        ([(*RATE, 0.001, 0.001)], "No calibrated test of this r"),
    ],
)
def test_a_test_is_credited_to_its_own_layer_alone(tested, expected):
    assert expected in headlines(time_shift_group=table(["p", "q"], *tested)).backing()


@pytest.mark.parametrize(
    ("high", "q", "expected"),
    [(-0.01, 0.01, "paired test backs it"), (-0.01, 0.2, "may still be"), (0.01, 0.2, "may be")],
)
def test_a_comparison_names_the_better_side_first(high, q, expected):
    contrasts = table(CONTRAST, (*RATE, "model", "net", "best", -0.05, -0.09, high, q))
    (text,) = headlines(contrasts=contrasts).against_next_model()
    assert text.startswith("The model net ")
    assert f"is 0.050 (95% interval {-high:.3f} to 0.090)" in text
    assert expected in text


def test_layer_0_is_a_word_embedding_only_where_the_model_has_one():
    found = headlines(contrasts=table(CONTRAST, (*MIDDLE, "layer", "net", 0, 0.2, 0.1, 0.3, 0.01)))
    assert "than the word embedding (r = 0.300 against 0.100)" in next(
        found.against_embedding(["net"])
    )
    assert "than layer 0 (" in next(found.against_embedding([]))


def test_the_ceiling_is_that_of_the_best_layer_and_names_its_channels():
    rows = table(["ceiling", "ratio"], (*EMBEDDING, 0.5, 0.2), (*MIDDLE, 0.5, 0.6))
    (text,) = headlines(ceiling_group=rows).share_of_ceiling(has_repeats=True)
    assert "whose repeats agree" in text
    assert "reaches 60%" in text
