"""A lock's story, as its protocol tells it."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from analyzer.history.actors.actor import Actor
from analyzer.history.elections.dossier import Dossier
from analyzer.history.elections.handovers import Handover
from analyzer.history.elections.overlaps import Overlap
from analyzer.history.elections.renewals import SlowRenewal
from analyzer.history.elections.term import End, Term
from analyzer.history.elections.waits import Wait
from analyzer.model.observation import Observation
from analyzer.model.report import Status


@dataclass(frozen=True)
class Orphaning:
    """A lock that cannot expire has outlived its holder, or never had one."""

    wait: Wait
    owner: Term | None
    since: float
    told: Observation | None  # the waiter's own line about it


@dataclass(eq=False, kw_only=True)
class Lock(Dossier):
    terms: list[Term] = field(repr=False)
    waits: list[Wait] = field(repr=False)
    handovers: list[Handover] = field(repr=False)
    hopeless: list[Wait] = field(repr=False)  # nobody ever led, and these waits only ever failed
    orphanings: list[Orphaning] = field(default_factory=list, repr=False)
    overlaps: list[Overlap] = field(default_factory=list, repr=False)

    @classmethod
    def of(
        cls, dossier: Dossier, terms: list[Term], waits: list[Wait], handovers: list[Handover], hopeless: list[Wait]
    ) -> "Lock":
        known = {name: getattr(dossier, name) for name in Dossier.__dataclass_fields__ if name != "library"}
        lock = cls(**known, terms=terms, waits=waits, handovers=handovers, hopeless=hopeless)
        lock.library = dossier.library
        return lock

    @cached_property
    def candidates(self) -> list[Actor]:
        return list(dict.fromkeys([*(term.actor for term in self.terms), *(wait.actor for wait in self.waits)]))

    @property
    def leader(self) -> Term | None:
        """At the end of the input."""
        return self.terms[-1] if self.terms and self.terms[-1].ended_by is End.OPEN else None

    def successor_of(self, term: Term) -> Term | None:
        return self._successors.get(term)

    def status_after(self, term: Term) -> Status:
        """Whether the lock has had a leader again."""
        if self.successor_of(term):
            return "recovered"
        failing = (wait for wait in self.waits if wait.ongoing and wait.failures and wait.last.time > term.until)
        still = any(wait.until - wait.last.time < 2 * wait.run.timings.longest_poll for wait in failing)
        return "ongoing" if still or any(handover.old is term for handover in self.handovers[-1:]) else "unknown"

    @cached_property
    def _successors(self) -> dict[Term, Term]:
        return dict(pairwise(self.terms))

    @cached_property
    def slow_renewals(self) -> list[tuple[Term, SlowRenewal]]:
        """Those that succeeded within a term that went on."""
        return [
            (term, slow)
            for slow in self.renewals.slowest
            for term in self.terms
            if term.start < slow.write.time - slow.interval + 1e-3
            and slow.write.sent <= term.renewed
            and (term.ended_by is End.OPEN or slow.write.sent < term.renewed)
            and slow.used < term.run.timings.slowest.deadline
        ]

    @property
    def least_margin(self) -> float | None:
        """What was left of the renew deadline at the slowest renewal that succeeded."""
        if not (self.renewals.count and (deadline := self.timings.likely_deadline)):
            return None
        return deadline - max((slow.used for _, slow in self.slow_renewals), default=self.renewals.usual_latency)
