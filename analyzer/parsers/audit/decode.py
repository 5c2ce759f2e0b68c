"""Decodes a chunk of lines into one row per audit event.

Lines in kube-apiserver's own form are filtered as text, and only the rest is decoded. Other bare events are all
decoded. Whatever is left, and whatever polars refuses, is rewritten by orjson into the first form.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import polars as pl

from analyzer.parsers.audit.columns import LINE, is_sound, to_columns, without_bodies
from analyzer.parsers.audit.shapes import Malformed, canonical, from_legacy_text, shape_of
from analyzer.records.envelopes import AUDIT_MARKS, Json, Text, TooDeep, embedded_json, unwrap
from analyzer.records.prefixes import ANSI

_NATIVE = '{"kind":"Event","apiVersion":"audit.k8s.io/'
_EVENT_KEYS = re.compile(r'"auditID\\*" ?:.*"(?:stage|requestURI)\\*" ?:')
CUT_EVENT = "an audit line is cut or is not valid JSON, and was skipped"


@dataclass(frozen=True)
class Interest:
    """What a command wants of the audit log."""

    text_filters: tuple[pl.Expr, ...]  # on LINE, one after another; they may keep too much, never too little
    reduce: Callable[[pl.DataFrame], pl.DataFrame]  # has the last word, and makes the rows narrow

    def filter_text(self, rows: pl.DataFrame) -> pl.DataFrame:
        for condition in self.text_filters:
            rows = rows.filter(condition)
        return rows


@dataclass
class Decoded:
    events: int = 0
    tables: list[pl.DataFrame] = field(default_factory=list)
    damage: list[tuple[str, int]] = field(default_factory=list)
    shapes: set[str] = field(default_factory=set)


def may_hold_events(lines: pl.Series) -> bool:
    return (len(lines) > 1 and _NATIVE in lines[1]) or bool(lines.str.contains("|".join(AUDIT_MARKS)).any())


def decode_lines(lines: pl.Series, interest: Interest) -> tuple[Decoded, list[int]]:
    """Also returns the numbers of the lines that are no audit events."""
    result = Decoded()
    rest = lines.to_frame("text").with_row_index("line").slice(1)
    native, rest = _split(rest, _is_native(rest["text"]))
    refused: list[int] = []
    if len(rest):  # a node name or a time in front, or blanks around
        rest = rest.with_columns(LINE.str.replace(r'^[^{"]*\{', "{").str.strip_chars()).filter(LINE != "")
        unprefixed, rest = _split(rest, _is_native(rest["text"]))
        bare, rest = _split(rest, _is_bare(rest["text"]))
        marked, rest = _split(rest, rest["text"].str.contains("|".join(AUDIT_MARKS)))
        native, refused = pl.concat([native, unprefixed]), _decode(bare, interest, result)
        result.events += len(bare) - len(refused)
        refused += marked["line"].to_list()
    failed = _decode(interest.filter_text(native), interest, result)
    result.events += len(native) - len(failed)
    slow = [(number, lines[number]) for number in sorted(refused + failed)]
    return result, sorted([*rest["line"], *_decode_slowly(slow, interest, result)])


def decode_events(events: Iterable[tuple[int, Json]], interest: Interest, result: Decoded) -> None:
    numbers, texts = [], []
    for line, event in events:
        try:
            texts.append(canonical(event).decode())
        except Malformed as error:
            result.damage.append((f"an audit event was skipped: {error}", line))
            continue
        numbers.append(line)
        result.shapes.add("legacy" if event.get("shape") == "legacy" else shape_of(event) or "")
    if not numbers:
        return
    rows = pl.DataFrame({"line": numbers, "text": texts}, schema={"line": pl.UInt32, "text": pl.String})
    refused = _decode(rows, interest, result, rewritten=True)
    result.damage += [("an audit event was skipped: it cannot be decoded", line) for line in refused]
    result.events += len(rows) - len(refused)


def events_in(payloads: Iterable[Json | Text]) -> Iterable[Json]:
    for payload in payloads:
        if not isinstance(payload, Text):
            yield payload
        elif event := from_legacy_text(payload.text):
            yield event | {"shape": "legacy"}


def is_cut_event(payload: Json | Text) -> bool:
    """Text that is left after unwrapping did not decode. Log services cut long lines."""
    return isinstance(payload, Text) and bool(_EVENT_KEYS.search(payload.text))


def _decode_slowly(lines: Iterable[tuple[int, str]], interest: Interest, result: Decoded) -> list[int]:
    events: list[tuple[int, Json]] = []
    others = []
    for line, text in lines:
        value = embedded_json(ANSI.sub("", text) if "\x1b" in text else text)
        try:
            payloads = [Text(text)] if value is None else list(unwrap(value, lambda item: bool(shape_of(item))))
            found = [(line, event) for event in events_in(payloads)]
        except TooDeep as error:
            result.damage.append((str(error), line))
            continue
        events += found
        if any(map(is_cut_event, payloads)) or (not found and _NATIVE in text):
            result.damage.append((CUT_EVENT, line))
        elif not found and " AUDIT: " not in text:
            others.append(line)
    decode_events(events, interest, result)
    return others


def _is_native(texts: pl.Series) -> pl.Series:
    return texts.str.starts_with(_NATIVE) & texts.str.ends_with("}")


def _is_bare(texts: pl.Series) -> pl.Series:
    plain = ~texts.str.contains(r'"(?:requestObject|responseObject|items|authentication_kubernetes_io|user\.)')
    return texts.str.starts_with("{") & texts.str.ends_with("}") & texts.str.contains('"auditID"', literal=True) & plain


def _split(rows: pl.DataFrame, mask: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    return (rows, rows.clear()) if mask.all() else (rows.filter(mask), rows.filter(~mask))


def _decode(rows: pl.DataFrame, interest: Interest, result: Decoded, rewritten: bool = False) -> list[int]:
    """Add the rows that decode to the result, and return the line numbers of the others."""
    if rows.is_empty():
        return []
    rows = without_bodies(rows.rechunk())
    refused = rows["line"].clear()
    if (events := to_columns(rows)) is None:
        sound = pl.Series([is_sound(text) for text in rows["text"]])
        refused, rows = rows["line"].filter(~sound), rows.filter(sound)
        if rows.is_empty() or (events := to_columns(rows)) is None:
            return [*refused, *rows["line"]]
    whole = events["verb"].is_not_null() & events["time"].is_not_null() & events["sent"].is_not_null()
    if not rewritten and events["resource"].has_nulls():  # it can be recovered from the URI
        in_uri = events["uri"].str.contains(r"^/(?:api|apis/[^/]+)/[^/]+/[^/?]").fill_null(False)
        whole &= events["resource"].is_not_null() | ~in_uri
    events, lacking = _split(events, whole)
    result.tables.append(interest.reduce(events))
    return [*refused, *lacking["line"]]
