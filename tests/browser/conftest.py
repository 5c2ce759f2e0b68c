"""Real Chromium, offline. Every test also checks that there was no error and no request."""

import pytest
from playwright.sync_api import expect, sync_playwright

import analyzer
from analyzer.outputs.html import render_html
from tests.browser.chromium import launch
from tests.browser.pages import busy_cluster, in_prow
from tests.support import write

expect.set_options(timeout=20_000)  # only a failure waits that long


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def busy(tmp_path_factory):
    return analyzer.analyze(write(tmp_path_factory.mktemp("busy"), busy_cluster()))


@pytest.fixture(params=[False, True], ids=["direct", "prow"])
def framed(request):
    return request.param


@pytest.fixture
def visit(browser):
    contexts, complaints = [], []

    def open_page(address, **options):
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"], offline=True, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: request.is_navigation_request() or complaints.append(request.url))
        page.goto(address)
        return page.frames[-1]

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def show(visit, tmp_path):
    def open_report(report, framed=False, fragment="", **options):
        html = render_html(report)
        (path := tmp_path / "report.html").write_text(in_prow(html) if framed else html)
        return visit(path.as_uri() + fragment, **options)

    return open_report
