"""Turns lines of JSON into columns, for as few decoded bytes as possible."""

from typing import Any

import orjson
import polars as pl

from analyzer.parsers.audit.shapes import DECISION, POD_NAME, POD_UID

LINE = pl.col("text")
_METADATA_LEVEL = '{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata"'
_TEXT = pl.String()
_USER = pl.Struct({"username": _TEXT, "extra": pl.Struct({POD_NAME: pl.List(_TEXT), POD_UID: pl.List(_TEXT)})})
_CALLER = {
    "user": _USER,
    "impersonatedUser": _USER,
    "sourceIPs": pl.List(_TEXT),
    "userAgent": _TEXT,
}
_REQUEST = {
    **dict.fromkeys(("auditID", "stage", "requestURI", "verb", "requestReceivedTimestamp", "stageTimestamp"), _TEXT),
    "objectRef": pl.Struct(
        dict.fromkeys(("apiGroup", "resource", "namespace", "name", "subresource", "resourceVersion"), _TEXT)
    ),
    "responseStatus": pl.Struct({"code": pl.Int16(), "reason": _TEXT, "message": _TEXT}),
}
_EVENT = pl.Struct({**_CALLER, **_REQUEST, "annotations": pl.Struct({DECISION: _TEXT})})


def _inside(column: str, *path: str) -> pl.Expr:
    expression = pl.col(column)
    for name in path:
        expression = expression.struct.field(name)
    return expression


def _seconds(column: str) -> pl.Expr:
    parsed = pl.col(column).str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", time_unit="us", strict=False, cache=False)
    return parsed.cast(pl.Int64) / 1e6


def _of_pod(*path: str) -> pl.Expr:
    """A proxy passes on the pod that it acts for. A pod that impersonates for its own ends is the author itself."""
    proxied = _inside("impersonatedUser", "extra", POD_NAME).list.len() > 0
    return pl.when(proxied).then(_inside("impersonatedUser", *path)).otherwise(_inside("user", *path))


_CALLER_COLUMNS = {
    "user": pl.coalesce(_inside("impersonatedUser", "username"), _inside("user", "username")),
    "pod": _of_pod("extra", POD_NAME).list.first(),
    "pod_uid": _of_pod("extra", POD_UID).list.first(),
    "pod_account": _of_pod("username"),
    "address": pl.col("sourceIPs").list.first(),
    "agent": pl.col("userAgent"),
}
_REQUEST_COLUMNS = {
    "id": pl.col("auditID"),
    "stage": pl.col("stage"),
    "verb": pl.col("verb"),
    "uri": pl.col("requestURI"),
    "time": _seconds("stageTimestamp"),
    "sent": _seconds("requestReceivedTimestamp"),
    "group": _inside("objectRef", "apiGroup"),
    "version": _inside("objectRef", "resourceVersion"),
    **{name: _inside("objectRef", name) for name in ("resource", "namespace", "name", "subresource")},
    **{name: _inside("responseStatus", name) for name in ("code", "reason", "message")},
}


def to_columns(rows: pl.DataFrame) -> pl.DataFrame | None:
    """Rows have a line number, a text without bodies, and a body. None if polars refuses any of them."""
    try:
        events = _in_parts(rows["text"])
        events = _whole(rows["text"]) if events is None else events
        return events.hstack(rows.select("line", "body"))  # also checks that no two rows were fused or split
    except pl.exceptions.PolarsError:
        return None


def _whole(texts: pl.Series) -> pl.DataFrame:
    decision = _inside("annotations", DECISION)
    return (
        texts.str.json_decode(_EVENT).struct.unnest().select(**_REQUEST_COLUMNS, **_CALLER_COLUMNS, decision=decision)
    )


def _in_parts(texts: pl.Series) -> pl.DataFrame | None:
    """The caller and the annotations are most of a line. Decode each distinct caller once, and the annotations never.

    This needs kube-apiserver's own order of keys. None if any line has another.
    """
    caller, target, notes = (
        texts.str.find(key, literal=True) for key in (',"user":{', ',"objectRef":', ',"annotations":')
    )
    if caller.has_nulls() or target.has_nulls() or not (caller < target).all() or (target > notes).any():
        return None
    notes = notes.fill_null(texts.str.len_chars() - 1) if notes.has_nulls() else notes
    parts = texts.to_frame("text").select(
        request=pl.concat_str(LINE.str.slice(0, caller), LINE.str.slice(target, notes - target), pl.lit("}")),
        caller=LINE.str.slice(caller + 1, target - caller - 1),
    )
    distinct = parts["caller"].unique()
    try:
        callers = ("{" + distinct + "}").str.json_decode(pl.Struct(_CALLER)).struct.unnest().select(**_CALLER_COLUMNS)
        events = parts["request"].str.json_decode(pl.Struct(_REQUEST)).struct.unnest().select(**_REQUEST_COLUMNS)
    except pl.exceptions.PolarsError:
        return None
    if callers["address"].has_nulls() or events["time"].has_nulls() or events["code"].has_nulls():
        return None  # they may lie in a part that was cut
    places = parts["caller"].replace_strict(distinct, pl.int_range(len(distinct), eager=True))
    refused = (events["code"] == 403).arg_true()
    decisions = texts.gather(refused).str.extract(f'"{DECISION}": ?"(\\w+)"')
    decision = pl.repeat(None, len(texts), dtype=_TEXT, eager=True).alias("decision")
    return events.hstack([*callers[places], decision.scatter(refused, decisions) if len(refused) else decision])


def without_bodies(rows: pl.DataFrame) -> pl.DataFrame:
    """Bodies would fail any fixed schema, and are most of the bytes. They lie between two known keys."""
    texts = rows["text"]
    if texts.str.starts_with(_METADATA_LEVEL).all() or not texts.str.contains('Object":', literal=True).any():
        return rows.with_columns(body=pl.lit(None, _TEXT))
    last = ',"requestReceivedTimestamp":'

    def cut(column: str, marker: str, before: str, after: str) -> pl.Expr:
        return pl.col(column).str.splitn(marker, 2).struct.rename_fields([before, after]).struct.unnest()

    return (
        rows.select("line", cut("text", last, "front", "tail"))
        .select("line", "tail", cut("front", ',"responseObject":', "asked", "answer"))
        .select("line", "tail", cut("asked", ',"requestObject":', "head", "body"))
        .select("line", "body", text=pl.concat_str("head", last + pl.col("tail"), ignore_nulls=True))
    )


def is_sound(text: str) -> bool:
    """Whether polars would accept this line. It only says that some line of a chunk is bad, never which."""
    try:
        return _fits(orjson.loads(text), _EVENT)
    except orjson.JSONDecodeError:
        return False


def _fits(value: Any, dtype: Any) -> bool:
    if value is None:
        return True
    if isinstance(dtype, pl.Struct):
        return isinstance(value, dict) and all(_fits(value.get(f.name), f.dtype) for f in dtype.fields)
    if isinstance(dtype, pl.List):
        return isinstance(value, list) and all(isinstance(item, str) for item in value)
    return isinstance(value, str if dtype == _TEXT else int)
