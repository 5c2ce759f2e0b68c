"""The one account that detectors read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from analyzer.history.actors.cast import Cast
from analyzer.history.actors.processes import Process
from analyzer.history.audit.holes import AuditSpan
from analyzer.history.audit.writes import Writes
from analyzer.history.elections.locks import Handover, Lock, Term
from analyzer.history.elections.surroundings import Surroundings
from analyzer.model.identity import Actor
from analyzer.model.inventory import Inventory
from analyzer.model.journal import Journal
from analyzer.model.observation import Kind, Observation


@dataclass
class History:
    cast: Cast
    locks: list[Lock]
    processes: list[Process]
    writes: Writes
    inventory: Inventory
    around: Surroundings
    audit: AuditSpan | None
    journal: Journal
    start: float | None
    end: float
    year_known: bool
    reads_audited: bool

    def handovers(self) -> Iterator[tuple[Lock, Handover]]:
        return ((lock, handover) for lock in self.locks for handover in lock.handovers)

    def terms_of(self, actor: Actor) -> list[tuple[Lock, Term]]:
        return self._terms.get(actor, [])

    def locks_of(self, actor: Actor) -> list[Lock]:
        """The locks that it campaigns for."""
        return self._locks.get(actor, [])

    def processes_of(self, actor: Actor) -> list[Process]:
        return self.around.processes.get(actor, [])

    def events_of(self, actor: Actor, kind: Kind) -> list[Observation]:
        return self._events.get((actor, kind), [])

    def leads(self, actor: Actor, time: float, slack: float = 0.0) -> bool:
        return any(term.covers(time, slack) for _, term in self.terms_of(actor))

    @cached_property
    def _terms(self) -> dict[Actor, list[tuple[Lock, Term]]]:
        found = defaultdict(list)
        for lock in self.locks:
            for term in lock.terms:
                found[term.actor].append((lock, term))
        return found

    @cached_property
    def _locks(self) -> dict[Actor, list[Lock]]:
        found = defaultdict(list)
        for lock in self.locks:
            for actor in lock.candidates:
                found[actor].append(lock)
        return found

    @cached_property
    def _events(self) -> dict[tuple[Actor, Kind], list[Observation]]:
        found = defaultdict(list)
        for event in sorted(self.inventory.observations, key=lambda event: event.order):
            if not event.subject:
                found[self.cast.resolve(event.actor), event.kind].append(event)
        return found
