"""Phrases and witnesses that the election rules share."""

from analyzer.detectors.support.findings import Witness
from analyzer.history.elections.causes import Cause
from analyzer.history.elections.locks import End, Handover, Lock, Streak, Term, Wait
from analyzer.history.history import History
from analyzer.model.observation import Kind
from analyzer.model.prose import q
from analyzer.model.times import UNTIMED_BEFORE

REMEDIES = {
    Cause.RBAC: "Grant the account get, create and update on the lock.",
    Cause.UNAUTHORIZED: "Check the pod's token or kubeconfig: it is missing, has expired, or is no longer trusted.",
    Cause.CERTIFICATE: "Check the CA bundle and the API server's address in the pod's kubeconfig or service account.",
    Cause.WEBHOOK: "Exempt leases from that webhook. If the operator serves it, it is waiting for itself.",
    Cause.NO_NAMESPACE: "Create the namespace, or point the election namespace at one that exists, such as the pod's.",
    Cause.INVALID: "Give the lock a name that is a lower-case DNS subdomain, and a lease duration above zero.",
    Cause.THROTTLED: "Give the elector a client of its own, or raise QPS and Burst, so that renewals never queue.",
    Cause.NO_CONNECTION: "Check the API server and the network path to it at that time, including network policies. "
    "Longer timings (137 s lease, 107 s renew deadline, 26 s retry period) ride out an API server restart.",
    Cause.TIMEOUT: "Check etcd and API server latency at that time, and the pod's CPU limit. "
    "Longer timings (137 s lease, 107 s renew deadline, 26 s retry period) ride out about a minute of trouble.",
    Cause.RIVAL: "Find who else writes the lock: a second install, a pod with the same identity, or a sync tool.",
    Cause.PAUSE: "Find what froze the process: CPU throttling, swapping, a paused VM or a debugger.",
}
UNKNOWN_REMEDY = "Read the lines before this one at a higher verbosity; client-go logs the cause only there."


def lasts(first: float, last: float, repeats: int, seconds: float) -> bool:
    """Without timestamps, go by the number of polls: they are at least 2 s apart."""
    return last - first >= seconds if first >= UNTIMED_BEFORE else (repeats - 1) * 2 >= seconds


def attempts(streaks: list[Streak]) -> int:
    """A request that both the audit log and the pod log show counts once."""
    return max(sum(s.count for s in streaks if s.audited is audited) for audited in (True, False))


def hopeless_waits(lock: Lock) -> list[Wait]:
    """The waits of a lock that nobody has held, and whose candidates fail from their start to the end."""
    held = any(s.kind is Kind.POLLED and (s.first.holder or s.first.for_life) for s in lock.streaks)
    if (
        lock.terms
        or held
        or any(s.first.code == 409 or (not s.audited and s.cause is Cause.RIVAL) for s in lock.streaks)
    ):
        return []
    failing = [wait for wait in lock.waits if wait.failures and _fails_throughout(wait)]
    standbys = [wait for wait in lock.waits if wait not in failing and wait.until - wait.first.time > 10]
    return [] if standbys else failing


def _fails_throughout(wait: Wait) -> bool:
    first, last = wait.failures[0].first, wait.failures[-1].last
    if any(s.kind is Kind.POLLED and s.first.code == 200 for s in wait.streaks) and not any(
        s.first.verb == "update" for s in wait.failures
    ):
        return False
    pace = (last.time - first.time) / max(attempts(wait.failures) - 1, 1)
    return first.sent - wait.first.sent < 120 and wait.until - last.time <= 3 * pace + 30 and pace < 180


def ending_note(term: Term) -> str:
    if term.ended_by is End.LOST:
        return (
            f"{q(term.actor)} finds that it has lost the lock"
            if term.cause is Cause.PAUSE
            else f"{q(term.actor)} fails to renew"
        )
    if term.ending and term.ending.verb == "delete":
        return f"Pod {q(term.actor)} is deleted"
    if term.ended_by is End.EXITED:
        return f"{q(term.actor)} logs its last line, and later exits without a word"
    return f"{q(term.actor)} {'stops leading' if term.ended_by is End.UNSEEN else 'begins to shut down'}"


def acquisition(term: Term, lock: Lock) -> Witness:
    return term.began, f"{q(term.actor)} {'acquires' if term.start_seen else 'holds'} {lock.phrase}"


def handover_witnesses(handover: Handover, lock: Lock) -> list[Witness]:
    old, wait = handover.old, handover.wait
    released = handover.release and handover.released and handover.release.witness is old.last_renewal
    witnesses: list[Witness] = [
        (old.release, f"{q(old.actor)} releases the lock"),
        (old.last_renewal, f"{q(old.actor)} {'releases the lock' if released else 'renews for the last time'}"),
        (old.ending, ending_note(old)),
        (old.release_failure, f"{q(old.actor)} fails to release the lock"),
    ]
    if wait:
        witnesses.append((wait.latest_start, f"{q(wait.actor)} starts to wait for the lock"))
        outcome = "still fails to reach the lock" if wait.last.error else "still finds the lock held"
        witnesses.append((wait.last if wait.last.time > handover.start else None, f"{q(wait.actor)} {outcome}"))
    return [*witnesses, acquisition(handover.new, lock)] if handover.new else witnesses


def is_rollout(history: History, handover: Handover) -> bool:
    templates = {history.cast.template(actor) for actor in handover.actors}
    return len(templates) > 1 and None not in templates


def owner_is_dead(history: History, term: Term) -> bool:
    pod, processes = history.cast.pod(term.actor), history.processes_of(term.actor)
    return pod.dead if pod else bool(processes and processes[-1].stopping)
