"""One-line ways into the fit and the networks, for tests and benchmarks."""

import tracemalloc

from brainalign.encoding.ridge import Ridge


def peak_mb(work):
    """Of the arrays that it allocates."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def fit_ridge(design, targets, penalties, *, batch_size=None, **options):
    return Ridge(design, penalties, **options).fit(targets, batch_size)


def embed_words(network, text, *how, **more):
    """The learned layers, from 0."""
    return embed_words_altered(network, text, None, *how, **more)


def embed_words_altered(network, text, uniform, *how, **more):
    """The altered layers, from 1."""
    # Not above, since PyTorch would count towards the memory of the ridge's benchmarks.
    from brainalign.models.networks.hidden_states import embed_variants

    return list(embed_variants(network, text, [uniform], *how, **more)[0].values())
