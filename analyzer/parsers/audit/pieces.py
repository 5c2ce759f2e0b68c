"""The quick way for most lines: completed requests at Metadata level, exactly as kube-apiserver writes them.

Polars cuts out what differs from line to line, without the GIL. What is left is two pieces, who asked and what for,
and these repeat so much that only the distinct ones are decoded.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import polars as pl
from msgspec import Struct, field
from msgspec.json import Decoder
from msgspec.structs import astuple

from analyzer.parsers.audit.columns import MICROSECOND, SCHEMA
from analyzer.parsers.audit.event import Caller, Status, Target, User, caller_of
from analyzer.records.lines import LINE

_HEAD = '{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"'
_STAGE = "ResponseComplete"
_AFTER_ID = f'","stage":"{_STAGE}","requestURI":"'
_SENT, _DONE, _VERSION = ',"requestReceivedTimestamp":"', '","stageTimestamp":"', '"resourceVersion":"'
_ID_BYTES, _TIME_BYTES = 36, 27
_TIME = r"[-0-9T:]{17}[0-5][0-9]\.[0-9]{6}Z"
_SOUND_TAIL = rf'^{_TIME}{_DONE}{_TIME}"(?:,"annotations":|\}}$)'
_NOT_PLAIN = r'["\\\x00-\x1f]'
_URI = len(_HEAD) + _ID_BYTES + len(_AFTER_ID)


class _Who(Struct, forbid_unknown_fields=True):
    verb: str
    user: User
    addresses: tuple[str, ...] = field(name="sourceIPs")
    impersonated: User = field(default=User(), name="impersonatedUser")
    agent: str | None = field(default=None, name="userAgent")


class _What(Struct, forbid_unknown_fields=True, gc=False):
    target: Target = field(name="objectRef")
    status: Status = field(name="responseStatus")


_decode_who, _decode_what = Decoder(_Who).decode, Decoder(_What).decode


def from_pieces(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The columns of the lines that have this form, and the other rows."""
    try:
        cut = _cut(rows)
    except pl.exceptions.ComputeError:  # an irregular line had a character across a cut
        cut = pl.DataFrame()
    if cut.is_empty():
        return pl.DataFrame(schema=SCHEMA), rows
    who = _each_once(cut["who"], cut["who_key"], _who, ("verb", *Caller.__struct_fields__))
    what = _each_once(cut["what"], cut["what_key"], _what, (*Target.__struct_fields__, *Status.__struct_fields__))
    table = (
        pl.DataFrame([*cut, *who, *what])
        .lazy()
        # A refusal needs its annotations, and a target without a resource its URI.
        .filter("sound", pl.col("verb").is_not_null(), pl.col("resource").is_not_null(), pl.col("code") != 403)
        .with_columns_seq(
            version=pl.when(pl.col("version").is_not_null()).then("own_version"),
            stage=pl.lit(_STAGE),
            **dict.fromkeys(("body", "decision"), pl.lit(None, pl.String)),
        )
        .select_seq(SCHEMA.names())
        .collect(engine="in-memory")
    )
    if len(table) == len(rows):
        return table, rows.clear()
    return table, rows.filter(~pl.col("line").is_in(table["line"].implode()))


def _cut(rows: pl.DataFrame) -> pl.DataFrame:
    query = rows.lazy().filter(LINE.str.starts_with(_HEAD))
    for step in _STEPS:
        query = query.with_columns_seq(**step)
    kept = ("line", "id", "uri", "sent", "time", "own_version", "who", "who_key", "what", "what_key", "sound")
    return query.select_seq(kept).collect(engine="in-memory")


def _each_once(
    pieces: pl.Series, keys: pl.Series, read: Callable[[bytes], tuple[Any, ...]], names: tuple[str, ...]
) -> pl.DataFrame:
    """A piece that does not decode gives nulls."""
    cells: list[Any] = []
    first = keys.arg_unique()
    first = first.gather(keys.gather(first).arg_sort())
    for piece in pieces.gather(first).to_list():
        try:
            cells += read(piece or b"")
        except (ValueError, RecursionError):
            cells += [None] * len(names)
    distinct = pl.DataFrame([pl.Series(name, cells[n :: len(names)], SCHEMA[name]) for n, name in enumerate(names)])
    return distinct[keys.gather(first).search_sorted(keys)]


@lru_cache(maxsize=4096)
def _who(piece: bytes) -> tuple[Any, ...]:
    who = _decode_who(b"{%s}" % piece)
    return who.verb, *astuple(caller_of(who.user, who.impersonated, who.addresses, who.agent))


def _what(piece: bytes) -> tuple[Any, ...]:
    what = _decode_what(b"{%s}" % piece)
    return astuple(what.target) + astuple(what.status)


def _find(text: pl.Expr, mark: str) -> pl.Expr:
    return text.cast(pl.Binary).bin.find(mark.encode()).cast(pl.Int64)


def _bytes(start: pl.Expr | int, end: pl.Expr | int | None = None, of: pl.Expr = LINE) -> pl.Expr:
    """Offsets count bytes, which spares a walk through the characters."""
    length = None if end is None else end - start
    return of.cast(pl.Binary).bin.slice(start, length.clip(0) if isinstance(length, pl.Expr) else length)


def _text(value: pl.Expr) -> pl.Expr:
    return value.cast(pl.String)


def _seconds(time: pl.Expr) -> pl.Expr:
    """A chunk has few minutes, and each is parsed once."""
    minute = _text(time.bin.slice(0, 17)).str.to_datetime("%Y-%m-%dT%H:%M:", time_unit="us", strict=False)
    second, micros = (_text(time.bin.slice(*part)).cast(pl.UInt32, strict=False) for part in ((17, 2), (20, 6)))
    return (minute.cast(pl.Int64) + second * 1_000_000 + micros) * MICROSECOND


_WHO, _WHAT, _TIMES, _AT = (pl.col(name) for name in ("who_at", "what_at", "times_at", "version_at"))
_TAIL, _PIECE, _FROM_VERSION = pl.col("tail"), pl.col("what"), pl.col("from_version")
_STEPS = (
    {"who_at": _find(LINE, '","verb":"'), "what_at": _find(LINE, ',"objectRef":{'), "times_at": _find(LINE, _SENT)},
    {
        "id": _text(_bytes(len(_HEAD), len(_HEAD) + _ID_BYTES)),
        "uri": _text(_bytes(_URI, _WHO)).str.replace_all("\\u0026", "&", literal=True),
        "who": _bytes(_WHO + 2, _WHAT),
        "what": _bytes(_WHAT + 1, _TIMES),
        "tail": _bytes(_TIMES + len(_SENT)),
    },
    {
        "sent": _TAIL.bin.slice(0, _TIME_BYTES),
        "time": _TAIL.bin.slice(_TIME_BYTES + len(_DONE), _TIME_BYTES),
        "version_at": _find(_PIECE, _VERSION) + len(_VERSION),
    },
    {"sent": _seconds(pl.col("sent")), "time": _seconds(pl.col("time")), "from_version": _bytes(_AT, of=_PIECE)},
    {"version_bytes": _find(_FROM_VERSION, '"')},
    {
        "own_version": _text(_FROM_VERSION.bin.slice(0, pl.col("version_bytes"))),
        "who_key": pl.col("who").hash(),
        # Without the version, which is new in each update.
        "what_key": _PIECE.bin.slice(0, _AT.fill_null(1 << 30)).hash(1)
        ^ _FROM_VERSION.bin.slice(pl.col("version_bytes")).hash(2),
    },
    {
        "sound": (_bytes(_URI - len(_AFTER_ID), _URI) == _AFTER_ID.encode())
        & ~pl.any_horizontal(pl.col("id", "uri", "own_version").fill_null("").str.contains(_NOT_PLAIN))
        & _text(_TAIL).str.contains(_SOUND_TAIL)
        & pl.col("sent").is_not_null()
        & pl.col("time").is_not_null()
        & ~_TAIL.bin.contains(b'"auditID"'),  # a line that was cut, and the next one written onto it
    },
)
