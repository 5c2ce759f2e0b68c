"""The fields of an audit event that any command reads. The decoder passes over all others."""

from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct, field

POD_NAME = "authentication.kubernetes.io/pod-name"
POD_UID = "authentication.kubernetes.io/pod-uid"
DECISION = "authorization.k8s.io/decision"
NO_BODY = Raw()


class Malformed(ValueError):
    """An audit event with a field missing or of the wrong type."""


class Extra(Struct, frozen=True, gc=False):
    pod: tuple[str, ...] = field(default=(), name=POD_NAME)
    pod_uid: tuple[str, ...] = field(default=(), name=POD_UID)


class User(Struct, frozen=True, gc=False):
    username: str | None = None
    extra: Extra = Extra()


class Target(Struct, frozen=True, gc=False, rename="camel"):
    resource: str | None = None
    namespace: str | None = None
    name: str | None = None
    api_group: str | None = None
    resource_version: str | None = None
    subresource: str | None = None


class Status(Struct, frozen=True, gc=False):
    message: str | None = None
    reason: str | None = None
    code: Annotated[int, Meta(ge=0, le=999)] | None = None


class Notes(Struct, frozen=True, gc=False):
    decision: str | None = field(default=None, name=DECISION)


class Event(Struct, gc=False, kw_only=True):
    id: str | None = field(default=None, name="auditID")
    stage: str | None = None
    uri: str | None = field(default=None, name="requestURI")
    verb: str
    user: User = User()
    impersonated: User = field(default=User(), name="impersonatedUser")
    addresses: tuple[str, ...] = field(default=(), name="sourceIPs")
    agent: str | None = field(default=None, name="userAgent")
    target: Target = field(default=Target(), name="objectRef")
    status: Status = field(default=Status(), name="responseStatus")
    body: Raw = field(default=NO_BODY, name="requestObject")
    sent: str = field(name="requestReceivedTimestamp")
    time: str = field(name="stageTimestamp")
    notes: Notes = field(default=Notes(), name="annotations")


_decode = msgspec.json.Decoder(Event).decode


def read_event(text: str) -> Event | None:
    """None unless the text is one event, with the types that kube-apiserver writes."""
    try:
        return _decode(text)
    except (ValueError, RecursionError):
        return None
