import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from brainalign.analyses.agreement.compute import agreement_table
from brainalign.analyses.agreement.grid import agreement_page
from brainalign.stats.paired import cluster_interval, t_test_p

NAME = "<b>|*x*"


@pytest.fixture(scope="module")
def table():
    """Planted: a gain in every noun, a loss in one noun alone, no change, and nothing scored."""
    pairs = pd.DataFrame(
        {
            "condition": np.repeat(["even", "one_noun", NAME, "empty"], [200, 200, 6, 2]),
            "subject_noun": [*np.tile(np.repeat(list("abcdefghij"), 20), 2), *[""] * 8],
            "skipped": [""] * 405 + ["too long"] * 3,
        }
    )
    base = np.ones(len(pairs))
    base[0:200:4], base[400], base[405:] = -1, 0, np.nan
    altered = base.copy()
    altered[0:200:4], altered[1:200:40], altered[200:220] = 1, -1, -1
    return agreement_table(pairs, {"base": base, "uniform_2": altered}, q=0.01, seed=0)


def test_counts_with_a_tie_as_wrong(table):
    assert table["n"].tolist() == [200, 200, 200, 200, 5, 5, 0, 0]
    assert table["n_skipped"].tolist() == [0, 0, 0, 0, 1, 1, 2, 2]
    assert table["n_ties"].tolist() == [0, 0, 0, 0, 1, 1, 0, 0]
    np.testing.assert_array_equal(
        table["accuracy"], [0.75, 0.975, 1, 0.9, 0.8, 0.8, np.nan, np.nan]
    )
    assert table["verdict"].tolist() == ["", "gain", "", "loss", "", "", "", ""]


def test_p_and_q_are_the_textbooks(table):
    even, one_noun, same = table.dropna(subset="p").itertuples()
    t = 0.225 / math.sqrt((55 - 200 * 0.225**2) / 199 / 200)
    assert even.p == pytest.approx(2 * stats.t.sf(t, 199), rel=1e-9, abs=0)
    tail = sum(math.comb(55, k) for k in range(6)) / 2**55
    assert (even.n_gained, even.n_lost, even.p_mcnemar) == (
        50,
        5,
        pytest.approx(2 * tail, rel=1e-9, abs=0),
    )
    assert (even.q, one_noun.q, same.q) == pytest.approx(
        (3 * even.p, 1.5 * one_noun.p, 1), rel=1e-9, abs=0
    )
    assert one_noun.q_mcnemar == pytest.approx(1.5 * 2 / 2**20)


def test_a_change_in_one_noun_alone_has_an_interval_that_reaches_zero(table):
    even, one_noun, same = table.dropna(subset="p").itertuples()
    assert 0.2 <= even.change_low < even.change < even.change_high <= 0.25
    assert one_noun.change_low < one_noun.change < one_noun.change_high == 0
    assert [(row.resampled, row.n_resampled) for row in (even, same)] == [
        ("subject nouns", 10), ("pairs", 5),
    ]  # fmt: skip


def test_the_interval_covers_where_the_t_test_misfires():
    rng, nouns = np.random.default_rng(0), np.repeat(np.arange(10), 200)
    covered, rejected = [], []
    for _ in range(500):
        gain = rng.uniform(0, 0.2, 10)[nouns]  # Nouns differ, and the mean change is zero.
        change = (rng.random(len(nouns)) < gain).astype(int) - (rng.random(len(nouns)) < 0.1)
        low, high = cluster_interval(change, nouns, seed=0)
        covered.append(low <= 0 <= high)
        rejected.append(t_test_p(change) <= 0.05)
    assert 0.92 < np.mean(covered) < 0.98
    assert np.mean(rejected) > 0.3


def test_few_nouns_give_no_interval():
    assert np.isnan(cluster_interval(np.arange(70) % 3 - 1, np.arange(70) % 7, seed=0)).all()


def test_two_pairs_that_both_change_prove_nothing():
    assert t_test_p(np.array([1, 1])) == 0.5


def test_the_page_marks_gains_and_losses_and_keeps_names_as_text(table):
    page = agreement_page(table.assign(model="m", items="planted", alteration=""), q=0.01)
    rows = [[cell.strip() for cell in line[2:-2].split(" | ")] for line in page.splitlines()]
    assert ["even", "200", "0", "0.750", "**0.975 ▲**"] in rows
    assert ["one_noun", "200", "0", "1.000", "0.900 ▼"] in rows
    assert [r"\<b\>\|\*x\*", "5", "1", "0.800", "0.800"] in rows
    assert ["Losses", "", "", "", "1"] in rows
