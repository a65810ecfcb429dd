"""Several feature sets as one model, on SIMULATED recordings."""

import numpy as np
import pytest
from himalaya.ridge import solve_group_ridge_random_search
from himalaya.scoring import r2_score
from scipy.optimize import minimize
from scipy.stats import zscore
from sklearn.linear_model import Ridge as PlainRidge
from sklearn.model_selection import KFold, cross_val_predict

from brainalign.core.errors import InputError
from brainalign.core.recording import Recording
from brainalign.encoding.design import Design
from brainalign.encoding.fits import Fitter
from brainalign.encoding.joining import band_weights, convex_weights
from brainalign.encoding.ridge import Ridge
from brainalign.encoding.settings import Search
from many_stories import MINE, r_of, table, write_stories
from plain_study import LENGTH
from tasks import run_tasks

GRID, WIDTHS, N_TRAIN = [1.0, 10.0, 100.0, 1e3, 1e4], [5, 40, 3], 300


def fitted(method, device="cpu"):
    """Some channels follow the first part, some the second, and some both."""
    rng = np.random.default_rng(0)
    x = np.float32(zscore(rng.standard_normal((2, N_TRAIN, sum(WIDTHS))), axis=1))
    strengths = np.repeat(rng.random((3, 40)) * [[0.5], [0.15], [0]], WIDTHS, axis=0)
    y = x @ (rng.standard_normal(strengths.shape) * strengths)
    y = np.float32(zscore(y + rng.standard_normal(y.shape), axis=1))
    brain = Recording(np.vstack(y), np.repeat([0, 1], N_TRAIN), *np.zeros((2, 40), bool))
    design = Design(
        *x, *np.arange(2 * N_TRAIN).reshape(2, -1), parts=np.array(WIDTHS), method=method
    )
    return x, y, Fitter(brain, Search(penalties=GRID, inner_folds=5), device, 1).fit(design)


def test_banded_is_himalayas_over_the_same_weights(array_device):
    x, y, fit = fitted("banded", array_device)
    bands = np.hsplit(x[0].astype(float), np.cumsum(WIDTHS)[:-1])
    _, weights, _ = solve_group_ridge_random_search(
        bands,
        y[0].astype(float),
        n_iter=band_weights(3) + 1e-12,
        alphas=np.array(GRID),
        score_func=r2_score,
        cv=KFold(5),
        return_weights=True,
        progress_bar=False,
    )
    is_same = np.abs(fit.predicted() - x[1] @ weights).max(axis=0) < 2e-3
    assert is_same.mean() >= 0.95  # Two candidates can tie within rounding.
    assert r_of(fit.predicted(), x[1] @ weights).min() > 0.99


@pytest.mark.parametrize("method", ["banded", "concatenated", "stacked"])
def test_the_parts_add_up_to_r_and_a_useless_one_gets_none(method, array_device):
    _, y, fit = fitted(method, array_device)
    np.testing.assert_allclose(fit.part_r.sum(axis=0), r_of(fit.predicted(), y[1]), atol=1e-5)
    first, second, useless = fit.part_r.mean(axis=1)
    assert min(first, second) > 0.08 > 0.01 > abs(useless)


def test_stacking_mixes_honest_predictions_by_the_least_error():
    x, y, _ = fitted("stacked")
    ridge = Ridge(x[0], [30.0], inner_folds=5)
    expected = cross_val_predict(PlainRidge(30, fit_intercept=False), x[0], y[0], cv=KFold(5))
    np.testing.assert_allclose(ridge.held_out(y[0], ridge.fit(y[0])), expected, atol=1e-4)
    errors = np.random.default_rng(0).standard_normal((20, 6, 4))
    products = errors.transpose(0, 2, 1) @ errors
    for own, found in zip(products, convex_weights(products), strict=True):
        best = minimize(
            lambda w, own=own: w @ own @ w,
            np.full(4, 0.25),
            bounds=[(0, 1)] * 4,
            constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
            tol=1e-12,
        )
        np.testing.assert_allclose(found, best.x, atol=1e-4)


@pytest.mark.parametrize("test_runs", [["e", "b"], None])
def test_a_study_reports_each_parts_share(tmp_path, test_runs):
    config, _ = write_stories(tmp_path)
    config["encoding"] |= {"test_runs": test_runs, "keep_fits": False}
    config["models"] |= LENGTH | {"both": {"kind": "joined", "parts": ["mine", "length"]}}
    config |= {"controls": ["rate"], "significance": {"time_shift": ["both"]}, "rsa": {"items": 50}}
    run_tasks(tmp_path, config, *([] if test_runs else ["parts", "tables"]))
    r, parts = table(tmp_path, "scores").set_index("model")["r"], table(tmp_path, "parts")
    assert r["both"] == pytest.approx(r["mine"], abs=0.02)
    assert parts["r_part"].sum() == pytest.approx(r["both"], abs=1e-5)
    assert parts["share"].tolist() == pytest.approx([1, 0], abs=0.03)
    assert parts["part"].tolist() == ["mine, layer 0, 1 word", "length, layer 0"]


def test_a_useless_wide_part_dilutes_no_analysis_of_a_banded_model(tmp_path):
    config, truth = write_stories(tmp_path, noise=2)
    n_words = sum(len(own[0]) for own in truth.values())
    np.save(tmp_path / "junk.npy", np.random.default_rng(1).standard_normal((n_words, 60)))
    config["models"] |= LENGTH | {
        "junk": {"kind": "imported", "source": "junk.npy", "components": None},
        "both": {"kind": "joined", "parts": ["mine", "junk"]},
    }
    config |= {"controls": {"features": ["rate"], "for": ["both", "mine"]}}
    run_tasks(
        tmp_path, config | {"shared": {"a": ["both", "length"]}}, "control_tables", "shared_table"
    )
    joined, alone = table(tmp_path, "controls")["r_model"]
    assert joined == pytest.approx(alone, abs=0.02)
    shared = table(tmp_path, "shared").iloc[0]
    assert shared["accuracy_joint"] == pytest.approx(shared["accuracy_first"], abs=0.03)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (["mine", "other"], "other is not under models"),
        (["mine", "mine"], "listed twice"),
        (["mine", "both"], "joined itself"),
        (["mine"], r"models\.both\.parts"),
    ],
)
def test_wrong_parts_are_refused(tmp_path, parts, message):
    config, _ = write_stories(tmp_path)
    with pytest.raises(InputError, match=message):
        run_tasks(
            tmp_path, config | {"models": MINE | {"both": {"kind": "joined", "parts": parts}}}
        )
