"""Matches a message against the patterns of rules/ and --config."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from analyzer.model.identity import ObjectRef
from analyzer.model.observation import Kind
from analyzer.model.rule import Pattern

# Before the match, any of these means that the line reports what another process or an Event said.
_QUOTING = re.compile(r'\.go:\d+\]|[IWEF]\d{4} \d\d:\d\d|\\n|\n|Degraded: |is terminated: | diff \{|"conditions":\[')
_ECHO = re.compile(
    r'Event\(v1\.ObjectReference|Event occurred|Unable to write event|\btype="Warning"|"type": ?"Warning"'
)
_LOCKS = [
    re.compile(pattern)
    for pattern in (
        r"/namespaces/(?P<namespace>[\w.-]+)/(?P<resource>leases|configmaps|endpoints)/(?P<name>[\w.:-]*\w)",
        r'(?P<resource>leases|configmaps|endpoints)[\w.]* "(?P<name>[^"]+)" is forbidden'
        r'.*namespace "(?P<namespace>[^"]+)"',
        r'(?i)\b(?P<resource>lease|configmap|endpoint)s?(?:\.[\w.]*)? "(?P<name>[^"]+)"',
        r'(?P<resource>leases|configmaps|endpoints)[\w.]* is forbidden(?:.*?namespace "(?P<namespace>[^"]+)")?',
    )
]
_RUST_OBJECT = re.compile(r"object\.ref=(\w+)\.\w+\.?([\w.-]*)/([\w-]+?(?:\.[\w-]+?)*?)(?:\.([\w-]+))?(?![\w.-])")
_JAVA_OBJECT = re.compile(r"ResourceID\{name='([^']+)', namespace='([^']*)'")
_API_PATH = re.compile(r"/(?:api|apis/([\w.-]+))/v\w+(?:/namespaces/([\w-]+))?/(\w+)/([\w.:-]*\w)")
_ELECTION_LEAD = 300


@dataclass(frozen=True, slots=True)
class Message:
    pattern: Pattern
    lead: str  # what precedes the match
    subject: ObjectRef | None
    values: dict[str, str]


def recognise(message: str, patterns: Sequence[Pattern]) -> Message | None:
    """The pattern whose text comes first in the message wins, then the longer one. Mere hints come last."""
    lowered = message.lower()
    hits = [(at, -len(p.contains), n) for n, p in enumerate(patterns) if (at := lowered.find(p.contains)) >= 0]
    for at, length, index in sorted(hits, key=lambda hit: (patterns[hit[2]].kind is Kind.UNKNOWN_ELECTION, hit)):
        pattern = patterns[index]
        match = pattern.match.search(message) if pattern.match else None
        if pattern.match and not match:
            continue
        lead, on_object = message[:at], pattern.kind in (Kind.CONFLICTED, Kind.WROTE)
        if pattern.kind is None or _QUOTING.search(lead) or (at > _ELECTION_LEAD and not on_object):
            return None
        if _ECHO.search(message) and "LeaderElection" not in message:
            return None
        values = {**pattern.values, **{k: v for k, v in (match.groupdict() if match else {}).items() if v}}
        if pattern.kind in (Kind.FAILED, Kind.RENEWAL_FAILED, Kind.RELEASE_FAILED, Kind.LOST):
            values.setdefault("error", _error(message, match.end() if match else at - length))
        elif pattern.kind is Kind.UNKNOWN_ELECTION:
            values["error"] = message
        elif on_object:
            values.setdefault("error", message[at:])
        return Message(pattern, lead, _object(message, values) if on_object else _lock(message, values), values)
    return None


def field(message: str, *keys: str) -> str:
    """The value of a structured field, in klog, klogr, logfmt or JSON spelling."""
    for key in keys:
        if match := re.search(rf'(?<![\w.-]){key}(?:"?=|": ?)"?([^"\s,{{}}]*)', message):
            return match[1]
    return ""


def _error(message: str, after: int) -> str:
    structured = re.search(r'\berr(?:or)?(?:"?=|": ?)"(.*?)"(?= "?[\w.]+"?=|, ?"\w+":|["}\s]*$)', message)
    text = structured[1] if structured else re.split(r'(?:\\n)?" "?[\w.]+"?=| [\w.]+="', message[after:])[0]
    return text.lstrip(": ").removesuffix(", falling back to slow path")


def _lock(message: str, values: dict[str, str]) -> ObjectRef | None:
    """A line gives the lock's name; only an error text also gives its kind."""
    found = next((match.groupdict("") for pattern in _LOCKS if (match := pattern.search(values.get("error", "")))), {})
    found |= values
    if lock := values.get("lock") or field(message, "lock", "lock-name"):
        found["namespace"], _, found["name"] = lock.rpartition("/")
    if not (found.get("name") or found.get("resource")):
        return None
    resource = found.get("resource", "").lower().removesuffix("s")
    return ObjectRef("", resource and resource + "s", found.get("namespace", ""), found.get("name", ""))


def _object(message: str, values: dict[str, str]) -> ObjectRef | None:
    reconciled = _reconciled(message)
    if "name" not in values:
        return reconciled
    resource, _, group = values.get("resource", "").partition(".")
    same = reconciled and reconciled.name == values["name"]
    namespace = values.get("namespace") or (reconciled.namespace if reconciled and same else "")
    return ObjectRef(group, resource if resource.islower() else _plural(resource), namespace, values["name"])


def _reconciled(message: str) -> ObjectRef | None:
    if path := _API_PATH.search(message):
        return ObjectRef(path[1] or "", path[3], path[2] or "", path[4])
    if rust := _RUST_OBJECT.search(message):
        return ObjectRef(rust[2], _plural(rust[1]), rust[4] or "", rust[3])
    if java := _JAVA_OBJECT.search(message):
        return ObjectRef("", "", java[2].replace("null", ""), java[1])
    namespace, _, name = field(message, "name", "Request.Name", "request", "object", "key").rpartition("/")
    kind, group = field(message, "controllerKind", "reconciler kind"), field(message, "controllerGroup")
    namespace = namespace or field(message, "namespace", "Request.Namespace")
    return ObjectRef(group or field(message, "reconciler group"), _plural(kind), namespace, name) if name else None


def _plural(kind: str) -> str:
    return re.sub(r"(?<![aeiou])ys$", "ies", re.sub(r"(ss|x|ch)s$", r"\1es", kind.lower() + "s")) if kind else ""
