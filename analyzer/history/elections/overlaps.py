"""Finds old leaders that still act after their successor has acquired."""

from collections.abc import Callable, Iterator

import polars as pl

from analyzer.history.audit.writes import Activity, Writes
from analyzer.history.elections.causes import Cause
from analyzer.history.elections.locks import End, Lock, Overlap, Term
from analyzer.model.identity import Actor
from analyzer.model.observation import Kind, Observation
from analyzer.model.times import UNTIMED_BEFORE

CLOCK_SLACK = 1.0
_GRACE_PERIOD = 30.0  # for this long, a log that goes on may be a shutdown in words that we do not know


def find_overlaps(lock: Lock, writes: Writes, other_locks: Callable[[Actor, float], bool]) -> Iterator[Overlap]:
    """`other_locks` says whether an actor leads under some other lock, which would account for its writes."""
    for index, old in enumerate(lock.terms):
        new = lock.terms[index + 1] if index + 1 < len(lock.terms) else None
        if not new or new.actor == old.actor or not (new.start_seen or new.audited) or new.start < UNTIMED_BEFORE:
            continue
        if not (old.audited or old.process) or not (new.audited or new.process):
            continue
        late = _late_writes(old, new, lock, writes) if writes.has_written(old.actor) else None
        if late and other_locks(old.actor, late.start):
            late = None
        acts = [*(late.at(-1) if late else []), *_other_acts(old, new, lock, writes)]
        if acts and (last := max(acts, key=lambda act: act.time)).sent > new.start + _slack(last, new):
            if old.audited and old.ended_by is End.UNSEEN and late and not old.release:
                _mark_paused(old, new, late)
            yield Overlap(old, new, last, len(late) if late else 0)


def _slack(act: Observation, new: Term) -> float:
    """Requests that one API server logged share a clock."""
    same_clock = act.code and new.began.code and act.source == new.began.source
    return 0.0 if same_clock else CLOCK_SLACK + new.began.precision


def _late_writes(old: Term, new: Term, lock: Lock, writes: Writes) -> Activity | None:
    """Its leader's work between the successor's win and its own next start."""
    later = [s for s in lock.streaks if s.actor == old.actor and s.first.sent > old.until]
    restarts = [s.first.time for s in later if s.kind is Kind.CAMPAIGNED or s.opens]
    if old.process and old.process.exited:
        restarts.append(
            old.process.last.time + 1 if old.ending else old.process.successor.start if old.process.successor else 1e12
        )
    everything = writes.by(old.actor)
    late = everything.between(new.start, min(restarts, default=1e12)).where(pl.col("time") - pl.col("took") > new.start)
    if not len(late):
        return None
    polled = [s for s in later if s.kind is Kind.POLLED and s.audited]
    if not old.process and polled and polled[0].first.time < late.start - 2 * (lock.retry_period or 2) - 1:
        return None  # it had long been a standby again
    usual = {
        *everything.between(old.start, old.until).subjects,
        *writes.by(new.actor).between(new.start, new.until).subjects,
    }
    return late.on(usual) or None


def _other_acts(old: Term, new: Term, lock: Lock, writes: Writes) -> list[Observation]:
    if old.audited:
        return [old.last_renewal] if old.last_renewal and not lock.for_life else []
    if old.ended_by is End.LOST and old.ending:
        # A leader whose requests fail is cut off, not at work.
        return [] if old.failures else [old.ending]
    stood_by = any(s.actor == old.actor and s.kind is Kind.POLLED and s.first.time > new.start for s in lock.streaks)
    if old.process and not (old.ending or stood_by) and old.process.last.time - new.start > _GRACE_PERIOD:
        return [old.process.last]
    return []


def _mark_paused(old: Term, new: Term, late: Activity) -> None:
    """It stopped renewing, was replaced at expiry, and then carried on as if nothing had happened."""
    if new.start - old.until > 5 and not (old.renewals and old.renewals.ends_off_beat):
        old.ended_by, old.ending, old.cause = End.LOST, late.at(0)[0], Cause.PAUSE
