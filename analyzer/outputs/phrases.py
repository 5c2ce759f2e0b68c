"""What every format says in the same words."""

import re
from collections import Counter
from datetime import datetime

from analyzer.model.prose import count, listing
from analyzer.model.report import Coverage, Evidence, Finding, Incident, Report

# Control characters, and the marks that reverse the direction of text.
UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]"


def inert(text: str) -> str:
    """Drop colour codes, and make every other control character harmless."""
    return re.sub(UNPRINTABLE, "\ufffd", re.sub(r"\x1b\[[0-9;]*m", "", text))


def alarms(report: Report) -> list[Incident]:
    return [incident for incident in report.incidents if incident.severity != "info"]


def members(report: Report) -> dict[str, list[Finding]]:
    """Each incident's findings, the root cause first."""
    findings = {finding.id: finding for finding in report.findings}
    return {incident.id: [findings[id] for id in incident.findings] for incident in report.incidents}


def verdict(report: Report) -> str:
    if found := Counter[str](incident.severity for incident in alarms(report)):
        nouns = {"critical": "critical incident", "warning": "warning"}
        return listing(count(found[severity], noun) for severity, noun in nouns.items() if found[severity])
    if not any(judgement.judged for judgement in report.coverage.rules.values()):
        return "Nothing could be judged"
    return "No incident in what could be read" if report.coverage.problems else "No incident found"


def what_was_read(coverage: Coverage) -> str:
    amounts = (
        (coverage.audit_events, "audit event"),
        (coverage.log_lines, "log line"),
        (coverage.objects, "API object"),
    )
    return listing(count(number, noun) for number, noun in amounts if number) or "a table of pods"


def unjudged(coverage: Coverage) -> dict[str, list[str]]:
    """The rules that could not be judged, by what they lack."""
    lacking: dict[str, list[str]] = {}
    for rule, judgement in coverage.rules.items():
        if not judgement.judged:
            lacking.setdefault(judgement.missing or "", []).append(rule)
    return lacking


def when(time: datetime | None, coverage: Coverage) -> str:
    if time is None:
        return "time unknown"
    return f"{time:%Y-%m-%d %H:%M:%S} UTC" if coverage.year_known else f"{time:%b %d %H:%M:%S} UTC"


def time_of_day(time: datetime | None) -> str:
    return f"{time:%H:%M:%S.%f}"[:-3] if time else ""


def place(item: Evidence) -> str:
    return f"{item.source}:{item.line}" if item.line else item.source
