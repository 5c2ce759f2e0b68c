"""Picks the rows of a chunk that Python has to read."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from analyzer.model.rule import Pattern
from analyzer.parsers.logs.formats import NO_BREAK_SPACE
from analyzer.records.prefixes import SECTION_MARKS

SAMPLE = 8
LOOK_BACK = 200  # the length of a stack trace
_PARTIAL = re.compile(r"\S+ std(?:out|err) P ")
_TIMED = re.compile(r'\d\d:\d\d:\d\d|"ts"|e\+09')


def telling_rows(lines: pl.Series, patterns: Sequence[Pattern]) -> list[int]:
    """The rows that a pattern or a section banner could match, and those that a pattern's `then` speaks of."""
    words = [*(pattern.contains for pattern in patterns), *SECTION_MARKS, NO_BREAK_SPACE]
    rows = lines.str.contains_any(words, ascii_case_insensitive=True).arg_true()
    openers = [pattern.contains for pattern in patterns if pattern.then]
    opening = rows.filter(lines.gather(rows).str.contains_any(openers, ascii_case_insensitive=True))
    return sorted({*rows, *(row for start in opening for row in range(start, min(start + SAMPLE + 1, len(lines))))})


def edge_rows(lines: pl.Series, rows: Sequence[int] | pl.Series) -> Iterator[int]:
    """The first and last few of `rows`, reaching back over a final stack trace."""
    yield from rows[:SAMPLE]
    timed = 0
    for row in reversed(list(rows[-LOOK_BACK:])):
        yield row
        if (timed := timed + bool(_TIMED.search(lines[row]))) >= SAMPLE:
            return


def first_piece(lines: pl.Series, row: int) -> int:
    """The container runtime cuts long lines into pieces."""
    start = row
    while start and row - start < LOOK_BACK and _PARTIAL.match(lines[start - 1]):
        start -= 1
    return start


def whole_line(lines: pl.Series, row: int) -> str:
    pieces = [piece := lines[row]]
    while _PARTIAL.match(piece) and row + len(pieces) < len(lines) and len(pieces) < LOOK_BACK:
        pieces.append((piece := lines[row + len(pieces)]).split(" ", 3)[-1])
    return "".join(pieces)
