"""The report in real Chromium: directly, and inside an imitation of Prow's frame."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from analyzer.outputs.html import render_html
from tests.browser.chromium import launch
from tests.support import ACQUIRE, DATA, LOSE, OLD, audit_lines, event, klog, report_of

MARKUP = '</script><img src=x onerror="window.hacked=1"><b id=injected>&lt;i&gt;&amp;&copy;</b>'
FRAMED = pytest.mark.parametrize("framed", [False, True], ids=["direct", "prow"])


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. Every test also checks that there was no error and no request."""
    contexts, complaints = [], []

    def open_report(report, framed=False, fragment="", **options):
        html = render_html(report)
        if framed:
            sandbox = "allow-scripts allow-popups allow-same-origin"
            html = f'<meta charset=utf-8><iframe width=1200 height=3000 sandbox="{sandbox}" srcdoc="{html.replace(chr(34), "&quot;")}"></iframe>'
        (path := tmp_path / "report.html").write_text(html)
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"], offline=True, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: request.url != path.as_uri() and complaints.append(request.url))
        page.goto(path.as_uri() + fragment)
        return page.frames[-1]

    yield open_report
    for context in contexts:
        context.close()
    assert complaints == []


def clipboard(frame):
    return frame.page.evaluate("navigator.clipboard.readText()")


@pytest.mark.parametrize("name", sorted(path.stem for path in (DATA / "truth").glob("*.json")))
def test_every_case_opens_and_fits_a_phone(show, name):
    frame = show(report_of(name), viewport={"width": 375, "height": 700})
    expect(frame.locator("h1")).to_have_text(re.compile("incident|warning"))
    assert frame.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_first_screen_says_what_since_when_why_and_what_to_change(show):
    frame = show(report_of("baremetal-overlap"), viewport={"width": 1280, "height": 720})
    for words in (
        "1 critical incident",
        "Concurrent writers in",
        "05:15:45 UTC",
        "There is no leader election",
        "Switch on leader election",
    ):
        expect(frame.get_by_text(words).first).to_be_in_viewport()


@FRAMED
def test_zoom_reaches_a_burst_and_a_click_shows_its_evidence(show, framed):
    timeline = show(report_of("baremetal-overlap"), framed).locator(".timeline").first
    first_conflict = timeline.locator(".plot .conflict").nth(0)
    first_conflict.hover(force=True)
    expect(timeline.locator(".tip")).to_contain_text("1 conflict on ClusterOperator baremetal")
    first_conflict.click(force=True)
    expect(timeline.locator(".picked")).to_contain_text(re.compile(r"409.*audit\.log\.gz:(\d+).*sed -n \1p"))
    for _ in range(8):
        timeline.get_by_role("button", name="Zoom in").click()
    expect(timeline.locator("output")).to_have_text(re.compile(r"^3\d ms"))
    expect(timeline.locator(".plot .conflict")).to_have_count(1)
    timeline.get_by_role("button", name="Reset").click()
    expect(timeline.locator(".plot .conflict")).to_have_count(15)


def test_the_timeline_works_by_keyboard(show):
    timeline = show(report_of("paused-leader")).locator(".timeline").first
    before = timeline.locator("output").text_content()
    for key in ("n", "n", "+", "ArrowRight"):
        timeline.locator(".plot").press(key)
    expect(timeline.locator(".picked")).to_contain_text("sed -n")
    expect(timeline.locator("output")).not_to_have_text(before)


@FRAMED
def test_filters(show, diagnose, framed):
    frame = show(diagnose({"a.log": audit_lines("baremetal-overlap"), "b.log": audit_lines("hot-loop")}), framed)
    visible = frame.locator(".incident:visible")
    for label, value, title in (
        ("Severity", "critical", "Concurrent"),
        ("Rule", "hot-loop", "Hot loop"),
        ("Namespace", "shop", "Hot loop"),
    ):
        frame.get_by_label(label, exact=True).select_option(value)
        expect(visible).to_have_text([re.compile(title)])
        frame.get_by_label(label, exact=True).select_option("")
    expect(visible).to_have_count(2)
    frame.get_by_label("Filter by text").fill("RDBZK")
    expect(visible).to_have_text([re.compile("Concurrent")])


@FRAMED
def test_markup_in_the_input_shows_as_text(show, diagnose, framed):
    log = [
        klog(0, ACQUIRE),
        klog(9, f"error retrieving resource lock shop/lock: timeout {MARKUP}", "E"),
        klog(10, LOSE),
    ]
    conflicts = [event(n, OLD, name="<b id=injected>", code=409, message=MARKUP, userAgent=MARKUP) for n in range(10)]
    frame = show(diagnose({"<b id=injected>.log": log, "audit.log": conflicts}), framed)
    quotes = frame.locator(".evidence pre").all_text_contents()
    assert log[1] in quotes
    assert any(quote.endswith("409: " + MARKUP) for quote in quotes)
    frame.locator(".plot .error").first.click(force=True)
    expect(frame.locator(".picked pre")).to_have_text(log[1])
    assert frame.evaluate("[window.hacked, document.querySelector('#injected, img, i')]") == [None, None]


def test_copying_and_linking(show):
    report = report_of("baremetal-lease-forbidden")
    frame = show(report)
    frame.get_by_role("button", name="Copy YAML").click()
    assert clipboard(frame) == report.findings[0].manifest
    frame.get_by_role("button", name="Copy as Markdown").click()
    assert clipboard(frame).startswith("### Critical: Lock access denied")
    frame.get_by_role("link", name="Link to this incident").click()
    assert clipboard(frame).endswith("#" + report.incidents[0].id)


def test_a_link_unfolds_its_incident(show, diagnose):
    report = diagnose({"log": [klog(0, ACQUIRE), klog(9, "leader election lost")]})
    expect(show(report).locator(".fix")).to_be_hidden()
    expect(show(report, fragment="#" + report.incidents[0].id).locator(".fix")).to_be_visible()


def test_local_time_and_the_dark_theme(show):
    frame = show(report_of("baremetal-overlap"), timezone_id="Asia/Kolkata", color_scheme="light")
    expect(frame.locator(".answers time")).to_have_text("2026-12-25 05:15:45 UTC")
    frame.get_by_role("button", name="Local time").click()
    expect(frame.locator(".answers time")).to_have_text("2026-12-25 10:45:45 UTC+05:30")
    expect(frame.locator(".plot").first).to_contain_text("10:46:00")
    frame.get_by_role("button", name="Light or dark").click()
    expect(frame.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)")


def test_verdict_and_evidence_are_readable_without_scripts(show):
    frame = show(report_of("controller-fight"), java_script_enabled=False)
    expect(frame.get_by_role("cell", name="spec.size").first).to_be_visible()
    frame.locator(".finding > summary").click()
    expect(frame.locator(".evidence pre").first).to_be_visible()
    expect(frame.locator("button:visible")).to_have_count(0)


def test_an_outage_has_all_its_locks_on_one_axis_and_holes_are_hatched(show, diagnose):
    expect(show(report_of("etcd-stall")).locator(".plot").first.locator(".lost")).to_have_count(4)
    lines = [line for line in audit_lines("healthy-ha") if not re.search(r'stageTimestamp":"[^"]*:21:[0-2]', line)]
    expect(show(diagnose({"audit.log": lines})).locator(".plot .hole")).to_have_count(1)
