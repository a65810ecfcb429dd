"""The memory that a fit declares, against the arrays that it really allocates."""

import tracemalloc

import numpy as np
import pytest

from brainalign.encoding.costs import FitSize, ridge_mb
from brainalign.encoding.settings import Search
from shorthand import fit_ridge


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
    tracemalloc.start()
    try:
        fit_ridge(design, targets, search.penalties, inner_folds=5, search=method)
        used = tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
    assert used <= ridge_mb(size, search, threads=1) <= 4 * used
