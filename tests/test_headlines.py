"""The report's opening sentences, from tables with planted values."""

from pathlib import Path

import pandas as pd
import pytest

from brainalign.analyses.overview.headlines import Headlines
from brainalign.report.page import Page

KEYS = ["model", "attention", "layer", "context"]
EMBEDDING, MIDDLE = ("net", "learned", 0, "1"), ("net", "learned", 2, "1")
UNIFORM, RATE = ("net", "uniform", 2, "1"), ("rate", "learned", 0, "1")
CONTRAST = ["contrast", "model_b", "layer_b", "difference", "low", "high", "q"]
CONTROL = ["controls", "unique", "unique_low", "unique_high", "q"]
BEST = ["held_out", "low", "high", "n_candidates"]


def table(columns, *rows):
    whole = pd.DataFrame(rows, columns=KEYS + columns)
    return whole.assign(region="all", region_source="", measure="r")


def headlines(p=0.01, **more):
    group = table(["r"], (*EMBEDDING, 0.1), (*MIDDLE, 0.3), (*UNIFORM, 0.4), (*RATE, 0.15))
    tables = {
        "group": group.assign(r_low=group["r"] - 0.05, r_high=group["r"] + 0.05),
        "best_layers": table(BEST, (*MIDDLE, 0.2, 0.1, 0.3, 2), (*RATE, 0.15, 0.1, 0.2, 1)),
        "time_shift_group": table(
            ["p_familywise"], (*UNIFORM, 0.001), (*MIDDLE, p), (*RATE, 0.001)
        ),
    }
    page = Page(Path(), chosen=pd.DataFrame([MIDDLE, RATE], columns=KEYS), layered={"net"})
    return Headlines(tables | more, page)


def test_the_first_finding_is_one_sentence_on_r_its_test_and_its_control():
    found = headlines(controls_group=table(CONTROL, (*MIDDLE, "rate", 0.02, 0.01, 0.03, 0.001)))
    assert found.first_finding() == (
        "Over all scored channels, the best layer of net predicts held-out data at r = 0.200 (95% "
        "interval 0.100 to 0.300), which passes the time-shift test (p = 0.01, allowing for the "
        "choice among 3 feature sets), and layer 2 of net with 1 word of context adds an R² of "
        "0.0200 (95% interval 0.0100 to 0.0300) to word rate."
    )
    assert "context, whose own r is 0.300" in next(found.choice_of_layer())


@pytest.mark.parametrize(
    ("p", "gain"),
    [
        (0.01, (-0.002, -0.003, -0.001, 1)),
        (0.01, (0.02, 0.001, 0.04, 0.2)),
        (0.2, (0.02, 0.01, 0.03, 0.001)),
    ],
)
def test_a_gain_needs_its_interval_its_q_and_the_test_and_a_cost_is_never_quoted(p, gain):
    text = headlines(p, controls_group=table(CONTROL, (*MIDDLE, "rate", *gain))).first_finding()
    assert text.endswith("is not shown to add anything to word rate.")
    assert "R²" not in text


def test_the_first_finding_is_about_a_model_even_where_its_rival_scores_higher():
    best = table(BEST, (*MIDDLE, 0.1, 0, 0.2, 2), (*RATE, 0.15, 0.1, 0.2, 1))
    controls = table(CONTROL, (*MIDDLE, "rate", 0, 0, 0, 1))
    assert "layer of net" in headlines(best_layers=best, controls_group=controls).first_finding()


def test_with_one_fold_the_highest_r_is_said_to_be_picked():
    found = headlines(best_layers=table(BEST))
    assert "r = 0.300 (95% interval 0.250 to 0.350)" in found.first_finding()
    assert "picked for that r" in next(found.choice_of_layer())


def test_a_test_is_credited_to_its_own_layer_alone():
    tested = table(["p_familywise"], (*UNIFORM, 0.001), (*EMBEDDING, 0.001))
    assert "which was not tested" in headlines(time_shift_group=tested).first_finding()


@pytest.mark.parametrize(
    ("high", "q", "expected"),
    [
        (-0.01, 0.01, "predicts better"),
        (-0.01, 0.2, "chance among so many"),
        (0.01, 0.2, "chance."),
    ],
)
def test_a_comparison_names_the_better_side_first(high, q, expected):
    contrasts = table(CONTRAST, (*RATE, "model", "net", "best", -0.05, -0.09, high, q))
    (text,) = headlines(contrasts=contrasts).against_next_model()
    assert text.startswith("The model net ")
    assert f"by 0.050 in r (95% interval {-high:.3f} to 0.090)" in text
    assert expected in text
    assert not list(headlines(0.2, contrasts=contrasts).against_next_model())


def test_layer_0_is_a_word_embedding_only_where_the_model_has_one():
    found = headlines(contrasts=table(CONTRAST, (*MIDDLE, "layer", "net", 0, 0.2, 0.1, 0.3, 0.01)))
    assert "than the word embedding, by 0.200" in next(found.against_embedding(["net"]))
    assert "than layer 0," in next(found.against_embedding([]))


def test_the_ceiling_is_that_of_the_best_layer_and_names_its_channels():
    columns = ["ceiling", "ratio", "r_low", "r_high"]
    rows = table(columns, (*EMBEDDING, 0.5, 0.2, 0, 0.2), (*MIDDLE, 0.5, 0.6, 0.2, 0.4))
    (text,) = headlines(ceiling_group=rows).share_of_ceiling(has_repeats=True)
    assert text.startswith("Where the repeats agree")
    assert "reaches 60% (95% interval 40% to 80%)" in text
