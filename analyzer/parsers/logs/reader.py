"""Follows one log file, chunk by chunk, and says who wrote each line of interest, and when. It judges nothing."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import Struct

from analyzer.parsers.logs.formats import Entry, parse_line
from analyzer.parsers.logs.pastes import LONGEST_PASTE, mend
from analyzer.parsers.logs.rows import LOOK_BACK, SAMPLE, Rows, edge_rows, first_piece, rows_with, whole_line
from analyzer.parsers.logs.stamps import Stamp, read_stamp
from analyzer.records.envelopes import Text
from analyzer.records.prefixes import Wrapping, section
from analyzer.sources.layouts import Origin

_MOST_WRITERS = 200
_REMEMBERED = 4096
_DENSE = 8  # where one row in so many is read, copying them all out of polars is cheaper than fetching those


class Line(Struct, gc=False):
    origin: Origin
    entry: Entry
    stamp: Stamp | None  # its own, or that of the header which it continues
    raw: str
    number: int | None
    at_edge: bool  # among the first or last of its writer
    quoted: bool = False  # part of a value in another line


class LogReader:
    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self._guess_prefix: bool | None = None
        self._inline: set[str] = set()  # pods and hosts that prefixes name
        self._stamp: Stamp | None = None

    def read(self, lines: Rows, telling: list[int], offset: int | None) -> Iterator[Line]:
        """Read the telling rows, and the first and last of each writer. `offset` turns a row into a line number."""
        if not isinstance(lines, list) and len(lines) < _DENSE * (len(telling) + 8 * SAMPLE):
            lines = lines.to_list()
        if self._guess_prefix is None:
            self._guess_prefix = not any(parse_line(text).structured for text in lines[: 4 * SAMPLE] if text)
        guess_prefix = self._guess_prefix

        is_paste = offset == 0 and len(lines) <= LONGEST_PASTE and not self._origin.bundled
        mended = mend(list(lines)) if is_paste else {}

        def parse(row: int) -> Entry:
            return parse_line(mended[row] if row in mended else whole_line(lines, row), None, guess_prefix)

        telling = sorted({*mended, *(first_piece(lines, row) for row in telling)})
        edges = set(edge_rows(lines, range(len(lines))))
        parsed = {row: parse(row) for row in edges.union(telling[:_REMEMBERED])}
        self._inline.update(entry.wrapping.pod or entry.wrapping.host for entry in parsed.values())
        for name in sorted(filter(None, self._inline))[:_MOST_WRITERS]:
            edges.update(edge_rows(lines, rows_with(lines, name)))
        banners = {row: found for row in telling if (found := section(lines[row]))}
        for row in banners:
            edges.update(range(max(row - SAMPLE, 0), min(row + SAMPLE, len(lines))))
        previous = -1
        for row in sorted(edges.union(telling)):
            if row in banners:
                self._enter(banners[row])
                continue
            entry = parsed.get(row) or parse(row)
            if not entry.stamp and row > previous + 1:  # a continuation takes the time of its header
                earlier = (parse(above).stamp for above in range(row - 1, max(previous, row - LOOK_BACK), -1))
                self._stamp = next(filter(None, earlier), self._stamp)
            yield self._line(entry, lines[row], None if offset is None else row + offset, row in edges)
            previous = row

    def read_text(self, text: Text, quote: str, number: int | None) -> Line:
        """Read a line that came out of an envelope."""
        wrapping = Wrapping(**{key: str(value) for key, value in text.labels.items()})
        return self._line(parse_line(text.text, wrapping), quote, number, at_edge=True)

    def _line(self, entry: Entry, raw: str, number: int | None, at_edge: bool) -> Line:
        quoted = entry.own.startswith("\t") and not self._guess_prefix  # klog indents multi-line values
        return Line(self._writer(entry.wrapping), entry, self._time(entry), raw, number, at_edge, quoted)

    def _enter(self, banner: Wrapping) -> None:
        self._stamp = None
        if banner.pod:
            self._origin = Origin(
                banner.namespace, banner.pod, banner.container, banner.run, bundled=self._origin.bundled
            )
        elif banner.namespace and not self._origin.namespace:
            self._origin = replace(self._origin, namespace=banner.namespace)

    def _time(self, entry: Entry) -> Stamp | None:
        if entry.clock_only and not entry.stamp and (clock := read_stamp(f"0101 {entry.clock_only}")):
            last = self._stamp or clock
            days = round((last.time - clock.time) / 86400 + 0.25)
            entry.stamp = Stamp(clock.time + days * 86400, clock.precision, last.has_year, clock.offset)
        self._stamp = entry.stamp or self._stamp
        return self._stamp

    def _writer(self, wrapping: Wrapping) -> Origin:
        origin = self._origin
        if wrapping.pod and wrapping.pod != origin.pod:
            return Origin(wrapping.namespace, wrapping.pod, wrapping.container)
        if wrapping.container and not origin.container:
            return replace(origin, container=wrapping.container)
        if wrapping.host and not origin.pod:
            return Origin(label=" on ".join(reversed(wrapping.host.split())))
        return origin
