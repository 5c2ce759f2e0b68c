"""Failed tests, from JUnit files and from OpenShift CI's intervals."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree as xml

from analyzer.model import limits
from analyzer.model.journal import Journal
from analyzer.model.test_run import TestRun
from analyzer.model.times import epoch
from analyzer.parsers.objects.dump import Dump
from analyzer.sources.stream import Blocks

_TEXT_CHARS = 1 << 16
# Ginkgo's `@ 03/20/24 19:27:59.274`, which has no zone, and RFC 3339.
_GINKGO_TIME = re.compile(r"\b(\d\d)/(\d\d)/(\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?)")
_ISO_TIME = re.compile(r"\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z")


def junit_runs(blocks: Blocks, source: str, journal: Journal) -> Iterator[TestRun]:
    """A file that is cut yields its whole cases."""
    parser: Any = xml.XMLPullParser(["end"])
    try:
        while block := blocks.read(limits.MIB):
            parser.feed(block)
            yield from _cases(parser, source)
        parser.close()
    except xml.ParseError as error:
        journal.problem(source, "the JUnit XML is cut or damaged; its whole test cases were read", error.position[0])


def is_interval(value: dict[str, Any]) -> bool:
    return "locator" in value and "from" in value and "level" in value


def interval_run(value: dict[str, Any], source: str) -> TestRun | None:
    """Older files have the locator and the message as text."""
    interval = Dump(value, source)
    in_text = re.search(r'e2e-test/"((?:[^"\\]|\\.)*)"', interval.text("locator"))
    name = interval.text("locator", "keys", "e2e-test") or (in_text[1].replace('\\"', '"') if in_text else "")
    said = re.search(r'finished As "(\w+)"|finishedStatus/(\w+)', interval.text("message"))
    status = interval.text("message", "annotations", "status") or (said[1] or said[2] if said else "")
    start, end = interval.time("from"), interval.time("to")
    if not (name and start and end and status in ("Failed", "Flaked", "Passed")):
        return None
    return TestRun(name, source, failed=status != "Passed", flaked=status == "Flaked", span=(start, end))


def _cases(parser: Any, source: str) -> Iterator[TestRun]:
    for _, element in parser.read_events():
        if element.tag == "testcase":
            if element.find("skipped") is None and (name := element.get("name")):
                yield _case(element, name, source)
            element.clear()


def _case(case: xml.Element, name: str, source: str) -> TestRun:
    faults = [child for child in case if child.tag in ("failure", "error", "flakyFailure", "flakyError")]
    if not faults:
        return TestRun(name, source, failed=False)
    text = "\n".join(f"{fault.get('message', '')}\n{fault.text or ''}" for fault in faults)[:_TEXT_CHARS]
    output = "\n".join(child.text or "" for child in case if child.tag in ("system-out", "system-err"))
    flaked = all(fault.tag.startswith("flaky") for fault in faults)
    return TestRun(name, source, failed=True, flaked=flaked, text=text, span=_span(case, text, output))


def _span(case: xml.Element, text: str, output: str) -> tuple[float, float] | None:
    """A case has a duration but seldom a start, so its end is taken from the last time that it printed."""
    try:
        seconds = min(max(float(case.get("time") or 0), 0), 86400)
    except ValueError:
        seconds = 0
    if start := epoch(case.get("timestamp")):
        return start, start + seconds
    ginkgo = [epoch(f"20{year}-{month}-{day}T{time}") for month, day, year, time in _GINKGO_TIME.findall(text + output)]
    if end := max(filter(None, ginkgo), default=None):
        return end - seconds, end
    quoted = list(filter(None, map(epoch, _ISO_TIME.findall(text))))
    return (min(quoted), max(quoted)) if quoted and max(quoted) - min(quoted) <= max(seconds, 60) else None
