"""Rebuilds the history, step by step."""

from collections import defaultdict
from datetime import tzinfo
from functools import partial

import polars as pl

from analyzer.history.actors.cast import Cast
from analyzer.history.actors.processes import Process, rebuild_processes
from analyzer.history.audit.holes import audit_span
from analyzer.history.audit.requests import Requests, code_of
from analyzer.history.audit.writes import Writes
from analyzer.history.clock import resolve_times
from analyzer.history.elections.discovery import Elections
from analyzer.history.elections.endings import end_terms
from analyzer.history.elections.handovers import find_handovers
from analyzer.history.elections.locks import Lock
from analyzer.history.elections.overlaps import find_overlaps
from analyzer.history.elections.surroundings import Surroundings
from analyzer.history.elections.terms import find_terms
from analyzer.history.elections.waits import find_waits
from analyzer.history.history import History
from analyzer.model.identity import Actor
from analyzer.model.inventory import Inventory
from analyzer.model.observation import Kind, Observation
from analyzer.model.times import UNTIMED_BEFORE
from analyzer.parsers.harvest import Harvest


def build_history(harvest: Harvest, year: int | None = None, zone: tzinfo | None = None) -> History:
    inventory, journal = harvest.inventory, harvest.journal
    requests = Requests(harvest.requests)
    audit = audit_span(requests)
    dated = [*([audit.end] if audit else []), *(seen.time for seen in inventory.observations)]
    dated += [time for pod in inventory.pods.values() if (time := pod.ready_changed or pod.created)]
    year_known = resolve_times(harvest.logs, max(dated, default=None), year, zone, journal)

    processes = rebuild_processes(harvest.logs)
    cast = Cast(inventory, [*requests.actors.values(), *(process.actor for process in processes)])
    requests.resolve = cast.resolve
    for process in processes:
        for line in process.lines:
            line.actor = process.actor
    elections = Elections(requests, processes, inventory.observations, cast)
    locks = [lock for _, lock in sorted(elections.locks.items()) if lock.streaks or lock.records]

    times = [line.time for process in processes for line in (process.lines[0], process.last)]
    times = [time for time in [*times, *([audit.start, audit.end] if audit else [])] if time >= UNTIMED_BEFORE]
    end = max([*times, *dated], default=0.0)
    around = Surroundings(cast, _by_actor(processes), _deletions(requests, inventory, cast), audit, end)
    for lock in locks:
        lock.terms = find_terms(lock, cast)
        end_terms(lock, around)
        lock.waits = find_waits(lock, around)

    writes = Writes(requests, _logged_writes(processes, locks), elections.subject_codes, cast, harvest.bodies.table())
    start = min(times or dated, default=None)
    reads = elections.reads_audited
    history = History(cast, locks, processes, writes, inventory, around, audit, journal, start, end, year_known, reads)
    for lock in locks:
        lock.overlaps = list(find_overlaps(lock, writes, partial(_leads_elsewhere, history, lock)))
        lock.handovers = list(find_handovers(lock, cast, audit, elections.clock, reads))
    if harvest.bodies.sampled:
        journal.assumptions.add("There were too many request bodies to keep; fights are explained from a sample.")
    return history


def _leads_elsewhere(history: History, lock: Lock, actor: Actor, time: float) -> bool:
    return any(other is not lock and term.covers(time) for other, term in history.terms_of(actor))


def _by_actor(processes: list[Process]) -> dict[Actor, list[Process]]:
    found = defaultdict(list)
    for process in processes:
        found[process.actor].append(process)
    return found


def _logged_writes(processes: list[Process], locks: list[Lock]) -> list[Observation]:
    names = {(resource, lock.name) for lock in locks for resource in lock.resources}
    return [
        line
        for process in processes
        for line in process.of(Kind.CONFLICTED, Kind.WROTE)
        if not (
            line.subject
            and (line.subject.resource in ("leases", "events") or (line.subject.resource, line.subject.name) in names)
        )
    ]


def _deletions(requests: Requests, inventory: Inventory, cast: Cast) -> dict[Actor, list[Observation]]:
    pods = {f"/pods/{actor.namespace}/{actor.pod}" for actor in requests.actors.values() if actor.pod}
    codes = [code for code, key in requests.subjects.items() if key in pods]
    deleted = (pl.col("verb") == "delete") & (pl.col("kind") == Kind.WROTE) & code_of("subject").is_in(codes)
    found = defaultdict(list)
    for seen in requests.observations(requests.select(deleted, "time").sort("time")["row"]):
        if seen.subject:
            found[cast.resolve(Actor(seen.subject.namespace, seen.subject.name))].append(seen)
    for seen in inventory.observations:
        if seen.kind is Kind.STOPPING:
            found[cast.resolve(seen.actor)].append(seen)
    return found
