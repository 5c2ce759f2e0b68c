from collections.abc import Iterator
from typing import Any

import polars as pl

from analyzer.detectors.support.elections import acquisition, attempts, hopeless_waits, lasts
from analyzer.detectors.support.findings import Witness, dumped, finding
from analyzer.history.audit.bursts import describe
from analyzer.history.audit.requests import SENT
from analyzer.history.audit.writes import Activity
from analyzer.history.elections.locks import Lock, Term
from analyzer.history.elections.overlaps import CLOCK_SLACK
from analyzer.history.history import History
from analyzer.model.identity import Actor, ObjectRef
from analyzer.model.prose import count, q
from analyzer.model.report import Finding
from analyzer.model.rule import Rule

_FIX = (
    "Move this write behind the election: into a reconciler or a runnable that needs leader election, not into "
    "start-up code."
)


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report candidates that write while another leads, or although they can never lead."""
    for lock in history.locks:
        hopeless = {
            wait.actor
            for wait in hopeless_waits(lock)
            if lasts(wait.first.time, wait.last.time, attempts(wait.failures), rule["failing_seconds"])
        }
        for actor in lock.candidates if hopeless or len(lock.candidates) > 1 else ():
            if not history.writes.has_written(actor):
                continue
            if actor in hopeless:
                if len(writes := _outside_own_terms(history, actor)):
                    yield _finding(history, rule, lock, writes, None)
            elif found := _beside_a_leader(history, rule, lock, actor):
                yield found


def _outside_own_terms(history: History, actor: Actor) -> Activity:
    writes = history.writes.by(actor)
    for _, term in history.terms_of(actor):
        start = term.began.sent - CLOCK_SLACK * (not term.audited) if term.start_seen else 0
        writes = writes.where(~SENT.is_between(start, term.until))
    return writes


def _beside_a_leader(history: History, rule: Rule, lock: Lock, actor: Actor) -> Finding | None:
    unprotected, other = _outside_own_terms(history, actor), None
    for term in lock.terms if len(unprotected) else ():
        slack = 0 if term.audited and unprotected.audited else CLOCK_SLACK
        during = unprotected.where(SENT.is_between(term.start + slack, term.until - slack))
        if term.actor == actor or not len(during):
            continue
        contested = during.on(history.writes.by(term.actor).between(term.start, term.until).subjects)
        if len(contested):
            return _finding(history, rule, lock, contested, term)
        other = other or (during, term)
    return _finding(history, rule, lock, *other, harmless=True) if other and other[0].audited else None


def _finding(
    history: History, rule: Rule, lock: Lock, writes: Activity, leader: Term | None, harmless: bool = False
) -> Finding:
    key = writes.subjects[0]
    subject, main = ObjectRef.from_key(key), writes.where(pl.col("subject") == key)
    first, last = main.at(0, -1)
    others = f" and {count(len(writes.subjects) - 1, 'other object')}" if len(writes.subjects) > 1 else ""
    situation = (
        f"while {q(leader.actor)} held {lock.phrase}" if leader else f"although it could never acquire {lock.phrase}"
    )
    witnesses: list[Witness] = [(first, f"{q(first.actor)} writes {describe(subject)} without leading"), (last, "")]
    details = ["The leader does not write these objects, so they do not collide."] if harmless else []
    if leader:
        witnesses.append(acquisition(leader, lock))
    elif available := _available(history, subject, main):
        details.append(f"It left Available=True on {describe(subject)}, from a pod that can never lead.")
        witnesses.append(available)
    return finding(
        history,
        rule,
        summary=f"{q(first.actor)} {'wrote' if main.stored else 'tried to write'} {describe(subject)}{others} "
        f"{count(len(writes), 'time')} {situation}.",
        details=tuple(details),
        cost="The status reports health for an operator that does no work." if details and not harmless else "",
        fix="Nothing, if this work is meant to run on every replica." if harmless else _FIX,
        harmless=harmless,
        proven=main.audited,
        basis="The audit log shows the writes." if main.audited else "Logged conflicts are taken as attempted writes.",
        actors=[first.actor, *([leader.actor] if leader else [])],
        locks=[lock],
        subject=subject,
        span=(writes.start, writes.end),
        witnesses=witnesses,
    )


def _available(history: History, subject: ObjectRef, writes: Activity) -> Witness | None:
    for write, body in history.writes.bodies(writes):
        if _says_available(body):
            return write, f"{q(write.actor)} sets Available=True"
    source, last = history.inventory.available.get(subject), history.writes.on(subject.key).at(-1)
    if source and last[0].actor in writes.actors:
        return dumped(source, f"{subject.kind} {subject.path}: Available=True"), "The status that it left"
    return None


def _says_available(body: Any) -> bool:
    try:
        return any((c["type"], c["status"]) == ("Available", "True") for c in body["status"]["conditions"])
    except (KeyError, TypeError):
        return False
