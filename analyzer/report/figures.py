"""Draws the history behind each incident as lanes of marks, merging marks where there are too many."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from analyzer.detectors.support.findings import quotation
from analyzer.history.actors.actor import Actor
from analyzer.history.audit.writes import STORED, Activity
from analyzer.history.elections.lock import Lock
from analyzer.history.elections.terms import End
from analyzer.history.history import History
from analyzer.model.figure import OVERVIEW, Citation, Figure, Lane, Mark
from analyzer.model.identity import ObjectRef
from analyzer.model.observation import Observation
from analyzer.model.prose import count, duration, q, shorten
from analyzer.model.report import Finding, Incident
from analyzer.parsers.errors import Cause

MOST_DRAWN_INCIDENTS = 40
_MOST_LANES = 200
_MOST_ACTORS = 12
_MARK_BUDGET = 4000  # for all incidents together, and again for the overview


def draw(
    history: History, incidents: Sequence[Incident], findings: Mapping[str, Finding], locks: list[Lock]
) -> dict[str, Figure]:
    drawn = [
        i
        for i in incidents[:MOST_DRAWN_INCIDENTS]
        if i.start and i.end and (i.severity != "info" or i.expected or len(incidents) < 10)
    ]
    budget = min(1200, _MARK_BUDGET // max(len(drawn), 1))
    figures = {i.id: _incident(history, i, [findings[id] for id in i.findings], budget) for i in drawn}
    if history.start and locks:
        figures[OVERVIEW] = _figure(
            history, *_lock_lanes(locks, _MARK_BUDGET, failures=False), history.start, history.end
        )
    return {id: figure for id, figure in figures.items() if figure.lanes}


def _incident(history: History, incident: Incident, findings: list[Finding], budget: int) -> Figure:
    start, end = (time.timestamp() if time else 0.0 for time in (incident.start, incident.end))
    margin = max(0.12 * (end - start), 3)
    frame = start - margin, end + margin
    actors = list(
        dict.fromkeys(a for finding in findings for ref in finding.actors for a in history.actors_called(ref))
    )
    paths = {path for finding in findings for path in finding.locks}
    locks = list(
        {id(lock): lock for a in actors for lock in history.locks_of(a) if lock.path in paths or not lock.path}.values()
    )
    if len(locks) > 3:
        return _figure(history, *_lock_lanes(locks, budget, failures=True), *frame)
    actors = list(
        dict.fromkeys(
            [*actors, *(w.actor for lock in locks for w in lock.waits if w.first.time < end and w.until > start)]
        )
    )
    subjects = [finding.object.key for finding in findings if finding.object]
    share = budget // min(len(actors) or 1, _MOST_ACTORS)
    lanes = [
        Lane(str(actor), tuple(_actor_marks(history, actor, locks, subjects, frame, share)))
        for actor in actors[:_MOST_ACTORS]
    ]
    lanes += [Lane("no leader", gaps) for lock in locks if (gaps := tuple(_gaps(lock)))]
    note = f"Only {_MOST_ACTORS} of {len(actors)} actors are drawn." if len(actors) > _MOST_ACTORS else ""
    figure = _figure(history, [Lane(lane.label, _merged(lane.marks, share * 2)) for lane in lanes], note, *frame)
    return replace(figure, rate=any(finding.rule in ("conflict-storm", "hot-loop") for finding in findings))


def _figure(history: History, lanes: list[Lane], note: str, start: float, end: float) -> Figure:
    blanks = history.audit.blanks[:100] if history.audit else []
    if holes := tuple(Mark("hole", blank.start, blank.end, f"Nothing from {q(blank.source)}") for blank in blanks):
        lanes = [*lanes, Lane("holes in the input", holes)]
    marks = [mark for lane in lanes for mark in lane.marks]
    if any(mark.count > 1 for mark in marks):
        note += " Close marks are merged, and say how many they stand for."
    sources = sorted({mark.citation.source for mark in marks if mark.citation})
    commands = tuple((source, history.journal.commands.get(source, "")) for source in sources)
    return Figure(tuple(lanes) if marks else (), start, max(end, start + 1), note.strip(), commands=commands)


def _lock_lanes(locks: list[Lock], budget: int, failures: bool) -> tuple[list[Lane], str]:
    """One lane a lock. With too many locks, the uneventful ones share a lane."""
    locks = [lock for lock in locks if lock.terms or lock.waits]
    by_interest = sorted(
        locks, key=lambda lock: (-max((h.seconds for h in lock.handovers), default=0), -len(lock.terms))
    )
    own, rest = by_interest[:_MOST_LANES], by_interest[_MOST_LANES:]
    share, lanes = max(budget // max(len(own), 1), 12), []
    for lock in sorted(own, key=lambda lock: lock.path or ""):
        marks = [*_terms(lock), *_gaps(lock), *(_failures(lock) if failures or not lock.terms else ())]
        lanes.append(Lane(lock.path or "(unnamed lock)", _merged(marks, share)))
    if rest:
        lanes.append(
            Lane(f"{len(rest):,} more locks", _merged([m for lock in rest for m in (*_terms(lock), *_gaps(lock))], 60))
        )
    return lanes, f"The {len(rest):,} calmest locks share the last lane." if rest else ""


def _actor_marks(
    history: History, actor: Actor, locks: list[Lock], subjects: list[str], frame: tuple[float, float], budget: int
) -> Iterator[Mark]:
    for lock in locks:
        for wait in (wait for wait in lock.waits if wait.actor is actor and wait.first.timed):
            yield Mark("wait", wait.first.time, wait.until, f"Waits for {lock.phrase}", citation=_cite(wait.first))
        yield from _terms(lock, actor)
        yield from _failures(lock, actor)
    for number, run in enumerate(run for run in actor.logged_runs if run.lines[0].timed):
        if number:
            yield _tick("restart", run.lines[0], "The container restarts")
        if run.stopping:
            yield _tick("stop", run.stopping, "Begins to shut down")
    if subjects and history.writes.has_written(actor):
        activity = history.writes.by(actor).on(subjects)
        inside = pl.col("time").is_between(*frame)
        for kind, rows in (("write", activity.where(STORED)), ("conflict", activity.where(~STORED))):
            yield from _write_marks(kind, rows.where(inside), budget // 2)
            yield from _write_marks(kind, rows.where(~inside), budget // 8)


def _write_marks(kind: str, activity: Activity, most: int) -> Iterator[Mark]:
    if not len(activity):
        return
    most = max(most, 4)
    width = (activity.end - activity.start) / most or 1
    bucket = pl.int_range(pl.len()) if len(activity) <= most else (pl.col("time") - activity.start) // width
    groups = activity.rows.group_by(bucket.alias("bucket"), maintain_order=True).agg(
        pl.first("row"), end=pl.last("time"), size=pl.len()
    )
    for seen, end, size in zip(activity.writes.observations(groups["row"]), groups["end"], groups["size"], strict=True):
        what = count(size, "write" if kind == "write" else "conflict")
        yield Mark(kind, seen.time, end, f"{what} on {(seen.subject or ObjectRef()).phrase}", size, _cite(seen))


def _terms(lock: Lock, actor: Actor | None = None) -> Iterator[Mark]:
    for term, successor in zip(lock.terms, [*lock.terms[1:], None], strict=False):
        if actor in (None, term.actor) and term.began.timed:
            if successor and term.held_until is None and term.until < successor.start:
                note = f"{q(term.actor)} led {lock.phrase}; the input does not show until when"
                yield Mark("unsure", term.until, successor.start, note, citation=_cite(term.began))
            ended = "" if term.ended_by is End.OPEN else f"; ended: {term.ended_by}"
            yield Mark(
                "term",
                term.start,
                max(term.until, term.start),
                f"{q(term.actor)} leads {lock.phrase}{ended}",
                citation=_cite(term.began),
            )
            if term.ended_by is End.LOST and term.ending:
                yield _tick("lost", term.ending, f"{q(term.actor)} loses the lock")


def _gaps(lock: Lock) -> Iterator[Mark]:
    for handover in lock.handovers:
        witness = handover.old.ending or handover.old.last_renewal
        note = f"No leader of {lock.phrase} for {duration(handover.seconds)}"
        yield Mark("gap", handover.start, handover.end, note, citation=_cite(witness) if witness else None)


def _failures(lock: Lock, actor: Actor | None = None) -> Iterator[Mark]:
    audited = {streak.actor for streak in lock.streaks if streak.is_failure and streak.audited}
    for streak in lock.streaks:
        shown_best = streak.first.timed and (streak.audited or streak.actor not in audited)
        if streak.is_failure and actor in (None, streak.actor) and shown_best:
            kind = "denied" if streak.cause is Cause.RBAC else "error"
            note = (
                f"{count(streak.count, 'request')} on {lock.phrase} {'denied (403)' if kind == 'denied' else 'failed'}"
            )
            yield Mark(kind, streak.first.time, streak.last.time, note, streak.count, _cite(streak.first))


def _tick(kind: str, seen: Observation, note: str) -> Mark:
    return Mark(kind, seen.time, seen.time, note, citation=_cite(seen))


def _cite(seen: Observation) -> Citation:
    return Citation(seen.source, seen.line, shorten(quotation(seen), 260))


def _crowding(marks: list[Mark]) -> float:
    """Merged terms would hide the gaps between them, so they go last."""
    return (len(marks) - 1) / (10 if marks[0].kind in ("term", "gap") else 1)


def _merged(marks: Iterable[Mark], most: int) -> tuple[Mark, ...]:
    """Merge neighbours of the commonest kind until the lane fits."""
    by_kind: dict[str, list[Mark]] = {}
    for mark in sorted(marks, key=lambda mark: mark.start):
        by_kind.setdefault(mark.kind, []).append(mark)
    while sum(map(len, by_kind.values())) > most and len(crowded := max(by_kind.values(), key=_crowding)) > 1:
        pauses = sorted(range(1, len(crowded)), key=lambda at: crowded[at].start - crowded[at - 1].end)
        joined, kept = set(pauses[: len(crowded) // 2]), crowded[:1]
        for at, mark in enumerate(crowded[1:], 1):
            if at in joined:
                size = kept[-1].count + mark.count
                kept[-1] = replace(
                    kept[-1], end=max(mark.end, kept[-1].end), count=size, note=f"{size:,} of these, merged"
                )
            else:
                kept.append(mark)
        crowded[:] = kept
    return tuple(mark for same in by_kind.values() for mark in same)
