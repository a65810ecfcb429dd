import numpy as np
import pytest
import torch
from himalaya.backend import get_backend
from himalaya.ridge import RidgeCV
from himalaya.scoring import r2_score
from scipy.stats import zscore

import reference
from brainalign.core import devices
from brainalign.core.arrays import on_device, to_numpy
from brainalign.core.errors import InputError
from brainalign.core.scaling import training_rows
from brainalign.encoding.ridge_cache import RIDGE_CACHE
from reference import PENALTIES
from shorthand import fit_ridge

SEARCHES = ["shortcut", "himalaya"]


def problem(n_samples, n_columns, repeats=1, n_channels=60):
    """Correlated columns, and channels from pure noise to a strong signal."""
    rng = np.random.default_rng(0)
    design = rng.standard_normal((n_samples + 30, n_columns))
    design = np.tile(design + np.roll(design, 1, axis=1), repeats)
    design[::17] = 0  # Samples without words are all alike.
    strength = np.linspace(-0.5, 2, n_channels).clip(0) / np.sqrt(design.shape[1])
    signal = design @ rng.standard_normal((design.shape[1], n_channels)) * strength
    targets = zscore((signal + rng.standard_normal(signal.shape))[:n_samples])
    return [part.astype(np.float32) for part in (zscore(design[:n_samples]), targets, design[-30:])]


@pytest.fixture(
    scope="module",
    params=[(153, 12), (153, 6, 2), (153, 40), (60, 58), (83, 200), (83, 10, 12)],
    ids=["narrow", "repeated columns", "medium", "nearly square", "wide", "wide of low rank"],
)
def solved(request):
    design, targets, held_out = problem(*request.param)
    return design, targets, held_out, *reference.ridge(design, targets)


def assert_equals_reference(fit, solved):
    _, targets, held_out, loss, penalties, weights = solved
    # Penalties far below the smallest eigenvalue are one model, and any of them will do.
    chosen_loss = loss[np.searchsorted(PENALTIES, fit.penalties), np.arange(targets.shape[1])]
    np.testing.assert_allclose(chosen_loss, loss.min(0), rtol=1e-4)
    assert (fit.penalties == penalties)[penalties > 1].all()
    expected = held_out @ weights
    scale = np.abs(expected).max(0)
    np.testing.assert_allclose(fit.predict(held_out) / scale, expected / scale, atol=2e-3)


@pytest.mark.parametrize("spectrum", ["falling", "equal", "nearly equal", "of low rank"])
def test_a_long_design_gets_the_penalties_of_the_plain_way(spectrum, array_device):
    """Its search divides by differences of eigenvalues, which must not vanish."""
    rng, n_columns = np.random.default_rng(0), 260
    blocks = [np.linalg.qr(rng.standard_normal((300, n_columns)))[0] * 17 for _ in range(3)]
    design = {
        "falling": rng.standard_normal((900, n_columns)) / np.arange(1, n_columns + 1),
        "equal": np.vstack(blocks),
        "nearly equal": np.vstack(blocks) + 1e-4 * rng.standard_normal((900, n_columns)),
        "of low rank": np.tile(rng.standard_normal((900, 65)), 4),
    }[spectrum]
    design = np.float32(design @ np.linalg.qr(rng.standard_normal((n_columns, n_columns)))[0])
    signal = zscore(design @ rng.standard_normal((n_columns, 30))) * np.linspace(0, 3, 30)
    targets = np.float32(zscore(signal + rng.standard_normal(signal.shape)))
    fit = fit_ridge(
        design, targets, PENALTIES, inner_folds=3, search="shortcut", device=array_device
    )

    def solved(rows, penalty):
        x = design[rows].astype(float)
        return np.linalg.solve(x.T @ x + penalty * np.eye(n_columns), x.T @ targets[rows])

    tests = [np.arange(900) // 300 == fold for fold in range(3)]
    gains = [
        np.mean([r2_score(targets[own], design[own] @ solved(~own, penalty)) for own in tests], 0)
        for penalty in PENALTIES
    ]
    chosen = np.choose(np.searchsorted(PENALTIES, fit.penalties), gains)
    np.testing.assert_allclose(chosen, np.max(gains, axis=0), atol=1e-5)
    for penalty in np.unique(fit.penalties):
        own, expected = fit.penalties == penalty, design @ solved(slice(None), penalty)
        np.testing.assert_allclose(fit.predict(design)[:, own], expected[:, own], atol=2e-3)


@pytest.mark.parametrize("search", SEARCHES)
def test_fit_equals_scikit_learn(solved, search, array_device):
    design, targets = solved[:2]
    fit = fit_ridge(design, targets, PENALTIES, search=search, device=array_device)
    assert_equals_reference(fit, solved)
    assert (fit.dual_design is not None) == (design.shape[1] > design.shape[0])
    assert get_backend().name == "numpy"


@pytest.mark.parametrize("n_columns", [5, 40])
def test_a_design_that_is_zero_but_for_one_inner_fold(n_columns):
    design, targets, _ = problem(150, n_columns)
    design[15:] = 0
    fit = fit_ridge(design, targets, [1, 10])
    expected = np.linalg.solve(design.T @ design + 10 * np.eye(n_columns), design.T @ targets)
    np.testing.assert_allclose(fit.coefficients, expected, atol=1e-5)


def test_training_rows_are_the_same_on_each_device(array_device):
    values, runs, train = problem(150, 5)[1], np.repeat([0, 1], 75), np.r_[:40, 60:150]
    expected = reference.split_and_scale(values, runs, train, train)[0]
    values[:, 0], expected[:, 0] = 0.1, 0
    found = training_rows(on_device(values, array_device), runs, train)
    np.testing.assert_allclose(to_numpy(found), expected, atol=1e-5)


def test_both_searches_agree_with_each_other_and_with_ridgecv():
    design, targets, _ = problem(300, 40, n_channels=500)
    shortcut, himalaya = (fit_ridge(design, targets, PENALTIES, search=name) for name in SEARCHES)
    model = RidgeCV(PENALTIES, cv=10, solver_params={"score_func": r2_score})
    model.fit(design.astype(float), targets.astype(float))
    assert len(set(shortcut.penalties)) >= 4
    np.testing.assert_array_equal(shortcut.penalties, himalaya.penalties)
    np.testing.assert_allclose(shortcut.penalties, model.best_alphas_, rtol=1e-6)
    np.testing.assert_allclose(shortcut.coefficients, himalaya.coefficients, atol=1e-5)
    np.testing.assert_allclose(shortcut.coefficients, model.coef_, atol=1e-5)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(("batch_size", "threads"), [(1, 1), (7, 3)])
def test_batch_size_and_threads_change_nothing(search, batch_size, threads):
    design, targets, _ = problem(153, 12)
    whole = fit_ridge(design, targets, PENALTIES, search=search)
    parts = fit_ridge(
        design, targets, PENALTIES[::-1], search=search, batch_size=batch_size, threads=threads
    )
    np.testing.assert_array_equal(parts.penalties, whole.penalties)
    np.testing.assert_allclose(parts.coefficients, whole.coefficients, atol=1e-6)


def test_a_flat_inner_fold_does_not_decide_the_penalty():
    design, targets, _ = problem(150, 12)
    targets[:15] = 0.1
    shortcut, himalaya = (fit_ridge(design, targets, PENALTIES, search=name) for name in SEARCHES)
    np.testing.assert_allclose(shortcut.coefficients, himalaya.coefficients, atol=1e-5)
    assert shortcut.penalties[-10:].max() <= 100


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("n_columns", [20, 120])
def test_collinear_columns_get_the_smallest_weights_that_fit(search, n_columns):
    rng = np.random.default_rng(0)
    design = rng.standard_normal((100, 5)) @ rng.standard_normal((5, n_columns))
    targets = design[:, :8] + 0.1 * rng.standard_normal((100, 8))
    fit = fit_ridge(design.astype(np.float32), targets.astype(np.float32), [1e-6], search=search)
    weights = fit.predict(np.eye(n_columns))
    np.testing.assert_allclose(weights, np.linalg.pinv(design) @ targets, atol=1e-5)


def test_without_a_gpu_auto_is_the_cpu_and_cuda_is_an_error(monkeypatch):
    monkeypatch.setattr(devices, "_has_nvidia_driver", lambda: False)
    assert devices.resolve_device("auto") == "cpu"
    with pytest.raises(InputError, match=r"device: cuda .* set device to auto or cpu"):
        devices.resolve_device("cuda")


def test_with_a_gpu_auto_is_cuda_unless_torch_cannot_use_it(monkeypatch, caplog):
    monkeypatch.setattr(devices, "_has_nvidia_driver", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (9, 0))
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_90"])
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    assert [devices.resolve_device(name) for name in ("auto", "cpu")] == ["cuda", "cpu"]
    monkeypatch.setattr(torch.version, "cuda", None)
    assert devices.resolve_device("auto") == "cpu"
    assert "CPU build of PyTorch" in caplog.text


def test_a_kept_ridge_serves_only_the_same_design_and_search(monkeypatch):
    monkeypatch.setattr(RIDGE_CACHE, "is_enabled", True)
    monkeypatch.setattr(RIDGE_CACHE, "_megabytes", 0)
    design = np.random.default_rng(0).standard_normal((60, 4), np.float32)
    usual = {"design": design, "penalties": [1, 10], "inner_folds": 3, "moments": None}
    kept = RIDGE_CACHE.ridge(**usual)
    assert RIDGE_CACHE.ridge(**usual | {"design": design.copy()}) is kept
    changes = [
        {"design": design[::-1]},
        {"design": design.reshape(40, 6)},
        {"penalties": [1, 100]},
        {"inner_folds": 4},
        {"moments": np.arange(60) // 2},
        {"search": "himalaya"},
    ]
    assert [own for own in changes if RIDGE_CACHE.ridge(**usual | own) is kept] == []
