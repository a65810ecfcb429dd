"""The memory that a fit declares, against the arrays that it really allocates."""

import numpy as np
import pytest

from brainalign.encoding.banded import Band, nested_predictions
from brainalign.encoding.costs import FitSize, banded_mb, is_bordered, ridge_mb
from brainalign.encoding.decomposition import decompose, inner_blocks
from brainalign.encoding.ridge_cache import RIDGE_CACHE
from brainalign.encoding.settings import Search
from shorthand import fit_ridge, peak_mb


@pytest.mark.parametrize("method", ["auto", "himalaya"])
@pytest.mark.parametrize(
    ("size", "n_penalties"),
    [
        (FitSize(600, 20, 3000), 16),
        (FitSize(1000, 150, 300), 100),
        (FitSize(400, 250, 2500), 60),
        (FitSize(200, 1500, 500), 30),
        (FitSize(2500, 300, 500), 16),
        (FitSize(2000, 4, 10), 16),
    ],
    ids=["many channels", "many penalties", "wide", "wider than long", "long", "long and narrow"],
)
def test_the_estimate_covers_the_fit_and_is_of_its_order(size, n_penalties, method):
    rng = np.random.default_rng(0)
    design, targets = (rng.standard_normal((size.samples, n), np.float32) for n in size[1:])
    search = Search(
        penalties=list(np.logspace(-3, 6, n_penalties)), inner_folds=5, penalty_search=method
    )
    used = peak_mb(
        lambda: fit_ridge(design, targets, search.penalties, inner_folds=5, search=method)
    )
    assert used <= ridge_mb(size, search, threads=1) <= 4 * used


@pytest.mark.parametrize("widths", [(256, 4, 4), (40, 40)], ids=["bordered", "plain"])
def test_so_does_that_of_a_banded_fit(widths, monkeypatch):
    monkeypatch.setattr(
        RIDGE_CACHE, "is_enabled", False
    )  # A job that an earlier test ran has set it.
    rng, size = np.random.default_rng(0), FitSize(1500, sum(widths), 500)
    targets, *columns = (rng.standard_normal((1500, n), np.float32) for n in (500, *widths))
    (model, *controls), search = (Band(own, own[:10]) for own in columns), Search(inner_folds=3)

    def fit():
        first = model
        if is_bordered(1500, widths, 3):
            first = model._replace(decomposition=decompose(model.train, inner_blocks(1500, 3)))
        nested_predictions(first, controls, targets, search.penalties, inner_folds=3)

    n_weightings = {1: 3, 2: 9}[len(controls)]
    declared = ridge_mb(size, search, 1) + banded_mb(size, sum(widths[1:]), n_weightings, search)
    used = peak_mb(fit)
    assert used <= declared <= 4 * used
