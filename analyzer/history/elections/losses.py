"""Tells a loss from a shutdown, and a frozen leader from a throttled, cut-off or replaced one."""

from math import inf

from analyzer.history.actors.exits import LAST_WORDS
from analyzer.history.clock import is_after
from analyzer.history.elections.causes import cause_of, main_cause
from analyzer.history.elections.streaks import FAILURES, Streak
from analyzer.history.elections.term import End, Term
from analyzer.model.observation import Kind, Observation
from analyzer.model.timings import DEFAULT_TIMINGS, MIDDLING_TIMINGS
from analyzer.parsers.errors import Cause, Sign, read_error

_RENEWAL_ERRORS = (Kind.DENIED, Kind.FAILED, Kind.RENEWAL_FAILED)
_SAME_BREATH = 0.01  # between two lines of one goroutine


def failures_before(end: Observation, term: Term, own: list[Streak]) -> list[Streak]:
    """Those since its last good renewal. An older error has healed, and one that landed late repaired nothing."""
    in_time = term.last_renewal and term.followed and term.last_renewal.time <= end.time
    since = term.renewed if in_time else end.time - term.run.timings.longest_struggle
    failures: list[Streak] = []
    longest_pause = (term.run.timings or MIDDLING_TIMINGS).longest_struggle
    for streak in reversed(own):
        if (
            streak.kind in _RENEWAL_ERRORS
            and streak.last.time >= since
            and streak.first.sent <= end.time + end.precision
        ):
            if not in_time and failures and failures[0].first.sent - streak.last.time > longest_pause:
                break
            failures.insert(0, streak)
    return failures


def is_loss(first: Observation, end: Observation, term: Term) -> bool:
    """A shutdown interrupts a renewal with the same words as a deadline does, but after no failed request."""
    failures = [streak for streak in term.failures if streak.is_failure]
    stop = first.kind in (Kind.STOPPING, Kind.RESTARTING)
    if stop and not any(streak.first.time < first.time + first.precision for streak in failures):
        return False
    if end.kind is Kind.LOST:
        return Cause.CANCELED not in (cause_of(end), main_cause(streak.first for streak in term.failures))
    return end.kind is Kind.ELECTOR_EXITED and any(end.time - streak.last.time < LAST_WORDS for streak in failures)


def judge_loss(term: Term, end: Observation, own: list[Streak], successor: Term | None) -> None:
    """Set how the term ended, and the cause."""
    timings = term.run.timings
    replaced = successor is not None and successor.run is not term.run and is_after(end, successor.began)
    until = successor.start if successor and replaced else end.time
    throttled = any(last_attempt(term, end) <= line.time <= until for line in term.run.of(Kind.THROTTLED))
    retried = any(streak.retries and streak.first.sent > term.renewed for streak in own)
    sole = term.failures[0].first if len(term.failures) == 1 else None
    polled_in_vain = sole is not None and _is_deadline_itself(sole, end, retried) and (retried or not throttled)
    if polled_in_vain:
        term.failures = []
    # Whatever begins to fail after a takeover is an effect of it.
    if replaced and successor and _began_after(term, end, successor):
        term.failures = [streak for streak in term.failures if streak.cause is Cause.RIVAL]
    failed = any(streak.is_failure for streak in term.failures)
    overdue = term.followed and end.time - term.renewed > (timings.likely_lease or inf) + timings.slowest.retry
    asked = any(streak.kind is Kind.ASKED_TO_YIELD for streak in own)
    term.ended_by = End.LOST
    if not failed and (asked or (replaced and term.run.library.does("takes_held_locks"))):
        term.ended_by = End.PREEMPTED
    elif not failed and (replaced or overdue or polled_in_vain):
        term.cause = Cause.PAUSE
    elif throttled and (not failed or any(streak.cause is Cause.THROTTLED for streak in term.failures)):
        term.cause = Cause.THROTTLED
    else:
        term.cause = main_cause(streak.first for streak in term.failures)
    if term.cause in (Cause.TIMEOUT, Cause.UNKNOWN) and term.ended_by is End.LOST:
        # A webhook that hangs outlasts the renew deadline, so only the next request, with more time, names it.
        after = (s for s in own if s.kind in FAILURES and 0 <= s.first.time - end.time < timings.longest_struggle)
        if named := next((streak for streak in after if streak.cause is Cause.WEBHOOK), None):
            term.failures, term.cause = [*term.failures, named], Cause.WEBHOOK


def woke_up(term: Term, after: Streak, successor: Term) -> bool:
    """From the audit log alone: after a silence, and after the takeover, it behaves as a leader still."""
    if not is_after(after.first, successor.began) or not term.actor.is_one_process:
        return False
    timings = term.run.timings
    tries = min(3, timings.slowest.deadline // timings.slowest.retry)
    retries = after.retries and after.count >= max(tries, 2) and term.run.library.does("jitters")
    return retries or (after.first.code == 409 and after.first.sent > successor.start + timings.slowest.retry)


def _is_deadline_itself(failure: Observation, end: Observation, retried: bool) -> bool:
    """The poll that falls on the deadline is refused by the rate limiter. A throttled leader's earlier ones are too."""
    at_the_loss = end.time - failure.time <= _SAME_BREATH + end.precision
    error = read_error(failure.error)
    return at_the_loss and (Sign.DEADLINE_REACHED in error.signs or (retried and error.cause is Cause.THROTTLED))


def _began_after(term: Term, end: Observation, successor: Term) -> bool:
    first = min((streak.first.sent for streak in term.failures if streak.is_failure), default=inf)
    audited = any(streak.audited for streak in term.failures)
    return first > successor.start and (audited or last_attempt(term, end) > successor.start)


def last_attempt(term: Term, end: Observation) -> float:
    """It began a renew deadline before the loss."""
    return end.time - (term.run.timings.likely_deadline or DEFAULT_TIMINGS.slowest.deadline)
