"""Works out how and when each term ended: from its log if that says, else from the audit log, else from the pod."""

from itertools import takewhile

from analyzer.history.actors.processes import LONGEST_SHUTDOWN, Process
from analyzer.history.elections.causes import Cause, cause_of, main_cause
from analyzer.history.elections.lock_traffic import SILENT_PERIODS
from analyzer.history.elections.locks import End, Lock, Streak, Term
from analyzer.history.elections.surroundings import Surroundings
from analyzer.model.identity import Actor
from analyzer.model.observation import Kind, Observation

_NEVER = float("inf")
_SAME_EXIT = 10.0  # the lines of one exit lie this close together
_LONGEST_RENEWAL = 137.0
_RENEWAL_ERRORS = (Kind.DENIED, Kind.FAILED, Kind.RENEWAL_FAILED)


def end_terms(lock: Lock, around: Surroundings) -> None:
    by_actor = lock.streaks_by_actor()
    next_own: dict[Actor, float] = {}
    successor = None
    for term in reversed(lock.terms):
        since = term.began.sent if term.start_seen or term.audited else 0
        limit = next_own.get(term.actor, _NEVER)
        own = [
            streak for streak in by_actor.get(term.actor, []) if since <= streak.last.time and streak.first.time < limit
        ]
        term.process = term.process or _process_of(term, around)
        _end(term, successor, own, lock, around)
        term.until = _known_until(term, successor, lock, around)
        next_own[term.actor], successor = term.began.sent, term


def _process_of(term: Term, around: Surroundings) -> Process | None:
    """For a log that has lost its beginning, or that never mentions the election."""

    def runs_then(process: Process) -> bool:
        return process.start <= term.renewed + 5 and (term.renewed <= process.last.time + 5 or not process.exited)

    running = [p for p in around.processes.get(term.actor, ()) if not p.of(Kind.CAMPAIGNED) and runs_then(p)]
    return running[0] if len(running) == 1 else None


def _end(term: Term, successor: Term | None, own: list[Streak], lock: Lock, around: Surroundings) -> None:
    taken = successor.start if successor else _NEVER
    lines = [streak.first for streak in own if streak.process and streak.process is term.process]
    term.release = term.release or next((line for line in lines if line.kind is Kind.RELEASED), None)
    term.release_failure = next((line for line in lines if line.kind is Kind.RELEASE_FAILED), None)
    if term.process and (signs := _signs_of_an_end(term, term.process, lines)):
        _end_by_log(term, term.process, signs, own, lock, taken)
    elif term.audited and not lock.for_life:
        _end_by_audit(term, successor, own, lock, around)
    else:
        _end_by_pod(term, successor, around)
    if term.release and term.ended_by is not End.LOST:
        term.ended_by, term.held_until = End.RELEASED, term.release.time


def _known_until(term: Term, successor: Term | None, lock: Lock, around: Surroundings) -> float:
    if term.held_until is not None:
        return term.held_until
    if term.audited and not lock.for_life:
        return term.renewed + (lock.retry_period or 0)
    if term.ended_by is End.OPEN and (term.process or lock.for_life):  # a healthy leader is silent
        return max(around.end, term.renewed)
    alive = max(around.horizon(term.process) if term.process else 0, term.renewed)
    return max(min(alive, successor.start if successor else _NEVER), term.start)


def _signs_of_an_end(term: Term, process: Process, lines: list[Observation]) -> list[Observation]:
    signs = [line for line in lines if line.kind in (Kind.LOST, Kind.RELEASE_FAILED)]
    # The callback's line names no lock, so in a process that goes on with other locks it could be any one's.
    if process.stopping or len({line.subject for line in process.of(Kind.CAMPAIGNED)}) < 2:
        since = max(term.start, term.renewed - _SAME_EXIT)
        signs += [line for line in process.of(Kind.ELECTOR_EXITED) if line.time >= since]
    if process.stopping and process.stopping.time >= max(term.start, term.renewed - LONGEST_SHUTDOWN):
        signs.append(process.stopping)
    return sorted(signs, key=lambda line: line.order)


def _end_by_log(
    term: Term, process: Process, signs: list[Observation], own: list[Streak], lock: Lock, taken: float
) -> None:
    first = signs[0]
    end = next((line for line in signs if line.kind is Kind.LOST and line.time - first.time < _SAME_EXIT), first)
    term.failures = _failures_before(end, term, own, lock)
    if _is_loss(first, end, term.failures):
        term.ended_by, term.ending, held = End.LOST, end, end.time
        term.cause = _cause_of_loss(end, term, process, lock, taken)
    else:
        # Renewals go on while the process drains.
        drained = process.last.time if not term.audited and process.last.time < taken else 0
        term.ended_by, term.ending, held = End.SHUTDOWN, first, max(first.time, term.renewed, drained)
    noticed_late = held > taken + end.precision + 1
    term.held_until = term.renewed if noticed_late and term.last_renewal else held


def _failures_before(end: Observation, term: Term, own: list[Streak], lock: Lock) -> list[Streak]:
    in_time = term.last_renewal and term.last_renewal.time <= end.time  # one that lands late repaired nothing
    since = term.renewed if in_time else end.time - (lock.likely_duration or _LONGEST_RENEWAL)
    return [
        s
        for s in own
        if s.kind in _RENEWAL_ERRORS and s.last.time >= since and s.first.sent <= end.time + end.precision
    ]


def _is_loss(first: Observation, end: Observation, failures: list[Streak]) -> bool:
    """A shutdown interrupts a renewal with the same words as a deadline does, but after no failed request."""
    if first.kind is Kind.STOPPING and not any(
        s.is_failure and s.first.time < first.time + first.precision for s in failures
    ):
        return False
    if end.kind is Kind.LOST:
        return Cause.CANCELED not in (cause_of(end), main_cause(streak.first for streak in failures))
    return end.kind is Kind.ELECTOR_EXITED and any(s.is_failure and end.time - s.last.time < 2 for s in failures)


def _cause_of_loss(end: Observation, term: Term, process: Process, lock: Lock, taken: float) -> Cause:
    overdue = term.last_renewal and end.time - term.last_renewal.time > (lock.likely_duration or _NEVER)
    if not term.failures and (overdue or end.time > taken + 1):
        return Cause.PAUSE
    throttled = any(0 <= end.time - line.time < 30 for line in process.of(Kind.THROTTLED))
    if throttled and (not term.failures or any(streak.cause is Cause.THROTTLED for streak in term.failures)):
        return Cause.THROTTLED
    return main_cause(streak.first for streak in term.failures)


def _end_by_audit(term: Term, successor: Term | None, own: list[Streak], lock: Lock, around: Surroundings) -> None:
    renewal, period = term.last_renewal, lock.period_or_slow
    silent = around.audit and around.audit.end - term.renewed > max(SILENT_PERIODS * period, 10)
    if not (renewal and (successor or silent or term.release)):
        return
    term.ended_by, term.held_until = End.UNSEEN, term.renewed
    duration = lock.likely_duration or 8 * period
    later = [streak for streak in own if streak.audited and streak.first.sent > term.renewed]
    term.failures = list(takewhile(lambda s: s.is_failure and s.first.sent <= term.renewed + duration, later))
    failure = term.failures[0].first if term.failures else None
    if failure and (sum(streak.count for streak in term.failures) > 1 or failure.took > period):
        term.ended_by, term.ending, term.cause = End.LOST, failure, main_cause(s.first for s in term.failures)
    elif renewal.took > 0.6 * duration:  # it landed after the renew deadline
        term.ended_by, term.ending, term.cause = End.LOST, renewal, Cause.TIMEOUT
    elif later and successor and later[0].first.code == 409 and later[0].first.sent > successor.start + 2:
        term.ended_by, term.ending, term.cause = End.LOST, later[0].first, Cause.PAUSE  # it woke and tried to renew
    else:
        term.release_failure = failure
        deleted = [seen for seen in around.deletions.get(term.actor, ()) if -60 < seen.time - term.renewed < period + 2]
        if deleted:
            term.ended_by, term.ending = End.SHUTDOWN, deleted[0]
        elif term.process and term.process.exited and term.process.origin.pod:
            term.ended_by, term.ending = End.EXITED, None


def _end_by_pod(term: Term, successor: Term | None, around: Surroundings) -> None:
    """The container's status, its next run or an Event may still date the end."""
    process, pod = term.process, around.cast.pod(term.actor)
    taken = successor.start if successor else _NEVER
    if process and process.exited and process.origin.pod:
        exits = [c.last_exit for c in (pod.containers if pod else ()) if c.name == process.origin.container]
        restart = process.successor.start if process.successor else _NEVER
        ended = next((time for time in exits if time and process.last.time - 1 <= time <= restart), restart)
        term.ended_by, term.ending = End.EXITED, process.last
        term.held_until = max(ended, process.last.time) if ended < taken else None
    elif term.ending and term.ending.time <= taken:
        term.ended_by, term.held_until = End.UNSEEN, term.ending.time
    elif successor or (pod and pod.dead):
        term.ended_by = End.UNSEEN
