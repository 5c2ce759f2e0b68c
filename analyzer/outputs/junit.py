"""One test per rule, with the same names in every run."""

from collections.abc import Sequence
from xml.etree import ElementTree as xml

from analyzer.model.prose import plain
from analyzer.model.report import Finding, Report
from analyzer.outputs.phrases import inert, place

_MOST_FINDINGS = 100


def render_junit(report: Report, failing: Sequence[Finding]) -> str:
    suites = xml.Element("testsuites", name="leasehound")
    suite = xml.SubElement(suites, "testsuite", name="leasehound")
    failed_ids = {finding.id for finding in failing}
    for rule, judgement in report.coverage.rules.items():
        case = xml.SubElement(suite, "testcase", classname="leasehound", name=rule, time="0")
        if failures := [finding for finding in failing if finding.rule == rule]:
            message = inert(plain(failures[0].summary))
            xml.SubElement(case, "failure", message=message, type=failures[0].severity).text = _describe(failures)
        elif not judgement.judged:
            xml.SubElement(case, "skipped", message=plain(judgement.missing or ""))
        if others := [f for f in report.findings if f.rule == rule and f.id not in failed_ids]:
            xml.SubElement(case, "system-out").text = _describe(others)
    if report.coverage.problems:
        xml.SubElement(suite, "system-err").text = inert(
            "\n".join(f"{p.source}: {p.message}" for p in report.coverage.problems)
        )
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    for element in (suites, suite):
        element.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
    xml.indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{xml.tostring(suites, encoding="unicode")}\n'


def _describe(findings: list[Finding]) -> str:
    lines = []
    for finding in findings[:_MOST_FINDINGS]:
        status = f"suppressed: {finding.suppressed}" if finding.suppressed else finding.severity
        lines += [f"[{status}] {plain(finding.summary)}", f"Fix: {plain(finding.fix)}", finding.manifest or ""]
        lines += [f"  {place(item)}: {item.text}" for item in finding.evidence]
    if len(findings) > _MOST_FINDINGS:
        lines.append(f"and {len(findings) - _MOST_FINDINGS:,} more")
    return inert("\n".join(filter(None, lines)))
