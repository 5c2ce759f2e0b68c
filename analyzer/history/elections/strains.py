"""Finds the times when a leader nearly lost its lock."""

from dataclasses import dataclass

from analyzer.history.elections.causes import main_cause
from analyzer.history.elections.lock import Lock
from analyzer.history.elections.streaks import Streak
from analyzer.history.elections.term import Term
from analyzer.model.observation import Kind, Observation
from analyzer.parsers.errors import Cause, read_error


@dataclass(frozen=True)
class Strain:
    """One renewal that failed at first, or was slow, and that the term outlived."""

    lock: Lock
    term: Term
    failures: list[Observation]
    success: Observation | None  # a log does not show it
    start: float
    used: float  # of the renew deadline; without the success, at least this much

    @property
    def cause(self) -> Cause:
        return main_cause(self.failures) if self.failures else Cause.TIMEOUT

    @property
    def records(self) -> list[Observation]:
        return [*self.failures, *filter(None, [self.success])]

    @property
    def end(self) -> float:
        return self.start + self.used

    @property
    def margin(self) -> float | None:
        deadline = self.term.run.timings.likely_deadline
        return max(deadline - self.used, 0.0) if deadline else None


def find_strains(lock: Lock) -> list[Strain]:
    spells = [(term, spell) for term in lock.terms for spell in _spells(term, lock)]
    strains = []
    for term, slow in lock.slow_renewals:
        start = slow.write.time - slow.used
        within = [pair for pair in spells if pair[0] is term and _overlaps(pair[1], start, slow.write.time)]
        spells = [pair for pair in spells if pair not in within]
        failures = [streak.first for _, spell in within for streak in spell]
        strains.append(Strain(lock, term, failures, slow.write, start, slow.used))
    for term, spell in spells:
        first, last = spell[0].first, spell[-1].last
        waited = read_error(first.error).timeout if first.took == 0 and spell[0].cause is Cause.TIMEOUT else None
        start = first.sent - (waited or 0)
        strains.append(Strain(lock, term, [streak.first for streak in spell], None, start, last.time - start))
    return sorted(strains, key=lambda strain: strain.start)


def _spells(term: Term, lock: Lock) -> list[list[Streak]]:
    """Its failures that are no part of its end, joined where they belong to one renewal."""
    spells: list[list[Streak]] = []
    own = sorted((s for run in term.names for s in lock.by_run.get(run, ())), key=lambda streak: streak.first.sent)
    for streak in own:
        during = term.start <= streak.first.time and streak.last.time <= (term.renewed if term.audited else term.until)
        ending = streak in term.failures or streak.kind is Kind.RELEASE_FAILED or streak.first is term.release_failure
        if streak.is_failure and during and not ending and streak.cause is not Cause.RBAC:
            if not spells or not _is_retry(streak, spells[-1], term):
                spells.append([])
            spells[-1].append(streak)
    return spells


def _is_retry(streak: Streak, spell: list[Streak], term: Term) -> bool:
    """A longer pause had room for a renewal that succeeded. A log stamps a request that hung at its end."""
    settings = term.run.timings.slowest
    hung = (read_error(streak.first.error).timeout or 0) if streak.logged and streak.cause is Cause.TIMEOUT else 0
    follows = streak.first.sent - hung - spell[-1].last.time < 1.5 * settings.retry
    return follows and streak.first.sent - spell[0].first.sent < settings.deadline


def _overlaps(spell: list[Streak], start: float, end: float) -> bool:
    return spell[0].first.sent <= end and start <= spell[-1].last.time
