"""Names the cause of a failed request on a lock."""

from collections import Counter
from collections.abc import Iterable

from analyzer.model.observation import Kind, Observation
from analyzer.parsers.errors import Cause, read_error

_CODES = {401: Cause.UNAUTHORIZED, 404: Cause.NO_NAMESPACE, 409: Cause.RIVAL, 422: Cause.INVALID, 429: Cause.THROTTLED}
UNREACHABLE = (Cause.NO_CONNECTION, Cause.TIMEOUT, Cause.THROTTLED, Cause.CERTIFICATE, Cause.UNAUTHORIZED)


def cause_of(failure: Observation) -> Cause:
    if failure.kind is Kind.DENIED:
        return Cause.RBAC
    found = read_error(failure.error).cause
    if failure.code >= 500 and found in (None, Cause.CANCELED):  # the server saw the client give up
        return Cause.TIMEOUT
    if failure.audited and found is Cause.RBAC:  # the audit log says that it was not the authorizer
        return Cause.UNKNOWN
    return found or _CODES.get(failure.code, Cause.UNKNOWN)


def main_cause(failures: Iterable[Observation]) -> Cause:
    """A doomed renewal ends in a timeout, often inside the rate limiter, so any other cause says more."""
    failures = list(failures)
    counts = Counter(map(cause_of, failures))
    vague = {Cause.UNKNOWN: 0, Cause.CANCELED: 1, Cause.RIVAL: 2, Cause.THROTTLED: 3, Cause.TIMEOUT: 3}
    if counts[Cause.TIMEOUT] > 2 * counts[Cause.NO_CONNECTION]:
        vague[Cause.NO_CONNECTION] = 2
    if any(failure.code == 429 for failure in failures):
        del vague[Cause.THROTTLED]
    return max(+counts, key=lambda cause: (vague.get(cause, 4), counts[cause], cause), default=Cause.UNKNOWN)
