"""The report's viewer of a surface, in a browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from brainalign.core.geometry import Surface
from brainalign.report.cortex import BrainMap
from brainalign.report.inflated import fsaverage5
from brainalign.report.page import Page
from brainalign.report.viewer import views
from browser import opened, reading, written


def test_a_click_on_a_surface_finds_the_vertex_that_faces_the_reader(tmp_path):
    """The maps hold each vertex's coordinates, and the camera looks from the left at first."""
    x, y, _ = fsaverage5()["inflated"].parts["left"].coordinates.T
    maps = [BrainMap("planted", name, values) for name, values in [("y", y), ("x", x)]]
    regions = np.where(y > 0, "<b>front</b>", "back").tolist()
    content, surface = Page(tmp_path), Surface(["lh"], [len(x)], [""])
    content.sections["views"] = list(views(maps, surface, "fsaverage5", regions, "simulated"))
    # A phone's screen is quick to draw without a graphics card.
    with opened(written(content), viewport={"width": 400, "height": 600}, has_touch=True) as page:
        canvas = page.frame_locator("#brain").locator(".gl-container canvas")
        box = canvas.bounding_box()
        for press, across, region in [
            (canvas.tap, 0.35, "<b>front</b>"),
            (canvas.click, 0.65, "back"),
        ]:
            press(position={"x": across * box["width"], "y": box["height"] / 2})
            expect(page.locator("#reading")).to_contain_text(region)
            value, _, place = reading(page, "y")
            vertex = int(place.removeprefix("vertex "))
            assert value == pytest.approx(y[vertex], abs=1e-3)
            assert x[vertex] < np.median(x)
        box = canvas.bounding_box()
        page.mouse.down()
        # A drag turns the brain, and picks nothing.
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        page.mouse.up()
        eye = "canvas => canvas.closest('#surface-plot').layout.scene.camera.eye.y"
        assert abs(turned := canvas.evaluate(eye)) > 0.1
        page.select_option("#map", index=1)
        assert reading(page, "x") == (pytest.approx(x[vertex], abs=1e-3), "back", place)
        assert canvas.evaluate(eye) == pytest.approx(turned)
