"""Finds the stretches of time that an audit log is missing."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from analyzer.history.audit.requests import Requests, code_of
from analyzer.model.observation import Observation

_SHORTEST = 8.0
_WITNESS_WINDOW = 30.0
_MOST = 300


@dataclass(frozen=True, order=True)
class Blank:
    start: float
    end: float
    source: str


@dataclass(frozen=True)
class AuditSpan:
    start: float
    end: float
    blanks: list[Blank]
    absences: list[tuple[Observation, Observation]]  # a server's last request, and its first after others served for it

    def hides(self, source: str, start: float, end: float) -> bool:
        """Whether the file that logged a lock until `start` is blank for part of the time until `end`."""
        return any(b.source == source and min(b.end, end) - max(b.start, start) > 2 for b in self.blanks)


def audit_span(requests: Requests) -> AuditSpan | None:
    """A file's silence is a hole if its regular clients turn up in no other file: rotation and failover are none."""
    rows = requests.select(pl.lit(True), "time", code_of("claim"), code_of("source"))
    if rows.is_empty():
        return None
    rows = rows.sort("time")
    names, times = requests.distinct("source"), rows["time"]

    def between(start: float, end: float) -> pl.DataFrame:
        first, last = times.search_sorted(start, "right"), times.search_sorted(end, "right")
        return rows.slice(first, last - first)

    blanks, absences = [], []
    for source, start, end, ends_file in _silences(rows):
        before = between(start - _WITNESS_WINDOW, start).filter(pl.col("source") == source)
        clients = set(before["claim"])
        regular = set(before.filter(pl.col("time") > start - _SHORTEST)["claim"])
        elsewhere = between(start, min(end - 0.001, start + _WITNESS_WINDOW))
        returning = clients & set(between(end - 0.001, end + _WITNESS_WINDOW)["claim"])
        if len(regular & set(elsewhere["claim"])) * 2 < len(regular) and (ends_file or len(returning) >= 2):
            resumed = between(start, end).filter(pl.col("claim").is_in(list(regular)))["time"]
            stop = resumed[0] if len(resumed) else end
            if stop - start >= _SHORTEST:
                blanks.append(Blank(start, stop, names[source]))
        elif not ends_file and len(regular) > 1 and len(regular & set(elsewhere["claim"])) * 2 >= len(regular):
            own = between(start - 0.001, end).filter(pl.col("source") == source)["row"]
            left, returned = requests.observations([own[0], own[-1]])
            absences.append((left, returned))
    return AuditSpan(times[0], times[-1], sorted(blanks), absences)


def _silences(rows: pl.DataFrame) -> Iterator[tuple[int, float, float, bool]]:
    """Unusually long pauses within each file, and the time from each file's end to the end of all."""
    found = []
    for (source,), part in rows.select("source", "time").partition_by("source", as_dict=True).items():
        pause = pl.col("time").diff()
        usual = pause.shift().rolling_max(20, min_samples=5)
        long = part.select(start=pl.col("time").shift(), end="time", long=(pause > _SHORTEST) & (pause > 3 * usual))
        found += [(source, start, end, False) for start, end, _ in long.filter("long").iter_rows()]
        found.append((source, part["time"][-1], rows["time"][-1], True))
    yield from sorted((s for s in found if s[2] - s[1] > _SHORTEST), key=lambda s: s[1] - s[2])[:_MOST]
