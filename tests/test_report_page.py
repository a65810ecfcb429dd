"""The report's tables and brain viewer in a browser, on simulated parcels and planted maps."""

import re

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from nibabel.affines import apply_affine
from playwright.sync_api import expect

import brainalign
from brainalign.analyses.accuracy.displayed import DisplayedBrain
from brainalign.core.regions import Regions
from brainalign.io.stored_inputs import save_regions
from brainalign.report import page as page_module
from brainalign.report.bibtex import bibtex
from brainalign.report.cortex import BrainMap, brain_maps
from brainalign.report.page import Page
from brainalign.study.arguments import Group
from browser import go_away_and_back, opened, reading, written
from small_study import AFFINE, read_table
from tasks import run_tasks, stale_tasks
from test_regions import volume_of

# 24 parcels of 2 x 2 x 2 voxels, whose labels are not their places in the recording
ATLAS = np.kron(10 + 3 * np.arange(24).reshape(4, 3, 2), np.ones((2, 2, 2))).astype(np.int16)
LABELS, BEST = np.unique(ATLAS), [70, 55, 79]


@pytest.fixture(scope="module")
def parcels(tmp_path_factory):
    """Three parcels beyond the first twelve follow word rate, the first of `BEST` most closely."""
    folder, rng = tmp_path_factory.mktemp("study") / "river", np.random.default_rng(0)
    folder.mkdir()
    onsets = np.sort(rng.uniform(0, 300, 500)).round(2)
    words = pd.DataFrame({"word": rng.choice(["a", "boat", "river"], 500), "onset": onsets})
    words.to_csv(folder / "story.tsv", sep="\t", index=False)
    nib.Nifti1Image(ATLAS, AFFINE).to_filename(folder / "atlas.nii")
    gains = np.zeros(len(LABELS))
    gains[np.searchsorted(LABELS, BEST)] = 2, 0.7, 0.35
    rate = np.roll(np.bincount((onsets // 2).astype(int), minlength=150), 2)
    for subject in ("s1", "s2"):
        np.save(folder / f"{subject}.npy", np.outer(rate, gains) + rng.standard_normal((150, 24)))
    dataset = {"words": "story.tsv", "recordings": "{subject}.npy", "labels": "atlas.nii", "tr": 2}
    config = {
        "dataset": {"kind": "files", **dataset, "trim": [0, 0]},
        "models": {"rate": {"kind": "properties", "properties": ["rate"]}},
        "scoring": {"trials": 20},
        "figures": {"threshold": 0.65},
    }
    run_tasks(folder, config)
    return folder, config


@pytest.fixture(scope="module")
def browser_page(parcels):
    with opened(parcels[0] / "results/report.html") as page:
        yield page


@pytest.fixture
def page(browser_page):
    browser_page.set_viewport_size({"width": 1000, "height": 800})
    browser_page.reload()
    return browser_page


def part(page, heading):
    return page.locator("#evidence details", has=page.get_by_role("heading", name=heading))


def test_sorting_finds_the_best_of_all_regions(page):
    table = part(page, "Time-shift test")
    for _ in range(2):
        table.get_by_role("button", name="r", exact=True).click()
    regions = table.locator("td:nth-child(2)").all_inner_texts()
    assert regions[:3] == list(map(str, BEST))
    assert set(regions) == {"all", *map(str, LABELS)}
    assert not table.locator(".omitted").count()


def test_a_table_without_room_keeps_whole_feature_sets_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(page_module, "_MOST_ROWS", 11)
    sets = pd.MultiIndex.from_product([range(4), ["all", "a", "b", "c"]], names=["layer", "region"])
    rows = sets.to_frame(index=False).assign(model="net", attention="learned", context="1")
    (content := Page(tmp_path)).show_by_region("Scores", rows, {}, "", tmp_path / "scores.tsv")
    assert [row[1] for row in content.evidence[0].rows[1:]] == ["all", *"abc"] * 2 + ["all"] * 2
    text = written(content).read_text()
    assert "For the last 2 of the 4 feature sets, it has only the region all." in text


def test_the_menu_and_the_filter_keep_their_effect_on_the_way_back(page):
    rows = part(page, "Time-shift test").locator("tbody tr:visible")
    part(page, "Time-shift test").get_by_label("Filter the rows").fill("all")
    for index in (1, 2):
        page.select_option("#map", index=index)
        reading(page, measure := page.input_value("#map").partition(":")[0])
    assert measure == "Accuracy less 0.5"
    picture = page.frame_locator("#brain").locator("#overlayImg")
    drawn = picture.get_attribute("src")
    go_away_and_back(page)
    expect(page.locator("#map")).to_have_value(re.compile(measure))
    expect(picture).to_have_attribute("src", drawn)
    expect(rows).to_have_count(1)
    page.go_back()  # A change of map is no step in the browser's history.
    assert page.url == "about:blank"
    page.go_forward()


def test_a_click_gives_the_value_and_the_region_and_outlasts_a_change_of_map(parcels, page):
    scores = read_table(parcels[0] / "results", "group").set_index("region")
    assert reading(page, "Pearson r")[1] == str(BEST[0])  # It opens at the peak.
    canvas, found = page.frame_locator("#brain").locator("canvas"), set()
    size = canvas.bounding_box()
    for across, down in [(0.03, 0.3), (0.2, 0.6), (0.35, 0.3), (0.6, 0.6), (0.7, 0.2), (0.95, 0.7)]:
        before = page.locator("#reading").inner_text()
        canvas.click(position={"x": across * size["width"], "y": down * size["height"]})
        expect(page.locator("#reading")).not_to_have_text(before)
        value, region, place = reading(page, "Pearson r")
        voxel = apply_affine(np.linalg.inv(AFFINE), list(map(int, re.findall(r"-?\d+", place))))
        assert region == str(ATLAS[tuple(voxel.round().astype(int))])
        assert value == pytest.approx(scores.loc[region, "r"], abs=6e-4)
        found.add(region)
    assert len(found) > 3
    page.select_option("#map", index=2)
    accuracy = pytest.approx(scores.loc[region, "accuracy"] - 0.5, abs=6e-4)
    assert reading(page, "Accuracy less 0.5") == (accuracy, region, place)


def test_on_a_phone_a_table_says_that_it_scrolls_and_keeps_its_labels(page):
    table = part(page, "Time-shift test")
    expect(table.get_by_text("Scroll sideways")).to_be_hidden()
    page.set_viewport_size({"width": 360, "height": 700})
    expect(table.get_by_text("Scroll sideways")).to_be_visible()
    cells = table.locator("tbody tr").first.locator("td")
    edges = "cells => cells.map(cell => Math.round(cell.getBoundingClientRect().left))"
    before = cells.evaluate_all(edges)
    table.locator(".scroll").evaluate("box => box.scrollTo(1000, 0)")
    after = cells.evaluate_all(edges)
    assert after[:2] == before[:2]
    assert after[2] < before[2]
    assert before[2] <= after[-1] < 360


def test_the_title_and_the_methods_are_those_of_this_study(parcels, page):
    assert page.title() == "river: rate on fMRI of 2 subjects | brainalign"
    methods = page.locator("#methods").inner_text()
    assert "counted as explained if its accuracy was 0.65 or more" in methods
    (n_made,) = set(read_table(parcels[0] / "results", "time_shift")["n_shifts"])
    assert n_made < 150  # The recording has no more, though the config allows 1,000.
    assert f"in {n_made} ways" in methods
    assert "(Barber and Candès, 2015)" in page.locator("#findings").text_content()
    entries = (parcels[0] / "results/references.bib").read_text(encoding="ascii")
    assert "@article{barber2015,\n  author = {Barber, R. F. and Cand{\\`{e}}s, E. J.}," in entries


def test_bibtex_spells_accents_as_latex_does():
    entry = bibtex(["Hjortkjær, J., & Schmälzle, R. (2020). Šum. ACL."])
    assert r"author = {Hjortkj{\ae}r, J. and Schm{\"{a}}lzle, R.}" in entry
    assert r"title = {{{\v{S}}um}}" in entry


def test_a_figures_table_names_parcels_as_the_others_do(parcels):
    drawn = pd.read_csv(parcels[0] / "results/figures/maps.tsv", sep="\t", dtype={"channel": str})
    scores = read_table(parcels[0] / "results", "group").set_index("region")["r"]
    assert drawn["channel"].tolist() == list(map(str, LABELS))
    np.testing.assert_allclose(drawn["rate: Pearson r"], scores[drawn["channel"]], atol=6e-4)


def test_a_subjects_figure_is_drawn_only_on_request(parcels, monkeypatch):
    folder, config = parcels
    assert not list(folder.glob("results/figures/maps/*"))
    assert len(list(folder.glob("results/maps/s?/rate/*/*/layer-0_r.nii.gz"))) == 2
    monkeypatch.chdir(folder)
    assert "subject s2" in brainalign.draw_figure(config, "maps/s2").get_suptitle()
    assert run_tasks(folder, config, "results/figures/maps/s1.png") == {"figure": 1}
    drawn = pd.read_csv("results/figures/maps/s1.tsv", sep="\t")["rate: Pearson r"]
    scores = read_table(folder / "results", "scores").query("subject == 's1' and region != 'all'")
    np.testing.assert_allclose(drawn, scores["r"], atol=6e-4)
    assert not stale_tasks(folder, config)


@pytest.mark.parametrize(
    ("space", "label", "regions"),
    [
        ("MNI", "mean of 3 subjects", ["b", "a, b", "", ""]),
        ("", "subject 0", ["a, b", "a", "", ""]),
    ],
)
def test_a_place_has_the_regions_of_most_subjects_who_are_shown(
    parcels, tmp_path, space, label, regions
):
    members = [{"a": [0, 1], "b": [0]}, {"a": [1, 2], "b": [0, 1]}, {"b": [1]}]
    for subject, found in enumerate(members):
        save_regions(tmp_path, str(subject), Regions(found, space, []))
    layouts = [parcels[0] / "results/cache/layouts/s1.npz"] * 3
    brain = DisplayedBrain(Group(["0", "1", "2"], layouts, [], "", tmp_path), {}, None, None)
    assert (brain.label, brain.channel_regions()[:4]) == (label, regions)


def test_colour_bars_fit_their_figure():
    reaches = [0.008, 0.17, 12]
    maps = [BrainMap("", "r over ceiling", np.linspace(-reach, reach, 8)) for reach in reaches]
    figure = brain_maps(maps, volume_of(np.ones((2, 2, 2), bool), np.eye(4)), "", "")
    FigureCanvasAgg(figure).draw()
    for side in figure.subfigs[1::2]:
        box = side.axes[0].get_tightbbox()
        assert side.bbox.x0 <= box.x0 < box.x1 <= figure.bbox.x1
