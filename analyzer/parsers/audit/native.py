"""Reads an event whose keys and types are kube-apiserver's own."""

from functools import lru_cache

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from analyzer.parsers.audit.event import DECISION, Caller, Event, Status, Target, User, caller_of

_NO_BODY = Raw()


class _Line(Struct, gc=False, kw_only=True):
    """Passing over a value is several times quicker than decoding it, so what repeats or is seldom needed stays raw."""

    id: str | None = field(default=None, name="auditID")
    stage: str | None = None
    uri: str | None = field(default=None, name="requestURI")
    verb: str
    user: Raw = Raw(b"{}")
    impersonated: Raw = field(default=Raw(b"{}"), name="impersonatedUser")
    addresses: Raw = field(default=Raw(b"[]"), name="sourceIPs")
    agent: Raw = field(default=Raw(b"null"), name="userAgent")
    target: Target = field(default=Target(), name="objectRef")
    status: Status = field(default=Status(), name="responseStatus")
    body: Raw = field(default=_NO_BODY, name="requestObject")
    sent: str = field(name="requestReceivedTimestamp")
    time: str = field(name="stageTimestamp")
    notes: Raw = field(default=Raw(b"{}"), name="annotations")


class _Notes(Struct):
    decision: str | None = field(default=None, name=DECISION)


_decode_line = Decoder(_Line).decode
_decode_notes = Decoder(_Notes).decode
_decode_caller = Decoder(tuple[User, User, tuple[str, ...], str | None]).decode


def read_event(text: str | bytes) -> Event | None:
    """None unless the text is one such event."""
    try:
        line = _decode_line(text)
        caller = _caller(b",".join((line.user, line.impersonated, line.addresses, line.agent)))
        decision = _decode_notes(line.notes).decision if line.status.code == 403 else None
    except (ValueError, RecursionError):
        return None
    body = None if line.body is _NO_BODY else str(line.body, "utf-8")
    return Event(
        line.id, line.stage, line.uri, line.verb, caller, line.target, line.status, body, line.sent, line.time, decision
    )


@lru_cache(maxsize=4096)
def _caller(parts: bytes) -> Caller:
    return caller_of(*_decode_caller(b"[%s]" % parts))
