"""Finds conflicts on a lock that an election does not account for."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from analyzer.history.actors.actor import Run
from analyzer.history.elections.lock import Lock
from analyzer.history.elections.streaks import Streak, attempts
from analyzer.model.observation import Observation
from analyzer.model.timings import SLOWEST_TIMINGS
from analyzer.parsers.errors import Cause


@dataclass(frozen=True)
class Rivalry:
    run: Run
    first: Observation
    last: Observation
    count: int


def find_rivalries(lock: Lock) -> Iterator[Rivalry]:
    """A candidate loses one race at a handover, and a write that timed out may land and beat its own retry."""
    starts = sorted(term.start for term in lock.terms if term.start_seen)
    for run, streaks in lock.by_run.items() if lock.protocol == "lease" else ():
        spells: list[list[Streak]] = []
        timed_out = -1.0
        for streak in streaks:
            seen, struggle = streak.first, run.timings.longest_struggle
            if streak.is_failure:
                timed_out = streak.last.time
            elif seen.error and streak.cause is Cause.RIVAL and seen.verb != "create":
                at_handover = bisect_left(starts, seen.time - struggle) < bisect_left(starts, seen.time + 1)
                if not (at_handover or seen.time - timed_out < struggle):
                    if not spells or seen.time - spells[-1][-1].last.time > SLOWEST_TIMINGS.longest_poll:
                        spells.append([])
                    spells[-1].append(streak)
        yield from (Rivalry(run, spell[0].first, spell[-1].last, attempts(spell)) for spell in spells)
