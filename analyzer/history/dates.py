"""Gives log lines the year and zone that they leave out, from the rest of the input and never from today."""

from bisect import bisect_left
from datetime import UTC, datetime, tzinfo
from itertools import pairwise

from analyzer.model.journal import Journal
from analyzer.model.observation import Observation
from analyzer.model.times import PLACEHOLDER_YEAR
from analyzer.parsers.logs.log import Log

_HALF_YEAR = 183 * 86400


def resolve_times(
    logs: list[Log], latest: float | None, year: int | None, zone: tzinfo | None, journal: Journal
) -> bool:
    """`latest` is the last dated moment outside the logs. Returns whether the year is known."""
    for log in logs:
        _time_by_neighbours(log)
    dated = [line.time for log in logs for line in log.lines if line.has_year and line.timed]
    yearless = sorted(line.time for log in logs for line in log.lines if not line.has_year)
    latest = max([*dated, latest or 0]) or None
    known = bool(latest or year or not yearless)
    if yearless and (year or not latest):
        latest = _in_year(_last_of_cycle(yearless), year or _placeholder(yearless))
    if not known:
        journal.assumptions.add("No input names a year, so the year in times is a placeholder. Give it with --year.")
    for log in logs:
        own = sorted(line.time for line in log.lines if line.has_year and line.timed)
        for line in log.lines:
            if not line.has_year and latest:
                line.time = _nearest(line.time, own) if own else _last_before(line.time, latest + 31 * 86400)
                if known and not own and not year:
                    journal.assumptions.add("Lines without a year take it from the other inputs. --year overrides it.")
            if not line.has_zone:
                line.time -= _offset(line.time, log, zone, journal)
        for earlier, line in pairwise(log.lines):
            if 0 < earlier.time - line.time < line.precision:  # a line in whole seconds keeps its place
                line.time = earlier.time
    for log in logs:
        if log.lines and not log.lines[0].timed:
            _keep_order(log, latest or _in_year(0, PLACEHOLDER_YEAR), journal)
    return known


def place_ages(observations: list[Observation], end: float | None) -> None:
    """kubectl prints ages, which count back from the end of the input. Such records stay untimed."""
    for seen in observations:
        if not seen.timed:
            seen.time += end or _in_year(0, PLACEHOLDER_YEAR)


def _time_by_neighbours(log: Log) -> None:
    """Lines above a log's first timestamp take that one."""
    if first := next((line for line in log.lines if line.timed), None):
        for line in log.lines:
            if not line.timed:
                line.time, line.timed, line.has_year, line.has_zone = first.time, True, first.has_year, first.has_zone


def _keep_order(log: Log, end: float, journal: Journal) -> None:
    """A log without any time was saved at the end of the input. Its lines stay untimed."""
    if len(log.lines) > 1:
        journal.assumptions.add(f"`{log.source}` has no timestamps: its order is used, but no duration or rate.")
    for place, line in enumerate(log.lines):
        line.time = end + place * 1e-6


def _offset(time: float, log: Log, zone: tzinfo | None, journal: Journal) -> float:
    if log.offset is not None:
        return log.offset
    if zone is None:
        journal.assumptions.add("Log times without a zone are taken as UTC. --timezone overrides it.")
        return 0.0
    return time - datetime.fromtimestamp(time, UTC).replace(tzinfo=zone).timestamp()


def _last_of_cycle(times: list[float]) -> float:
    """Across New Year, January comes last: the input ends before its longest pause."""
    return next((a for a, b in pairwise(times) if b - a > _HALF_YEAR), times[-1])


def _placeholder(times: list[float]) -> int:
    return PLACEHOLDER_YEAR + (_last_of_cycle(times) != times[-1])


def _in_year(time: float, year: int) -> float:
    when = datetime.fromtimestamp(time, UTC)
    return (
        datetime(year, when.month, 1, tzinfo=UTC).timestamp()
        + time
        - when.replace(day=1, hour=0, minute=0, second=0, microsecond=0).timestamp()
    )


def _last_before(time: float, bound: float) -> float:
    year = datetime.fromtimestamp(bound, UTC).year
    return placed if (placed := _in_year(time, year)) <= bound else _in_year(time, year - 1)


def _nearest(time: float, anchors: list[float]) -> float:
    def distance(placed: float) -> float:
        at = bisect_left(anchors, placed)
        return min(abs(anchor - placed) for anchor in anchors[max(at - 1, 0) : at + 1])

    first, last = (datetime.fromtimestamp(anchor, UTC).year for anchor in (anchors[0], anchors[-1]))
    return min((_in_year(time, year) for year in {first - 1, first, last, last + 1}), key=distance)
