"""One thing that the cluster went through."""

from dataclasses import dataclass
from enum import StrEnum
from math import inf

from analyzer.model.observation import Observation


class What(StrEnum):
    INSTALL = "install"
    UPGRADE = "upgrade"
    BOOTSTRAP = "bootstrap-teardown"
    SERVER_RESTART = "apiserver-restart"
    STORE_RESTART = "etcd-restart"
    STORE_ELECTION = "etcd-leader-change"
    STORE_SLOW = "slow-datastore"
    NODE_REBOOT = "node-reboot"
    NODE_DOWN = "node-down"


@dataclass(frozen=True, kw_only=True)
class Episode:
    what: What
    start: float
    end: float | None  # None while it lasts
    summary: str  # a clause without a full stop
    witnesses: tuple[Observation, ...]
    planned: bool = False
    node: str = ""

    def touches(self, start: float, end: float) -> bool:
        return self.start <= end and start <= (inf if self.end is None else self.end)


def short_host(name: str) -> str:
    return name.partition(".")[0]
