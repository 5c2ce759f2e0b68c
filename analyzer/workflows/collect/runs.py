"""Knows from the pods' statuses which logs there are, and which are most worth following."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass

from analyzer.model.identity import split_pod_name
from analyzer.records.envelopes import Json


@dataclass(frozen=True)
class Run:
    """One start of one container."""

    namespace: str
    pod: str
    uid: str
    container: str
    number: int

    def __str__(self) -> str:
        return f"{self.namespace}/{self.pod} ({self.container}, run {self.number})"

    @property
    def file(self) -> str:
        """The kubelet's own layout."""
        return f"pods/{self.namespace}_{self.pod}_{self.uid}/{self.container}/{self.number}.log"


@dataclass(frozen=True)
class State:
    running: bool
    previous: bool  # kubectl gives its log with --previous
    leaving: bool
    created: str


class Runs:
    """Those whose logs the kubelets still have. Watches tell it, on any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_pod: dict[tuple[str, str], dict[Run, State]] = {}
        self._electing: set[tuple[str, str]] = set()
        self._seen: set[Run] = set()

    def hear(self, value: Json, deleted: bool) -> None:
        namespace, name = value["metadata"].get("namespace", ""), value["metadata"]["name"]
        with self._lock:
            if value.get("kind") == "Pod":
                self._by_pod[namespace, name] = {} if deleted else dict(_runs(value))
                self._seen.update(self._by_pod[namespace, name])
            elif value.get("kind") == "Lease" and (holder := value.get("spec", {}).get("holderIdentity")):
                self._electing.add((namespace, split_pod_name(holder.partition("_")[0])[0]))

    def seen(self) -> set[Run]:
        with self._lock:
            return set(self._seen)

    def state(self, run: Run) -> State | None:
        return self._by_pod.get((run.namespace, run.pod), {}).get(run)

    def by_urgency(self) -> dict[Run, State]:
        """First the workloads that hold a Lease, then pods that are about to go, then the youngest."""

        def urgency(entry: tuple[Run, State]) -> tuple[bool, bool, str]:
            run, state = entry
            return (run.namespace, split_pod_name(run.pod)[0]) in self._electing, state.leaving, state.created

        with self._lock:
            entries = [entry for runs in self._by_pod.values() for entry in runs.items()]
            return dict(sorted(entries, key=urgency, reverse=True))


def _runs(pod: Json) -> Iterator[tuple[Run, State]]:
    about, status = pod["metadata"], pod.get("status") or {}
    age = ("deletionTimestamp" in about, about.get("creationTimestamp", ""))
    for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
        names = (about["namespace"], about["name"], about["uid"], container["name"])
        number, state = container.get("restartCount", 0), container.get("state") or {}
        started = "running" in state or "terminated" in state
        if started:
            yield Run(*names, number), State("running" in state, False, *age)
        if "terminated" in (container.get("lastState") or {}):
            # While a container waits for its restart, the count is still that of the run that ended.
            yield Run(*names, max(number - started, 0)), State(False, True, *age)
