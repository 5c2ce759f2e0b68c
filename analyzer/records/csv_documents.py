"""Reads the CSV that a log service's console exports."""

import csv
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from analyzer.model import limits
from analyzer.model.journal import Journal
from analyzer.model.times import rfc3339
from analyzer.records.documents import Document
from analyzer.records.lines import chunks, split_lines
from analyzer.records.sniff import HEAD_BYTES
from analyzer.sources.stream import Blocks

_IN_UTC = " [UTC]"
_CLOCK = r",?\s+(?P<hour>\d\d?):(?P<minute>\d\d):(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?"
# The Azure portal writes times for the browser's locale. Other dates with slashes do not say which number is the day.
_PORTAL_TIMES = [
    re.compile(rf"(?P<month>\d\d?)/(?P<day>\d\d?)/(?P<year>\d{{4}}){_CLOCK}\s(?P<half>[AP])M"),
    re.compile(rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{{4}}){_CLOCK}"),
    re.compile(rf"(?P<year>\d{{4}})[/-](?P<month>\d\d?)[/-](?P<day>\d\d?){_CLOCK}"),
]


def csv_documents(blocks: Blocks, source: str, journal: Journal, line: int = 1) -> Iterator[Document]:
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for chunk in chunks(blocks, source, journal):
            split = split_lines(chunk)
            for message, _ in split.damage:
                journal.problem(source, message)
            for text in split.text[1:].to_list():
                taken.append(text)
                yield text + "\n"

    csv.field_size_limit(limits.LINE_BYTES)
    above = line - 1
    header = blocks.peek(HEAD_BYTES).partition(b"\n")[0].decode(errors="replace")
    rows = csv.reader(lines(), delimiter=max(",;\t", key=header.count), skipinitialspace=True)
    columns: list[str] = []
    times: list[str] = []
    try:
        for row in rows:
            if not columns:
                columns = [name.strip() for name in row]
                times = [name for name in columns if name.endswith(_IN_UTC)]
            elif any(row):
                yield Document(_record(columns, times, row), taken[0], above + rows.line_num - len(taken) + 1)
            taken.clear()
    except csv.Error as error:
        journal.problem(source, f"the CSV is damaged ({error}); the rest was skipped", above + rows.line_num)


def _record(columns: list[str], times: list[str], row: list[str]) -> dict[str, str]:
    record = dict(zip(columns, row, strict=False))
    for name in times:
        if name in record:
            record[name.removesuffix(_IN_UTC)] = _portal_time(record.pop(name))
    return record


def _portal_time(cell: str) -> str:
    if not (match := next(filter(None, (form.fullmatch(cell.strip()) for form in _PORTAL_TIMES)), None)):
        return cell
    year, month, day, hour, minute, second = map(int, match.group("year", "month", "day", "hour", "minute", "second"))
    if half := match.groupdict().get("half"):
        hour = hour % 12 + (12 if half == "P" else 0)
    micro = int((match["fraction"] or "").ljust(6, "0")[:6])
    try:
        return rfc3339(datetime(year, month, day, hour, minute, second, micro, UTC))
    except ValueError:
        return cell
