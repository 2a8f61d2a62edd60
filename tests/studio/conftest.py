"""Headless Chromium, for the tests of the studio's pages."""

import os
import re
import shutil
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import yaml
from designer import made_up_forecaster
from playwright.sync_api import expect, sync_playwright
from studio_page import SMALL

from levelcast.studio.app import create_app, running

PATIENCE_MS = 240_000  # the first request may wait for the compiler
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]  # Playwright adds --no-sandbox itself


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS, timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def context(browser):
    context = browser.new_context(viewport={"width": 1280, "height": 860}, reduced_motion="reduce")
    context.set_default_timeout(PATIENCE_MS)
    return context


@pytest.fixture
def tab(context):
    """A tab that must end with no error in its console and no request to another host."""
    page, faults, hosts = context.new_page(), [], set()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: is_fault(line) and faults.append(line.text))
    page.on("request", lambda sent: hosts.add(urlsplit(sent.url).netloc))
    yield page
    own_host = urlsplit(page.url).netloc
    page.close()
    assert faults == []
    assert hosts == {own_host}


def is_fault(line):
    """Chromium also logs the answers that the page expects, such as a conflict or a bad level."""
    return line.type == "error" and not re.search("status of (404|409|410|422)", line.text)


@pytest.fixture(scope="module")
def studio(browser, tmp_path_factory):
    study = tmp_path_factory.mktemp("study")
    (study / "levels").mkdir()
    forecaster = made_up_forecaster(tmp_path_factory.mktemp("model"))
    with running(create_app(study, study / "levels", forecaster)) as url:
        yield SimpleNamespace(url=url, study=study, levels=study / "levels")


@pytest.fixture
def page(studio, tab):
    yield tab
    tab.close()  # first, as it may still be asking for these files' forecasts
    for file in studio.levels.iterdir():
        file.unlink()


@pytest.fixture
def opened(page, studio):
    def open_level(name="small", **changes):
        file = studio.levels / f"{name}.yaml"
        file.write_text(yaml.safe_dump(SMALL | changes))
        page.goto(studio.url)
        expect(page.locator("#name")).to_have_text(name)
        return file

    return open_level
