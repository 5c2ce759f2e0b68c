from collections.abc import Iterator

from analyzer.detectors.support.elections import acquisition, handover_witnesses, owner_is_dead
from analyzer.detectors.support.findings import finding, pod_status
from analyzer.history.elections.causes import UNREACHABLE, Cause, cause_of
from analyzer.history.elections.handovers import divide
from analyzer.history.elections.locks import End, Handover, Lock, Release
from analyzer.history.history import History
from analyzer.model.observation import Kind
from analyzer.model.prose import duration, q
from analyzer.model.report import Finding
from analyzer.model.rule import Rule

_RELEASE = (
    "Release the lock at shutdown: set `ReleaseOnCancel` (in controller-runtime, `LeaderElectionReleaseOnCancel`), "
    "cancel the elector's context on SIGTERM, and wait for it to return before the process exits."
)
_KILLED = (
    "A process that is killed or crashes cannot release its lock. Find out why it ended (its exit code, an OOM kill, "
    "a liveness probe), or shorten the lease duration."
)


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report each leader that went away and left its lock held."""
    for lock, handover in history.handovers():
        release = handover.release
        if release and not release.happened and _could_have_released(handover) and handover.seconds >= rule["seconds"]:
            yield _left_to_expire(history, rule, lock, handover, release)
    for lock in history.locks:
        if lock.for_life:
            yield from _dead_owners(history, rule, lock)


def _could_have_released(handover: Handover) -> bool:
    old = handover.old
    cut_off = [*(streak.first for streak in old.failures), *filter(None, [old.release_failure])]
    went_away = old.ended_by is not End.LOST and bool(handover.new or old.ending)
    return went_away and not any(cause_of(failure) in UNREACHABLE for failure in cut_off)


def _left_to_expire(history: History, rule: Rule, lock: Lock, handover: Handover, release: Release) -> Finding:
    old, shares = handover.old, divide(handover, lock)
    lost = duration(shares.get("expiry", 0) + shares.get("poll", 0) or handover.seconds)
    if old.release_failure and cause_of(old.release_failure) is Cause.RBAC:
        cause, went, fix = "release-denied", "was not allowed to release", "Grant the account update on the lock."
    elif old.ended_by is End.EXITED:
        cause, went, fix = "killed", "was killed or crashed while it held", _KILLED
    elif old.ended_by is End.SHUTDOWN:
        cause, went, fix = "shutdown", "shut down without releasing", _RELEASE
    else:
        cause, went, fix = (
            "unknown",
            "went away without releasing",
            f"{_RELEASE} If it was killed instead, find out why.",
        )
    successor = handover.actors[-1]
    return finding(
        history,
        rule,
        summary=f"{q(old.actor)} {went} {lock.phrase}, so {'its next run' if successor == old.actor else q(successor)} "
        f"waited {lost} for the lease to expire.",
        reasons=("A standby may take a held lock only after a whole lease duration without a renewal.",),
        cause=cause,
        fix=fix,
        proven=bool(old.release_failure or release.witness.code),
        basis=f"The lock was not released: {release.reason}.",
        actors=handover.actors,
        locks=[lock],
        span=(handover.start, handover.end),
        witnesses=handover_witnesses(handover, lock),
    )


def _dead_owners(history: History, rule: Rule, lock: Lock) -> Iterator[Finding]:
    """A leader-for-life lock goes only when its owner's Pod object does."""
    for wait in lock.waits:
        owner = next((t for t in reversed(lock.terms) if t.actor != wait.actor and t.start <= wait.last.time), None)
        told = next((streak.first for streak in wait.streaks if streak.kind is Kind.OWNER_GONE), None)
        dead = owner and owner_is_dead(history, owner) and not wait.won
        since = told.time if told else max(wait.first.time, (owner and owner.held_until) or 0)
        if not (told or dead) or wait.last.time - since < rule["dead_owner_seconds"]:
            continue
        pod = history.cast.pod(owner.actor) if owner else None
        name = q(owner.actor) if owner else "A pod"
        yield finding(
            history,
            rule,
            summary=f"{name} is {q(pod.status) if pod and pod.dead else 'gone'} but still owns {lock.phrase}, so "
            f"{q(wait.actor)} waited {duration(wait.last.time - since)}{'' if wait.won else ' and still waits'}.",
            reasons=("A leader-for-life lock never expires. It goes only when its owner's Pod object does.",),
            cause="dead-owner",
            cost=f"At least {duration(wait.last.time - since)} without a leader.",
            fix="Delete the dead Pod object, or the lock's ConfigMap. For good, move to Lease-based election, which "
            "expires.",
            proven=bool(told or pod),
            basis="The waiting pod's log names the owner, and the owner is no longer running.",
            actors=[*([owner.actor] if owner else []), wait.actor],
            locks=[lock],
            span=(since, wait.last.time),
            witnesses=[
                *([acquisition(owner, lock)] if owner else []),
                (told, f"{q(wait.actor)} finds that the owner is gone"),
                (wait.last, f"{q(wait.actor)} is still waiting"),
                (pod_status(pod), "The owner's status"),
            ],
        )
