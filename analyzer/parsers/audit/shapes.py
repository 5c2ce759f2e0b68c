"""Reads every known shape of audit event as the event that kube-apiserver itself would have written."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import orjson

from analyzer.parsers.audit.event import POD_NAME, POD_UID, Event, Extra, Malformed, Status, Target, User, caller_of
from analyzer.parsers.audit.fields import (
    INCOMPLETE,
    body_of,
    decision_in,
    dotted,
    first_time,
    is_exact,
    strings,
    typed,
    unflattened,
)
from analyzer.parsers.audit.gke import from_gke, is_gke
from analyzer.parsers.audit.native import read_event
from analyzer.records.envelopes import NATIVE_EVENT, Json, embedded_json

Found = Event | Json  # an event, or an object in one of the shapes

_AKS_COLUMNS = {"AuditId": "auditID", "RequestUri": "requestURI", "SourceIps": "sourceIPs"} | {
    "RequestReceivedTime": "requestReceivedTimestamp",
    "StageReceivedTime": "stageTimestamp",
    "TimeGenerated": "timestamp",
}
_METHODS = {"GET": "get", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}


def shape_of(value: Json) -> str | None:
    if "auditID" in value and ("verb" in value or "stage" in value):
        return "legacy" if value.get("shape") == "legacy" else "kubernetes"
    if "Verb" in value and ("AuditId" in value or "RequestUri" in value):
        return "aks"
    return "gke" if is_gke(value) else None


def audit_id(found: Found) -> str:
    if isinstance(found, Event):
        return found.id or ""
    return str(found.get("auditID") or found.get("AuditId") or found.get("insertId") or "")


def canonical(value: Json, shape: str | None) -> Event:
    if shape == "gke":
        return from_gke(value)
    return _from_aks(value) if shape == "aks" else _from_fields(unflattened(value))


def from_text(text: str) -> Found | None:
    """The event in a line that an envelope held."""
    if not text.startswith(NATIVE_EVENT):
        return _from_legacy_text(text) if " AUDIT: " in text else None
    if event := _regular(text):
        return event
    return value if isinstance(value := embedded_json(text), dict) and shape_of(value) else None


def _regular(text: str | bytes) -> Event | None:
    """The quick way, for an event that needs no repair."""
    event = read_event(text)
    return event if event and event.verb and is_exact(event.time) and is_exact(event.sent) else None


def _from_fields(event: Json) -> Event:
    times = (event.get("stageTimestamp"), event.get("requestReceivedTimestamp"), event.get("timestamp"))
    done = first_time(*times, (typed(event, "metadata", dict) or {}).get("creationTimestamp"))
    if not typed(event, "verb", str):
        raise Malformed(INCOMPLETE)
    user, impersonated = (_user(typed(event, key, dict) or {}) for key in ("user", "impersonatedUser"))
    return Event(
        id=typed(event, "auditID", str),
        stage=typed(event, "stage", str) or "ResponseComplete",
        uri=typed(event, "requestURI", str) or "",
        verb=event["verb"],
        caller=caller_of(user, impersonated, strings(event.get("sourceIPs")), typed(event, "userAgent", str)),
        target=_target(typed(event, "objectRef", dict) or {}),
        status=_status(typed(event, "responseStatus", dict) or {}),
        body=body_of(event.get("requestObject")),
        sent=first_time(event.get("requestReceivedTimestamp"), done),
        time=done,
        decision=decision_in(typed(event, "annotations", dict)),
    )


def _user(user: Json) -> User:
    extra = typed(user, "extra", dict)
    pod = Extra(strings(dotted(extra, POD_NAME)), strings(dotted(extra, POD_UID))) if extra else Extra()
    return User(typed(user, "username", str), pod)


def _target(reference: Json) -> Target:
    values = map(reference.get, Target.__struct_encode_fields__)
    return Target(*[str(value) if isinstance(value, (str, int)) else None for value in values])


def _status(status: Json) -> Status:
    code = status.get("code")
    if code is not None and not re.fullmatch(r"[0-9]{1,3}(\.0)?", str(code)):
        raise Malformed("its field code has the wrong type")
    number = None if code is None else int(float(code))
    return Status(code=number, reason=typed(status, "reason", str), message=typed(status, "message", str))


def _from_aks(row: Json) -> Event:
    with suppress(TypeError):  # what cannot be encoded is named below
        if event := _regular(orjson.dumps(_aks_fields(row, orjson.Fragment))):
            return event
    return _from_fields(_aks_fields(row, _aks_value))


def _aks_fields(row: Json, from_json: Callable[[str], object]) -> Json:
    """Exports turn dynamic columns into JSON text, and the CLI prints null as None."""
    return {
        _aks_field(name): from_json(cell) if isinstance(cell, str) and cell[0] in "{[" else cell
        for name, cell in row.items()
        if cell not in ("", "None", "null", None)
    }


@lru_cache(maxsize=256)
def _aks_field(column: str) -> str:
    return _AKS_COLUMNS.get(column, column[:1].lower() + column[1:])


def _aks_value(cell: str) -> Any:
    value = embedded_json(cell)
    return cell if value is None else value  # a cut cell stays text, which is the wrong type


def _from_legacy_text(text: str) -> Json | None:
    """`--audit-log-format=legacy`, and the two-line basic audit before it, whose outcome line is passed over."""
    time, _, rest = text.partition(" AUDIT: ")
    found = {key: value for key, value in re.findall(r'([\w-]+)="((?:[^"\\]|\\.)*)"', rest) if value[:1] != "<"}
    if "method" not in found:
        return None
    return {
        "shape": "legacy",
        "auditID": found.get("id"),
        "stage": found.get("stage"),
        "requestURI": found.get("uri"),
        "verb": _METHODS.get(found["method"], found["method"]),
        "user": {"username": found.get("user")},
        "impersonatedUser": {"username": found.get("as")},
        "sourceIPs": [found.get("ip")],
        "userAgent": found.get("user-agent"),
        "responseStatus": {"code": found.get("response")},
        "stageTimestamp": time.rpartition(" ")[2],
    }
