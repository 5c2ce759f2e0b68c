"""What a timeline draws, and how it answers the mouse and the keys."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import FORBIDDEN, OLD, audit_lines, event, report_of

OUTAGE = ".incident.critical:has-text('Control-plane outage') .timeline"


def window(timeline):
    """The length of the view in seconds, and its start as a time of day."""
    length, unit, start = re.match(r"([\d.,]+) (\w+) from (\S+)", timeline.locator("output").text_content()).groups()
    return float(length.replace(",", "")) * {"ms": 0.001, "s": 1, "min": 60}[unit], start


def right_edge(locator):
    return locator.evaluate("it => it.getBBox().x + it.getBBox().width")


def test_zooming_in_on_denials_leaves_the_one_in_that_window(show):
    timeline = show(report_of("baremetal-lease-forbidden")).locator(".timeline").first
    expect(timeline.locator(".plot .denied")).to_have_count(23)
    for _ in range(6):
        timeline.locator(".plot").press("+")
    expect(timeline.locator(".plot .denied")).to_have_count(1)
    timeline.locator(".plot .denied").click(force=True)
    time = re.search(r"\d\d:\d\d:\d\d\.\d\d", timeline.locator(".picked").text_content())[0]
    assert any(time in line and '"code":403' in line for line in audit_lines("baremetal-lease-forbidden"))


def test_merged_marks_are_a_span_with_a_count(show, diagnose):
    denials = [event(2 * n, OLD, "get", "leases", "lock", 403, message=FORBIDDEN) for n in range(6000)]
    timeline = show(diagnose({"audit.log": denials})).locator(".timeline").first
    for _ in range(10):
        timeline.locator(".plot").press("+")
    expect(timeline.locator(".plot .merged .on-mark").first).to_have_text("×5")
    for _ in range(4):
        timeline.locator(".plot").press("+")
    # Only the ends of a span have a known time, so nothing is drawn between them.
    for _ in range(4):
        timeline.locator(".plot").press("ArrowRight")
    expect(timeline.locator(".plot .denied")).to_have_count(0)


def test_the_mark_on_top_wins_and_its_evidence_comes_into_view(show, busy, framed):
    frame = show(busy, framed)
    timeline = frame.locator(OUTAGE)
    expect(timeline.locator(".plot .error")).to_have_count(20)
    for number in (0, 7, 19):
        for depth in (3, 9, 13):
            timeline.locator(".plot .lost").nth(number).click(position={"x": 7, "y": depth})
            expect(timeline.locator(".picked")).to_contain_text("loses the lock")
        expect(timeline.locator(".picked")).to_be_in_viewport(ratio=0.95)
        timeline.get_by_role("button", name="Close").click()


def test_what_is_ongoing_runs_up_to_the_marked_end_of_the_input(show, busy):
    plot = show(report_of("baremetal-lease-forbidden")).locator(".plot").first
    expect(plot).to_contain_text("input ends")
    end = pytest.approx(right_edge(plot.locator(".input-end")), abs=0.5)
    assert (right_edge(plot.locator(".wait")), right_edge(plot.locator(".gap"))) == (end, end)
    plot = show(busy).locator("#overview .plot")
    assert right_edge(plot.locator(".critical").first) == pytest.approx(right_edge(plot.locator(".input-end")), abs=0.5)


@pytest.mark.parametrize("target", [".lost", ".term", ".band"])
def test_a_double_click_zooms(show, target):
    timeline = show(report_of("etcd-stall")).locator(".timeline").first
    before, _ = window(timeline)
    timeline.locator(f".plot {target}").first.dblclick(force=True, delay=30)
    assert window(timeline)[0] == pytest.approx(before / 4, abs=0.1)


def test_n_goes_on_from_the_view_and_keys_work_after_a_button(show):
    frame = show(report_of("baremetal-lease-forbidden"))
    timeline = frame.locator(".timeline").first
    timeline.locator(".plot").press("n")
    timeline.get_by_role("button", name="Zoom in").click()
    before = window(timeline)
    for _ in range(6):
        frame.page.keyboard.press("ArrowRight")
    moved = window(timeline)
    assert moved[1] > before[1]
    frame.page.keyboard.press("n")
    assert window(timeline) == moved
    assert re.search(r"\d\d:\d\d:\d\d\.\d+", timeline.locator(".picked").text_content())[0] >= moved[1]


def test_the_zoom_button_keeps_something_in_view(show):
    timeline = show(report_of("baremetal-overlap")).locator(".timeline").first
    for _ in range(9):
        timeline.get_by_role("button", name="Zoom in").click()
        assert timeline.locator(".plot .mark").count() > 0


def test_zoom_reaches_a_burst_and_a_click_shows_its_evidence(show, framed):
    timeline = show(report_of("baremetal-overlap"), framed).locator(".timeline").first
    first_conflict = timeline.locator(".plot .conflict").nth(0)
    first_conflict.hover(force=True)
    expect(timeline.locator(".tip")).to_contain_text("1 conflict on ClusterOperator baremetal")
    first_conflict.click(force=True)
    expect(timeline.locator(".picked")).to_contain_text(re.compile(r"409.*audit\.log\.gz:(\d+).*sed -n \1p"))
    for _ in range(8):
        timeline.get_by_role("button", name="Zoom in").click()
    expect(timeline.locator("output")).to_have_text(re.compile(r"^3\d(\.\d)? ms"))
    expect(timeline.locator(".plot .conflict")).to_have_count(2)
    timeline.get_by_role("button", name="Reset").click()
    expect(timeline.locator(".plot .conflict")).to_have_count(15)


@pytest.mark.parametrize("width", [390, 800])
def test_cut_labels_differ_and_show_the_whole_on_hover(show, busy, width):
    timeline = show(busy, viewport={"width": width, "height": 800}).locator(OUTAGE)
    labels = timeline.locator(".label").all_text_contents()
    assert "…" in labels[-1]
    assert len(set(labels)) == len(labels)
    timeline.locator(".label").last.hover(force=True)
    expect(timeline.locator(".tip")).to_have_text(
        "shop/storage-provisioner-for-the-zone-k-of-the-only-region-that-there-is"
    )


def test_one_chart_uses_one_unit(show, busy):
    lengths = show(busy).locator(f"{OUTAGE} :is(.on-mark, output)").all_text_contents()
    assert {"40 s", "154 s"} <= set(lengths)
    assert {length.split()[1] for length in lengths} == {"s"}
    shares = show(report_of("release-not-awaited")).locator(".shares strong").all_text_contents()
    assert {share.split()[1] for share in shares} == {"s"}


def test_an_outage_has_all_its_locks_on_one_axis_and_holes_are_hatched(show, diagnose):
    expect(show(report_of("etcd-stall")).locator(".plot").first.locator(".lost")).to_have_count(4)
    lines = [line for line in audit_lines("healthy-ha") if not re.search(r'stageTimestamp":"[^"]*:21:[0-2]', line)]
    expect(show(diagnose({"audit.log": lines})).locator(".plot .hole")).to_have_count(1)
