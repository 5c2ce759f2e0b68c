"""Finds each run's times without the lock."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from math import inf

from analyzer.history.actors.actor import Actor, Run
from analyzer.history.clock import CLOCK_TOLERANCE
from analyzer.history.elections.dossier import Dossier
from analyzer.history.elections.streaks import Streak, attempts, last_record
from analyzer.history.elections.term import End, Term
from analyzer.history.surroundings import Surroundings
from analyzer.model.observation import Kind, Observation
from analyzer.model.timings import DEFAULT_TIMINGS, SLOWEST_TIMINGS
from analyzer.parsers.errors import Cause

_WAITING = (Kind.CAMPAIGNED, Kind.POLLED, Kind.OWNER_GONE, Kind.OWNERLESS, Kind.DENIED, Kind.FAILED)


@dataclass(eq=False)
class Wait:
    run: Run
    streaks: list[Streak]
    until: float
    won: Term | None
    ongoing: bool  # at the end of all that is known of it

    @property
    def actor(self) -> Actor:
        return self.run.actor

    @property
    def first(self) -> Observation:
        return self.streaks[0].first

    @property
    def last(self) -> Observation:
        return last_record(self.streaks)

    @property
    def failures(self) -> list[Streak]:
        return [streak for streak in self.streaks if streak.is_failure]

    @property
    def fails_throughout(self) -> bool:
        """From its first poll to its last, at a poll's pace."""
        if not self.failures:
            return False
        first, last = self.failures[0].first, self.failures[-1].last
        read_it = any(streak.kind is Kind.POLLED and streak.first.code == 200 for streak in self.streaks)
        if read_it and not any(streak.first.verb in ("update", "patch") for streak in self.failures):
            return False
        pace = (last.time - first.time) / max(attempts(self.failures) - 1, 1)
        longest = SLOWEST_TIMINGS.longest_poll
        to_the_end = self.until - last.time <= 3 * pace + DEFAULT_TIMINGS.expiry_wait
        return first.sent - self.first.sent < longest and to_the_end and pace < longest


def find_waits(terms: list[Term], dossier: Dossier, around: Surroundings) -> list[Wait]:
    terms_of: dict[Run, list[Term]] = defaultdict(list)
    for term in terms:
        for run in term.names:
            terms_of[run].append(term)
    groups: dict[Term | Run, list[Streak]] = defaultdict(list)  # by the term that they led to, or else by the run
    for run, streaks in dossier.by_run.items():
        own = terms_of[run]
        for index, streak in _between_terms(streaks, own):
            groups[own[index] if index < len(own) else run].append(streak)
    waits = [
        Wait(key.run, _sorted(group), key.start, key, ongoing=False)
        if isinstance(key, Term)
        else _unanswered(key, group, around)
        for key, group in groups.items()
    ]
    return sorted(waits, key=lambda wait: (wait.first.time, str(wait.run)))


def hopeless(waits: list[Wait], dossier: Dossier) -> list[Wait]:
    """Of a lock without terms: the waits, if nothing hints at a holder and every candidate only ever fails."""
    if any(s.kind is Kind.POLLED and s.first.holder for s in dossier.streaks):
        return []
    if any(s.first.code == 409 or (s.logged and s.first.error and s.cause is Cause.RIVAL) for s in dossier.streaks):
        return []
    failing = [wait for wait in waits if wait.fails_throughout]
    patient = (w for w in waits if w not in failing and w.until - w.first.time > DEFAULT_TIMINGS.slowest.deadline)
    return [] if any(patient) else failing


def _sorted(streaks: list[Streak]) -> list[Streak]:
    return sorted(streaks, key=lambda streak: streak.first.sent)


def _unanswered(run: Run, streaks: list[Streak], around: Surroundings) -> Wait:
    last_seen = max(streak.last.time for streak in streaks)
    if around.audit and any(streak.audited for streak in streaks):
        still_polls = around.audit.end - last_seen < max(2 * run.timings.longest_poll, DEFAULT_TIMINGS.expiry_wait)
        return Wait(run, streaks, last_seen, None, ongoing=still_polls and not run.exit)
    return Wait(run, streaks, max(around.horizon(run), last_seen), None, ongoing=not run.exit)


def _between_terms(streaks: list[Streak], terms: list[Term]) -> list[tuple[int, Streak]]:
    """The signs of waiting, each with the index of the run's term that follows it."""
    starts = [term.began.order if term.start_seen or index else (-inf, 0, "") for index, term in enumerate(terms)]
    dying = {streak for term in terms for streak in term.failures}
    found = []
    for streak in (streak for streak in streaks if streak.kind in _WAITING and streak not in dying):
        index = bisect_right(starts, streak.first.order)
        previous = terms[index - 1] if index else None
        if previous and streak.kind is Kind.CAMPAIGNED:
            # The node's clock may put the line just after the acquisition that it led to.
            index -= previous.began.audited and streak.first.time - previous.start < CLOCK_TOLERANCE
        elif previous and _is_as_leader(streak, previous):
            continue
        found.append((index, streak))
    return found


def _is_as_leader(streak: Streak, term: Term) -> bool:
    """During the term, or on its way out. A log shows when its process campaigns again; some libraries do not say."""
    if streak.last.time <= term.until or (streak.retries and term.ended_by in (End.LOST, End.PREEMPTED)):
        return True
    if not streak.run.lines or (streak.kind is Kind.POLLED and streak.logged and term.ended_by is End.UNSEEN):
        return False
    campaigns = streak.run.of(Kind.CAMPAIGNED)
    if streak.audited and not campaigns:
        return False
    return not any(term.start + CLOCK_TOLERANCE < line.time <= streak.last.time + CLOCK_TOLERANCE for line in campaigns)
