"""The little that is kept of dumped API objects."""

from dataclasses import dataclass, field

from analyzer.model.identity import ObjectRef
from analyzer.model.observation import Observation


@dataclass(frozen=True, slots=True, kw_only=True)
class Container:
    name: str
    restarts: int = 0
    crashing: bool = False
    last_exit: float | None = None
    exit_code: int | None = None
    exit_reason: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Pod:
    namespace: str
    name: str
    source: str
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
    containers: tuple[Container, ...] = ()

    @property
    def dead(self) -> bool:
        return self.status not in ("", "Running", "Pending", "CrashLoopBackOff")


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


@dataclass(slots=True)
class Inventory:
    count: int = 0
    pods: dict[tuple[str, str], Pod] = field(default_factory=dict)
    deployments: dict[str, Deployment] = field(default_factory=dict)
    roles: dict[tuple[str, str], Role] = field(default_factory=dict)
    bindings: dict[tuple[str, str], Binding] = field(default_factory=dict)
    available: dict[ObjectRef, str] = field(default_factory=dict)  # objects with Available=True, and where
    observations: list[Observation] = field(default_factory=list)  # from Events and lock records
