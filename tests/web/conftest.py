"""The page, in real Chromium."""

import shutil
import signal

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import need


@pytest.fixture(scope="module")
def browser():
    need(
        program := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome"),
        "Chromium",
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def address(repo):
    server = repo.start("ui", "--no-open")
    yield server.stdout.readline().strip()
    server.send_signal(signal.SIGINT)
    assert "Traceback" not in server.communicate(timeout=30)[1]


@pytest.fixture
def page(browser, address):
    context, errors = (
        browser.new_context(base_url=address.partition("/?")[0], timezone_id="Asia/Tokyo", locale="en-GB"),
        [],
    )
    context.set_default_timeout(20_000)
    expect.set_options(timeout=20_000)
    opened = context.new_page()
    opened.on("console", lambda message: message.type == "error" and errors.append(message.text))
    opened.on("pageerror", errors.append)
    opened.goto(address)
    yield opened
    context.close()
    assert not errors
