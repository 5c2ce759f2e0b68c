"""Chooses the log lines of a timeline: all of a pod that is asked for or campaigns, and any that name a lock."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from analyzer.model.rule import Pattern
from analyzer.parsers.logs.formats import parse_line
from analyzer.parsers.logs.messages import Vocabulary
from analyzer.workflows.timeline.gather import LogFile
from analyzer.workflows.timeline.lines import LineReader
from analyzer.workflows.timeline.objects import Objects
from analyzer.workflows.timeline.rows import conformed
from analyzer.workflows.timeline.spool import Spool
from analyzer.workflows.timeline.subjects import Subjects
from analyzer.workflows.timeline.years import Calendar

_WRITER = ("namespace", "pod", "who")
_SAMPLE = 50


class Logs:
    def __init__(
        self, subjects: Subjects, objects: Objects, calendar: Calendar, patterns: Sequence[Pattern], spool: Spool
    ) -> None:
        self._subjects, self._objects, self._calendar = subjects, objects, calendar
        self._vocabulary, self._spool = Vocabulary(patterns), spool
        self._read: list[tuple[str, Path]] = []
        self.candidates: set[tuple[str | None, str]] = set()  # namespace if known, and pod or what stands in for it
        self.found = False

    def read(self, files: list[LogFile]) -> None:
        """Those that name a lock come first, because they tell which pods' other files are wanted."""
        for file in sorted(files, key=lambda file: not file.may_name_a_lock):
            origin = file.origin
            if origin.bundled and not (file.may_name_a_lock or self._is_wanted(origin.namespace, origin.pod, None)):
                self.found = True
                continue
            reader, is_log = LineReader(origin), bool(origin.pod)
            for chunk in file.chunks:
                rows = self._marked(reader.read(pl.read_parquet(chunk, glob=False)), file)
                chunk.unlink()
                if is_log := is_log or bool(rows["time"].count()) or self._has_message(rows["text"]):
                    self.found = True
                    self._calendar.note_lines(rows)
                    self._read.append((file.source, self._spool.put(rows)))

    def rows(self) -> Iterator[pl.DataFrame]:
        for source, chunk in self._read:
            rows = self._calendar.complete(pl.read_parquet(chunk, glob=False))
            chunk.unlink()
            writers = rows.select(_WRITER).unique()
            wanted = pl.Series("wanted", [self._is_wanted(*writer) for writer in writers.iter_rows()], pl.Boolean)
            rows = rows.join(writers.hstack([wanted]), on=_WRITER, nulls_equal=True, maintain_order="left")
            chosen = rows.filter(pl.col("wanted") | pl.col("names_lock"))
            yield conformed(chosen.with_columns(type=pl.lit("log"), source=pl.lit(source)))

    def _marked(self, rows: pl.DataFrame, file: LogFile) -> pl.DataFrame:
        if not (file.may_name_a_lock and self._subjects.locks):
            return rows.with_columns(names_lock=False)
        rows = rows.with_columns(names_lock=self._subjects.named_in(pl.col("text"), pl.col("namespace")))
        for (namespace, pod, who), lines in rows.filter("names_lock").group_by(_WRITER):
            if self._has_message(lines["text"]):
                self.candidates.add((namespace, pod or who))
        return rows

    def _has_message(self, texts: pl.Series) -> bool:
        """Whether the rules know any of these lines, as they do an elector's."""
        words = [pattern.contains for pattern in self._vocabulary.patterns]
        telling = texts.str.contains_any(words, ascii_case_insensitive=True)
        return any(self._vocabulary.recognise(parse_line(text).message) for text in texts.filter(telling)[:_SAMPLE])

    def _is_wanted(self, namespace: str | None, pod: str | None, who: str | None) -> bool:
        name = pod or who or ""
        campaigns = any(
            name == other and (not (home and namespace) or home == namespace) for home, other in self.candidates
        )
        return campaigns or self._objects.is_asked(namespace, name.rpartition("/")[2])
