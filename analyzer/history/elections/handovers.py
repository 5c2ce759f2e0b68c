"""Measures the time between terms, but only where the input shows that nobody led in it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from analyzer.history.actors.actor import Actor
from analyzer.history.actors.exits import GRACE_PERIOD
from analyzer.history.clock import CLOCK_TOLERANCE
from analyzer.history.elections.releases import Release
from analyzer.history.elections.term import End, Term
from analyzer.history.elections.waits import Wait
from analyzer.history.surroundings import Surroundings
from analyzer.model.observation import Kind
from analyzer.model.timings import Timings

LONGEST_RESTART = 300 + GRACE_PERIOD  # the kubelet's longest back-off, and time to start


@dataclass(eq=False)
class Handover:
    """From the end of one term to the next acquisition, with nothing unseen between them."""

    old: Term
    new: Term | None  # None: a candidate still waits when the input ends
    wait: Wait | None  # the successor's
    start: float
    end: float
    rivals: list[Wait]  # every wait in that time
    release: Release | None = None
    shares: dict[str, float] = field(default_factory=dict)  # where the seconds went

    @property
    def released(self) -> bool | None:
        return self.release.happened if self.release else None

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def actors(self) -> list[Actor]:
        successor = self.new or self.wait
        return [self.old.actor, *([successor.actor] if successor else [])]

    @property
    def timings(self) -> Timings:
        """The successor polls on its own period, and waits out the lease in the old leader's record."""
        successor = self.new or self.wait
        own = successor.run.timings if successor else None
        return Timings.first_known([Timings(lease=self.old.run.timings.lease), own, self.old.run.timings])

    @property
    def had_standby(self) -> bool:
        return any(wait.first.time < self.start and wait.actor is not self.old.actor for wait in self.rivals)

    @property
    def is_rollout(self) -> bool:
        templates = {actor.template for actor in self.actors}
        return len(templates) > 1 and None not in templates


def between_terms(terms: list[Term], waits: list[Wait], around: Surroundings) -> Iterator[Handover]:
    """Each time from a term's end to the next start. A protocol keeps those in which no unseen leader fits."""
    won = {wait.won: wait for wait in waits if wait.won}
    upcoming, active = list(reversed(waits)), list[Wait]()
    held_by_another = 0.0
    for old, new in zip(terms, [*terms[1:], None], strict=False):
        start, covered = old.held_until, held_by_another
        held_by_another = max(held_by_another, old.until)
        if start is None or not old.began.timed or covered > start + CLOCK_TOLERANCE:
            continue
        wait = won.get(new) if new else _still_waiting(waits, start)
        end = new.start if new else wait.last.time if wait else None
        if end is None or end < start - CLOCK_TOLERANCE or (new and not _follows(old, new, around)):
            continue
        while upcoming and upcoming[-1].first.time <= end:
            active.append(upcoming.pop())
        active = [other for other in active if other.until >= start or other.ongoing]
        uninstalled = old.release and old.release.verb == "delete" and not (wait and wait.first.time < start)
        if not uninstalled:
            yield Handover(old, new, wait, start, max(end, start), list(active))


def is_seen_whole(handover: Handover, around: Surroundings) -> bool:
    old, new, wait, renewal = handover.old, handover.new, handover.wait, handover.old.last_renewal
    if _names_a_third_holder(handover, around):
        return False
    if old.followed and old.renewals and old.renewals.watched and new and new.followed:
        unbroken = new.renewals and new.renewals.first.source == old.renewals.last.source  # a new watch is a new file
        return bool(unbroken) or (handover.wait is not None and _is_credible(handover, audited=False))
    both_audited = old.audited and (new.audited if new else wait is not None and wait.last.audited)
    if not (around.audit and renewal and both_audited):
        return _is_credible(handover, audited=False)
    if around.audit.hides(renewal.source, handover.start, handover.end):
        logged = old.ending and not old.ending.audited and old.ended_by is not End.UNSEEN and new and new.run.lines
        return bool(logged) and _is_credible(handover, audited=False)
    # A request that failed may have been stored all the same.
    if new and new.began.version and not (old.failures or old.release_failure):
        written = (old.release or renewal).time + CLOCK_TOLERANCE
        if (unseen_write := around.versions.issued_after(new.began.version, written)) is not None:
            return not unseen_write
    return _is_credible(handover, audited=True)


def _follows(old: Term, new: Term, around: Surroundings) -> bool:
    """Whether the new term's start is seen, on a clock and in a cluster that the old one shares."""
    same_file = new.audited and old.last_renewal and old.last_renewal.source == new.began.source
    return new.began.timed and bool(new.start_seen or same_file) and not around.membership.differ(old.began, new.began)


def _still_waiting(waits: list[Wait], since: float) -> Wait | None:
    open_waits = [wait for wait in waits if not wait.won and wait.last.time > since and (wait.ongoing or wait.failures)]
    return max(open_waits, key=lambda wait: wait.last.time, default=None)


def _names_a_third_holder(handover: Handover, around: Surroundings) -> bool:
    polls = (streak.first for wait in handover.rivals for streak in wait.streaks if streak.kind is Kind.POLLED)
    inside = (poll for poll in polls if poll.holder and handover.start < poll.time < handover.end - CLOCK_TOLERANCE)
    holders = {around.cast.holder(poll.holder or "", poll).actor.pod for poll in inside}
    return bool(handover.old.actor.pod and holders - {None, *(actor.pod for actor in handover.actors)})


def _is_credible(handover: Handover, audited: bool) -> bool:
    """Whether a restart and an expiry can account for the whole time."""
    new, wait, timings = handover.new, handover.wait, handover.timings
    if not wait:
        return audited or handover.seconds <= timings.longest_wait
    if not (new or wait.last.audited or wait.failures):
        return False  # a silent standby cannot tell us whether someone else took over
    # A candidate counts the lease from its first successful read.
    counting = max(handover.start, wait.first.time, *(streak.last.time for streak in wait.failures))
    longest = timings.longest_wait if new else timings.expiry_wait
    unattended = min(rival.first.time for rival in (wait, *handover.rivals)) - handover.start
    return handover.end - counting <= longest and (audited or unattended <= LONGEST_RESTART)
