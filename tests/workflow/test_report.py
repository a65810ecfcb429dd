"""Regions, group maps, figures and the report of the small study."""

import copy
import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import brainalign
import small_study as small
from brainalign.report.page import Page
from browser import opened, sections, written
from small_study import read_table, snakemake
from tasks import run_tasks, stale_tasks

MARKUP, FORMULA = "<b>rest</b> $a_{$", "=1+1 <img src=x onerror=alert(1)> $b_{$"
MAP = "tiny/learned/context-3/layer-{}_{}.nii.gz"


@pytest.fixture(scope="module")
def reported(finished, tmp_path_factory):
    folder = shutil.copytree(finished[0], tmp_path_factory.mktemp("report") / "copy")
    config = copy.deepcopy(finished[1])
    (folder / "names.txt").write_text("\n".join(np.where(small.PLANTED, FORMULA, MARKUP)))
    nib.Nifti1Image(np.zeros((2, 2, 2), np.uint8), np.eye(4)).to_filename(folder / "void.nii")
    config["regions"] = {"channels": "names.txt", "masks": {"void": "void.nii"}}
    config["figures"] = {"voxels": FORMULA, "threshold": 0.7}
    stale = stale_tasks(folder, config)
    return folder, config, stale, run_tasks(folder, config).log


def volume(folder, subject, layer, name):
    return nib.load(folder / "results/maps" / subject / MAP.format(layer, name)).get_fdata()


def figure_table(folder, name):
    return pd.read_csv(folder / f"results/figures/{name}.tsv", sep="\t")


def test_regions_and_figure_settings_refit_nothing(reported):
    assert not reported[2].keys() & {"prepare", "embed", "design", "fit", "score", "significance"}
    folder, config = reported[:2]
    stale = stale_tasks(folder, config | {"figures": config["figures"] | {"threshold": 0.8}})
    assert stale == {"figure": 3, "report": 1, "index": 1}


def test_an_empty_region_is_reported_and_a_formula_stays_text(reported):
    folder, _, _, output = reported
    assert "warning: Regions without a scored channel in 2 subjects: void" in output
    scores = read_table(folder / "results", "scores").query("subject == '01' and layer == 0")
    counts = scores.set_index("region")["n_channels"].to_dict()
    assert counts == {"all": 92, f"'{FORMULA}": 33, MARKUP: 59, "void": 0}
    assert set(figure_table(folder, "layer_by_context")["region"]) == {f"'{FORMULA}"}


def test_the_group_map_is_the_mean_of_the_subjects(reported):
    folder = reported[0]
    image = nib.load(folder / "results/maps/group/tiny/learned_context-3/layer-2_r.nii.gz")
    expected = np.nanmean([volume(folder, s, 2, "r")[small.INSIDE] for s in ("01", "02")], axis=0)
    np.testing.assert_allclose(image.get_fdata()[small.INSIDE], expected, atol=1e-6)
    np.testing.assert_array_equal(image.affine, small.AFFINE)


def test_the_explained_share_is_taken_in_each_subject(reported):
    shares = []
    for subject in ("01", "02"):
        word, context = (volume(reported[0], subject, k, "accuracy")[small.INSIDE] for k in (0, 2))
        scored = ~small.PLANTED & ~np.isnan(word)
        word, context = word[scored] >= 0.7, context[scored] >= 0.7
        shares.append([100 * x.mean() for x in (word & ~context, context & ~word, word & context)])
    rows = figure_table(reported[0], "explained_by_region").query("region == @MARKUP")
    np.testing.assert_allclose(rows["percent"], np.mean(shares, axis=0), atol=1e-5)
    np.testing.assert_allclose(
        rows["percent_sem"], np.abs(np.diff(shares, axis=0)[0]) / 2, atol=1e-5
    )


def test_the_report_opens_offline_and_follows_what_was_run(reported):
    folder = reported[0]
    best = figure_table(folder, "layer_by_context")["accuracy"].max()
    passing = [volume(folder, s, 2, "fdr")[small.INSIDE][small.PLANTED] > 0 for s in ("01", "02")]
    with opened(folder / "results/report.html") as page:
        assert sections(page) == [
            "findings",
            "evidence",
            "figures",
            "viewer",
            "quality",
            "methods",
            "provenance",
        ]
        findings = page.locator("#findings").text_content()
        assert f"Over the region {FORMULA}, tiny has its highest accuracy" in findings
        assert f"an accuracy of {best:.3f}" in findings
        assert f"{np.mean(passing):.1%} of the channels pass the time-shift test" in findings
        assert "void (01, 02)" in page.locator("#quality").inner_text()
        assert "at most 6 principal components" in page.locator("#methods").inner_text()
        assert "searchlights of 4 mm" in page.locator("#methods").inner_text()
        assert "himalaya 0.4" in page.locator("#provenance").inner_text()
        canvas = page.frame_locator("#brain").locator("canvas")
        pictures = set()
        for act in (
            lambda: None,
            lambda: canvas.click(position={"x": 60, "y": 90}),
            lambda: page.select_option("#map", index=1),
        ):
            act()
            page.wait_for_timeout(1000)
            pictures.add(canvas.evaluate("canvas => canvas.toDataURL()"))
        assert len(pictures) == 3


def test_the_report_opens_with_the_held_out_r_and_the_warnings_of_earlier_runs(reported):
    best = read_table(reported[0] / "results", "best_layers").query("measure == 'r'")
    best = best[best["region"] == f"'{FORMULA}"].iloc[0]
    tests = read_table(reported[0] / "results", "time_shift_group").set_index(["region", "layer"])
    p = tests.loc[(best["region"], best["layer"]), "p_familywise"]
    with opened(reported[0] / "results/report.html") as page:
        first = page.locator("#headlines li").first.inner_text()
        assert f"r = {best.held_out:.3f} (95% interval {best.low:.3f} to {best.high:.3f})" in first
        assert first.endswith(
            f"passes the time-shift test (p = {p:.2g}, "
            "allowing for the choice among 2 feature sets)."
        )
        warnings = page.locator("#warnings li").all_inner_texts()
    assert sum("data/02.npy: of 92 channels" in own for own in warnings) == 1
    assert sum("Regions without a scored channel" in own for own in warnings) == 1


def test_a_warning_leaves_the_report_with_its_cause(reported, tmp_path):
    folder, config = shutil.copytree(reported[0], tmp_path / "copy"), copy.deepcopy(reported[1])
    del config["regions"]["masks"]
    run_tasks(folder, config)
    report = (folder / "results/report.html").read_text()
    assert "of 92 channels" in report
    assert "Regions without" not in report
    config["dataset"]["subjects"] = ["01"]
    run_tasks(folder, config)
    assert "of 92 channels" not in (folder / "results/report.html").read_text()


def test_the_report_says_that_the_controls_are_off(reported):
    with opened(reported[0] / "results/report.html") as page:
        assert "The config switches the controls off" in page.locator("#findings").inner_text()


def test_a_table_sorts_by_its_numbers(reported):
    with opened(reported[0] / "results/report.html") as page:
        table = page.locator("#quality table").first
        for expected in (["02", "01"], ["01", "02"]):
            table.get_by_role("button", name="Channels scored").click()
            assert table.locator("td:first-child").all_inner_texts() == expected


def test_a_long_table_keeps_the_rows_that_hold_every_word_of_its_filter(tmp_path):
    content = Page(tmp_path)
    rows = pd.DataFrame({"name": [f"Model-{n % 5}" for n in range(20)], "r": np.arange(20) / 100})
    content.show_table("Models", rows, {"r": ("r", "{:.2f}")}, "", tmp_path / "models.tsv")
    with opened(written(content)) as page:
        shown = page.locator("#evidence tbody tr:visible td:last-child")
        for typed, expected in [
            ("model-3", ["0.03", "0.08", "0.13", "0.18"]),
            ("0.1 MODEL-3", ["0.13", "0.18"]),
            ("", [f"{r:.2f}" for r in rows["r"]]),
        ]:
            page.get_by_label("Filter the rows").fill(typed)
            assert shown.all_inner_texts() == expected


def test_the_report_fits_a_phone(reported):
    with opened(reported[0] / "results/report.html") as page:
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_best_layer_is_that_of_the_highest_r(reported):
    r = np.array([volume(reported[0], "01", layer, "r")[small.INSIDE] for layer in (0, 2)])
    image = nib.load(reported[0] / "results/maps/01/tiny/learned/context-3/best_layer.nii.gz")
    np.testing.assert_array_equal(image.get_fdata()[small.INSIDE], 2 * r.argmax(axis=0))


def test_every_reference_is_in_the_bibtex_file(reported):
    entries = (reported[0] / "results/references.bib").read_text()
    with opened(reported[0] / "results/report.html") as page:
        assert entries.count("year = ") == page.locator("#methods li").count() > 3
    assert "@article{benjamini1995,\n  author = {Benjamini, Y. and Hochberg, Y.}," in entries
    assert "pages = {289--300}" in entries
    assert (
        "@article{duprelatour2022,\n  author = {Dupr{\\'{e}} la Tour, T. and Eickenberg, M."
        in entries
    )


def test_a_figure_is_drawn_onto_the_users_axes(reported, monkeypatch):
    folder, config = reported[:2]
    monkeypatch.chdir(folder)
    left, right = (figure := Figure()).subplots(1, 2)
    assert brainalign.draw_figure(config, "models_by_depth", right) is figure
    assert not left.lines
    expected = figure_table(folder, "models_by_depth")["r"]
    np.testing.assert_allclose(right.lines[0].get_ydata(), expected, atol=1e-6)
    brainalign.draw_figure(config, "maps/01", left)
    assert len(figure.subfigs) == 1
    assert not stale_tasks(folder, config)
    with pytest.raises(brainalign.InputError, match="models_by_depth"):
        brainalign.draw_figure(config, "model_by_depth")
    with pytest.raises(brainalign.InputError, match="must be run first"):
        brainalign.draw_figure(config | {"encoding": {"components": 3}}, "models_by_depth")


def test_a_pdf_has_a_journals_width_and_real_text(reported):
    for path in reported[0].glob("results/figures/**/*.pdf"):
        assert b"/MediaBox [ 0 0 509.76 " in path.read_bytes(), path  # 180 mm
        assert b"/FontFile2" in path.read_bytes(), path


def test_penalties_at_the_grids_edge_are_counted(reported):
    fits = sorted(reported[0].glob("results/cache/fits/01/tiny/*/*/layer-0_*.npz"))
    expected = np.mean([np.load(fit)["penalties"] == 1e9 for fit in fits])
    assert (
        0
        < expected
        == pytest.approx(
            read_table(reported[0] / "results", "penalties")["at_highest"][0], abs=1e-6
        )
    )


def test_snakemakes_own_report_holds_the_figures(reported):
    folder, config = reported[:2]
    snakemake(folder, config, "--report", "workflow.html")
    assert "word_vs_context.png" in (folder / "workflow.html").read_text()
