"""Works out how and when each term ended, and who waited meanwhile."""

from collections import defaultdict
from dataclasses import dataclass

from analyzer.history.cast import Cast
from analyzer.history.causes import Cause, cause_of, main_cause
from analyzer.history.holes import AuditSpan
from analyzer.history.lock_traffic import SILENT_PERIODS
from analyzer.history.locks import End, Lock, Streak, Term, Wait
from analyzer.history.processes import Process
from analyzer.model.identity import Actor
from analyzer.model.observation import Kind, Observation

_NEVER = float("inf")
_SAME_EXIT = 10.0
_LONGEST_RENEWAL = 137.0
_RENEWAL_ERRORS = (Kind.DENIED, Kind.FAILED, Kind.RENEWAL_FAILED)
_WAITING = (Kind.CAMPAIGNED, Kind.POLLED, Kind.OWNER_GONE, Kind.DENIED, Kind.FAILED)


@dataclass(frozen=True)
class Surroundings:
    cast: Cast
    processes: dict[Actor, list[Process]]
    deletions: dict[Actor, list[Observation]]  # a pod's deletion, from the audit log or an Event
    audit: AuditSpan | None
    end: float

    def horizon(self, process: Process) -> float:
        """Until when the log's silence means that nothing happened."""
        pod = self.cast.pod(process.actor)
        running = (process.origin.bundled or pod) and not process.exited and not (pod and pod.dead)
        return max(self.end, process.last.time) if running and process.last.time > 1e6 else process.last.time


def settle(lock: Lock, around: Surroundings) -> None:
    by_actor: dict[Actor, list[Streak]] = defaultdict(list)
    for streak in lock.streaks:
        by_actor[streak.actor].append(streak)
    next_own: dict[Actor, float] = {}
    successor = None
    for term in reversed(lock.terms):
        limit = next_own.get(term.actor, _NEVER)
        since = term.began.sent if term.start_seen or term.audited else 0
        own = [s for s in by_actor[term.actor] if since <= s.last.time and s.first.time < limit]
        term.process = term.process or _process_of(term, around)
        _end_term(term, successor, own, lock, around)
        next_own[term.actor], successor = term.began.sent, term
    lock.waits = sorted(
        (wait for actor, streaks in by_actor.items() for wait in _waits(actor, streaks, lock, around)),
        key=lambda wait: (wait.first.time, str(wait.actor)),
    )


def _process_of(term: Term, around: Surroundings) -> Process | None:
    """For a log that has lost its beginning, or that never mentions the election."""
    last = term.last_renewal.time if term.last_renewal else term.start
    running = [
        process
        for process in around.processes.get(term.actor, ())
        if not process.of(Kind.CAMPAIGNED)
        and process.start <= last + 5
        and (last <= process.last.time + 5 or not process.exited)
    ]
    return running[0] if len(running) == 1 else None


def _end_term(term: Term, successor: Term | None, own: list[Streak], lock: Lock, around: Surroundings) -> None:
    renewed = term.last_renewal.sent if term.last_renewal else None
    taken = successor.start if successor else _NEVER
    lines = [s.first for s in own if s.process and s.process is term.process]
    term.release = term.release or next((line for line in lines if line.kind is Kind.RELEASED), None)
    term.release_failure = next((line for line in lines if line.kind is Kind.RELEASE_FAILED), None)
    if _ended_in_log(term, own, lines, lock) and term.ending:
        # Renewals go on while a process drains, and a frozen one notices its loss only later.
        drained = term.process.last.time if term.ended_by is End.SHUTDOWN and term.process and not term.audited else 0
        end = max(
            term.ending.time, renewed or 0 if term.ended_by is End.SHUTDOWN else 0, drained if drained < taken else 0
        )
        term.held_until = end if end <= taken + term.ending.precision + 1 or renewed is None else renewed
        if term.ended_by is End.LOST and not term.failures and (end > taken + 1 or _slept(term, lock)):
            term.cause = Cause.PAUSE
    elif term.audited and renewed is not None and not lock.for_life:
        _ended_in_audit(term, renewed, successor, own, lock, around)
    else:
        _ended_unsaid(term, successor, around)
    if term.release and term.ended_by is not End.LOST:
        term.ended_by, term.held_until = End.RELEASED, term.release.time
    if term.held_until is not None:
        term.until = term.held_until
    elif term.audited and renewed is not None and not lock.for_life:
        term.until = renewed + (lock.retry_period or 0)
    else:
        alive = around.horizon(term.process) if term.process else term.start
        open_ended = term.ended_by is End.OPEN and (term.process or lock.for_life)
        term.until = min(max(around.end if open_ended else alive, renewed or 0, term.start), max(taken, term.start))


def _ended_in_log(term: Term, own: list[Streak], lines: list[Observation], lock: Lock) -> bool:
    if not (process := term.process):
        return False
    renewed = term.last_renewal.sent if term.last_renewal else term.start
    signs = [line for line in lines if line.kind in (Kind.LOST, Kind.RELEASE_FAILED)]
    if sum(line.kind is Kind.ACQUIRED and not line.holder for line in process.lines) < 2 or process.stopping:
        signs += [
            line for line in process.of(Kind.ELECTOR_EXITED) if line.time >= max(term.start, renewed - _SAME_EXIT)
        ]
    if process.stopping and process.stopping.time >= max(term.start, renewed - 150):
        signs.append(process.stopping)
    if not signs:
        return False
    first = min(signs, key=lambda line: line.order)
    loss = next((line for line in signs if line.kind is Kind.LOST and line.time - first.time < _SAME_EXIT), None)
    end = loss or first
    in_time = term.last_renewal and term.last_renewal.time <= end.time  # one that lands late repaired nothing
    since = renewed if in_time else end.time - (lock.likely_duration or _LONGEST_RENEWAL)
    term.failures = [
        s
        for s in own
        if s.kind in _RENEWAL_ERRORS and s.last.time >= since and s.first.sent <= end.time + end.precision
    ]
    canceled = loss and Cause.CANCELED in (cause_of(loss), main_cause(s.first for s in term.failures))
    gave_up = first.kind is Kind.ELECTOR_EXITED and term.failures and first.time - term.failures[-1].last.time < 2
    # A shutdown interrupts a renewal with the same words as a deadline does, but after no failed request.
    interrupted = first.kind is Kind.STOPPING and not any(
        s.is_failure and s.first.time < first.time + first.precision for s in term.failures
    )
    if not (interrupted or canceled) and (loss or gave_up):
        term.ended_by, term.ending = End.LOST, loss or first
        term.cause = main_cause(s.first for s in term.failures)
        throttled = any(0 <= first.time - line.time < 30 for line in process.of(Kind.THROTTLED))
        if throttled and (not term.failures or any(streak.cause is Cause.THROTTLED for streak in term.failures)):
            term.cause = Cause.THROTTLED
    else:
        term.ended_by, term.ending = End.SHUTDOWN, first
    return True


def _slept(term: Term, lock: Lock) -> bool:
    """It made no request for longer than any renew deadline allows."""
    duration = lock.likely_duration
    return bool(duration and term.ending and term.last_renewal and term.ending.time - term.last_renewal.time > duration)


def _ended_in_audit(
    term: Term, renewed: float, successor: Term | None, own: list[Streak], lock: Lock, around: Surroundings
) -> None:
    period = lock.retry_period or 26
    later = [s for s in own if s.audited and s.first.sent > renewed]
    silent = bool(around.audit and around.audit.end - renewed > max(SILENT_PERIODS * period, 10))
    if not (successor or silent or term.release):
        return
    term.ended_by, term.held_until = End.UNSEEN, renewed
    for streak in later:
        if not streak.is_failure or streak.first.sent > renewed + (lock.likely_duration or 8 * period):
            break
        term.failures.append(streak)
    attempts = sum(streak.count for streak in term.failures)
    stalled = (
        term.last_renewal if term.last_renewal and term.last_renewal.took > 0.6 * (lock.likely_duration or 99) else None
    )
    woke = later and successor and later[0].first.code == 409 and later[0].first.sent > successor.start + 2
    if attempts > 1 or stalled or (attempts and term.failures[0].first.took > period):
        term.ended_by, term.ending = End.LOST, term.failures[0].first if term.failures else stalled
        term.cause = main_cause(s.first for s in term.failures) if term.failures else Cause.TIMEOUT
    elif woke:
        term.ended_by, term.ending, term.cause = End.LOST, later[0].first, Cause.PAUSE
    else:
        term.release_failure = term.failures[0].first if term.failures else None
        deleted = [d for d in around.deletions.get(term.actor, ()) if -60 < d.time - renewed < period + 2]
        if deleted:
            term.ended_by, term.ending = End.SHUTDOWN, deleted[0]
        elif term.process and term.process.exited and term.process.origin.pod:
            term.ended_by, term.ending = End.EXITED, None


def _ended_unsaid(term: Term, successor: Term | None, around: Surroundings) -> None:
    """No end line and no audit log: the container's status, its next run or an Event may still date the end."""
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


def _waits(actor: Actor, streaks: list[Streak], lock: Lock, around: Surroundings) -> list[Wait]:
    terms = [term for term in lock.terms if term.actor == actor]
    dying = {id(streak) for term in terms for streak in term.failures}
    groups: dict[int, list[Streak]] = defaultdict(list)
    for streak in streaks:
        begun = [
            term
            for term in terms
            if (term.start <= streak.first.time and term.began.order <= streak.first.order) or not term.start_seen
        ]
        last = begun[-1] if begun else None
        leading = last and (
            streak.last.time <= last.until
            or (streak.process and streak.process is last.process and last.process and not _recampaigned(streak, last))
        )
        if streak.kind in _WAITING and id(streak) not in dying and (not leading or streak.kind is Kind.CAMPAIGNED):
            won_at_once = (
                last
                and streak.kind is Kind.CAMPAIGNED
                and streak.first.time - last.start < 1
                and streak.process is last.process
            )
            groups[terms.index(last) + (not won_at_once) if last else 0].append(streak)
    waits = []
    for index, group in groups.items():
        won = terms[index] if index < len(terms) else None
        last_seen = max(streak.last.time for streak in group)
        process = next((streak.process for streak in reversed(group) if streak.process), None)
        if any(streak.audited for streak in group) and around.audit:
            until, ongoing = last_seen, around.audit.end - last_seen < max(3 * (lock.retry_period or 26), 20)
        else:
            until = around.horizon(process) if process else last_seen
            ongoing = not (process and process.exited)
        waits.append(Wait(actor, group, won.start if won else until, won, ongoing and not won))
    return waits


def _recampaigned(streak: Streak, term: Term) -> bool:
    lines = term.process.of(Kind.CAMPAIGNED) if term.process else []
    return any(term.start + 1 < line.time <= streak.first.time for line in lines)
