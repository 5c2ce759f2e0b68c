"""Decodes a chunk of lines into one row per audit event.

Lines in kube-apiserver's own form are filtered as text, and only the rest is decoded. Other bare events are all
decoded. Whatever is left, and whatever polars refuses, is rewritten by orjson into the first form.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import orjson
import polars as pl

from analyzer.parsers.audit.shapes import DECISION, POD_NAME, Malformed, canonical, from_legacy_text, shape_of
from analyzer.records.envelopes import AUDIT_MARKS, Json, Text, TooDeep, embedded_json, unwrap
from analyzer.records.prefixes import ANSI

LINE = pl.col("text")
_NATIVE = '{"kind":"Event","apiVersion":"audit.k8s.io/'
_TEXT = pl.String()
_USER = {"username": _TEXT}
_SCHEMA = pl.Struct(
    {
        **dict.fromkeys(("auditID", "stage", "requestURI", "verb", "userAgent"), _TEXT),
        **dict.fromkeys(("requestReceivedTimestamp", "stageTimestamp"), _TEXT),
        "user": pl.Struct({**_USER, "extra": pl.Struct({POD_NAME: pl.List(_TEXT)})}),
        "impersonatedUser": pl.Struct(_USER),
        "sourceIPs": pl.List(_TEXT),
        "objectRef": pl.Struct(
            dict.fromkeys(("apiGroup", "resource", "namespace", "name", "subresource", "resourceVersion"), _TEXT)
        ),
        "responseStatus": pl.Struct({"code": pl.Int16(), "reason": _TEXT, "message": _TEXT}),
        "annotations": pl.Struct({DECISION: _TEXT}),
    }
)


@dataclass(frozen=True)
class Interest:
    """What a command wants of the audit log."""

    text_filter: pl.Expr  # on LINE; may keep too much, never too little
    reduce: Callable[[pl.DataFrame], pl.DataFrame]  # has the last word, and makes the rows narrow


@dataclass
class Decoded:
    events: int = 0
    tables: list[pl.DataFrame] = field(default_factory=list)
    damage: list[tuple[str, int]] = field(default_factory=list)
    shapes: set[str] = field(default_factory=set)
    others: pl.Series | None = None  # numbers of the lines that are not audit events; None for all


def may_hold_events(chunk: bytes, lines: pl.Series) -> bool:
    return _NATIVE.encode() in chunk[:4096] or bool(lines.str.contains("|".join(AUDIT_MARKS)).any())


def decode_lines(lines: pl.Series, interest: Interest) -> Decoded:
    result = Decoded()
    rows = lines.to_frame("text").with_row_index("line").slice(1)
    native, rest = _split(rows, _is_native())
    if not rest.is_empty():  # a node name or a time in front, or blanks around
        unprefixed, rest = _split(
            rest.with_columns(LINE.str.replace(r'^[^{"]*\{', "{").str.strip_chars()), _is_native()
        )
        native = pl.concat([native, unprefixed])
    result.events = len(native)
    slow = [_decode(native.filter(interest.text_filter), interest, result)]
    if not rest.is_empty():
        bare, rest = _split(rest, _is_bare())
        result.events += len(bare)
        slow.append(_decode(bare, interest, result))
    result.events -= sum(map(len, slow))
    marked, rest = _split(rest, LINE.str.contains("|".join(AUDIT_MARKS))) if len(rest) else (rest, rest)
    result.others = rest.filter(LINE != "")["line"] if len(rest) else rest["line"]
    if numbers := pl.concat([*slow, marked["line"]]).sort().to_list():
        _decode_slowly(zip(numbers, lines.gather(numbers), strict=True), interest, result)
    return result


def decode_events(events: Iterable[tuple[int, Json]], interest: Interest, result: Decoded) -> None:
    numbers, texts = [], []
    for line, event in events:
        try:
            texts.append(canonical(event).decode())
        except Malformed as error:
            result.damage.append((f"an audit event was skipped: {error}", line))
            continue
        numbers.append(line)
        result.shapes.add((event.get("shape") == "legacy" and "legacy") or shape_of(event) or "")
    rows = pl.DataFrame({"line": numbers, "text": texts}, schema={"line": pl.UInt32, "text": pl.String})
    refused = _decode(rows.filter(interest.text_filter), interest, result, rewritten=True)
    result.damage += [("an audit event was skipped: it cannot be decoded", line) for line in refused]
    result.events += len(rows) - len(refused)


def events_in(payloads: Iterable[Json | Text]) -> Iterable[Json]:
    for payload in payloads:
        if not isinstance(payload, Text):
            yield payload
        elif event := from_legacy_text(payload.text):
            yield event | {"shape": "legacy"}


def _decode_slowly(lines: Iterable[tuple[int, str]], interest: Interest, result: Decoded) -> None:
    events: list[tuple[int, Json]] = []
    others = []
    for line, text in lines:
        value = embedded_json(ANSI.sub("", text) if "\x1b" in text else text)
        try:
            payloads = [Text(text)] if value is None else unwrap(value, lambda item: bool(shape_of(item)))
            found = [(line, event) for event in events_in(payloads)]
        except TooDeep as error:
            result.damage.append((str(error), line))
            continue
        events += found
        if not found and (_NATIVE in text or (value is None and '"auditID"' in text and '"stage"' in text)):
            result.damage.append(("an audit line is cut or is not valid JSON, and was skipped", line))
        elif not found and " AUDIT: " not in text:
            others.append(line)
    decode_events(events, interest, result)
    result.others = pl.concat([result.others, pl.Series(others, dtype=pl.UInt32)]).sort()  # type: ignore[type-var,union-attr]


def _is_native() -> pl.Expr:
    return LINE.str.starts_with(_NATIVE) & LINE.str.ends_with("}")


def _is_bare() -> pl.Expr:
    plain = ~LINE.str.contains(r'"(?:requestObject|responseObject|items|authentication_kubernetes_io|user\.)')
    return LINE.str.starts_with("{") & LINE.str.ends_with("}") & LINE.str.contains('"auditID"', literal=True) & plain


def _split(rows: pl.DataFrame, condition: pl.Expr) -> tuple[pl.DataFrame, pl.DataFrame]:
    mask = rows.select(condition).to_series()
    return (rows, rows.clear()) if mask.all() else (rows.filter(mask), rows.filter(~mask))


def _decode(rows: pl.DataFrame, interest: Interest, result: Decoded, rewritten: bool = False) -> pl.Series:
    """Add the rows that decode to the result, and return the line numbers of the others."""
    if rows.is_empty():
        return rows["line"]
    rows = _without_bodies(rows)
    refused = rows["line"].clear()
    if (events := _try(rows)) is None:
        sound = pl.Series([_is_sound(text) for text in rows["text"]])
        refused, rows = rows["line"].filter(~sound), rows.filter(sound)
        if (events := _try(rows)) is None:
            return pl.concat([refused, rows["line"]])
    whole = pl.all_horizontal(pl.col("verb", "time", "sent").is_not_null())
    if not rewritten:  # an object reference can be recovered from the URI
        whole &= pl.col("resource").is_not_null() | ~pl.col("uri").str.contains(r"^/(?:api|apis/[^/]+)/[^/]+/[^/?]")
    events, lacking = _split(events, whole.fill_null(False))
    result.tables.append(interest.reduce(events))
    return pl.concat([refused, lacking["line"]])


def _without_bodies(rows: pl.DataFrame) -> pl.DataFrame:
    """Bodies would fail any fixed schema, and are most of the bytes. They lie between two known keys."""
    if not rows["text"].str.contains('Object":', literal=True).any():
        return rows.with_columns(body=pl.lit(None, pl.String))
    last = ',"requestReceivedTimestamp":'

    def cut(column: str, marker: str, before: str, after: str) -> pl.Expr:
        return pl.col(column).str.splitn(marker, 2).struct.rename_fields([before, after]).struct.unnest()

    return (
        rows.select("line", cut("text", last, "front", "tail"))
        .select("line", "tail", cut("front", ',"responseObject":', "asked", "answer"))
        .select("line", "tail", cut("asked", ',"requestObject":', "head", "body"))
        .select("line", "body", text=pl.concat_str("head", last + pl.col("tail"), ignore_nulls=True))
    )


def _try(rows: pl.DataFrame) -> pl.DataFrame | None:
    try:
        decoded = rows["text"].str.json_decode(_SCHEMA)
        if len(decoded) != len(rows):
            return None
    except pl.exceptions.PolarsError:
        return None

    def inside(column: str, *path: str) -> pl.Expr:
        expression = pl.col(column)
        for name in path:
            expression = expression.struct.field(name)
        return expression

    def seconds(column: str) -> pl.Expr:
        parsed = pl.col(column).str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", time_unit="us", strict=False, cache=False)
        return parsed.cast(pl.Int64) / 1e6

    return pl.concat([rows.select("line", "body"), decoded.struct.unnest()], how="horizontal").select(
        "line",
        "body",
        "stage",
        "verb",
        id="auditID",
        uri="requestURI",
        agent="userAgent",
        time=seconds("stageTimestamp"),
        sent=seconds("requestReceivedTimestamp"),
        user=pl.coalesce(inside("impersonatedUser", "username"), inside("user", "username")),
        pod=inside("user", "extra", POD_NAME).list.first(),
        address=pl.col("sourceIPs").list.first(),
        group=inside("objectRef", "apiGroup"),
        version=inside("objectRef", "resourceVersion"),
        decision=inside("annotations", DECISION),
        **{name: inside("objectRef", name) for name in ("resource", "namespace", "name", "subresource")},
        **{name: inside("responseStatus", name) for name in ("code", "reason", "message")},
    )


def _is_sound(text: str) -> bool:
    try:
        return _fits(orjson.loads(text), _SCHEMA)
    except orjson.JSONDecodeError:
        return False


def _fits(value: Any, dtype: Any) -> bool:
    if value is None:
        return True
    if isinstance(dtype, pl.Struct):
        return isinstance(value, dict) and all(_fits(value.get(f.name), f.dtype) for f in dtype.fields)
    if isinstance(dtype, pl.List):
        return isinstance(value, list) and all(isinstance(item, str) for item in value)
    return isinstance(value, str if dtype is _TEXT else int)
