from dataclasses import dataclass

from analyzer.history.actors.cast import Cast
from analyzer.history.actors.processes import Process
from analyzer.history.audit.holes import AuditSpan
from analyzer.model.identity import Actor
from analyzer.model.observation import Observation
from analyzer.model.times import UNTIMED_BEFORE


@dataclass(frozen=True)
class Surroundings:
    """What is known beside a lock's own traffic."""

    cast: Cast
    processes: dict[Actor, list[Process]]
    deletions: dict[Actor, list[Observation]]  # a pod's deletion, from the audit log or an Event
    audit: AuditSpan | None
    end: float

    def horizon(self, process: Process) -> float:
        """Until when the log's silence means that nothing happened."""
        pod, last = self.cast.pod(process.actor), process.last.time
        running = (process.origin.bundled or pod) and not process.exited and not (pod and pod.dead)
        return max(self.end, last) if running and last >= UNTIMED_BEFORE else last
