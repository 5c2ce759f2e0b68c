"""Rebuilds the history, step by step: times, then actors, then each lock's story."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import tzinfo
from functools import partial

import polars as pl

from analyzer.history.actors.actor import Run
from analyzer.history.actors.cast import Cast
from analyzer.history.actors.echoes import find_speakers
from analyzer.history.actors.transcripts import Transcript, transcribe
from analyzer.history.actors.voices import find_voices
from analyzer.history.audit.holes import audit_span
from analyzer.history.audit.requests import Requests, code_of
from analyzer.history.audit.versions import VersionClock
from analyzer.history.audit.writes import Writes
from analyzer.history.cluster.cluster import rebuild_cluster
from analyzer.history.cluster.membership import Membership
from analyzer.history.dates import place_ages, resolve_times
from analyzer.history.elections.discovery import ON_LOCK, Dossiers
from analyzer.history.elections.dossier import Dossier
from analyzer.history.elections.lock import Lock
from analyzer.history.elections.lock_objects import find_locks
from analyzer.history.elections.overlaps import find_overlaps
from analyzer.history.elections.protocols import for_life, tell
from analyzer.history.elections.traffic import LockTraffic
from analyzer.history.history import History
from analyzer.history.skew import align_audit_logs, align_pod_logs
from analyzer.history.surroundings import Surroundings
from analyzer.model.identity import Claim, ObjectRef
from analyzer.model.inventory import Inventory
from analyzer.model.library import Library
from analyzer.model.observation import Kind, Observation
from analyzer.parsers.harvest import Harvest

_OF_ELECTIONS = ("leases", "leasecandidates")
_OF_LOCKS = (Kind.ACQUIRED, Kind.RENEWED, Kind.RELEASED, Kind.ELECTOR_EXITED)


def build_history(
    harvest: Harvest, libraries: Mapping[str, Library], year: int | None = None, zone: tzinfo | None = None
) -> History:
    inventory, journal = harvest.inventory, harvest.journal
    requests = Requests(harvest.requests)
    subjects = {code: ObjectRef.from_key(key) for code, key in requests.subjects.items()}
    records = [seen for seen in inventory.observations if seen.kind in _OF_LOCKS]

    versions = VersionClock(requests)
    alignment = align_audit_logs(requests, versions, journal)
    anchors = [*_dated(requests, inventory), *(change.end or change.start for change in inventory.versions)]
    year_known = resolve_times(harvest.logs, max(anchors, default=None), year, zone, journal)
    logs = transcribe(harvest.logs)
    place_ages(
        inventory.observations, max([*_dated(requests, inventory), *(t.lines[-1].time for t in logs)], default=None)
    )
    named = {seen.subject.path for seen in (*records, *_lines(logs, *ON_LOCK)) if seen.subject}
    leased = find_locks(requests, subjects, named)
    owned = for_life.find_objects(requests, subjects, logs) - leased
    traffic = LockTraffic(requests, {code: subjects[code] for code in leased | owned})
    offsets = [*alignment.offsets.values(), *align_pod_logs(logs, traffic, requests, versions, journal)]

    find_speakers(logs, traffic)
    cast = Cast(inventory, logs, find_voices(requests, traffic), _pod_events(requests, inventory), libraries)

    found = Dossiers(cast, libraries)
    found.add_requests(traffic, requests, {subjects[code].path: "for-life" for code in owned})
    found.add_records(records)
    found.add_lines(cast.runs)
    dossiers = found.finished()

    audit, sources = audit_span(requests), requests.distinct("source") if alignment.foreign else {}
    not_writes = leased | owned | {code for code, subject in subjects.items() if subject.resource in _OF_ELECTIONS}
    dated = _dated(requests, inventory)
    timed = [line.time for log in logs for line in (log.lines[0], log.lines[-1]) if line.timed]
    timed += [audit.start, audit.end] if audit else []
    around = Surroundings(
        cast=cast,
        inventory=inventory,
        writes=Writes(requests, _logged_writes(logs, dossiers), not_writes, cast, harvest.bodies.table()),
        audit=audit,
        reads_audited=traffic.reads_audited,
        versions=versions,
        membership=Membership(inventory, {sources[a]: sources[b] for a, b in alignment.foreign.items()}, journal),
        skew=max(map(abs, offsets)),
        start=min(timed or dated, default=None),
        end=max([*timed, *dated] or [log.lines[-1].time for log in logs], default=0.0),
    )
    locks = [tell(dossier, around) for dossier in dossiers]
    shared = {name: getattr(around, name) for name in Surroundings.__dataclass_fields__}
    history = History(
        **shared, locks=locks, cluster=rebuild_cluster(around, requests), journal=journal, year_known=year_known
    )
    for lock in locks:
        lock.overlaps = list(find_overlaps(lock.terms, lock, around, partial(_leads_elsewhere, history, lock)))
    if harvest.bodies.sampled:
        journal.assumptions.add("There were too many request bodies to keep; fights are explained from a sample.")
    return history


def _dated(requests: Requests, inventory: Inventory) -> list[float]:
    """The times outside the logs, which have a year."""
    times = [requests.end, *(seen.time for seen in inventory.observations if seen.timed)]
    times += [pod.ready_changed or pod.created for pod in inventory.pods.values()]
    times += [life.end or life.start for pod in inventory.pods.values() for it in pod.containers for life in it.lives]
    return list(filter(None, times))


def _lines(logs: Sequence[Transcript], *kinds: Kind) -> list[Observation]:
    return [line for log in logs for line in log.lines if line.kind in kinds]


def _leads_elsewhere(history: History, lock: Lock, run: Run, time: float) -> bool:
    return any(other is not lock and term.covers(time) for other, term in history.terms_of(run.actor))


def _logged_writes(logs: Sequence[Transcript], locks: Sequence[Dossier]) -> list[Observation]:
    names = {(resource, lock.name) for lock in locks for resource in lock.resources}

    def counts(subject: ObjectRef | None) -> bool:
        return not subject or not (
            subject.resource in ("leases", "events") or (subject.resource, subject.name) in names
        )

    return [line for line in _lines(logs, Kind.CONFLICTED, Kind.WROTE) if counts(line.subject)]


def _pod_events(requests: Requests, inventory: Inventory) -> list[Observation]:
    """The Events about pods, and the deletions of those that made requests."""
    pods = {f"/pods/{claim.namespace}/{claim.pod}" for claim in requests.claims.values() if claim.pod}
    codes = [code for code, key in requests.subjects.items() if key in pods]
    deleted = (pl.col("verb") == "delete") & (pl.col("kind") == Kind.WROTE) & code_of("subject").is_in(codes)
    deletions = [
        replace(seen, kind=Kind.CONTAINER_STOPPED, claim=Claim(namespace=pod.namespace, pod=pod.name))
        for seen in requests.observations(requests.select(deleted)["row"])
        if (pod := seen.subject)
    ]
    return [*deletions, *(seen for seen in inventory.observations if seen.claim.pod)]
