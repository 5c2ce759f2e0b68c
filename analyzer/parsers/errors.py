"""Reads the text of an API error, as the server or a client words it."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from analyzer.model.times import go_duration


class Cause(StrEnum):
    RBAC = "rbac"
    UNAUTHORIZED = "unauthorized"
    CERTIFICATE = "x509"
    WEBHOOK = "webhook"
    NO_NAMESPACE = "missing-namespace"
    EMPTY_NAMESPACE = "empty-namespace"
    INVALID = "malformed-name"
    THROTTLED = "throttling"
    NO_CONNECTION = "no-connection"
    TIMEOUT = "timeout"
    RIVAL = "rival"
    PAUSE = "pause"
    CANCELED = "canceled"
    UNKNOWN = "unknown"


class Sign(StrEnum):
    """What an error shows beyond its cause."""

    COLD_CACHE = r'clusterrole\.rbac\.authorization\.k8s\.io "system:[^"]*" not found'
    RESERVED_NAMESPACE = r"is managed and the request|managed-namespaces-limitation|managed namespace"
    WRONG_NODE = r"same name as the requesting node"
    EXPIRED = r"has expired|is expired|token expired"
    FROM_ETCD = r"etcdserver:"
    SERVER_THROTTLED = r"too many requests|\b429\b"
    DEADLINE_REACHED = r"rate: Wait\(n=1\) would exceed context deadline"
    TERMINATING = r"is being terminated"
    ZERO_DURATION = r"leaseDurationSeconds: Invalid value: 0"
    FIELD_OWNERSHIP = r"Apply failed with"
    RECREATED = r"[pP]recondition|uid mismatch"
    POLICY = r"ValidatingAdmissionPolicy"


# In order of precedence. A pager may have cut the last word short.
_CAUSES = [
    (cause, re.compile(pattern, re.IGNORECASE))
    for cause, pattern in (
        (Cause.WEBHOOK, r"admission webhook|calling webhook|ValidatingAdmissionPolicy"),
        (Cause.EMPTY_NAMESPACE, r"an empty namespace may not be set|unable to find leader election namespace"),
        (Cause.NO_NAMESPACE, r'namespaces? "[^"]*" not found|is being terminated'),
        (
            Cause.UNAUTHORIZED,
            r'unauthorized|"system:anonymous"|must be logged in|provide credentials|authentication fail|^\(401\)',
        ),
        (Cause.RBAC, r'User "[^"]*" cannot \w+|no permission to lease|^(?:Forbidden|\(403\))|is forbidden: User'),
        (Cause.CERTIFICATE, r"x509|failed to verify certificate|CERTIFICATE_VERIFY_FAILED"),
        (Cause.INVALID, r"is invalid|invalid resource name|name may not be empty|ID must be configured"),
        (Cause.RIVAL, r"has been modified|already exists|cannot be fulfilled|^(?:Conflict|\(409\))"),
        (Cause.THROTTLED, r"rate limiter|rate: Wait|too many requests|^\(429\)"),
        (Cause.NO_CONNECTION, r"refused|no route|no such host|unreachable|connection (?:reset|lost)|\bEOF|dial tcp"),
        (
            Cause.TIMEOUT,
            r"timeout(?!=)|timed out|context d|deadline|time allotted|leader changed|unable to handle|request canceled",
        ),
        (Cause.CANCELED, r"context cancel"),
    )
]
_DENIAL = re.compile(
    r'User "(?P<user>[^"]+)" cannot (?P<verb>\w+) (?:resource ")?(?P<resource>\w+)'
    r'(?:.*?namespace "(?P<namespace>[^"]+)")?'
)


@dataclass(frozen=True, kw_only=True)
class ApiError:
    cause: Cause | None
    signs: frozenset[Sign]
    user: str = ""  # these four are of a denial
    verb: str = ""
    resource: str = ""
    namespace: str = ""
    missing_roles: tuple[tuple[str, str], ...] = ()  # kind and name, of roles that a binding refers to in vain
    webhook: str = ""  # or an admission policy
    managers: tuple[str, ...] = ()  # who own the fields that an apply wanted
    fields: tuple[str, ...] = ()
    host: str = ""  # of the API server
    timeout: float | None = None

    @property
    def is_local(self) -> bool:
        """The client depends on the API server of its own node."""
        return self.host in ("localhost", "127.0.0.1", "[::1]")


@lru_cache(maxsize=4096)
def read_error(text: str) -> ApiError:
    denial = _DENIAL.search(text)
    url = re.search(r'https://([\w.-]+|\[[\w:]+\])(?::\d+)?/apis?/[^\s"?]*(?:\?timeout=([\w.]+))?', text)
    webhook = re.search(r"""(?:webhook "|ValidatingAdmissionPolicy ')([^"']+)""", text)
    applied = text.partition("Apply failed with")[2]
    roles = re.findall(r'(cluster)?role\.rbac\.authorization\.k8s\.io "([^"]+)" not found', text)
    return ApiError(
        cause=next((cause for cause, pattern in _CAUSES if pattern.search(text)), None),
        signs=frozenset(sign for sign in Sign if re.search(sign, text)),
        missing_roles=tuple(("ClusterRole" if cluster else "Role", name) for cluster, name in roles),
        webhook=webhook[1] if webhook else "",
        managers=tuple(dict.fromkeys(re.findall(r'with "([^"]+)"', applied))),
        fields=tuple(dict.fromkeys(re.findall(r'[:-] (\.[\w.\[\]="/-]*[\w\]])', applied.replace("\\n", " ")))),
        host=url[1] if url else "",
        timeout=go_duration(url[2]) if url and url[2] else None,
        **(denial.groupdict("") if denial else {}),
    )
