"""Leader-for-life: the lock is a ConfigMap that its leader's pod owns. It is never renewed and never expires."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from analyzer.history.actors.transcripts import Transcript
from analyzer.history.audit.requests import SENT, Requests, code_of
from analyzer.history.clock import CLOCK_TOLERANCE
from analyzer.history.elections.dossier import Dossier
from analyzer.history.elections.endings import end_terms
from analyzer.history.elections.handovers import LONGEST_RESTART, between_terms
from analyzer.history.elections.lock import Lock, Orphaning
from analyzer.history.elections.lock_objects import pauses
from analyzer.history.elections.shares import divide
from analyzer.history.elections.term import End, Term
from analyzer.history.elections.terms import find_terms
from analyzer.history.elections.waits import Wait, find_waits, hopeless
from analyzer.history.surroundings import Surroundings
from analyzer.model.identity import ObjectRef
from analyzer.model.observation import Kind
from analyzer.rulebook.libraries import FOR_LIFE


def find_objects(requests: Requests, subjects: Mapping[int, ObjectRef], logs: Sequence[Transcript]) -> set[int]:
    """The codes of the ConfigMaps that are such locks. No log line names them."""
    maps = [code for code, subject in subjects.items() if subject.resource == "configmaps" and subject.name]
    creates = (pl.col("verb") == "create") & code_of("subject").is_in(maps)
    rows = requests.select(creates, "kind", "time", code_of("subject"), actor=code_of("claim"), sent=SENT)
    rows = rows.sort("subject", "actor", "sent")
    found = _backing_off(rows.filter(pl.col("kind") == Kind.FOUND_EXISTING))
    stored = rows.filter(pl.col("kind") == Kind.WROTE).sort("time")
    for line in (line for log in logs for line in log.of(Kind.ACQUIRED) if line.library == FOR_LIFE):
        near = stored.filter((pl.col("time") - line.time).is_between(-CLOCK_TOLERANCE / 2, 0.1 + line.precision))
        own = (
            s
            for s, claim in near.select("subject", "actor").iter_rows()
            if requests.claims[claim].pod == line.claim.pod
        )
        found.update(list(own)[:1])
    return found


def tell(dossier: Dossier, around: Surroundings) -> Lock:
    terms = find_terms(dossier, around.skew)
    for term in terms:
        term.renewals = None  # its one write is the create
    terms = sorted([*terms, *_named_owners(terms, dossier, around)], key=lambda term: term.start)
    end_terms(terms, dossier, around)
    for term in terms:
        if term.ended_by is End.OPEN:  # silence is no gap
            term.until = max(around.end, term.until)
    waits = find_waits(terms, dossier, around)
    handovers = [h for h in between_terms(terms, waits, around) if h.new and h.seconds < LONGEST_RESTART]
    for handover in handovers:
        handover.shares = divide(handover, around.reads_audited, expires=False)
    held = terms or any(streak.kind is Kind.POLLED and streak.first.code != 404 for streak in dossier.streaks)
    lock = Lock.of(dossier, terms, waits, handovers, [] if held else hopeless(waits, dossier))
    lock.orphanings = [found for wait in waits if (found := _orphaning(wait, terms))]
    return lock


def _backing_off(creates: pl.DataFrame) -> set[int]:
    """A waiter retries its create after 1, 2, 4 and 8 s, then every 16 s, each plus up to a fifth."""
    pause = pl.col("pause")
    fits = pl.any_horizontal(pause.is_between(step, step * 1.2 + 0.3) for step in (1, 2, 4, 8, 16))
    tries = pauses(creates).drop_nulls().group_by("subject", "actor")
    shape = tries.agg(fit=fits.mean(), all=pl.len(), longest=pause.max(), spread=pause.std())
    found = shape.filter(pl.col("fit") > 0.8, pl.col("all") >= 3, pl.col("longest") >= 4, pl.col("spread") > 0.1)
    return set(found["subject"])


def _named_owners(terms: list[Term], dossier: Dossier, around: Surroundings) -> Iterator[Term]:
    """A leader-for-life is silent, so often only its rivals' logs name it."""
    known = {term.actor.pod for term in terms}
    for streak in dossier.streaks:
        if streak.kind is Kind.POLLED and streak.first.holder:
            owner = around.cast.owner(streak.first.holder, streak.first)
            if owner.actor.pod not in known:
                known.add(owner.actor.pod)
                yield Term(owner, streak.first, start_seen=False)


def _orphaning(wait: Wait, terms: list[Term]) -> Orphaning | None:
    owner = next((t for t in reversed(terms) if t.actor is not wait.actor and t.start <= wait.last.time), None)
    told = next((s.first for s in wait.streaks if s.kind in (Kind.OWNER_GONE, Kind.OWNERLESS)), None)
    if told:
        return Orphaning(wait, owner, told.time, told)
    if owner and owner.actor.is_dead and not wait.won:
        return Orphaning(wait, owner, max(wait.first.time, owner.held_until or 0), None)
    return None
