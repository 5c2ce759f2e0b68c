"""The little that is kept of dumped API objects."""

from dataclasses import dataclass, field, replace

from analyzer.model.identity import ObjectRef
from analyzer.model.observation import Observation, dumped
from analyzer.model.test_run import TestRun
from analyzer.model.timings import Timings


@dataclass(frozen=True, slots=True, kw_only=True)
class Life:
    """One run of a container, as the kubelet reports it."""

    number: int  # the restarts before it
    start: float | None
    end: float | None = None
    exit_code: int | None = None  # None while it runs
    reason: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class ContainerStatus:
    name: str
    restarts: int = 0
    crashing: bool = False
    lives: tuple[Life, ...] = ()  # oldest first
    timings: Timings | None = None  # from its arguments
    election_off: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class PodStatus:
    namespace: str
    name: str
    source: str
    uid: str = ""
    line: int | None = None  # of a row in a `kubectl get pods` table
    text: str = ""
    controller: str = ""
    template_hash: str = ""
    node: str = ""
    address: str = ""
    account: str = ""
    created: float | None = None
    age: float | None = None
    status: str = ""  # as kubectl shows it: Running, Evicted, Terminating
    ready: bool | None = None
    ready_changed: float | None = None
    containers: tuple[ContainerStatus, ...] = ()

    @property
    def dead(self) -> bool:
        return self.status not in ("", "Running", "Pending", "CrashLoopBackOff")

    @property
    def witness(self) -> Observation:
        restarts = sum(container.restarts for container in self.containers)
        text = self.text or f"Pod {self.namespace}/{self.name}: {self.status}, Ready={self.ready}, restarts={restarts}"
        return dumped(self.source, text, self.line)

    def after(self, earlier: "PodStatus") -> "PodStatus":
        """A status shows two runs of a container; successive versions of it show them all."""
        before = {container.name: container.lives for container in earlier.containers}

        def with_earlier_lives(container: ContainerStatus) -> ContainerStatus:
            lives = sorted([*before.get(container.name, ()), *container.lives], key=lambda life: life.end or 0)
            by_number = {life.number: life for life in lives}
            return replace(container, lives=tuple(by_number[number] for number in sorted(by_number)))

        return replace(self, containers=tuple(map(with_earlier_lives, self.containers)))


@dataclass(frozen=True, slots=True)
class Deployment:
    strategy: str
    replicas: int


@dataclass(frozen=True, slots=True)
class Grant:
    groups: tuple[str, ...]
    resources: tuple[str, ...]
    verbs: tuple[str, ...]
    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Role:
    kind: str
    namespace: str
    name: str
    grants: tuple[Grant, ...]
    source: str


@dataclass(frozen=True, slots=True)
class Binding:
    kind: str
    namespace: str
    name: str
    role_kind: str
    role_name: str
    subjects: tuple[str, ...]  # user and group names, as the authorizer sees them
    source: str


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    down_since: float | None
    version: str
    source: str
    created: float | None


@dataclass(frozen=True, slots=True)
class VersionChange:
    """An entry in ClusterVersion's history."""

    version: str
    start: float
    end: float | None
    installs: bool
    source: str


@dataclass(frozen=True, slots=True)
class ClusterOperator:
    true_conditions: tuple[str, ...]
    message: str  # why it is unavailable or degraded
    source: str


@dataclass(slots=True)
class Inventory:
    count: int = 0
    pods: dict[tuple[str, str], PodStatus] = field(default_factory=dict)
    deployments: dict[str, Deployment] = field(default_factory=dict)
    roles: dict[tuple[str, str], Role] = field(default_factory=dict)
    bindings: dict[tuple[str, str], Binding] = field(default_factory=dict)
    nodes: dict[str, Node] = field(default_factory=dict)
    versions: set[VersionChange] = field(default_factory=set)
    operators: dict[ObjectRef, ClusterOperator] = field(default_factory=dict)
    cluster_ids: dict[tuple[str, str], str] = field(default_factory=dict)  # by what states it and the ID: the source
    test_runs: list[TestRun] = field(default_factory=list)
    observations: list[Observation] = field(default_factory=list)  # from Events and lock records
