"""Finds each candidate's times without the lock."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from analyzer.history.elections.locks import Lock, Streak, Term, Wait
from analyzer.history.elections.overlaps import CLOCK_SLACK
from analyzer.history.elections.surroundings import Surroundings
from analyzer.model.identity import Actor
from analyzer.model.observation import Kind

_WAITING = (Kind.CAMPAIGNED, Kind.POLLED, Kind.OWNER_GONE, Kind.DENIED, Kind.FAILED)


def find_waits(lock: Lock, around: Surroundings) -> list[Wait]:
    waits = (wait for actor, own in lock.streaks_by_actor().items() for wait in _waits(actor, own, lock, around))
    return sorted(waits, key=lambda wait: (wait.first.time, str(wait.actor)))


def _waits(actor: Actor, streaks: list[Streak], lock: Lock, around: Surroundings) -> Iterator[Wait]:
    terms = [term for term in lock.terms if term.actor == actor]
    for index, group in _between_terms(streaks, terms).items():
        last_seen = max(streak.last.time for streak in group)
        process = next((streak.process for streak in reversed(group) if streak.process), None)
        if index < len(terms):
            yield Wait(actor, group, terms[index].start, terms[index], ongoing=False)
        elif around.audit and any(streak.audited for streak in group):
            yield Wait(
                actor, group, last_seen, None, ongoing=around.audit.end - last_seen < max(3 * lock.period_or_slow, 20)
            )
        else:
            until = around.horizon(process) if process else last_seen
            yield Wait(actor, group, until, None, ongoing=not (process and process.exited))


def _between_terms(streaks: list[Streak], terms: list[Term]) -> dict[int, list[Streak]]:
    """The signs of waiting, keyed by the index of the term that follows them."""
    starts = [term.began.order if term.start_seen or index else (0.0, 0, "") for index, term in enumerate(terms)]
    dying = {streak for term in terms for streak in term.failures}
    groups = defaultdict(list)
    for streak in (streak for streak in streaks if streak.kind in _WAITING and streak not in dying):
        index = bisect_right(starts, streak.first.order)
        previous = terms[index - 1] if index else None
        if previous and streak.kind is Kind.CAMPAIGNED:
            # The node's clock may put the line just after the acquisition that it led to.
            index -= streak.process is previous.process and streak.first.time - previous.start < CLOCK_SLACK
        elif previous and _is_as_leader(streak, previous):
            continue
        groups[index].append(streak)
    return groups


def _is_as_leader(streak: Streak, term: Term) -> bool:
    """During the term, or from the same process before it campaigns again."""
    if streak.last.time <= term.until:
        return True
    if not streak.process or streak.process is not term.process:
        return False
    campaigns = streak.process.of(Kind.CAMPAIGNED)
    return not any(term.start + CLOCK_SLACK < line.time <= streak.first.time for line in campaigns)
