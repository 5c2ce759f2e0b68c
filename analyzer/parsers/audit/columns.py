"""Turns events into columns."""

from collections.abc import Iterable
from typing import Any

import polars as pl
from msgspec.structs import astuple

from analyzer.parsers.audit.event import Caller, Event
from analyzer.parsers.audit.targets import target_of

MICROSECOND = 1e-6  # polars rounds a division one way for one row, and another for several
_TEXTS = ("id", "stage", "verb", "uri", "time", "sent", "body", "decision", "reason", "message")
_TARGET = ("group", "resource", "namespace", "name", "subresource", "version")
_CELLS = {**dict.fromkeys((*_TEXTS, *_TARGET), pl.String), "code": pl.Int16, "line": pl.UInt32, "caller": pl.UInt32}
_CALLER = dict.fromkeys(Caller.__struct_fields__, pl.String)
SCHEMA = pl.Schema(
    {name: dtype for name, dtype in _CELLS.items() if name != "caller"}
    | _CALLER
    | dict.fromkeys(("time", "sent"), pl.Float64)
)
_SECONDS = (
    pl.col("time", "sent")
    .str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", time_unit="us", strict=False, cache=False)
    .cast(pl.Int64)
) * MICROSECOND


def to_columns(events: Iterable[tuple[int, Event]]) -> pl.DataFrame:
    """Each event comes with its line number. A time becomes null unless it is RFC 3339, in UTC."""
    cells: list[Any] = []
    callers: dict[Caller, int] = {}
    for line, event in events:  # in one pass, while the event is in the processor's cache
        target, status = event.target if event.target.resource else target_of(event), event.status
        cells += (
            event.id, event.stage, event.verb, event.uri, event.time, event.sent, event.body, event.decision,
            status.reason, status.message,
            target.group, target.resource, target.namespace, target.name, target.subresource, target.version,
            status.code, line, callers.setdefault(event.caller, len(callers)),
        )  # fmt: skip
    table = pl.DataFrame({name: cells[n :: len(_CELLS)] for n, name in enumerate(_CELLS)}, schema=_CELLS)
    distinct = pl.DataFrame(list(map(astuple, callers)), schema=_CALLER, orient="row")
    places = table.drop_in_place("caller")
    return table.hstack(distinct[places]).with_columns(_SECONDS)
