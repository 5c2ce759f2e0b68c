"""The table of audit requests, each counted once. Python sees a row only when it becomes evidence."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, cast
from uuid import UUID

import polars as pl

from analyzer.model.identity import ObjectRef
from analyzer.model.observation import Channel, Kind, Observation
from analyzer.model.times import go_duration
from analyzer.model.timings import Timings
from analyzer.parsers.audit.observations import SCHEMA, read_claim

SENT = pl.col("time") - pl.col("took")


def code_of(column: str) -> pl.Expr:
    """Categoricals sort by text; their codes sort, compare and hash much faster."""
    return pl.col(column).to_physical()


def changes(*columns: str | pl.Expr) -> pl.Expr:
    """True on the first row, and wherever one of the columns differs from the row above."""
    expressions = [pl.col(column) if isinstance(column, str) else column for column in columns]
    return pl.any_horizontal(expression.ne_missing(expression.shift()) for expression in expressions)


class Requests:
    def __init__(self, tables: list[pl.DataFrame]) -> None:
        """Empties `tables`, one column at a time, so that they are never in memory twice."""
        columns = []
        for name, dtype in SCHEMA.items():
            columns.append(pl.concat([pl.Series(name, [], dtype), *(t.drop_in_place(name) for t in tables)]).rechunk())
        tables.clear()
        self._table = pl.DataFrame(columns)
        self._wanted = _first_copies(self._table)
        self.claims = {code: read_claim(text) for code, text in self.distinct("claim").items()}
        self.subjects = self.distinct("subject")

    def __len__(self) -> int:
        return len(self._table)

    @property
    def end(self) -> float | None:
        return cast(float | None, self._table["time"].max())

    def select(self, where: pl.Expr, *columns: str | pl.Expr, **named: pl.Expr) -> pl.DataFrame:
        """Some columns of some rows, with `row` to get back to the rest."""
        rows = self._table.with_row_index("row").with_columns(wanted=self._wanted)
        return rows.lazy().filter(pl.col("wanted") & where).select("row", *columns, **named).collect()

    def distinct(self, column: str) -> dict[int, str]:
        values = self._table[column].unique()
        return dict(zip(values.to_physical(), values.cast(pl.String), strict=True))

    def shift(self, offsets: Mapping[int, float]) -> None:
        """Correct the clocks of some sources."""
        if offsets:
            offset = code_of("source").replace_strict(offsets, default=0.0, return_dtype=pl.Float64)
            self._table = self._table.with_columns(pl.col("time") + offset)

    def observations(self, rows: Iterable[int]) -> list[Observation]:
        chosen = self._table[list(rows)].with_columns(code_of("claim"))
        return [self._observation(row) for row in chosen.iter_rows(named=True)]

    def _observation(self, row: dict[str, Any]) -> Observation:
        subject = ObjectRef.from_key(row["subject"])
        claim = self.claims[row["claim"]]
        target = " ".join(filter(None, ["/".join(filter(None, [subject.resource, row["part"]])), subject.path]))
        outcome = ": ".join(filter(None, [str(row["code"]), row["error"]]))
        return Observation(
            time=row["time"],
            took=row["took"],
            kind=Kind(row["kind"]),
            channel=Channel.AUDIT,
            claim=claim,
            subject=subject,
            source=row["source"],
            line=row["line"],
            text=f"{row['verb']} {target} by {claim}, {outcome}",
            audit_id=row["text"] if row["uuid"] is None else str(UUID(int=row["uuid"])),
            error=row["error"] or "",
            holder=row["holder"],
            timings=_timings(row["lease_duration"] if row["holder"] else None, row["timeout"]),
            verb=row["verb"],
            code=row["code"],
            version=row["version"],
        )


@lru_cache(maxsize=256)
def _timings(lease_duration: int | None, timeout: str | None) -> Timings:
    in_body = Timings.stated("the lock's record", lease_duration, None, None)
    return Timings.first_known([in_body, Timings.from_timeout(go_duration((timeout or "").partition("&")[0]))])


def _first_copies(table: pl.DataFrame) -> pl.Series:
    """Files overlap, and an aggregated API server logs a request again. A client may also reuse an ID, but later."""
    identity = pl.col("uuid").hash() ^ code_of("text").hash(1) ^ code_of("subject").hash(2) ^ pl.col("code").hash(3)
    ids = table.select(identity).to_series()
    in_order = ids.sort()
    repeated = in_order.filter(in_order == in_order.shift())
    if repeated.is_empty():
        return pl.repeat(True, len(table), eager=True)
    earlier_end = pl.col("time").shift()
    copies = (
        table.select("time", "took", "source", "line", "verb", "uuid", "text", id=ids)
        .with_row_index("row")
        .filter(pl.col("id").is_in(repeated.implode()))
        .sort("id", SENT, "source", "line")
        .filter(~changes("id", "verb"), earlier_end + 1e-6 >= SENT)
        .filter(pl.col("uuid").is_not_null() | pl.col("text").is_not_null())
    )
    return pl.repeat(True, len(table), eager=True).scatter(copies["row"].sort(), False)
