"""Reads the timestamps of log lines, and remembers what each one leaves unsaid."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from analyzer.model.times import EARLIEST, LATEST, PLACEHOLDER_YEAR, epoch

_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_STAMP = re.compile(
    r"(?:(?P<year>\d{4})[-/])?(?P<month>\d\d|[A-Z][a-z]{2} )[-/ ]?(?P<day>\d?\d)[T ]"
    r"(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9})\d*)?"
    r" ?(?:(?P<utc>Z|UTC)|(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d))?"
)


class Stamp(NamedTuple):
    time: float  # as if in the placeholder year and in UTC, where those are not given
    precision: float
    has_year: bool
    offset: float | None  # seconds east of UTC


def read_stamp(value: object) -> Stamp | None:
    if not (isinstance(value, str) and (found := _STAMP.match(value))):
        time = epoch(value)
        return None if time is None else Stamp(time, 0.0 if time % 1 else 1.0, True, 0.0)
    try:
        month = int(found["month"]) if found["month"].isdigit() else _MONTHS.index(found["month"][:3]) + 1
        day, hour, minute, second = map(int, found.group("day", "hour", "minute", "second"))
        time = datetime(int(found["year"] or PLACEHOLDER_YEAR), month, day, hour, minute, second, 0, UTC).timestamp()
    except ValueError:
        return None
    offset = 0.0 if found["utc"] else None
    if found["sign"]:
        offset = float(f"{found['sign']}1") * (int(found["hours"]) * 3600 + int(found["minutes"]) * 60)
    fraction = found["fraction"] or ""
    time += float(f"0.{fraction}") - (offset or 0)
    precision = 0.0 if len(fraction) > 2 else 10.0 ** -len(fraction)
    return Stamp(time, precision, bool(found["year"]), offset) if EARLIEST < time < LATEST else None


def better(outer: Stamp | None, own: Stamp | None) -> Stamp | None:
    """Choose between a prefix's time and the line's own."""
    if not (outer and own):
        return outer or own
    if own.precision > outer.precision and abs(outer.time - own.time) < 2 and own.offset is not None:
        return outer._replace(offset=own.offset)
    return max(outer, own, key=lambda stamp: (stamp.offset is not None, stamp.has_year, -stamp.precision))
