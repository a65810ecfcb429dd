"""Tests of the change between two networks that judged the same sentence pairs."""

import numpy as np
import scipy

from brainalign.stats.intervals import LEVEL

_RESAMPLES = 10_000
FEWEST_CLUSTERS = 8  # With five, the interval misses twice as often as it should.


def mcnemar_p(change: np.ndarray) -> float:
    """Exact and two-sided. `change` is 1 for each pair gained, -1 for each lost, and else 0."""
    n_changed = np.count_nonzero(change)
    return (
        float(scipy.stats.binomtest(int((change > 0).sum()), n_changed).pvalue)
        if n_changed
        else 1.0
    )


def t_test_p(change: np.ndarray) -> float:
    """Paired and two-sided. Without variance t is undefined, and McNemar's p stands in."""
    if np.ptp(change) == 0:
        return mcnemar_p(change)
    return float(scipy.stats.ttest_1samp(change.astype(float), 0).pvalue)


def cluster_interval(change: np.ndarray, clusters: np.ndarray, seed: int) -> tuple[float, float]:
    """A 95% interval of the mean change, from resampling whole clusters. NaN for too few."""
    cluster_of = np.unique(clusters, return_inverse=True)[1]
    totals = np.column_stack([np.bincount(cluster_of, change), np.bincount(cluster_of)])
    n = len(totals)
    if n < FEWEST_CLUSTERS:
        return np.nan, np.nan
    # Clusters with equal totals are drawn as one kind, so that thousands of them cost little.
    kinds, counts = np.unique(totals, axis=0, return_counts=True)
    sums = np.random.default_rng(seed).multinomial(n, counts / n, _RESAMPLES) @ kinds
    # With ten nouns plain percentiles cover about 90%, so they are widened to Student's t.
    tail = scipy.stats.norm.cdf(np.sqrt(n / (n - 1)) * scipy.stats.t.ppf((1 - LEVEL) / 2, n - 1))
    low, high = np.quantile(sums[:, 0] / sums[:, 1], [tail, 1 - tail])
    return float(low), float(high)
