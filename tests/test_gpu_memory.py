"""A GPU that runs out of memory gets smaller batches, and gives the same results."""

import numpy as np
import pytest
import torch

from brainalign.analyses.controls.compute import nested_scores
from brainalign.core.blocks import gpu_batch, with_shrinking_batch
from brainalign.core.devices import resolve_device
from brainalign.core.errors import InputError
from brainalign.core.recording import Recording, searchlights
from brainalign.encoding import fits, ridge, scores
from brainalign.encoding.banded import Band, fit_banded
from brainalign.encoding.costs import FitSize, himalaya_mb
from brainalign.encoding.design import Design
from brainalign.encoding.metrics import searchlight_scorer
from brainalign.encoding.settings import Classification, Search
from brainalign.encoding.trials import draw_trials
from brainalign.models.networks.batches import for_each_batch
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.network import Network
from brainalign.models.text import Text
from mock_gpu import MockGpu
from reference import PENALTIES
from shorthand import embed_words, fit_ridge
from small_study import VOCABULARY

FEW = [1, 100, 10_000]  # penalties
OUT_OF_MEMORY = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")


def test_a_smaller_batch_takes_up_only_what_is_left():
    sequences, done = [(1,), None, *((n, n) for n in range(20)), (1,)], []

    def work(batch, rows, places):
        if len(batch) > 6:
            raise OUT_OF_MEMORY
        assert [batch[place] for place in places] == [sequences[row] for row in rows]
        done.extend(rows)

    for_each_batch(work, sequences, 64)
    assert sorted(done) == [0, *range(2, 23)]


@pytest.mark.parametrize(
    ("error", "expected"), [(OUT_OF_MEMORY, InputError), (RuntimeError("other"), RuntimeError)]
)
def test_hopeless_memory_is_explained_and_other_errors_pass(error, expected):
    def work(_):
        raise error

    with pytest.raises(expected, match=r"set device to cpu|other"):
        with_shrinking_batch(work, 100)


def simulated_fold(n_columns=6, widths=None):
    """A SIMULATED recording of 100 samples and 3,000 channels, and the design of its last fifth."""
    rng = np.random.default_rng(0)
    features = rng.standard_normal((100, n_columns), np.float32)
    data = features[:, :6] @ rng.standard_normal((6, 3000)) + 3 * rng.standard_normal((100, 3000))
    brain = Recording(
        data=data.astype(np.float32),
        runs=np.repeat([0, 1], 50),
        is_constant=np.zeros(3000, bool),
        is_missing=np.zeros(3000, bool),
        positions=np.arange(3000)[:, None],
    )
    samples = np.arange(80), np.arange(80, 100)
    return brain, Design(features[:80], features[80:], *samples, widths=widths)


@pytest.mark.parametrize("n_columns", [6, 90])
def test_a_recording_too_large_for_the_gpu_is_fitted_in_parts(mock_gpu, caplog, n_columns):
    caplog.set_level("INFO", "brainalign")
    (brain, design), search = simulated_fold(n_columns), Search(penalties=FEW, inner_folds=3)
    expected = fits.Fitter(brain, search, "cpu", 1).fit(design)
    mock_gpu.capacity = 0.9 * brain.data.nbytes
    fitter = fits.Fitter(brain, search, "cuda", 1)
    for found in (fitter.fit(design), fitter.fit(design)):
        np.testing.assert_array_equal(found.penalties, expected.penalties)
        np.testing.assert_allclose(found.predicted(), expected.predicted(), atol=1e-4)
    assert caplog.text.count("Trying again in batches of 750") == 1


def test_so_are_its_controls(mock_gpu):
    brain, design = simulated_fold(widths=np.array([4, 2]))
    given = brain, [design], np.zeros(len(brain.runs), int), Search(penalties=FEW, inner_folds=3)
    expected = nested_scores(*given)[:2]
    mock_gpu.capacity = 0.9 * brain.data.nbytes
    np.testing.assert_allclose(nested_scores(*given, "cuda")[:2], expected, atol=1e-4)


def long_problem(n_samples, n_columns, n_channels):
    rng = np.random.default_rng(0)
    design, noise = (
        rng.standard_normal((n_samples, n), np.float32) for n in (n_columns, n_channels)
    )
    return design, noise + design[:, :1] * np.geomspace(0.03, 3, n_channels, dtype=np.float32)


def plain_predictions(design, targets, device, **how):
    return fit_ridge(design, targets, FEW, inner_folds=3, device=device, **how).predict(design)


def banded_predictions(design, targets, device, **how):
    bands, weights = [Band(own, own) for own in np.hsplit(design, 2)], np.array([[1, 0.01], [1, 1]])
    return fit_banded(bands, targets, weights, FEW, 3, device, **how)[0]


@pytest.mark.parametrize("predictions", [plain_predictions, banded_predictions])
@pytest.mark.parametrize(
    ("capacity", "hidden", "expected"),
    [(1e8, 0, "finished"), (1e6, 0, None), (1e6, 1e8, "started")],
    ids=["room", "no room", "room that another program takes"],
)
def test_himalayas_search_is_taken_where_it_fits_and_the_shortcut_where_not(
    mock_gpu, monkeypatch, predictions, capacity, hidden, expected
):
    """Its array of 3 penalties x 500 x 1,000 samples takes 6 MB, and the data 0.07."""
    problem, events = long_problem(1500, 4, 8), [None]

    def watch(module, name):
        def watched(*arguments, **options):
            events.append("started")
            found = solve(*arguments, **options)
            events.append("finished")
            return found

        solve = getattr(module, name)
        monkeypatch.setattr(module, name, watched)

    watch(ridge, "solve_ridge_cv_svd")
    mock_gpu.capacity, mock_gpu.hidden = capacity, hidden
    np.testing.assert_allclose(
        predictions(*problem, "cuda"), predictions(*problem, "cpu"), atol=1e-4
    )
    assert events[-1] == expected
    assert mock_gpu.peak > problem[1].nbytes


@pytest.mark.parametrize("predictions", [plain_predictions, banded_predictions])
def test_an_hour_of_eeg_fits_on_a_small_card(mock_gpu, predictions):
    """himalaya would take 47 GB for each penalty."""
    problem, mock_gpu.capacity = long_problem(3600 * 64, 2, 2), 1e8
    np.testing.assert_allclose(
        predictions(*problem, "cuda"), predictions(*problem, "cpu"), atol=1e-3
    )
    assert not mock_gpu.n_refused


@pytest.mark.parametrize(
    "size", [FitSize(1500, 4, 8), FitSize(150, 100, 3000), FitSize(150, 400, 300)], ids=str
)
def test_the_estimate_of_himalayas_search_covers_it_and_is_of_its_order(size):
    design, targets = long_problem(*size)
    with MockGpu() as card:
        plain_predictions(design, targets, "cuda")
    used = (card.peak - targets.nbytes) / 1e6
    assert used <= himalaya_mb(size, len(FEW), 3) <= 3 * used


def test_a_test_fold_too_large_for_the_gpu_is_scored_on_the_cpu(mock_gpu, caplog):
    brain, design = simulated_fold()
    fit, how = (
        fits.Fitter(brain, Search(), "cpu", 1).fit(design),
        Classification(set_size=2, trials=20),
    )
    mock_gpu.capacity = 0.9 * fit.predicted().nbytes
    expected, found = (
        scores.score_by_channel(brain, lambda *_: fit, [0, 1], [1], 0 * brain.runs, how, device)[
            1
        ].scores
        for device in ("cpu", "cuda")
    )
    np.testing.assert_array_equal([found.accuracy, found.r], [expected.accuracy, expected.r])
    assert caplog.text.count("so the CPU does that") == 1


def test_embedding_batches_shrink(mock_gpu, tiny_bert):
    text = Text(np.random.default_rng(0).choice(VOCABULARY, 400).tolist(), 8)
    on_cpu, on_gpu = (
        Network.load(Checkpoint(str(tiny_bert)), own) for own in ("cpu", resolve_device("cuda"))
    )
    mock_gpu.capacity, mock_gpu.hidden = mock_gpu.used + 1e6, 1e9
    np.testing.assert_allclose(embed_words(on_gpu, text), embed_words(on_cpu, text), atol=1e-5)
    assert mock_gpu.n_refused


@pytest.fixture
def small_gpu(caplog):
    """One that reports all of its memory as free, and grants 150 MB more than is in use."""
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    torch.cuda.empty_cache()
    granted = torch.cuda.memory_reserved() + 150e6
    torch.cuda.set_per_process_memory_fraction(granted / torch.cuda.mem_get_info()[1])
    with caplog.at_level("INFO", "brainalign"):
        yield lambda: caplog.text.count("ran out of memory")
    torch.cuda.set_per_process_memory_fraction(1.0)


def test_ridge_and_searchlight_on_a_small_gpu_equal_the_cpu(small_gpu):
    rng = np.random.default_rng(0)
    design, targets = (rng.standard_normal((200, n), np.float32) for n in (60, 40_000))
    targets += 0.5 * design[:, :1]
    on_cpu, on_gpu = (fit_ridge(design, targets, PENALTIES, device=d) for d in ("cpu", "cuda"))
    assert (n_retries := small_gpu()) > 0
    assert (on_cpu.penalties == on_gpu.penalties).mean() > 0.999
    both = targets[:60], on_cpu.predict(design[:60])
    near = searchlights(np.arange(40_000)[:, None], 2)
    trials = draw_trials(np.zeros(60), 5, 1000, "contiguous", rng)
    expected = searchlight_scorer(near, "cpu")(*both, trials)
    found = searchlight_scorer(near, "cuda")(*(torch.tensor(a).cuda() for a in both), trials)
    assert small_gpu() > n_retries
    np.testing.assert_allclose(found, expected, atol=0.005)
    assert gpu_batch(1e15, 100) == 1


def test_embedding_on_a_small_gpu_equals_the_cpu(small_gpu, tiny_bert):
    text = Text(np.random.default_rng(0).choice(VOCABULARY, 8000).tolist(), 30)
    expected, found = (
        embed_words(Network.load(Checkpoint(str(tiny_bert)), device), text, batch_tokens=10**6)
        for device in ("cpu", "cuda")
    )
    assert small_gpu() > 0
    np.testing.assert_allclose(found, expected, atol=1e-4)
