"""Reads dumped API objects into the inventory. Secrets are never looked at."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import orjson

from analyzer.model.identity import Actor, ObjectRef
from analyzer.model.inventory import Binding, Container, Deployment, Grant, Inventory, Pod, Role
from analyzer.model.observation import Kind, Observation
from analyzer.model.prose import shorten
from analyzer.model.times import epoch
from analyzer.records.envelopes import Json
from analyzer.sources.layouts import Origin

_LEADER = "control-plane.alpha.kubernetes.io/leader"
_LOCK_KINDS = {"Lease": "leases", "ConfigMap": "configmaps", "Endpoints": "endpoints"}
# The items of a typed list carry no kind, so it is told from a field that only that kind has.
_TELLTALES = {
    "Event": ("involvedObject",),
    "Pod": ("spec", "containers"),
    "Lease": ("spec", "holderIdentity"),
    "RoleBinding": ("roleRef",),
    "Role": ("rules",),
    "Deployment": ("spec", "progressDeadlineSeconds"),
    "ConfigMap": ("metadata", "annotations", _LEADER),
}
WANTED_YAML = re.compile(
    rb"\n(?:- |  )?kind: (?:Pod|Deployment|Lease|ConfigMap|Endpoints|ClusterOperator|(?:Cluster)?Role(?:Binding)?)"
    rb"(?:List)?\r?\n|LeaderElection|BackOff|Readiness probe|Killing|protoPayload|auditID"
)


def is_object(value: Json) -> bool:
    metadata = value.get("metadata")
    return isinstance(metadata, dict) and isinstance(metadata.get("name"), str) and "items" not in value


def read_object(value: Json, source: str, inventory: Inventory) -> None:
    kind = _text(value, "kind") or next((k for k, path in _TELLTALES.items() if _at(value, *path) is not None), "")
    inventory.count += 1
    if reader := _READERS.get(kind):
        reader(value, _text(value, "metadata", "namespace"), _text(value, "metadata", "name"), source, inventory)


def termination_logs(value: Json) -> Iterator[tuple[Origin, str]]:
    """With FallbackToLogsOnError, a container's status holds the tail of its log."""
    namespace, pod = _text(value, "metadata", "namespace"), _text(value, "metadata", "name")
    for status in _list(value, "status", "containerStatuses"):
        for state, run in (("lastState", "previous"), ("state", "")):
            if message := _text(status, state, "terminated", "message"):
                yield Origin(namespace, pod, _text(status, "name"), run, bundled=True), message


def _pod(value: Json, namespace: str, name: str, source: str, inventory: Inventory) -> None:
    owner = next(iter(_list(value, "metadata", "ownerReferences")), None)
    template, node = _text(value, "metadata", "labels", "pod-template-hash"), _text(value, "spec", "nodeName")
    controller = _text(owner, "name").removesuffix(f"-{template}")
    if _text(owner, "kind") in ("Node", "") and name.endswith(f"-{node}"):  # a static pod
        controller = name.removesuffix(f"-{node}")
    ready = next((c for c in _list(value, "status", "conditions") if _text(c, "type") == "Ready"), None)
    status = _text(value, "status", "reason") or _text(value, "status", "phase")
    inventory.pods[namespace, name] = Pod(
        namespace=namespace,
        name=name,
        source=source,
        controller=controller,
        template_hash=template or _text(value, "metadata", "labels", "controller-revision-hash"),
        node=node,
        address=_text(value, "status", "podIP"),
        account=_text(value, "spec", "serviceAccountName"),
        created=epoch(_at(value, "metadata", "creationTimestamp")),
        status="Terminating" if _at(value, "metadata", "deletionTimestamp") else status,
        ready=None if ready is None else str(_at(ready, "status")) == "True",
        ready_changed=epoch(_at(ready, "lastTransitionTime")),
        containers=tuple(map(_container, _list(value, "status", "containerStatuses"))),
    )


def _container(status: Any) -> Container:
    ended = _at(status, "lastState", "terminated")
    return Container(
        name=_text(status, "name"),
        restarts=_number(status, "restartCount") or 0,
        crashing=_at(status, "state", "running") is None and _at(status, "state") is not None,
        last_exit=epoch(_at(ended, "finishedAt")),
        exit_code=_number(ended, "exitCode"),
        exit_reason=_text(ended, "reason"),
    )


def _deployment(value: Json, namespace: str, name: str, source: str, inventory: Inventory) -> None:
    strategy = _text(value, "spec", "strategy", "type") or "RollingUpdate"
    inventory.deployments[f"{namespace}/{name}"] = Deployment(strategy, _number(value, "spec", "replicas") or 0)


def _role(value: Json, namespace: str, name: str, source: str, inventory: Inventory) -> None:
    keys = ("apiGroups", "resources", "verbs", "resourceNames")
    grants = tuple(Grant(*(tuple(map(str, _list(rule, key))) for key in keys)) for rule in _list(value, "rules"))
    inventory.roles[namespace, name] = Role("Role" if namespace else "ClusterRole", namespace, name, grants, source)


def _binding(value: Json, namespace: str, name: str, source: str, inventory: Inventory) -> None:
    subjects = tuple(
        f"system:serviceaccount:{_text(subject, 'namespace') or namespace}:{_text(subject, 'name')}"
        if _text(subject, "kind") == "ServiceAccount"
        else _text(subject, "name")
        for subject in _list(value, "subjects")
    )
    kind, role = "RoleBinding" if namespace else "ClusterRoleBinding", _at(value, "roleRef")
    binding = Binding(kind, namespace, name, _text(role, "kind"), _text(role, "name"), subjects, source)
    inventory.bindings[namespace, name] = binding


def _cluster_operator(value: Json, namespace: str, name: str, source: str, inventory: Inventory) -> None:
    if any(
        _text(c, "type") == "Available" and _text(c, "status") == "True" for c in _list(value, "status", "conditions")
    ):
        inventory.available[ObjectRef("config.openshift.io", "clusteroperators", namespace, name)] = source


def _lock(value: Json, namespace: str, name: str, source: str, inventory: Inventory) -> None:
    record, resource = _at(value, "spec"), _LOCK_KINDS.get(_text(value, "kind"), "leases")
    if annotation := _text(value, "metadata", "annotations", _LEADER):
        try:
            record = orjson.loads(annotation)
        except orjson.JSONDecodeError:
            return
    subject, holder = ObjectRef("", resource, namespace, name), _text(record, "holderIdentity")
    owners = _list(value, "metadata", "ownerReferences")
    for_life = resource == "configmaps" and not record and not _at(value, "data")
    times = {Kind.ACQUIRED: _at(record, "acquireTime"), Kind.RENEWED: _at(record, "renewTime")}
    if for_life and len(owners) == 1 and _text(owners[0], "kind") == "Pod":
        holder, times = _text(owners[0], "name"), {Kind.ACQUIRED: _at(value, "metadata", "creationTimestamp")}
    if not (holder and times[Kind.ACQUIRED]):  # a heartbeat has no acquireTime
        return
    for kind, stated in times.items():
        if time := epoch(stated):
            seen = _observation(kind, time, subject, source, f"{subject.path}: held by {holder}, {kind} {stated}")
            seen.holder, seen.for_life = holder, for_life
            seen.lease_duration = _number(record, "leaseDurationSeconds")
            inventory.observations.append(seen)


def _event(value: Json, namespace: str, name: str, source: str, inventory: Inventory) -> None:
    about, reason = _at(value, "involvedObject") or _at(value, "regarding"), _text(value, "reason")
    message = _text(value, "message") or _text(value, "note")
    subject = ObjectRef("", _LOCK_KINDS.get(_text(about, "kind"), ""), _text(about, "namespace"), _text(about, "name"))
    election = re.fullmatch(r"(\S+) (became leader|stopped leading)", message) if reason == "LeaderElection" else None
    kind = {"BackOff": Kind.BACKED_OFF, "Killing": Kind.STOPPING}.get(reason)
    if election:
        kind = Kind.ACQUIRED if election[2] == "became leader" else Kind.ELECTOR_EXITED
    elif message.startswith("Readiness probe"):
        kind = Kind.NOT_READY
    if not kind or "pulling image" in message:
        return
    keys = ("firstTimestamp", "lastTimestamp", "eventTime", "deprecatedFirstTimestamp", "deprecatedLastTimestamp")
    stated = [*(value.get(key) for key in keys), _at(value, "series", "lastObservedTime")]
    for time in sorted({time for item in stated if (time := epoch(item))}):
        seen = _observation(kind, time, subject if election else None, source, f"Event {reason}: {message}")
        if election:
            seen.holder = election[1]
        else:
            seen.actor = Actor(subject.namespace, subject.name)
        inventory.observations.append(seen)


def _observation(kind: Kind, time: float, subject: ObjectRef | None, source: str, text: str) -> Observation:
    return Observation(
        time=time,
        precision=0.0 if time % 1 else 1.0,
        kind=kind,
        actor=Actor(),
        subject=subject,
        source=source,
        line=None,
        text=shorten(text, 400),
    )


def _at(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: Any, *path: str) -> str:
    found = _at(value, *path)
    return str(found).encode(errors="replace").decode() if isinstance(found, str | int) else ""


def _number(value: Any, *path: str) -> int | None:
    return found if isinstance(found := _at(value, *path), int) and abs(found) < 1 << 31 else None


def _list(value: Any, *path: str) -> list[Any]:
    return found if isinstance(found := _at(value, *path), list) else []


_READERS: dict[str, Callable[[Json, str, str, str, Inventory], None]] = {
    "Pod": _pod,
    "Deployment": _deployment,
    "Event": _event,
    "ClusterOperator": _cluster_operator,
    **dict.fromkeys(("Role", "ClusterRole"), _role),
    **dict.fromkeys(("RoleBinding", "ClusterRoleBinding"), _binding),
    **dict.fromkeys(_LOCK_KINDS, _lock),
}
