from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from analyzer.detectors.support.elections import acquisition
from analyzer.detectors.support.findings import finding
from analyzer.history.audit.bursts import describe
from analyzer.history.elections.causes import Cause
from analyzer.history.elections.locks import End, Lock, Overlap, Term
from analyzer.history.elections.overlaps import CLOCK_SLACK
from analyzer.history.history import History
from analyzer.model.identity import Actor, ObjectRef
from analyzer.model.observation import Kind
from analyzer.model.prose import count, duration, q
from analyzer.model.report import Finding
from analyzer.model.rule import Rule

_FROZEN = "The old leader stopped renewing without an error, was replaced, and then carried on."
_FIXES = {
    "paused-leader": "Find what froze the old leader: CPU throttling, swapping, a paused VM. A lease cannot stop a "
    "process "
    "that wakes up, so make its writes conditional on a resourceVersion, and keep the renew deadline short.",
    "kept-working": "Stop all work before the lock is given up, and exit the process in `OnStoppedLeading`.",
    "two-holders": "Check that both use the same lock kind and namespace, reach the same cluster, and have distinct "
    "identities.",
}


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report two actors that lead at once, under one lock or under two."""
    leaders: dict[str, list[Actor]] = defaultdict(list)
    for lock in history.locks:
        yield from (_one_lock(history, rule, lock, overlap) for overlap in lock.overlaps)
        for term in lock.terms:
            leaders[history.cast.workload(term.actor)].append(term.actor)
    for actors in leaders.values():
        if len({id(lock) for actor in actors for lock in history.locks_of(actor)}) > 1:
            yield from _two_locks(
                history, rule, [actor for actor in dict.fromkeys(actors) if history.writes.has_written(actor)]
            )


def _one_lock(history: History, rule: Rule, lock: Lock, overlap: Overlap) -> Finding:
    old, new, act = overlap.old, overlap.new, overlap.last_act
    seconds = duration(act.time - new.start)
    if old.cause is Cause.PAUSE:
        cause = "paused-leader"
    else:
        cause = (
            "kept-working"
            if old.ended_by in (End.LOST, End.SHUTDOWN, End.RELEASED) and old.until <= new.start + 1
            else "two-holders"
        )
    late = history.writes.by(old.actor).between(new.start, act.time)
    did = (
        f"made {count(overlap.writes, 'write')}, the last {seconds}"
        if overlap.writes
        else f"still acted as leader {seconds}"
    )
    return finding(
        history,
        rule,
        summary=f"Two leaders at once: {q(old.actor)} {did} after {q(new.actor)} had acquired {lock.phrase}.",
        reasons=(_FROZEN if cause == "paused-leader" else "", rule.why),
        cause=cause,
        cost=f"Two leaders for up to {seconds}.",
        fix=_FIXES[cause],
        proven=bool(act.code),
        basis="The audit log shows the old leader's write after the acquisition."
        if act.code
        else "The old leader's log goes on past the acquisition; no audit log shows what it stored. The clocks are "
        "taken to agree.",
        actors=[old.actor, new.actor],
        locks=[lock],
        subject=ObjectRef.from_key(late.subjects[0]) if overlap.writes else None,
        span=(new.start, act.time),
        witnesses=[
            acquisition(old, lock),
            acquisition(new, lock),
            *((write, f"{q(old.actor)} writes again, although it has been replaced") for write in late.at(0)),
            (act, f"The last sign of {q(old.actor)} acting as leader"),
        ],
    )


def _two_locks(history: History, rule: Rule, actors: list[Actor]) -> Iterator[Finding]:
    terms = sorted(
        ((lock, term) for actor in actors for lock, term in history.terms_of(actor)[:3]), key=lambda pair: pair[1].start
    )
    reported = set()
    for (lock, term), (other_lock, other) in combinations(terms[:60], 2):
        pair = frozenset((term.actor, other.actor))
        apart = not any(lock in history.locks_of(other.actor) for lock in history.locks_of(term.actor))
        if apart and pair not in reported and (found := _both_write(history, rule, (lock, term), (other_lock, other))):
            reported.add(pair)
            yield found


def _both_write(history: History, rule: Rule, one: tuple[Lock, Term], other: tuple[Lock, Term]) -> Finding | None:
    (old_lock, old), (new_lock, new) = one, other
    start, end = new.start, min(old.until, new.until)
    if end - start <= CLOCK_SLACK:
        return None
    by_old, by_new = (history.writes.by(term.actor).between(start, end) for term in (old, new))
    shared = by_old.on(by_new.subjects)
    if not len(shared):
        return None
    subject = ObjectRef.from_key(shared.subjects[0])
    writes = [activity.on([subject.key]) for activity in (by_old, by_new)]
    return finding(
        history,
        rule,
        summary=f"Two leaders at once for {duration(end - start)}: {q(old.actor)} held {old_lock.phrase} and "
        f"{q(new.actor)} "
        f"held {new_lock.phrase}, and both wrote {describe(subject)}.",
        reasons=(
            f"Neither campaigned for the other's lock. They made {count(sum(map(len, writes)), 'write')} in the "
            "overlap.",
        ),
        cause="different-locks",
        cost=f"Two leaders for {duration(end - start)}.",
        fix="Keep the lock's name and namespace the same across versions. To change them, roll out once with "
        "`strategy: Recreate`.",
        proven=shared.audited,
        basis="Both terms and both actors' writes are on record."
        if shared.audited
        else "Logged conflicts are taken as attempted writes.",
        actors=[old.actor, new.actor],
        locks=[old_lock, new_lock],
        subject=subject,
        span=(start, end),
        witnesses=[
            acquisition(old, old_lock),
            acquisition(new, new_lock),
            *(
                (
                    write,
                    f"{q(write.actor)} {'writes' if write.kind is Kind.WROTE else 'tries to write'} "
                    f"{describe(subject)}",
                )
                for activity in writes
                for write in activity.at(0)
            ),
        ],
    )
