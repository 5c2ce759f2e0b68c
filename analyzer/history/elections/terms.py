"""Reconciles who led when, from every source at once."""

from collections import defaultdict
from dataclasses import replace

from analyzer.history.actors.cast import Cast
from analyzer.history.actors.processes import Process
from analyzer.history.elections.lock_traffic import SILENT_PERIODS
from analyzer.history.elections.locks import Lock, Streak, Term
from analyzer.model.identity import Actor
from analyzer.model.observation import Kind, Observation

_SAME_ACQUISITION = 3.0
_ONLY_A_LEADER = (Kind.RENEWED, Kind.RENEWAL_FAILED, Kind.LOST, Kind.RELEASED, Kind.RELEASE_FAILED)


def find_terms(lock: Lock, cast: Cast) -> list[Term]:
    """The terms in order, with their starts and renewals. `endings` says how each one ended."""
    terms = _audited_terms(lock)
    for logged in _logged_terms(lock):
        if same := next((term for term in reversed(terms) if _is_same(term, logged)), None):
            if not same.start_seen and logged.start_seen:
                same.began, same.start_seen = logged.began, True
            same.actor, same.process, same.identity = logged.actor, logged.process, same.identity or logged.identity
        else:
            terms.append(logged)
    for record in sorted(lock.records, key=lambda record: record.order):
        _add_record(record, terms, lock, cast)
    if lock.for_life:
        _add_named_owners(lock, terms, cast)
    return sorted(terms, key=lambda term: (term.start, str(term.actor)))


def _audited_terms(lock: Lock) -> list[Term]:
    terms: list[Term] = []
    current: dict[Actor, Term] = {}
    polls: dict[Actor, int] = defaultdict(int)
    acquisitions = [s.first for s in lock.streaks if s.kind is Kind.ACQUIRED]
    for streak in (s for s in lock.streaks if s.audited):
        actor, term = streak.actor, current.get(streak.actor)
        if streak.kind is Kind.RELEASED:
            for ended in list(current.values()) if streak.first.verb == "delete" else filter(None, [term]):
                ended.release = ended.release or streak.first
                del current[ended.actor]
        elif streak.kind is not Kind.RENEWED:
            polls[actor] += streak.count if streak.kind is Kind.POLLED or not term else 0
        else:
            if term and term.renewals and not streak.opens and streak.first.holder == term.identity:
                silent = streak.first.sent - term.renewals.last.sent > SILENT_PERIODS * (streak.period or 2) + 0.5
                told = any(
                    a.actor == actor and abs(a.time - streak.first.sent) < _SAME_ACQUISITION for a in acquisitions
                )
                if not (silent and (told or polls[actor] > 1 or terms[-1] is not term)):
                    term.renewals, polls[actor] = streak, 0
                    continue
            seen = streak.opens or polls.pop(actor, 0) > 0
            terms.append(Term(actor, streak.first, seen, identity=streak.first.holder, renewals=streak))
            current[actor], polls[actor] = terms[-1], 0
    return terms


def _logged_terms(lock: Lock) -> list[Term]:
    terms: list[Term] = []
    current: dict[Process, Term] = {}
    lost_at: dict[Process, float] = {}
    for streak in lock.streaks:
        if not (process := streak.process):
            continue
        line, term = streak.first, current.get(process)
        if line.kind is Kind.LOST:
            lost_at[process] = line.time
        if line.kind is Kind.CAMPAIGNED:
            current.pop(process, None)
        elif line.kind is Kind.ACQUIRED and not (term and term.start_seen and lost_at.get(process, 0) < term.start):
            terms.append(term := Term(line.actor, line, True, process))
            current[process] = term
        elif line.kind in _ONLY_A_LEADER and not term and _may_have_led(line, process):
            terms.append(term := Term(line.actor, line, False, process))
            current[process] = term
        if term and line.kind is Kind.ACQUIRED:
            term.identity = term.identity or line.holder
        if term and line.kind is Kind.RENEWED:
            term.renewals = streak
    last_failures = {streak.process: streak.first for streak in lock.streaks if streak.process and streak.is_failure}
    for process, failure in last_failures.items():
        if process not in current and (farewell := _gave_up(process, failure)):
            terms.append(Term(farewell.actor, farewell, False, process))
    return terms


def _gave_up(process: Process, failure: Observation) -> Observation | None:
    """In an excerpt: the elector exits right after a failed request, and nothing says why else."""
    if process.stopping or process.of(Kind.CAMPAIGNED):
        return None
    return next(
        (line for line in process.of(Kind.ELECTOR_EXITED) if -line.precision <= line.time - failure.time < 2), None
    )


def _may_have_led(line: Observation, process: Process) -> bool:
    """A program's own "lost" after a campaign without a win comes from a standby."""
    return bool(line.subject) or line.kind is not Kind.LOST or not process.of(Kind.CAMPAIGNED)


def _is_same(audited: Term, logged: Term) -> bool:
    if not (audited.audited and audited.renewals) or audited.process:
        return False
    together = abs(audited.start - logged.start) < _SAME_ACQUISITION and logged.start_seen
    if audited.actor != logged.actor:  # without pod names in the audit log, only the moment can tell
        return together and not (audited.actor.pod and logged.actor.pod)
    if logged.start_seen:
        cut_off = not audited.start_seen and logged.process and logged.start < audited.start
        return together or bool(cut_off and logged.process and _runs_at(logged.process, audited.start))
    return audited.start - _SAME_ACQUISITION < logged.start < audited.renewals.last.time + 300


def _runs_at(process: Process, time: float) -> bool:
    return time <= process.last.time or not (process.exited or process.of(Kind.LOST))


def _add_record(record: Observation, terms: list[Term], lock: Lock, cast: Cast) -> None:
    """Events and dumped locks mostly confirm a term; they also tell of pods whose logs are gone."""
    named = [t for t in terms if t.identity == record.holder and t.start <= record.time + _SAME_ACQUISITION]
    term = max(named, key=lambda term: term.start, default=None)
    if record.kind is Kind.RENEWED and term and not term.audited:
        term.renewals = Streak(Kind.RENEWED, record, record)
    elif record.kind is Kind.ELECTOR_EXITED and term:
        term.ending = term.ending or record
    elif record.kind is Kind.ACQUIRED:
        actor = _on_node(record.actor, lock, cast)
        for term in terms:
            plausible = term.actor == actor or not (actor.pod and term.actor.pod)
            earlier = not term.start_seen and record.time < term.start and not term.identity
            restarted = term.process and term.process.of(Kind.CAMPAIGNED)
            close = abs(term.start - record.time) < _SAME_ACQUISITION
            if plausible and (close or (earlier and term.actor == actor and not restarted)):
                term.identity = term.identity or record.holder
                return
        if not any(t.audited and t.covers(record.time) and not t.start_seen and t.start < record.time for t in terms):
            terms.append(Term(actor, record, True, identity=record.holder))


def _on_node(actor: Actor, lock: Lock, cast: Cast) -> Actor:
    hosted = {
        s.actor
        for s in lock.streaks
        if (pod := cast.pod(s.actor)) and pod.node.partition(".")[0] == actor.log.partition(".")[0]
    }
    return hosted.pop() if len(hosted) == 1 and actor.log else actor


def _add_named_owners(lock: Lock, terms: list[Term], cast: Cast) -> None:
    """A leader-for-life is silent, so often only its rivals' logs name it."""
    for streak in lock.streaks:
        if streak.kind is Kind.POLLED and (holder := streak.first.holder):
            owner = cast.resolve(Actor(streak.actor.namespace, holder))
            if all(term.actor != owner for term in terms):
                terms.append(Term(owner, replace(streak.first, actor=owner), False))
