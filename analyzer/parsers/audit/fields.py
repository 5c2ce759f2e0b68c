"""Reads the fields of an event that a shipper or a cloud has rewritten, and whose types cannot be relied on."""

import re
from datetime import datetime
from typing import Any

import orjson

from analyzer.model.times import epoch, moment, rfc3339
from analyzer.parsers.audit.event import DECISION, Malformed
from analyzer.records.envelopes import Json

INCOMPLETE = "it has no verb or no readable time"
INVALID_TEXT = "it is nested too deep or holds invalid text"
_EXACT_TIME = re.compile(r"2[01]\d\d-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?Z", re.ASCII)
_SLASHED_DATE = re.compile(r"\d\d?/\d\d?/\d")
# Only the first levels of a flattened key are split: the last may hold dots itself.
_FLATTENED = re.compile(
    r"(user|objectRef|responseStatus|annotations|protoPayload|operation|labels)\."
    r"(?:(extra|authenticationInfo|requestMetadata|status)\.)?(.+)"
)


def typed(parent: Json, key: str, wanted: type) -> Any:
    value = parent.get(key)
    if value is not None and not isinstance(value, wanted):
        raise Malformed(f"its field {key} has the wrong type")
    return value


def dotted(parent: Json, key: str) -> Any:
    """Elastic replaces the dots in keys."""
    return parent.get(key) or parent.get(key.replace(".", "_"))


def strings(value: Any) -> tuple[str, ...]:
    if isinstance(value, list):
        return tuple([item for item in value if isinstance(item, str)])
    return (value,) if isinstance(value, str) else ()


def decision_in(annotations: Json | None) -> str | None:
    return next(iter(strings(dotted(annotations, DECISION))), None) if annotations else None


def body_of(value: Any) -> str | None:
    try:
        return orjson.dumps(value).decode() if isinstance(value, (dict, list)) else None
    except TypeError:
        raise Malformed(INVALID_TEXT) from None


def is_exact(time: Any) -> bool:
    """Whether a time is written as kube-apiserver writes it."""
    try:
        return bool(_EXACT_TIME.fullmatch(time) and datetime.fromisoformat(time))
    except (TypeError, ValueError):
        return False


def first_time(*candidates: Any) -> str:
    for value in candidates:
        if is_exact(value):
            return str(value)
        if when := moment(epoch(value)):
            return rfc3339(when)
    if any(_SLASHED_DATE.match(str(value)) for value in candidates):
        raise Malformed("its date does not say its zone, or which number is the day; export times as ISO 8601")
    raise Malformed(INCOMPLETE)


def unflattened(event: Json) -> Json:
    """Some shippers join nested keys with dots."""
    if "." not in "".join(map(str, event)):
        return event
    nested = dict(event)
    for key, value in event.items():
        if match := value != "" and _FLATTENED.fullmatch(str(key)):
            parent = nested[match[1]] = dict(typed(nested, match[1], dict) or {})
            if match[2]:
                parent[match[2]] = {**(typed(parent, match[2], dict) or {}), match[3]: value}
            else:
                parent[match[3]] = value
    return nested
