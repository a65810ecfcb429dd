"""What is compared, and on which side it is drawn."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from nibabel.affines import apply_affine, from_matvec

from brainalign.analyses.accuracy.by_region import explained_channels
from brainalign.analyses.accuracy.comparison import choose
from brainalign.core.errors import InputError
from brainalign.core.geometry import Surface
from brainalign.io.tsv import read_tsv, write_tsv
from brainalign.report.cortex import word_against_context
from brainalign.report.inflated import fsaverage5, side_view
from brainalign.report.style import BLUE, VERMILLION
from test_regions import volume_of


def places_of(figure, colour):
    """How far across its panel's row each pixel of the colour lies, above the legend."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[:-45, :, :3] / 255
    return np.nonzero(np.abs(pixels - to_rgb(colour)).max(axis=2) < 0.03)[1] / pixels.shape[1]


@pytest.mark.parametrize(("space", "x_step"), [("MNI", 8), ("MNI", -8), ("", 8), ("", -8)])
def test_a_blob_in_the_left_hemisphere_is_drawn_on_the_left(space, x_step):
    inside = np.ones((21, 25, 19), bool)
    affine = from_matvec(np.diag([x_step, 8, 8]), [-10 * x_step, -112, -60])
    places = apply_affine(affine, np.argwhere(inside))
    codes = 2 * (np.linalg.norm(places - (-56, -24, 4), axis=1) < 25)
    figure = word_against_context({"": codes}, volume_of(inside, affine), space, "")
    across = places_of(figure, VERMILLION)
    assert len(across) > 200
    assert not len(places_of(figure, BLUE))
    if space:
        assert across.max() < 0.5
    else:
        panels = [axes.get_position() for axes in figure.subfigs[0].axes]
        assert all(
            any(box.x0 - 0.002 < x < (box.x0 + box.x1) / 2 for box in panels) for x in set(across)
        )


def test_on_fsaverage_each_hemisphere_keeps_its_side():
    surface = Surface(["lh", "rh"], [40962] * 2, ["", ""])
    figure = word_against_context({"": np.repeat([2, 1], 40962)}, surface, "fsaverage6", "")
    assert places_of(figure, VERMILLION).max() < 0.51
    assert places_of(figure, BLUE).min() > 0.49


@pytest.mark.parametrize(
    ("side", "view", "place", "half"),
    [
        ("left", "lateral", (-50, 30, 10), 0),  # The inferior frontal gyrus, with the nose left
        ("right", "lateral", (50, 30, 10), 1),
        ("left", "medial", (-5, -60, 40), 0),  # The precuneus, with the nose right
        ("right", "medial", (5, -60, 40), 1),
    ],
)
def test_a_place_shows_in_its_own_view_and_half_of_the_hemisphere(side, view, place, half):
    distances = np.linalg.norm(fsaverage5()["pial"].parts[side].coordinates - place, axis=1)
    values, scale = np.where(distances < 10, 1, np.nan), {"cmap": "Reds", "vmin": 0, "vmax": 1}
    for own in ("lateral", "medial"):
        picture = side_view(values, side, own, scale)
        across = np.nonzero(picture[..., 0] > picture[..., 1])[1] / picture.shape[1]
        assert set((2 * across).astype(int)) == ({half} if own == view else set())


def grid(**depths):
    rows = [
        (model, "learned", layer, context)
        for model, depth in depths.items()
        for layer in range(depth + 1)
        for context in (["1", "5", "10", "40"] if depth else ["1"])
    ]
    return pd.DataFrame(rows, columns=["model", "attention", "layer", "context"])


def test_the_papers_layers_are_compared_unless_the_config_names_others():
    group = grid(bert=12, xl=18, elmo=2, rate=0)
    assert [choice[1:] for choice in choose(group, None, None)] == [
        (7, "10", True), (10, "10", True), (1, "10", True), (0, "1", False),
    ]  # fmt: skip
    assert [choice[1:3] for choice in choose(group, {"xl": 3}, 40)][:2] == [(7, "40"), (3, "40")]
    with pytest.raises(InputError, match=r"figures\.layer: elmo has no layer 7"):
        choose(group, 7, None)


def test_a_long_table_keeps_one_type_of_context(tmp_path):
    contexts = ["full"] + [10] * 600_000
    write_tsv(pd.DataFrame({"context": contexts, "r": 0}), tmp_path / "a.tsv")
    assert set(read_tsv(tmp_path / "a.tsv")["context"]) == {"full", "10"}


def test_a_panel_without_bars_says_why():
    rows = pd.DataFrame({"compared": ["weak", "strong"], "percent": [0, 40], "percent_sem": 0})
    rows = rows.assign(region="all", region_source="", explained_by="both")
    weak, strong = explained_channels(rows, "").axes
    assert [text.get_text() for text in weak.texts] == ["No channel is explained"]
    assert not strong.texts
