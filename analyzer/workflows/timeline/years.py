"""Gives log lines the year and zone that they leave out, from the rest of the input and never from today."""

from datetime import UTC, datetime, tzinfo

import polars as pl

from analyzer.model.journal import Journal
from analyzer.model.times import PLACEHOLDER_YEAR
from analyzer.parsers.logs.formats import parse_line
from analyzer.workflows.timeline.rows import MICRO

_TIME, _DATED, _ZONED = pl.col("time"), pl.col("dated"), pl.col("zoned")
_QUARTER_HOUR = 900 * MICRO
_MONTH = 31 * 86400 * MICRO


class Calendar:
    def __init__(self, year: int | None, zone: tzinfo | None, journal: Journal) -> None:
        self._year, self._zone, self._journal = year, zone, journal
        self._latest = 0  # the last dated moment of the input
        self._yearless: set[int] = set()  # months

    def note(self, time: int | None) -> None:
        self._latest = max(self._latest, time or 0)

    def note_lines(self, rows: pl.DataFrame) -> None:
        self.note(rows.select(_TIME.filter(_DATED).max()).item())
        self._yearless.update(rows.select(_TIME.filter(~_DATED).cast(pl.Datetime("us")).dt.month().unique())["time"])

    def complete(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows are of one file, whose own dated lines know best."""
        if not rows["dated"].all():
            own = rows.select(_TIME.filter(_DATED).max()).item()
            rows = rows.with_columns(time=pl.when(_DATED).then(_TIME).otherwise(self._in_year(own)))
        if not rows["zoned"].all():
            rows = rows.with_columns(time=pl.when(_ZONED).then(_TIME).otherwise(_TIME - self._offset(rows)))
        return rows

    def _in_year(self, own_latest: int | None) -> pl.Expr:
        stated = _TIME.cast(pl.Datetime("us"))
        into_month = _TIME - stated.dt.truncate("1mo").dt.epoch()

        def placed(year: int) -> pl.Expr:
            return pl.datetime(year, stated.dt.month(), 1, time_unit="us").dt.epoch() + into_month

        if latest := own_latest or (None if self._year else self._latest):
            year = datetime.fromtimestamp((latest + _MONTH) / MICRO, UTC).year
            return pl.when(placed(year) <= latest + _MONTH).then(placed(year)).otherwise(placed(year - 1))
        if not self._year:
            self._journal.assumptions.add("No input names a year, so the year is a placeholder. Give it with --year.")
        across_new_year = {1, 12} <= self._yearless
        year = self._year or PLACEHOLDER_YEAR + across_new_year
        return pl.when(across_new_year & (stated.dt.month() > 6)).then(placed(year - 1)).otherwise(placed(year))

    def _offset(self, rows: pl.DataFrame) -> pl.Expr:
        for text in rows.filter(_ZONED, pl.col("text").str.contains(r":\d\d[.\d]* ?[+-]\d\d"))["text"][:8]:
            if (stamp := parse_line(text).own_stamp) and stamp.offset:
                return pl.lit(int(stamp.offset) * MICRO)
        if not (zone := self._zone):
            return pl.lit(0)
        quarters = rows["time"].drop_nulls() // _QUARTER_HOUR
        moments = {n: datetime.fromtimestamp(n * 900, UTC) for n in quarters.unique()}
        offsets = {n: int((at - at.replace(tzinfo=zone)).total_seconds()) * MICRO for n, at in moments.items()}
        return (_TIME // _QUARTER_HOUR).replace_strict(offsets, default=0, return_dtype=pl.Int64)
