"""Rewrites every known shape of audit event as the line that kube-apiserver itself would have written."""

import re
from typing import Any
from urllib.parse import unquote

import orjson

from analyzer.model.times import epoch, moment, rfc3339
from analyzer.records.envelopes import Json, embedded_json

POD_NAME = "authentication.kubernetes.io/pod-name"
POD_UID = "authentication.kubernetes.io/pod-uid"
DECISION = "authorization.k8s.io/decision"

_GRPC = {0: 200, 3: 400, 4: 504, 5: 404, 6: 409, 7: 403, 8: 429, 9: 400, 10: 409, 13: 500, 14: 503, 16: 401}
_PATH = re.compile(
    r"/(?:api|apis/(?P<apiGroup>[^/]+))/[^/]+(?:/watch)?(?:/namespaces/(?P<namespace>[^/]+)(?=/(?!status$|finalize$)))?"
    r"/(?P<resource>[^/]+)(?:/(?P<name>[^/]+)(?:/(?P<subresource>[^/]+))?)?"
)
_AKS_COLUMNS = {"AuditId": "auditID", "RequestUri": "requestURI", "SourceIps": "sourceIPs"} | {
    "RequestReceivedTime": "requestReceivedTimestamp",
    "StageReceivedTime": "stageTimestamp",
}
_GKE_METHOD = re.compile(r"io\.k8s\..*|[a-z0-9.-]+\.v\d\w*\.[a-z.]+\.(?:get|list|watch|create|update|patch|delete\w*)")
_GKE_DRY_RUN = "command.gke.io/dryRun"
# Only the first levels of a flattened key are split: the last may hold dots itself.
_FLATTENED = re.compile(
    r"(user|objectRef|responseStatus|annotations|protoPayload|operation|labels)\."
    r"(?:(extra|authenticationInfo|requestMetadata|status)\.)?(.+)"
)
_SLASHED_DATE = re.compile(r"\d\d?/\d\d?/\d")
_METHODS = {"GET": "get", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}


class Malformed(ValueError):
    """An audit event with a field missing or of the wrong type."""


def shape_of(value: Json) -> str | None:
    if "auditID" in value and ("verb" in value or "stage" in value):
        return "kubernetes"
    if "Verb" in value and ("AuditId" in value or "RequestUri" in value):
        return "aks"
    if isinstance(payload := value.get("protoPayload"), dict):
        service, method = payload.get("serviceName"), payload.get("methodName")
    else:
        service, method = value.get("protoPayload.serviceName"), value.get("protoPayload.methodName")
    # The method starts with the reversed API group, which for a custom resource may be anything.
    return "gke" if service == "k8s.io" or (method and not service and _GKE_METHOD.fullmatch(str(method))) else None


def audit_id(value: Json) -> str:
    return str(value.get("auditID") or value.get("AuditId") or value.get("insertId") or "")


def canonical(value: Json) -> bytes:
    event = {"aks": _from_aks, "gke": _from_gke}.get(shape_of(value) or "", _unflattened)(value)
    user, status, notes = (_get(event, key, dict) or {} for key in ("user", "responseStatus", "annotations"))
    uri = _get(event, "requestURI", str) or ""
    target = _get(event, "objectRef", dict) or _target(uri)
    times = (event.get("stageTimestamp"), event.get("requestReceivedTimestamp"), event.get("timestamp"))
    done = _time(*times, (_get(event, "metadata", dict) or {}).get("creationTimestamp"))
    if not done and any(_SLASHED_DATE.match(str(time)) for time in times):
        raise Malformed("its date does not say its zone, or which number is the day; export times as ISO 8601")
    if not (done and _get(event, "verb", str)):
        raise Malformed("it has no verb or no readable time")
    code = status.get("code")
    if code is not None and not re.fullmatch(r"[0-9]{1,3}(\.0)?", str(code)):
        raise Malformed("its field code has the wrong type")
    line = {
        "kind": "Event",
        "apiVersion": "audit.k8s.io/v1",
        "auditID": _get(event, "auditID", str),
        "stage": _get(event, "stage", str) or "ResponseComplete",
        "requestURI": uri,
        "verb": event["verb"],
        "user": _caller(user),
        "impersonatedUser": _caller(_get(event, "impersonatedUser", dict) or {}),
        "sourceIPs": _strings(event.get("sourceIPs")),
        "userAgent": _get(event, "userAgent", str),
        "objectRef": {key: str(item) for key, item in target.items() if isinstance(item, str | int)},
        "responseStatus": {key: _get(status, key, str) for key in ("reason", "message")}
        | {"code": None if code is None else int(float(code))},
        **({"requestObject": body} if isinstance(body := event.get("requestObject"), dict | list) else {}),
        "requestReceivedTimestamp": _time(event.get("requestReceivedTimestamp")) or done,
        "stageTimestamp": done,
        "annotations": {DECISION: next(iter(_strings(_dotted(notes, DECISION))), None)},
    }
    try:
        return orjson.dumps(line)
    except TypeError:
        raise Malformed("it is nested too deep or holds invalid text") from None


def from_legacy_text(text: str) -> Json | None:
    """`--audit-log-format=legacy`, and the two-line basic audit before it, whose outcome line is passed over."""
    time, _, rest = text.partition(" AUDIT: ")
    found = {key: value for key, value in re.findall(r'([\w-]+)="((?:[^"\\]|\\.)*)"', rest) if value[:1] != "<"}
    if "method" not in found:
        return None
    return {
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


def _caller(user: Json) -> Json:
    extra = _get(user, "extra", dict) or {}
    pod = {key: _strings(_dotted(extra, key)) for key in (POD_NAME, POD_UID)}
    return {"username": _get(user, "username", str), "extra": pod}


def _from_aks(row: Json) -> Json:
    event = {_AKS_COLUMNS.get(name, name[:1].lower() + name[1:]): _aks_cell(cell) for name, cell in row.items()}
    return event | {"timestamp": event.get("timeGenerated")}


def _aks_cell(cell: Any) -> Any:
    """Exports turn dynamic columns into JSON text, and the CLI prints null as None."""
    if cell in ("", "None", "null"):
        return None
    if not (isinstance(cell, str) and cell[0] in "{["):
        return cell
    value = embedded_json(cell)
    return cell if value is None else value  # a cut cell stays text, which is the wrong type


def _from_gke(entry: Json) -> Json:
    entry = _unflattened(entry)
    payload, labels = (_get(entry, key, dict) or {} for key in ("protoPayload", "labels"))
    client, status, caller = (_get(payload, k, dict) or {} for k in ("requestMetadata", "status", "authenticationInfo"))
    operation = _get(entry, "operation", dict) or {}
    path, grpc = _get(payload, "resourceName", str) or "", str(status.get("code") or 0)
    if not re.fullmatch(r"[0-9]{1,2}", grpc):
        raise Malformed("its field code has the wrong type")
    verb = (_get(payload, "methodName", str) or "").rpartition(".")[2]
    first, last = (str(operation.get(key)).lower() == "true" for key in ("first", "last"))
    if verb == "create":  # the name is sometimes repeated, where a subresource would stand
        path = re.sub(r"(/[^/]+)\1$", r"\1", path)
    uri = "/api/" + path[5:] if path.startswith("core/") else "/apis/" + path
    return {
        "auditID": operation.get("id") or entry.get("insertId"),
        "stage": "ResponseStarted" if first and not last else None,
        "requestURI": uri + "?dryRun=All" if _dotted(labels, _GKE_DRY_RUN) else uri,
        "verb": verb,
        "user": {"username": caller.get("principalEmail")},
        "sourceIPs": [client.get("callerIp")],
        "userAgent": client.get("callerSuppliedUserAgent"),
        "responseStatus": {"code": _GRPC.get(int(grpc), 500), "message": status.get("message") if int(grpc) else None},
        "requestObject": payload.get("request"),
        "stageTimestamp": entry.get("timestamp"),
        "annotations": labels,
    }


def _unflattened(event: Json) -> Json:
    """Some shippers join nested keys with dots."""
    nested = dict(event)
    for key, value in event.items():
        if match := value != "" and _FLATTENED.fullmatch(key):
            parent = nested[match[1]] = dict(_get(nested, match[1], dict) or {})
            if match[2]:
                parent[match[2]] = {**(_get(parent, match[2], dict) or {}), match[3]: value}
            else:
                parent[match[3]] = value
    return nested


def _target(uri: str) -> Json:
    match = _PATH.match(uri.partition("?")[0])
    return {key: unquote(value) for key, value in match.groupdict().items() if value} if match else {}


def _get(parent: Json, key: str, wanted: type) -> Any:
    value = parent.get(key)
    if value is not None and not isinstance(value, wanted):
        raise Malformed(f"its field {key} has the wrong type")
    return value


def _dotted(parent: Json, key: str) -> Any:
    """Elastic replaces the dots in keys."""
    return parent.get(key) or parent.get(key.replace(".", "_"))


def _strings(value: Any) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def _time(*candidates: Any) -> str | None:
    return next((rfc3339(when) for value in candidates if (when := moment(epoch(value)))), None)
