"""Works out how and when each term ended: from its log if that says, else from its renewals, else from its run."""

from bisect import bisect_left
from itertools import takewhile
from math import inf

from analyzer.history.actors.actor import Run
from analyzer.history.actors.exits import GRACE_PERIOD, LONGEST_SHUTDOWN
from analyzer.history.clock import CLOCK_TOLERANCE
from analyzer.history.elections.causes import main_cause
from analyzer.history.elections.dossier import Dossier
from analyzer.history.elections.losses import failures_before, is_loss, judge_loss, woke_up
from analyzer.history.elections.rhythm import SILENT_PERIODS
from analyzer.history.elections.streaks import Streak
from analyzer.history.elections.term import End, Term
from analyzer.history.surroundings import Surroundings
from analyzer.model.observation import Kind, Observation
from analyzer.model.timings import DEFAULT_TIMINGS
from analyzer.parsers.errors import Cause

# A loss, the attempt to release and the program's own last words lie within one renew deadline.
_SAME_EXIT = DEFAULT_TIMINGS.slowest.deadline


def end_terms(terms: list[Term], dossier: Dossier, around: Surroundings) -> None:
    next_own: dict[Run, float] = {}
    successor = None
    for term in reversed(terms):
        own = sorted(
            (
                streak
                for run in term.names
                for streak in _during(term, dossier.by_run.get(run, []), next_own.get(run, inf))
            ),
            key=lambda streak: streak.first.sent,
        )
        lines = [streak.first for streak in own if streak.logged]
        term.release_failure = _failed_release(term, own)
        if signs := _signs_of_an_end(term, lines, dossier.name, next_own.get(term.run, inf)):
            _end_by_log(term, signs, own, successor)
        elif term.followed:
            _end_by_renewals(term, own, successor, around)
        else:
            _end_by_run(term, successor, around)
        if term.release and term.ended_by not in (End.LOST, End.PREEMPTED):
            term.ended_by, term.held_until = End.RELEASED, term.release.time
        term.until = _known_until(term, successor, around)
        next_own |= dict.fromkeys(term.names, term.began.sent)
        successor = term


def _during(term: Term, streaks: list[Streak], until: float) -> list[Streak]:
    """From its start to the same run's next."""

    def place(time: float) -> int:
        return bisect_left(streaks, time, key=lambda streak: streak.first.sent)

    return streaks[place(term.began.sent) if term.start_seen else 0 : place(until)]


def _failed_release(term: Term, own: list[Streak]) -> Observation | None:
    """From client-go v0.34 a release starts with a read, whose failure is logged like any other."""
    stop = term.run.stopping
    failed = (s for s in own if s.kind is Kind.RELEASE_FAILED or (stop and s.is_failure and s.first.order > stop.order))
    return next((streak.first for streak in failed), None)


def _signs_of_an_end(term: Term, lines: list[Observation], lock: str, until: float) -> list[Observation]:
    run = term.run
    signs = [line for line in lines if line.kind in (Kind.LOST, Kind.RELEASE_FAILED)]
    # A callback's line that names no lock could be any one's, in a process that goes on with other locks.
    has_one_lock = run.stopping or len({line.subject for line in run.of(Kind.CAMPAIGNED)}) < 2
    start = term.start if term.start_seen else -inf
    since = max(start, term.renewed - _SAME_EXIT)
    for line in run.of(Kind.ELECTOR_EXITED):
        if since <= line.time < until and (line.subject.name == lock if line.subject else has_one_lock):
            signs.append(line)
    if run.stopping and max(start, term.renewed - LONGEST_SHUTDOWN) <= run.stopping.time < until:
        signs.append(run.stopping)
    return sorted(signs, key=lambda line: line.order)


def _end_by_log(term: Term, signs: list[Observation], own: list[Streak], successor: Term | None) -> None:
    first, taken = signs[0], successor.start if successor else inf
    end = next((line for line in signs if line.kind is Kind.LOST and line.time - first.time < _SAME_EXIT), first)
    term.failures = failures_before(end, term, own)
    if is_loss(first, end, term):
        term.ending, held = end, end.time
        judge_loss(term, end, own, successor)
    else:
        last = term.run.lines[-1].time  # renewals go on while the process drains
        drained = last if not term.followed and last < min(taken, first.time + LONGEST_SHUTDOWN) else 0
        term.ended_by, term.ending, held = End.SHUTDOWN, first, max(first.time, term.renewed, drained)
    noticed_late = held > taken + end.precision + CLOCK_TOLERANCE
    term.held_until = term.renewed if noticed_late and term.last_renewal else held


def _end_by_renewals(term: Term, own: list[Streak], successor: Term | None, around: Surroundings) -> None:
    renewal, timings = term.last_renewal, term.run.timings
    if not (renewal and (successor or term.release or _fell_silent(term, around))):
        return
    term.ended_by, term.held_until = End.UNSEEN, term.renewed
    later = [streak for streak in own if streak.audited == term.audited and streak.first.sent > term.renewed]
    gave_up, expired = term.renewed + timings.longest_struggle, term.renewed + timings.expiry_wait
    term.failures = list(takewhile(lambda s: s.is_failure and s.first.sent <= gave_up, later))
    failure = term.failures[0].first if term.failures else None
    if failure and (sum(streak.count for streak in term.failures) > 1 or failure.took > timings.slowest.retry):
        term.ended_by, term.ending, term.cause = End.LOST, failure, main_cause(s.first for s in term.failures)
    elif renewal.took > 0.9 * timings.slowest.deadline:  # it landed at the deadline or after
        term.ended_by, term.ending, term.cause = End.LOST, renewal, Cause.TIMEOUT
    elif successor and later and woke_up(term, later[0], successor):
        term.ended_by, term.ending, term.cause = End.LOST, later[0].first, Cause.PAUSE
    else:
        term.release_failure = term.release_failure or failure
        if stop := _told_to_stop(term):
            term.ended_by, term.ending = End.SHUTDOWN, stop
        elif (exit := term.run.exit) and term.start <= (exit.no_sooner_than or term.start) < expired:
            term.ended_by, term.ending = End.SHUTDOWN if exit.is_orderly else End.EXITED, exit.witness


def _fell_silent(term: Term, around: Surroundings) -> bool:
    """The record goes on without its renewals."""
    if term.audited and around.audit:
        end = around.audit.end
    else:
        end = max(around.horizon(term.run), around.watched_until if term.confirmed else -inf)
    silence = max(SILENT_PERIODS * term.run.timings.slowest.retry, DEFAULT_TIMINGS.slowest.deadline)
    renewed_elsewhere = term.confirmed and term.confirmed.time > term.renewed + silence
    return end - term.renewed > silence and not renewed_elsewhere


def _told_to_stop(term: Term) -> Observation | None:
    since, until = term.renewed - 2 * GRACE_PERIOD, term.renewed + term.run.timings.slowest.retry + 2 * CLOCK_TOLERANCE
    return next((stop for stop in term.actor.events_of(Kind.CONTAINER_STOPPED) if since < stop.time < until), None)


def _end_by_run(term: Term, successor: Term | None, around: Surroundings) -> None:
    """The container's status, its next run or an Event may still date the end."""
    run, taken = term.run, successor.start if successor else inf
    if run.exit and run.actor.pod and (run.lines or run.life):
        ended = run.exit.time or (run.exit.witness.time if run.exit.is_orderly and run.exit.witness else run.until)
        term.ended_by, term.ending = End.SHUTDOWN if run.exit.is_orderly else End.EXITED, run.exit.witness or run.last
        term.held_until = max(ended, run.last.time if run.last else 0) if term.start < ended < taken else None
    elif term.ending and term.ending.time <= taken:
        term.ended_by, term.held_until = End.UNSEEN, term.ending.time
    elif successor or run.exit or around.is_gone(run, term.renewed):
        term.ended_by = End.UNSEEN


def _known_until(term: Term, successor: Term | None, around: Surroundings) -> float:
    if term.held_until is not None:
        return term.held_until
    if term.followed:
        return max(term.renewed + (term.run.timings.likely_retry or 0), term.confirmed.time if term.confirmed else 0)
    if term.ended_by is End.OPEN and term.run.lines:  # a healthy leader is silent
        return max(around.end, term.renewed)
    alive = max(around.horizon(term.run), term.renewed)
    return max(min(alive, successor.start if successor else inf), term.start)
