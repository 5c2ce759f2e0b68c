"""Follows one log file, chunk by chunk, and sorts its lines by who wrote them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import polars as pl

from analyzer.model.observation import Kind
from analyzer.model.rule import Pattern
from analyzer.model.times import UNTIMED_BEFORE
from analyzer.parsers.logs.formats import Entry, parse_line
from analyzer.parsers.logs.log import Log
from analyzer.parsers.logs.messages import recognise
from analyzer.parsers.logs.rows import LOOK_BACK, SAMPLE, edge_rows, first_piece, whole_line
from analyzer.parsers.logs.stamps import Stamp, read_stamp
from analyzer.records.envelopes import Text
from analyzer.records.prefixes import Wrapping, section
from analyzer.sources.layouts import Origin

_MOST_WRITERS = 200
_REMEMBERED = 4096
_WINDING_DOWN = re.compile(r"stop|shut|exit|clos|cancel|terminat|finish|wait|done|fail|error", re.IGNORECASE)


class LogReader:
    def __init__(self, source: str, origin: Origin, patterns: Sequence[Pattern]) -> None:
        self.logs: dict[Origin, Log] = {}
        self.recognised = False  # whether this looks like a log at all
        self._source, self._origin, self._patterns = source, origin, patterns
        self._guess_prefix: bool | None = None
        self._inline: set[str] = set()  # pods and hosts that prefixes name
        self._stamp: Stamp | None = None
        self._untimed = 0

    def read(self, lines: pl.Series, telling: list[int], offset: int | None) -> None:
        """Read the telling rows, and the first and last of each writer. `offset` turns a row into a line number."""
        if self._guess_prefix is None:
            self._guess_prefix = not any(parse_line(text).structured for text in lines[: 4 * SAMPLE])

        @lru_cache(_REMEMBERED)
        def entry(row: int) -> Entry:
            return parse_line(whole_line(lines, row), guess_prefix=bool(self._guess_prefix))

        telling = sorted({first_piece(lines, row) for row in telling})
        edges = set(edge_rows(lines, range(len(lines))))
        for row in [*telling[:_REMEMBERED], *edges]:
            self._inline.add(entry(row).wrapping.pod or entry(row).wrapping.host)
        for name in sorted(filter(None, self._inline))[:_MOST_WRITERS]:
            edges.update(edge_rows(lines, lines.str.contains(name, literal=True).arg_true()))
        banners = {row: found for row in telling if (found := section(lines[row]))}
        for row in banners:
            edges.update(range(max(row - SAMPLE, 0), min(row + SAMPLE, len(lines))))
        previous = -1
        for row in sorted(edges.union(telling)):
            if row in banners:
                self._enter(banners[row])
                continue
            if not entry(row).stamp and row > previous + 1:  # a continuation takes the time of its header
                earlier = (entry(above).stamp for above in range(row - 1, max(previous, row - LOOK_BACK), -1))
                self._stamp = next(filter(None, earlier), self._stamp)
            then = self._observe(entry(row), lines[row], _number(row, offset), keep=row in edges)
            if then:
                end = next((other for other in telling if other > row), row)
                for between in range(row + 1, end if end <= row + SAMPLE else row):
                    self._take_for(then, entry(between), lines[between], _number(between, offset))
            previous = row

    def read_text(self, text: Text, quote: str, line: int | None) -> None:
        """Read a line that came out of an envelope."""
        wrapping = Wrapping(**{key: str(value) for key, value in text.labels.items()})
        entry = parse_line(text.text, wrapping)
        log = self._log(entry)
        if len(log.lines) > 2 and log.lines[-1].kind is log.lines[-2].kind is Kind.LOGGED and entry.stamp:
            log.lines.pop()  # of the lines that say nothing, only the ends of a run are needed
        self._observe(entry, quote, line, keep=True)

    def _enter(self, banner: Wrapping) -> None:
        self._stamp = None
        if banner.pod:
            self._origin = Origin(
                banner.namespace, banner.pod, banner.container, banner.run, bundled=self._origin.bundled
            )
        elif banner.namespace and not self._origin.namespace:
            self._origin = replace(self._origin, namespace=banner.namespace)

    def _observe(self, entry: Entry, raw: str, line: int | None, keep: bool) -> Kind | None:
        quoted = entry.own.startswith("\t") and not self._guess_prefix  # klog indents multi-line values
        message = None if quoted else recognise(entry.message, self._patterns)
        self.recognised |= bool(message or entry.stamp or entry.structured or entry.clock_only)
        stamp = self._time(entry)
        if message and message.pattern.kind:
            self._part_ways(entry, stamp, message.pattern.kind)
            self._log(entry).add(message.pattern.kind, entry, stamp, message, raw, line)
            return message.pattern.then
        if keep and entry.stamp and entry.message:
            self._log(entry).add(Kind.LOGGED, entry, stamp, None, raw, line)
        return None

    def _take_for(self, kind: Kind, entry: Entry, raw: str, line: int | None) -> None:
        if (
            entry.stamp
            and entry.own_stamp
            and entry.level not in ("W", "E")
            and not _WINDING_DOWN.search(entry.message)
        ):
            self._log(entry).add(kind, entry, entry.stamp, None, raw, line)

    def _time(self, entry: Entry) -> Stamp:
        if entry.clock_only and not entry.stamp and (clock := read_stamp(f"0101 {entry.clock_only}")):
            last = self._stamp or clock
            days = round((last.time - clock.time) / 86400 + 0.25)
            entry.stamp = clock._replace(time=clock.time + days * 86400, has_year=last.has_year)
        self._stamp = entry.stamp or self._stamp
        self._untimed += 1
        return self._stamp or Stamp(min(self._untimed * 1e-6, UNTIMED_BEFORE - 1), 0.0, True, 0.0)

    def _part_ways(self, entry: Entry, stamp: Stamp, kind: Kind) -> None:
        """In a nameless file, a start that goes back in time is another pod's log pasted below."""
        log = self._log(entry)
        if kind is Kind.CAMPAIGNED and log.origin == self._origin and not log.origin.pod:
            begun = [line for line in log.lines if line.kind is Kind.CAMPAIGNED]
            latest = max((line.time for line in log.lines if line.has_year == stamp.has_year), default=0)
            if begun and begun[0].time <= latest > stamp.time + 2 and log.lines[0].time <= begun[-1].time + 2:
                label = re.sub(r" \(part \d+\)$", "", self._origin.label)
                self._origin = replace(self._origin, label=f"{label} (part {len(self.logs) + 1})")

    def _log(self, entry: Entry) -> Log:
        wrapping, origin = entry.wrapping, self._origin
        if wrapping.pod and wrapping.pod != origin.pod:
            origin = Origin(wrapping.namespace, wrapping.pod, wrapping.container)
        elif wrapping.container and not origin.container:
            origin = replace(origin, container=wrapping.container)
        elif wrapping.host and not origin.pod:
            origin = Origin(label=" on ".join(reversed(wrapping.host.split())))
        if origin not in self.logs:
            self.logs[origin] = Log(self._source, origin)
        return self.logs[origin]


def _number(row: int, offset: int | None) -> int | None:
    return None if offset is None else row + offset
