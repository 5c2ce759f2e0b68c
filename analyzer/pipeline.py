"""The stages, in order."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from os import PathLike

from analyzer.detectors import detect_all
from analyzer.history.build import build_history
from analyzer.history.elections.locks import Lock
from analyzer.model.errors import LeasehoundError
from analyzer.model.report import Report, Tenure
from analyzer.model.times import moment, parse_bound, parse_zone
from analyzer.parsers.audit.observations import ANALYSIS
from analyzer.parsers.dispatch import parse_streams
from analyzer.parsers.harvest import Harvest
from analyzer.report.coverage import describe_coverage
from analyzer.report.figures import draw
from analyzer.report.incidents import explain, form_incidents
from analyzer.report.redaction import known_names, redacted, without_credentials
from analyzer.report.selection import Selection, suppress
from analyzer.rulebook.config import Config, load_config
from analyzer.sources.inputs import EXPECTED, Input, open_inputs
from analyzer.sources.stream import Progress


def analyze(
    *inputs: str | PathLike[str],
    config: str | PathLike[str] | None = None,
    since: str | datetime | None = None,
    until: str | datetime | None = None,
    namespace: str | Sequence[str] = (),
    workload: str | Sequence[str] = (),
    year: int | None = None,
    timezone: str | None = None,
    redact: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Diagnose files, folders, archives or URLs; `"-"` is standard input.

    The keywords are the options of `leasehound analyze`. `progress` is called with an activity, the bytes done,
    and the bytes in all if known. Raises LeasehoundError for a wrong call or an input with nothing usable.
    """
    settings = load_config(config)
    selection = Selection(parse_bound(since), parse_bound(until), _several(namespace), _several(workload))
    zone = parse_zone(timezone) if timezone else None
    if selection.since and selection.until and selection.since > selection.until:
        raise LeasehoundError("--since is later than --until, so nothing could be selected")
    if year is not None and not 2001 <= year <= 2200:
        raise LeasehoundError(f"{year} is not a usable year; expected four digits, such as 2024")

    history = build_history(_read(inputs, settings, progress), year, zone)
    found = [suppress(finding, settings.suppressions) for finding in detect_all(history, settings.rules.values())]
    groups = list(selection.apply(explain(found, settings.rules)))
    incidents = form_incidents(groups, settings.rules)
    findings = {finding.id: finding for group in groups for finding in group}
    coverage = describe_coverage(history, settings.rules, fired={finding.rule for finding in found})
    locks = [
        lock for lock in history.locks if selection.covers(lock.namespace, map(history.cast.workload, lock.candidates))
    ]
    report = Report(
        incidents=tuple(incidents),
        findings=tuple(findings[id] for incident in incidents for id in incident.findings),
        terms=tuple(_tenures(locks)),
        coverage=coverage if findings else selection.checked(coverage),
        selection=selection.describe(),
        _figures=draw(history, incidents, findings, locks),
    )
    report = without_credentials(report)
    return redacted(report, known_names(history, report)) if redact else report


def _read(inputs: Sequence[Input], settings: Config, progress: Progress | None) -> Harvest:
    harvest = Harvest()
    parse_streams(open_inputs(inputs, harvest.journal, progress), harvest, ANALYSIS, settings.patterns)
    harvest.require_something(inputs, EXPECTED)
    return harvest


def _several(value: str | Sequence[str] | None) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value or ())


def _tenures(locks: list[Lock]) -> Iterator[Tenure]:
    for lock in locks:
        gaps = {id(handover.old): round(handover.seconds, 3) for handover in lock.handovers}
        for term in lock.terms:
            yield Tenure(
                lock=lock.path or "(unnamed lock)",
                holder=str(term.actor),
                start=moment(term.start),
                start_seen=term.start_seen,
                end=moment(term.held_until),
                ended_by=term.ended_by.value,
                gap_seconds=gaps.get(id(term)),
            )
