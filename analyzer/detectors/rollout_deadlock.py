from collections.abc import Iterator

from analyzer.detectors.support.elections import acquisition, owner_is_dead
from analyzer.detectors.support.findings import finding, pod_status
from analyzer.history.elections.locks import End, Lock, Term, Wait
from analyzer.history.history import History
from analyzer.model.observation import Kind
from analyzer.model.prose import duration, q
from analyzer.model.report import Finding
from analyzer.model.rule import Rule


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report a new pod that waits for the old pod's lock while the rollout waits for the new pod."""
    for lock in history.locks:
        holder = lock.terms[-1] if lock.terms else None
        if not holder or holder.ended_by is not End.OPEN or owner_is_dead(history, holder):
            continue
        for wait in lock.waits:
            if (
                wait.ongoing
                and not wait.failures
                and _is_newer(history, wait, holder)
                and _rollout_waits(history, wait)
            ):
                until = _both_alive_until(history, lock, wait, holder)
                if until - wait.first.time >= rule["seconds"]:
                    yield _finding(history, rule, lock, wait, holder, until)
                    break


def _is_newer(history: History, wait: Wait, holder: Term) -> bool:
    cast = history.cast
    templates = {cast.template(wait.actor), cast.template(holder.actor)}
    if None in templates or len(templates) < 2 or cast.workload(wait.actor) != cast.workload(holder.actor):
        return False
    new, old = cast.pod(wait.actor), cast.pod(holder.actor)
    if new and old and new.created and old.created:
        return new.created > old.created
    return not holder.start_seen or holder.start < wait.first.time


def _rollout_waits(history: History, wait: Wait) -> bool:
    pod = history.cast.pod(wait.actor)
    told_gone = any(streak.kind is Kind.OWNER_GONE for streak in wait.streaks)
    return not told_gone and not (pod and (pod.ready or pod.status != "Running"))


def _both_alive_until(history: History, lock: Lock, wait: Wait, holder: Term) -> float:
    if lock.for_life:
        return wait.until
    signs = [process.last.time for process in history.processes_of(holder.actor)]
    alive = history.end if history.cast.pod(holder.actor) else max([*signs, holder.until if holder.audited else 0])
    # A standby for a Lease logs nothing, so only the audit log can show that it has gone.
    return min(alive, wait.until) if wait.last.code else alive


def _finding(history: History, rule: Rule, lock: Lock, wait: Wait, holder: Term, until: float) -> Finding:
    pod, seconds = history.cast.pod(wait.actor), duration(until - wait.first.time)
    running = history.processes_of(holder.actor)
    return finding(
        history,
        rule,
        summary=f"The rollout {'is' if pod else 'appears to be'} stuck: new pod {q(wait.actor)} has waited {seconds} "
        "for "
        f"{lock.phrase}, which old pod {q(holder.actor)} holds.",
        reasons=(
            "The new pod is not Ready until it leads, and the rolling update keeps the old pod until the new one is "
            "Ready.",
        ),
        cost=f"The new version has not run for {seconds}, and will not until someone steps in.",
        fix="Use `strategy: Recreate`, or make readiness independent of leading: serve the probe before the election. "
        "To get going now, delete the old pod.",
        proven=pod is not None,
        basis="The pods belong to different ReplicaSets, and the new one is not Ready."
        if pod
        else "The pods' template hashes differ and the old one shows no sign of ending. The input does not show "
        "readiness.",
        actors=[wait.actor, holder.actor],
        locks=[lock],
        span=(wait.first.time, until),
        witnesses=[
            acquisition(holder, lock),
            (wait.first, f"New pod {q(wait.actor)} starts to wait"),
            (wait.last, f"{q(wait.actor)} is still waiting"),
            (
                running[-1].last if running and running[-1].last.time > wait.first.time else None,
                f"{q(holder.actor)} is still at work",
            ),
            (pod_status(pod), "The new pod is not Ready"),
        ],
    )
