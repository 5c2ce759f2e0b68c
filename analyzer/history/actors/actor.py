"""Pods, the actors in them, and each actor's runs."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from math import inf

from analyzer.history.actors.exits import LONGEST_SHUTDOWN, Exit
from analyzer.model.identity import ActorRef, split_pod_name
from analyzer.model.inventory import ContainerStatus, Life, PodStatus
from analyzer.model.library import Library
from analyzer.model.observation import Kind, Observation
from analyzer.model.timings import Timings
from analyzer.sources.layouts import Origin

_STOCK_POD = re.compile(r"(?:openshift-)?kube-(?:controller-manager|scheduler|apiserver)(?!-operator|-guard)\b|k3s\b")
_STOCK_USER = re.compile(
    r"system:(?:kube-(?:controller-manager|scheduler|proxy)|apiserver|node:.+|k3s-controller)$"
    r"|system:serviceaccount:openshift-infra:"
)
_STOCK_PROGRAMS = ("kube-controller-manager/", "cloud-controller-manager/", "kube-apiserver/", "k3s/")


class Reach(Enum):
    """How far the evidence narrows an author down. Only the first proves anything about a run."""

    PROCESS = auto()  # one container, or one program in a pod
    POD = auto()  # any of several containers
    ADDRESS = auto()  # taken for one process, although no record says which
    CROWD = auto()  # several processes behind one address


@dataclass(eq=False)
class Pod:
    namespace: str
    name: str
    uid: str = ""
    status: PodStatus | None = None
    actors: list["Actor"] = field(default_factory=list, repr=False)

    @property
    def node(self) -> str:
        return self.status.node if self.status else ""

    @property
    def template(self) -> str | None:
        return (self.status and self.status.template_hash) or split_pod_name(self.name)[1]

    @property
    def containers(self) -> set[str]:
        dumped = (container.name for container in (self.status.containers if self.status else ()))
        return {*dumped, *(actor.container for actor in self.actors)} - {""}


@dataclass(eq=False, kw_only=True)
class Actor:
    """One container over all its runs. Where the evidence reaches less far: a pod, or a client at an address."""

    reach: Reach = Reach.PROCESS
    pod: Pod | None = None
    container: str = ""
    namespace: str = ""
    user: str = ""
    address: str = ""
    label: str = ""  # stands in for a pod that has no known name
    workload: str = ""  # `namespace/name`; without the namespace if that is unknown, and empty if nothing is known
    agents: set[str] = field(default_factory=set)
    locks: dict[tuple[str, str], None] = field(default_factory=dict)  # that it asks for, as namespace and name
    events: list[Observation] = field(default_factory=list, repr=False)  # about it or its pod, in order
    runs: list["Run"] = field(default_factory=list, repr=False)  # in order, and together they cover all time

    def run_at(self, time: float) -> "Run":
        return self.runs[max(bisect_right(self.runs, time, key=lambda run: run.since) - 1, 0)]

    def events_of(self, *kinds: Kind) -> list[Observation]:
        return [event for event in self.events if event.kind in kinds]

    @property
    def logged_runs(self) -> list["Run"]:
        return [run for run in self.runs if run.lines]

    @property
    def pod_status(self) -> PodStatus | None:
        return self.pod.status if self.pod else None

    @property
    def status_record(self) -> Observation | None:
        return self.pod_status.witness if self.pod_status else None

    @property
    def status(self) -> ContainerStatus | None:
        containers = self.pod_status.containers if self.pod_status else ()
        return next((container for container in containers if container.name in ("", self.container)), None)

    @property
    def template(self) -> str | None:
        return self.pod.template if self.pod else None

    @property
    def restarts(self) -> int:
        """From its status; failing that, from its logs."""
        if self.status:
            return self.status.restarts
        origins = [run.origin.run for run in self.logged_runs]
        numbered = [int(number) for number in origins if number.isdigit() and len(number) < 9]
        started = sum(bool(run.of(Kind.STARTED, Kind.CAMPAIGNED) or run.origin.run) for run in self.logged_runs)
        return max([started - 1, *numbered]) if self.pod else 0

    @property
    def last_ended_run(self) -> "Run | None":
        crashing = self.status and self.status.crashing
        return next((run for run in reversed(self.runs) if (run.lines or run.life) and (run.exit or crashing)), None)

    @property
    def is_dead(self) -> bool:
        """Its pod has stopped for good, by its status or else by its log."""
        if self.pod_status:
            return self.pod_status.dead
        return any(run.stopping for run in self.logged_runs[-1:])

    @cached_property
    def is_stock(self) -> bool:
        """One of Kubernetes' own components, or of the controllers that OpenShift adds to them."""
        name = self.pod.name if self.pod else self.label.rpartition("/")[2]
        in_program = not self.pod and any(agent.startswith(_STOCK_PROGRAMS) for agent in self.agents)
        return bool(_STOCK_POD.match(name) or _STOCK_USER.match(self.user) or in_program)

    @property
    def is_platform(self) -> bool:
        """It comes with the cluster, so that its users can change neither its code nor its settings."""
        return self.is_stock or self.namespace.startswith("openshift-")

    @property
    def is_one_process(self) -> bool:
        return self.reach in (Reach.PROCESS, Reach.ADDRESS)

    @cached_property
    def ref(self) -> ActorRef:
        container = self.container if self.pod and len(self.pod.containers) > 1 else ""
        return ActorRef(
            self.namespace, self.pod.name if self.pod else None, self.user, self.address, self.label, container
        )

    def __str__(self) -> str:
        return "/".join(filter(None, [str(self.ref), self.ref.container]))


@dataclass(eq=False)
class Run:
    """One start of one container. One without lines or a life stands for whatever ran there unseen."""

    actor: Actor
    lines: list[Observation] = field(default_factory=list, repr=False)
    origin: Origin = field(default_factory=Origin)
    life: Life | None = None
    since: float = -inf  # a record from this time on is this run's
    until: float = inf
    exit: Exit | None = None
    library: Library = field(init=False, repr=False)
    timings: Timings = field(default_factory=Timings)

    @property
    def start(self) -> float | None:
        """Where the input shows it. A log may have lost its beginning."""
        begun = self.lines[0].time if self.of(Kind.STARTED, Kind.CAMPAIGNED) else None
        return min(filter(None, [begun, self.life.start if self.life else None]), default=None)

    @property
    def last(self) -> Observation | None:
        return self.lines[-1] if self.lines else None

    @cached_property
    def identities(self) -> set[str]:
        return {line.claim.identity for line in self.lines} - {""}

    @cached_property
    def stopping(self) -> Observation | None:
        """The start of its shutdown. A stop line long before its end concerns only some part of it."""
        stops = self.of(Kind.STOPPING, Kind.RESTARTING)
        return next((line for line in stops if line.time > self.lines[-1].time - LONGEST_SHUTDOWN), None)

    def of(self, *kinds: Kind) -> list[Observation]:
        found = [line for kind in kinds for line in self._by_kind.get(kind, ())]
        return sorted(found, key=lambda line: line.order) if len(kinds) > 1 else found

    def horizon(self, end: float) -> float:
        """Until when its log's silence means that nothing happened, in an input that lasts until `end`."""
        if not self.last:
            return -inf
        status = self.actor.pod_status
        running = (self.origin.bundled or status) and not self.exit and not (status and status.dead)
        return max(end, self.last.time) if running and self.last.timed else self.last.time

    @cached_property
    def _by_kind(self) -> dict[Kind, list[Observation]]:
        found: dict[Kind, list[Observation]] = {}
        for line in self.lines:
            found.setdefault(line.kind, []).append(line)
        return found

    def __str__(self) -> str:
        return str(self.actor)
