"""The kinds of evidence that a rule's `needs` can name."""

from collections.abc import Callable
from dataclasses import dataclass

from analyzer.history.history import History
from analyzer.model.observation import Kind


@dataclass(frozen=True)
class Need:
    what: str
    how: str
    met: Callable[[History], bool]


_POLICY = "switch on auditing with the policy that `leasehound rules --audit-policy` prints"
NEEDS = {
    "audited-writes": Need(
        "an audit log with writes",
        _POLICY,
        lambda history: bool((history.writes.table["row"] < history.writes.first_logged).any()),
    ),
    "audited-locks": Need(
        "an audit log with requests on locks",
        _POLICY,
        lambda history: any(s.audited for lock in history.locks for s in lock.streaks),
    ),
    "audited-polls": Need(
        "an audit log with reads of locks",
        _POLICY,
        lambda history: history.reads_audited,
    ),
    "pod-logs": Need(
        "the operator's pod logs",
        "save `kubectl logs --timestamps` of every replica, and again with `--previous`",
        lambda history: bool(history.processes),
    ),
    "election-logs": Need(
        "pod logs with leader-election lines",
        "save `kubectl logs --timestamps` of every replica from its start, and again with `--previous`",
        lambda history: any(s.process for lock in history.locks for s in lock.streaks),
    ),
    "pod-status": Need(
        "the pods' status",
        "save `kubectl get pods,events -o json`",
        lambda history: (
            bool(history.inventory.pods)
            or any(event.kind in (Kind.NOT_READY, Kind.BACKED_OFF) for event in history.inventory.observations)
        ),
    ),
}
