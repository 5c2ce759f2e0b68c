"""What is known beside a lock's own evidence."""

from dataclasses import dataclass
from functools import cached_property

from analyzer.history.actors.actor import Run
from analyzer.history.actors.cast import Cast
from analyzer.history.audit.holes import AuditSpan
from analyzer.history.audit.versions import VersionClock
from analyzer.history.audit.writes import Writes
from analyzer.history.cluster.membership import Membership
from analyzer.model.inventory import Inventory
from analyzer.model.observation import Kind
from analyzer.model.timings import SLOWEST_TIMINGS


@dataclass(kw_only=True)
class Surroundings:
    cast: Cast
    inventory: Inventory
    writes: Writes
    audit: AuditSpan | None
    reads_audited: bool  # so that the absence of polls means something
    versions: VersionClock
    membership: Membership
    skew: float  # the most that a clock was found to be off
    start: float | None  # None if nothing in the input has a time
    end: float

    def horizon(self, run: Run) -> float:
        """Until when the silence of its log means that nothing happened."""
        return run.horizon(self.end)

    @cached_property
    def watched_until(self) -> float:
        return max((seen.time for seen in self.inventory.observations if seen.kind is Kind.RENEWED), default=0.0)

    def is_gone(self, run: Run, last_seen: float) -> bool:
        """Its pod is dead, its node is down, or the dumps have neither although they have its neighbours."""
        actor, nodes = run.actor, self.inventory.nodes
        if status := actor.pod_status:
            node = nodes.get(status.node)
            return status.dead or bool(node and node.down_since and node.down_since > last_seen)
        if run.lines or self.end - last_seen < SLOWEST_TIMINGS.longest_poll:
            return False
        if actor.pod:
            return actor.namespace in self._dumped_namespaces
        return bool(self._hosts) and actor.label.partition(".")[0] not in self._hosts

    @cached_property
    def _dumped_namespaces(self) -> set[str]:
        return {namespace for namespace, _ in self.inventory.pods}

    @cached_property
    def _hosts(self) -> set[str]:
        names = [*self.inventory.nodes, *(pod.node for pod in self.inventory.pods.values())]
        return {name.partition(".")[0] for name in names} - {""}
