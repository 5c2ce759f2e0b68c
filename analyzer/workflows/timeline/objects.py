"""What a timeline takes from API objects: Events, the workload and address of each pod, and who held each lock."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from analyzer.model.identity import split_pod_name
from analyzer.model.times import epoch
from analyzer.records.documents import Document
from analyzer.records.envelopes import Json
from analyzer.workflows.timeline.rows import MICRO, SCHEMA
from analyzer.workflows.timeline.subjects import Subjects

_LOCKS = ("Lease", "ConfigMap", "Endpoints")
_WORKLOADS = ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job")
_FIRST = ("firstTimestamp", "eventTime", "deprecatedFirstTimestamp")
_LAST = ("series.lastObservedTime", "lastTimestamp", "deprecatedLastTimestamp")
_RECENT = ("spec.renewTime", *_LAST, *_FIRST, "status.conditions.0.lastTransitionTime", "metadata.creationTimestamp")


@dataclass(frozen=True)
class _Event:
    kind: str
    namespace: str
    name: str
    holder: str  # the identity that it says became leader, or stopped
    row: dict[str, Any]


class Objects:
    def __init__(self, subjects: Subjects) -> None:
        self._subjects = subjects
        self._events: dict[tuple[str, int | None], _Event] = {}
        self._controllers: dict[str, str] = {}
        self._homes: dict[str, set[str]] = defaultdict(set)
        self._residents: dict[tuple[str | None, str | None], set[str]] = defaultdict(set)
        self.holders: set[str] = set()  # identities, of the locks that are asked for
        self.latest = 0

    def hear(self, value: Json, source: str, document: Document) -> None:
        namespace, name = _text(value, "metadata.namespace"), _text(value, "metadata.name")
        self.latest = max(self.latest, _time(value, *_RECENT) or 0)
        if about := value.get("involvedObject") or value.get("regarding"):
            for event in _events(value, about, source, document.locate(name)):
                self._events.setdefault((event.row["id"], event.row["time"]), event)
                self._note_holder(event.namespace, event.name, event.holder)
        elif _at(value, "spec.containers") or value.get("kind") == "Pod":
            self._pod(value, namespace, name)
        elif _text(value, "metadata.ownerReferences.0.kind") == "Pod":  # a leader for life
            self._note_holder(namespace, name, _text(value, "metadata.ownerReferences.0.name"))
        else:
            self._note_holder(namespace, name, _text(value, "spec.holderIdentity"))

    def pod_at(self, user: str | None, address: str | None) -> str | None:
        pods = self._residents.get((user, address), ())
        return min(pods) if len(pods) == 1 else None

    def is_asked(self, namespace: str | None, pod: str) -> bool:
        homes = self._homes.get(pod, ())
        home = namespace or (min(homes) if len(homes) == 1 else None)
        return self._subjects.has_pod(home, pod, self._controllers.get(pod))

    def pod_of(self, identity: str) -> str | None:
        """An identity is usually `<pod>_<uuid>` or `<pod>-<anything>`; on the host network it names a node."""
        host = identity.partition("_")[0]
        heads = [host[: edge.start()] for edge in re.finditer("-|$", host)][::-1]
        return next((head for head in heads if head in self._homes), None) or next(
            (head for head in heads if split_pod_name(head)[1] or head in self._subjects.pods), None
        )

    def event_rows(self) -> pl.DataFrame:
        rows = []
        for event in self._events.values():
            pod = event.name if event.kind == "Pod" else self.pod_of(event.holder)
            if (pod and self.is_asked(event.namespace, pod)) or self._is_about_subject(event):
                rows.append(event.row | {"pod": pod})
        return pl.DataFrame(rows, schema=SCHEMA)

    def _is_about_subject(self, event: _Event) -> bool:
        subjects = self._subjects
        if subjects.everyone:
            return not subjects.namespaces or bool(event.namespace and subjects.in_namespace(event.namespace))
        workload = event.name.rpartition("-")[0] if event.kind == "ReplicaSet" else event.name
        return (event.kind in _LOCKS and subjects.has_lock(event.namespace, event.name)) or (
            event.kind in _WORKLOADS and subjects.has_workload(event.namespace, workload)
        )

    def _pod(self, value: Json, namespace: str, name: str) -> None:
        owner, kind = (_text(value, f"metadata.ownerReferences.0.{key}") for key in ("name", "kind"))
        owner = owner.removesuffix("-" + _text(value, "metadata.labels.pod-template-hash"))
        node = "-" + _text(value, "spec.nodeName")
        self._controllers[name] = name.removesuffix(node) if kind in ("Node", "") and name.endswith(node) else owner
        self._homes[name].add(namespace)
        account = f"system:serviceaccount:{namespace}:{_text(value, 'spec.serviceAccountName') or 'default'}"
        self._residents[account, _text(value, "status.podIP")].add(name)

    def _note_holder(self, namespace: str, name: str, identity: str) -> None:
        if identity and self._subjects.has_lock(namespace, name):
            self.holders.add(identity)


def _events(value: Json, about: Any, source: str, line: int) -> Iterator[_Event]:
    """One that repeats gives its first and its last time."""
    kind, name, reason = _text(about, "kind"), _text(about, "name"), _text(value, "reason")
    message = _text(value, "message") or _text(value, "note")
    election = re.fullmatch(r"(\S+) (?:became leader|stopped leading)", message)
    first = _time(value, *_FIRST, *_LAST, "metadata.creationTimestamp")
    count = _text(value, "series.count") or _text(value, "count") or _text(value, "deprecatedCount")
    for time in dict.fromkeys([first, _time(value, *_LAST) or first]):
        times = f" ({count} times by now)" if time != first and count not in ("", "1") else ""
        row = {
            "time": time,
            "type": "event",
            "container": _text(about, "fieldPath").partition("{")[2].removesuffix("}") or None,
            "who": f"{kind.lower()}/{name}",
            "text": f"{_text(value, 'type')} {reason} {kind.lower()}/{name}: {message}{times}".lstrip(),
            "source": source,
            "line": line,
            "id": f"{_text(value, 'metadata.namespace')}/{_text(value, 'metadata.name')}",
        }
        yield _Event(kind, _text(about, "namespace"), name, election[1] if election else "", row)


def _at(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else value[0] if value and isinstance(value, list) else None
    return value


def _text(value: Any, path: str) -> str:
    found = _at(value, path)
    return str(found).encode(errors="replace").decode() if isinstance(found, str | int) else ""


def _time(value: Json, *paths: str) -> int | None:
    return next((round(time * MICRO) for path in paths if (time := epoch(_at(value, path)))), None)
