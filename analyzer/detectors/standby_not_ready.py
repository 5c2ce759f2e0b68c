from collections.abc import Iterator

from analyzer.detectors.support.elections import acquisition
from analyzer.detectors.support.findings import finding, pod_status
from analyzer.history.elections.locks import End, Wait
from analyzer.history.history import History
from analyzer.model.identity import Actor
from analyzer.model.observation import Kind
from analyzer.model.prose import duration, q
from analyzer.model.report import Finding
from analyzer.model.rule import Rule


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report a standby that stays not Ready while the leader is Ready."""
    reported: set[Actor] = set()
    for lock in history.locks:
        leader = lock.terms[-1] if lock.terms else None
        if not leader or leader.ended_by is not End.OPEN:
            continue
        leader_pod = history.cast.pod(leader.actor)
        if not (leader_pod.ready if leader_pod else not history.events_of(leader.actor, Kind.NOT_READY)):
            continue
        for wait in lock.waits:
            span = _not_ready(history, wait) if wait.ongoing and wait.actor not in (leader.actor, *reported) else None
            if not span or span[1] - span[0] < rule["seconds"]:
                continue
            reported.add(wait.actor)
            pod, probes = history.cast.pod(wait.actor), history.events_of(wait.actor, Kind.NOT_READY)
            yield finding(
                history,
                rule,
                summary=f"Standby {q(wait.actor)} has not been Ready for {duration(span[1] - span[0])}, while "
                f"{q(leader.actor)}, which holds {lock.phrase}, is Ready.",
                reasons=("Its readiness appears to depend on leading.",),
                cost="The Deployment never becomes fully available, which blocks rolling updates, `helm --wait` and "
                "node drains.",
                fix="Report Ready as soon as the pod is able to lead. If a Service must reach only the leader, "
                "select it by a label.",
                proven=False,
                basis="The readiness of both pods is on record. That it follows leadership is inferred.",
                actors=[wait.actor, leader.actor],
                locks=[lock],
                span=span,
                witnesses=[
                    acquisition(leader, lock),
                    (wait.first, f"{q(wait.actor)} starts to wait as a standby"),
                    (probes[-1] if probes else None, f"The readiness probe of {q(wait.actor)} still fails"),
                    (pod_status(pod), "The standby is not Ready"),
                    (pod_status(leader_pod), "The leader is Ready"),
                ],
            )


def _not_ready(history: History, wait: Wait) -> tuple[float, float] | None:
    pod, since = history.cast.pod(wait.actor), wait.latest_start.time
    if pod is None:
        probes = history.events_of(wait.actor, Kind.NOT_READY)
        crashing = history.events_of(wait.actor, Kind.BACKED_OFF)
        return (max(probes[0].time, since), probes[-1].time) if probes and not crashing else None
    if pod.ready is not False or pod.status != "Running" or any(container.crashing for container in pod.containers):
        return None
    # A table has no time of its own, but a pod that never restarted has waited for about its age.
    by_age = since + (pod.age or 0) if not any(container.restarts for container in pod.containers) else 0
    return max(since, pod.ready_changed or 0), history.end if history.end - since >= 60 else max(history.end, by_age)
