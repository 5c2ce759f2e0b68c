"""GKE's audit entries, which have a shape of their own."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from analyzer.parsers.audit.event import Caller, Event, Malformed, Status, Target
from analyzer.parsers.audit.fields import INCOMPLETE, body_of, decision_in, dotted, first_time, unflattened
from analyzer.records.envelopes import Json

_GRPC = {0: 200, 3: 400, 4: 504, 5: 404, 6: 409, 7: 403, 8: 429, 9: 400, 10: 409, 13: 500, 14: 503, 16: 401}
_METHOD = re.compile(r"io\.k8s\..*|[a-z0-9.-]+\.v\d\w*\.[a-z.]+\.(?:get|list|watch|create|update|patch|delete\w*)")
_DRY_RUN = "command.gke.io/dryRun"


class _Part(Struct, frozen=True, rename="camel"):
    pass


class _Principal(_Part, frozen=True):
    principal_email: str | None = None


class _Client(_Part, frozen=True):
    caller_ip: str | None = None
    caller_supplied_user_agent: str | None = None


class _Outcome(_Part, frozen=True):
    code: int | str | None = None
    message: str | None = None


class _Operation(_Part, frozen=True):
    id: str | None = None
    first: Any = None
    last: Any = None


class _Payload(_Part, frozen=True):
    authentication_info: _Principal | None = None
    request_metadata: _Client | None = None
    status: _Outcome | None = None
    method_name: str | None = None
    resource_name: str | None = None
    request: Any = None


class _Entry(_Part, frozen=True):
    proto_payload: _Payload = _Payload()
    insert_id: str | None = None
    operation: _Operation | None = None
    labels: dict[Any, Any] | None = None
    timestamp: Any = None


def is_gke(value: Json) -> bool:
    if isinstance(payload := value.get("protoPayload"), dict):
        service, method = payload.get("serviceName"), payload.get("methodName")
    else:
        service, method = value.get("protoPayload.serviceName"), value.get("protoPayload.methodName")
    # The method starts with the reversed API group, which for a custom resource may be anything.
    return service == "k8s.io" or bool(method and not service and _METHOD.fullmatch(str(method)))


def from_gke(value: Json) -> Event:
    try:
        entry = msgspec.convert(unflattened(value), _Entry)
    except msgspec.ValidationError as error:  # its message ends in the field's path
        raise Malformed(f"its field {str(error).rpartition('.')[2].strip('`')} has the wrong type") from None
    payload, operation = entry.proto_payload, entry.operation
    client, user = payload.request_metadata or _Client(), (payload.authentication_info or _Principal()).principal_email
    time, path = first_time(entry.timestamp), payload.resource_name or ""
    if not (verb := (payload.method_name or "").rpartition(".")[2]):
        raise Malformed(INCOMPLETE)
    if verb == "create":  # the name is sometimes repeated, where a subresource would stand
        front, slash, name = path.rpartition("/")
        path = front if name and front.endswith(slash + name) else path
    uri = "/api/" + path[5:] if path.startswith("core/") else "/apis/" + path
    started = operation and str(operation.first).lower() == "true" and str(operation.last).lower() != "true"
    return Event(
        id=(operation and operation.id) or entry.insert_id,
        stage="ResponseStarted" if started else "ResponseComplete",
        uri=uri + "?dryRun=All" if entry.labels and dotted(entry.labels, _DRY_RUN) else uri,
        verb=verb,
        caller=Caller(user=user, pod_account=user, address=client.caller_ip, agent=client.caller_supplied_user_agent),
        target=Target(),  # the URI tells it
        status=_status(payload.status),
        body=body_of(payload.request),
        sent=time,
        time=time,
        decision=decision_in(entry.labels),
    )


def _status(outcome: _Outcome | None) -> Status:
    if not outcome or outcome.code in (None, 0, "", "0"):
        return Status(code=200)
    if not re.fullmatch(r"[0-9]{1,2}", str(outcome.code)):
        raise Malformed("its field code has the wrong type")
    return Status(code=_GRPC.get(int(outcome.code), 500), message=outcome.message)
