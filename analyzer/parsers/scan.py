"""Sorts the lines of each chunk in polars: audit events, log lines for Python to read, and the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

import polars as pl

from analyzer.model import limits
from analyzer.model.rule import Pattern
from analyzer.parsers.audit.decode import Decoded, Interest, decode_lines, may_hold_events
from analyzer.parsers.kubectl import table_rows
from analyzer.parsers.logs.rows import telling_rows, within
from analyzer.parsers.pool import OrderedPool
from analyzer.records.envelopes import AUDIT_MARKS
from analyzer.records.lines import split_lines

_SMALL_BYTES = limits.MIB // 2
_BATCH_BYTES, _BATCH_STEPS = 4 * limits.MIB, 512
_NOT_PLAIN = (b"\0", b"audit.k8s.io", *(mark.encode() for mark in AUDIT_MARKS))


@dataclass(frozen=True)
class Chunk:
    count: int
    audit: Decoded
    others: Sequence[int]  # the rows that are no audit events
    text: pl.Series  # blank in all other rows
    telling: list[int]
    may_hold_tables: bool = True


class Scanner:
    """Hands chunks over in order. Small ones are scanned together: a call to polars costs more than their lines do."""

    def __init__(self, pool: OrderedPool, interest: Interest, patterns: Sequence[Pattern]) -> None:
        self._pool, self._interest, self._patterns = pool, interest, patterns
        self._texts: list[bytes] = []
        self._size = 0
        self._steps: list[Callable[[list[Chunk]], None]] = []

    def submit(self, pieces: list[bytes], then: Callable[[Chunk], None]) -> None:
        if sum(map(len, pieces)) > _SMALL_BYTES or not _is_plain(text := b"".join(pieces)):
            self._flush()
            self._pool.submit(partial(self.scan, pieces), then)
            return
        place = len(self._texts)
        self._texts.append(text if text.endswith(b"\n") else text + b"\n")
        self._size += len(text)
        self._add_step(lambda chunks: then(chunks[place]))

    def after(self, step: Callable[[], None]) -> None:
        """Run `step` once all chunks so far have been handed over."""
        self._add_step(lambda _: step())

    def drain(self) -> None:
        self._flush()
        self._pool.drain()

    def scan(self, pieces: list[bytes]) -> Chunk:
        """The heavy part, which runs on any thread."""
        lines = split_lines(pieces)
        text, audit = lines.text, Decoded()
        others: Sequence[int] = range(1, len(text))
        if may_hold_events(text):
            audit, others = decode_lines(text, self._interest)
            text = pl.repeat("", len(text), eager=True).scatter(others, text[others]) if others else text.clear()
        audit.damage += lines.damage
        telling = next(telling_rows(text, self._patterns, [range(len(text))])) if self._patterns and others else []
        return Chunk(lines.count, audit, others, text, telling)

    def _scan_together(self, texts: list[bytes]) -> list[Chunk]:
        if not texts:
            return []
        lines = split_lines([b"\n".join(texts)]).text  # the blank line above each text is its row 0
        spans = [range(*ends) for ends in pairwise(accumulate((text.count(b"\n") + 1 for text in texts), initial=0))]
        searched = lines if self._patterns else lines.clear()
        tables, chunks = table_rows(searched), []
        for span, telling in zip(spans, telling_rows(searched, self._patterns, spans), strict=True):
            text, rows = lines.slice(span.start, len(span)), range(1, len(span))
            chunks.append(Chunk(len(rows), Decoded(), rows, text, telling, bool(within(tables, span))))
        return chunks

    def _add_step(self, step: Callable[[list[Chunk]], None]) -> None:
        self._steps.append(step)
        if self._size >= _BATCH_BYTES or len(self._steps) >= _BATCH_STEPS:
            self._flush()

    def _flush(self) -> None:
        texts, steps = self._texts, self._steps
        self._texts, self._size, self._steps = [], 0, []

        def hand_over(chunks: list[Chunk]) -> None:
            for step in steps:
                step(chunks)

        if steps:
            self._pool.submit(partial(self._scan_together, texts), hand_over)


def _is_plain(text: bytes) -> bool:
    """Without damage to report or audit events to decode."""
    try:
        text.decode()
    except UnicodeDecodeError:
        return False
    return not any(mark in text for mark in _NOT_PLAIN)
