"""Names the cause of a failed request on a lock."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache

from analyzer.model.observation import Kind, Observation


class Cause(StrEnum):
    RBAC = "rbac"
    UNAUTHORIZED = "unauthorized"
    CERTIFICATE = "x509"
    WEBHOOK = "webhook"
    NO_NAMESPACE = "missing-namespace"
    INVALID = "malformed-name"
    THROTTLED = "throttling"
    NO_CONNECTION = "no-connection"
    TIMEOUT = "timeout"
    RIVAL = "rival"
    PAUSE = "pause"
    CANCELED = "canceled"
    UNKNOWN = "unknown"


_TEXTS = [
    (cause, re.compile(pattern, re.IGNORECASE))
    for cause, pattern in (
        (Cause.WEBHOOK, r"admission webhook|calling webhook|ValidatingAdmissionPolicy"),
        (Cause.NO_NAMESPACE, r'namespaces? "[^"]*" not found|is being terminated|an empty namespace may not be set'),
        (
            Cause.UNAUTHORIZED,
            r'unauthorized|"system:anonymous"|must be logged in|provide credentials|authentication fail',
        ),
        (Cause.RBAC, r'User "[^"]*" cannot \w+ |no permission to lease'),
        (Cause.CERTIFICATE, r"x509|failed to verify certificate"),
        (Cause.INVALID, r"is invalid|invalid resource name"),
        (Cause.RIVAL, r"has been modified|already exists|cannot be fulfilled"),
        (Cause.THROTTLED, r"rate limiter|rate: Wait|too many requests"),
        (Cause.NO_CONNECTION, r"refused|no route|no such host|unreachable|connection (?:reset|lost)|\bEOF|dial tcp"),
        (Cause.TIMEOUT, r"timeout(?!=)|timed out|deadline|time allotted|leader changed|unable to handle"),
        (Cause.CANCELED, r"context cancel"),
    )
]
_CODES = {401: Cause.UNAUTHORIZED, 404: Cause.NO_NAMESPACE, 409: Cause.RIVAL, 422: Cause.INVALID, 429: Cause.THROTTLED}
UNREACHABLE = (Cause.NO_CONNECTION, Cause.TIMEOUT, Cause.THROTTLED, Cause.CERTIFICATE, Cause.UNAUTHORIZED)
IN_WORDS = {
    Cause.RBAC: "authorization refused its requests",
    Cause.UNAUTHORIZED: "the API server did not accept its credentials",
    Cause.CERTIFICATE: "it could not verify the API server's certificate",
    Cause.WEBHOOK: "an admission webhook blocked its writes",
    Cause.NO_NAMESPACE: "the lock's namespace is missing or being deleted",
    Cause.INVALID: "the API server rejected the lock's name or record as invalid",
    Cause.THROTTLED: "its requests were throttled",
    Cause.NO_CONNECTION: "it could not connect to the API server",
    Cause.TIMEOUT: "its requests timed out",
    Cause.RIVAL: "another writer changed the lock under it",
    Cause.PAUSE: "it stopped renewing without an error, as a paused process does",
    Cause.CANCELED: "its requests were canceled",
    Cause.UNKNOWN: "no error in the input says why",
}


def cause_of(failure: Observation) -> Cause:
    if failure.kind is Kind.DENIED:
        return Cause.RBAC
    found = _cause_in(failure.error)
    if failure.code >= 500 and found in (None, Cause.CANCELED):  # the server saw the client give up
        return Cause.TIMEOUT
    if failure.code and found is Cause.RBAC:  # the audit log says that it was not the authorizer
        return Cause.UNKNOWN
    return found or _CODES.get(failure.code, Cause.UNKNOWN)


@lru_cache(maxsize=4096)
def _cause_in(error: str) -> Cause | None:
    return next((cause for cause, text in _TEXTS if text.search(error)), None)


def main_cause(failures: Iterable[Observation]) -> Cause:
    """A doomed renewal ends in a timeout, often inside the rate limiter, so any other cause says more."""
    counts = Counter(map(cause_of, failures))
    vague = {Cause.UNKNOWN: 0, Cause.CANCELED: 1, Cause.RIVAL: 2, Cause.THROTTLED: 3, Cause.TIMEOUT: 3}
    if counts[Cause.TIMEOUT] > 2 * counts[Cause.NO_CONNECTION]:
        vague[Cause.NO_CONNECTION] = 2
    return max(+counts, key=lambda cause: (vague.get(cause, 4), counts[cause], cause), default=Cause.UNKNOWN)
