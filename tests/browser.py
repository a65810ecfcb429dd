"""A report in a real browser."""

import os
import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from small_study import ROOT

expect.set_options(timeout=30_000)  # as Playwright's actions have


@contextmanager
def opened(report, **device):
    """The page, offline. On leaving, it must have had no error and asked for no other file."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on the PATH")
    errors, requests = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page(offline=True, **device)
        page.on("console", lambda line: errors.append(line.text) if line.type == "error" else None)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        yield page
    assert errors == []
    assert {url for url in requests if not url.startswith(("data:", "blob:"))} == {report.as_uri()}


def sections(page):
    return page.locator("section").evaluate_all("all => all.map(section => section.id)")


def go_away_and_back(page):
    """As after a look at a figure's PDF. The page is loaded anew, and its fields are restored."""
    page.goto("about:blank")
    page.go_back()


def written(content):
    """The file of a `Page` that a test has filled."""
    template = ROOT / "src/brainalign/report/report.html"
    path = content.folder / "report.html"
    path.write_text(content.rendered(template, versions={}, revisions=[]))
    return path


def reading(page, measure):
    """The value, the region and the place that the viewer gives."""
    expect(page.locator("#reading")).to_contain_text(f"{measure} = ")
    text = page.locator("#reading").inner_text()
    value, region, place = re.fullmatch(r".+ = (\S+) in region (.+), at (.+)", text).groups()
    return float(value), region, place
