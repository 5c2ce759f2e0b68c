"""The short summary. Text is added to rich as text, never as markup."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from rich.text import Text

from analyzer.model.prose import count, duration, listing, spans
from analyzer.model.report import Finding, Incident, Problem, Report
from analyzer.outputs.phrases import alarms, inert, members, unjudged, verdict, what_was_read, when

STYLES = {"critical": "bold red", "warning": "bold yellow", "info": "dim"}
_IN_FULL = 3
_IN_BRIEF = 12
_MOST_PROBLEMS = 15


def prose(text: str, style: str = "") -> Text:
    return Text.assemble(*((inert(piece), "cyan" if is_code else "") for piece, is_code in spans(text)), style=style)


def summary(report: Report, inputs: Sequence[str]) -> Iterator[Text]:
    """`inputs` stand in for INPUT in the printed queries."""
    incidents, findings = alarms(report), members(report)
    for number, incident in enumerate(incidents[:_IN_BRIEF]):
        yield Text.assemble(
            (incident.severity.upper(), STYLES[incident.severity]),
            " ",
            prose(incident.title, "bold"),
            f", {when(incident.start, report.coverage)}",
        )
        yield prose("  " + findings[incident.id][0].summary)
        if number < _IN_FULL:
            yield from _body(incident, findings[incident.id], inputs)
        yield Text()
    if len(incidents) > _IN_BRIEF:
        yield Text(f"The report has {len(incidents) - _IN_BRIEF:,} more.")
    yield from _footer(report)


def _body(incident: Incident, findings: list[Finding], inputs: Sequence[str]) -> Iterator[Text]:
    root, *others = findings
    yield prose("  " + root.why)
    if len(others) > 4:
        tally = Counter(finding.rule for finding in others)
        yield prose(
            f"  It led to {listing(f'{number} {rule}' for rule, number in tally.most_common())}. {incident.cost}"
        )
    else:
        yield from (prose(f"  + {finding.rule}: {finding.summary}") for finding in others)
    yield Text.assemble(("  Fix: ", "bold green"), prose(root.fix))
    if root.manifest:
        yield from (Text("    " + inert(line)) for line in root.manifest.splitlines())
    if root.query:
        yield Text("  Requests: " + inert(root.query.replace("INPUT", shlex.join(inputs) or "INPUT", 1)), "dim")


def _footer(report: Report) -> Iterator[Text]:
    coverage = report.coverage
    scope = f" for {report.selection}" if report.selection else ""
    clean = not alarms(report) and not coverage.problems
    yield prose(f"{verdict(report)}{scope}. Read {what_was_read(coverage)}.", "bold green" if clean else "bold")
    suppressed = Counter(f"{f.rule} ({f.suppressed})" for f in report.findings if f.suppressed)
    yield from (Text(f"Suppressed: {number} {inert(what)}") for what, number in suppressed.items())
    if notes := sum(finding.severity == "info" for finding in report.findings):
        yield Text(f"{count(notes, 'note')} on things that look worse than they are: see the report.", "dim")
    if skipped := [rule for rules in unjudged(coverage).values() for rule in rules]:
        yield Text(f"Not judged, for lack of evidence: {listing(sorted(skipped), 6)}. The report says what to collect.")
    if coverage.holes:
        yield Text(f"The audit log has {count(len(coverage.holes), 'hole')}, which no rule can see into.")
    yield from (prose(f"Assumed: {assumption}", "dim") for assumption in coverage.assumptions[:8])
    for problem in coverage.problems[:_MOST_PROBLEMS]:
        yield Text(problem_line(problem), "yellow")
    if len(coverage.problems) > _MOST_PROBLEMS:
        yield Text(f"The report lists {len(coverage.problems) - _MOST_PROBLEMS:,} more problems.", "yellow")


def leaders(report: Report) -> Iterator[Text]:
    lock = None
    width = max((len(term.holder) for term in report.terms), default=0)
    for term in report.terms:
        if term.lock != lock:
            yield from [Text()] * (lock is not None)
            yield Text(one_line(lock := term.lock), "bold")
        start = ("from " if term.start_seen else "by   ") + when(term.start, report.coverage)
        end = f"until {term.end:%H:%M:%S}" if term.end else ""
        gap = f", then {duration(term.gap_seconds)} without a leader" if term.gap_seconds is not None else ""
        ending = (
            "end not seen"
            if term.ended_by == "unknown" and not term.end
            else term.ended_by.replace("unknown", "stopped")
        )
        yield Text(one_line(f"  {term.holder:<{min(width, 60)}}  {start} {end:<14}  {ending}{gap}"))
    if not report.terms:
        yield Text(f"No leadership term appears in {what_was_read(report.coverage)}.")
    yield from (Text(problem_line(p), "yellow") for p in report.coverage.problems)


def problem_line(problem: Problem) -> str:
    return one_line(f"Problem: {problem.source}: {problem.message}")


def one_line(text: str) -> str:
    return inert(text).replace("\n", "\ufffd")
