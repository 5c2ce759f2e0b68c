"""Finds old leaders that still act after their successor has acquired."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import inf

from analyzer.history.actors.actor import Run
from analyzer.history.actors.exits import GRACE_PERIOD
from analyzer.history.audit.activity import Activity
from analyzer.history.audit.requests import SENT
from analyzer.history.clock import is_after
from analyzer.history.elections.dossier import Dossier
from analyzer.history.elections.term import End, Term
from analyzer.history.surroundings import Surroundings
from analyzer.model.observation import Channel, Kind, Observation
from analyzer.parsers.errors import Cause


@dataclass(eq=False)
class Overlap:
    old: Term
    new: Term
    last_act: Observation
    writes: Activity | None


def find_overlaps(
    terms: list[Term], dossier: Dossier, around: Surroundings, leads_elsewhere: Callable[[Run, float], bool]
) -> Iterator[Overlap]:
    """`leads_elsewhere` says whether a run leads under another lock, which would account for its writes."""
    for old, new in pairwise(terms):
        if not _are_rivals(old, new, around):
            continue
        late = _late_writes(old, new, dossier, around)
        if late and leads_elsewhere(old.run, late.start):
            late = None
        acts = [act for act in (*(late.at(-1) if late else []), *_other_acts(old, new)) if is_after(act, new.began)]
        if acts:
            if late and old.ended_by is End.UNSEEN and _was_frozen(old, new):
                old.ended_by, old.ending, old.cause = End.LOST, late.at(0)[0], Cause.PAUSE
            yield Overlap(old, new, max(acts, key=lambda act: act.time), late)


def _are_rivals(old: Term, new: Term, around: Surroundings) -> bool:
    """Two processes, each known by its own records. One container's runs follow each other."""
    known = not (old.is_hearsay or new.is_hearsay) and (new.start_seen or new.audited)
    distinct = old.actor is not new.actor and old.actor.is_one_process
    return known and distinct and not around.membership.differ(old.began, new.began)


def _late_writes(old: Term, new: Term, dossier: Dossier, around: Surroundings) -> Activity | None:
    """Its leader's work between the successor's win and the end of its run."""
    if not around.writes.wrote_outside(old.actor, -inf, new.start):
        return None
    later = [streak for streak in dossier.by_run.get(old.run, ()) if streak.first.sent > old.until]
    starts_again = min((s.first.time for s in later if s.kind is Kind.CAMPAIGNED or s.opens), default=inf)
    everything = around.writes.by(old.actor)
    late = everything.between(new.start, min(starts_again, old.run.until)).where(new.start + _skew(old, new) < SENT)
    if not len(late):
        return None
    polled = next((s.first.time for s in later if s.kind is Kind.POLLED and s.audited and not s.retries), inf)
    if not old.run.lines and polled < late.start - old.run.timings.longest_poll:
        return None  # it had long been a standby again
    usual = {
        *everything.between(old.start, old.until).subjects,
        *around.writes.by(new.actor).between(new.start, new.until).subjects,
    }
    return late.on(usual) or None


def _skew(old: Term, new: Term) -> float:
    """Servers that share one file cannot be aligned. A renewal that is stamped after the takeover, yet has a lower
    resourceVersion, shows that their clocks differ by at least that much, and so by up to a poll more."""
    renewal = old.last_renewal
    if renewal and renewal.version and new.began.version and renewal.version < new.began.version:
        return renewal.time - new.start + new.run.timings.expiry_wait if renewal.sent > new.start else 0.0
    return 0.0


def _other_acts(old: Term, new: Term) -> list[Observation]:
    if old.followed:
        return [old.last_renewal] if old.last_renewal else []
    if old.ended_by is End.LOST and old.ending:
        # A leader whose requests fail is cut off, not at work.
        return [] if any(streak.is_failure for streak in old.failures) else [old.ending]
    if old.ended_by is End.PREEMPTED and old.ending:
        return [old.ending]
    last = old.run.last
    stood_by = any(line.time > new.start for line in old.run.of(Kind.POLLED))
    # For a grace period, a log that goes on may be a shutdown in words that we do not know.
    goes_on = last is not None and last.time - new.start > GRACE_PERIOD
    unaware = Channel.LOG in old.channels and not stood_by and old.ended_by in (End.UNSEEN, End.EXITED)
    return [last] if last and goes_on and unaware and not (old.ending and old.ended_by is End.UNSEEN) else []


def _was_frozen(old: Term, new: Term) -> bool:
    """It stopped renewing, was replaced at expiry, and then carried on as if nothing had happened."""
    released = old.release or (old.renewals and old.renewals.ends_off_beat)
    return old.audited and not released and new.start - old.until > old.run.timings.longest_poll
