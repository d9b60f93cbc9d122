"""Headless Chromium, on the report in the `folder` that a test module gives."""

import pytest
from playwright.sync_api import expect, sync_playwright

from proctor_cli.local import programs

PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def tab():
    chromium = programs.install_if_missing("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"]).new_page()
        tab.set_default_timeout(PATIENCE_MS)
        yield tab


@pytest.fixture
def page(tab, folder):
    """The first page. Whatever a test does from there may log no error and ask for nothing but the report's pages."""
    complaints, requests = [], []
    listeners = {
        "console": lambda message: complaints.append(message.text),
        "pageerror": lambda error: complaints.append(error),
        "request": lambda request: requests.append((request.resource_type, request.url.startswith(folder.as_uri()))),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.emulate_media(color_scheme="light")
    tab.set_viewport_size({"width": 1200, "height": 800})
    tab.goto((folder / "index.html").as_uri())
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert complaints == []
    assert {("document", True)} <= set(requests) <= {("document", True), ("script", True)}
