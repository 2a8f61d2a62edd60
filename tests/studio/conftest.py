"""Headless Chromium, for the tests of the studio's pages."""

import os
import re
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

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
    """Chromium also logs the answers that the page expects: a conflict, stale, a bad level."""
    return line.type == "error" and not re.search("status of (409|410|422)", line.text)
