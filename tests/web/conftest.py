"""The page, in real Chromium."""

import re
import shutil
import signal

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import need


@pytest.fixture(scope="package")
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
def quick(page):
    """The page, with a clock that runs ten times as fast, so that it looks for changes sooner."""
    page.add_init_script("""{
        const [later, now] = [setTimeout, performance.now.bind(performance)]
        window.setTimeout = (act, delay) => later(act, delay / 10)
        performance.now = () => now() * 10
    }""")
    return page


@pytest.fixture
def page(browser, address):
    context, errors = (
        browser.new_context(base_url=address.partition("/?")[0], timezone_id="Asia/Tokyo", locale="en-GB"),
        [],
    )
    context.set_default_timeout(20_000)
    expect.set_options(timeout=20_000)
    opened = context.new_page()
    # A page that says what went wrong has a status that says so too.
    opened.on(
        "console",
        lambda said: said.type == "error" and not re.search("status of 40[04]", said.text) and errors.append(said.text),
    )
    opened.on("response", lambda got: got.status >= 400 and "/static/" in got.url and errors.append(got.url))
    opened.on("pageerror", errors.append)
    opened.goto(address)
    yield opened
    context.close()
    assert not errors
