import re
from collections.abc import Iterator

import polars as pl

from analyzer.detectors.support.findings import finding
from analyzer.history.audit.bursts import SUBJECT, Burst, bursts, dense, peak, scoreboard
from analyzer.history.audit.writes import STORED, Activity
from analyzer.history.history import History
from analyzer.model.observation import Observation
from analyzer.model.prose import count, duration, names, q
from analyzer.model.report import Finding
from analyzer.model.rule import Rule

_REASONS = {
    "rival": "Each writer changes the object between the other's read and its write.",
    "stale-copy": "It writes from a copy that is older than its own last write, usually one from an informer's cache.",
    "field-ownership": "Server-side apply refuses to change a field that another manager has set.",
    "unknown": "The object changes between the writer's read and its write.",
}
_FIXES = {
    "rival": "Give the object one writer. If several must share it, let each patch only its own fields.",
    "stale-copy": "Write from the object that the last write returned, or read it again inside "
    "`retry.RetryOnConflict`, or patch without a resourceVersion. Leader election would not help.",
    "field-ownership": "Retrying cannot succeed. Apply with force if this controller owns the field, or leave the "
    "field out of what it applies.",
    "unknown": "Record an audit log with writes on this object, to see who changes it between the read and the write.",
}


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report each object that collects many 409 Conflicts in a short time, and who causes them."""
    window = rule["window_seconds"]
    rejected = history.writes.without(rule.ignore_resources).filter(~STORED)
    for burst in bursts(history.writes, dense(rejected, [SUBJECT], rule["conflicts"], window), [SUBJECT], window):
        activity = burst.activity
        conflicts = activity.where(~STORED)
        first, last = conflicts.at(0, -1)
        cause, why = _cause(burst, conflicts, first)
        passing = not conflicts.audited and cause == "stale-copy" and _stops_by_itself(history, burst, last, rule)
        winner = burst.everything.between(burst.start - window, first.time).where(STORED).at(-1)
        yield finding(
            history,
            rule,
            summary=f"{burst.phrase} got {count(len(conflicts), 'conflict')} (409) in "
            f"{duration(burst.end - burst.start)}: {why}.",
            details=(
                f"At the peak, {peak(conflicts, window):,} within {duration(window)}.",
                *scoreboard(activity),
                *burst.left_out,
            ),
            reasons=(_REASONS[cause], "The burst stopped by itself, so the retries worked." if passing else ""),
            cause=cause,
            cost=f"{count(len(conflicts), 'write was', 'writes were')} rejected.",
            fix=_FIXES[cause],
            harmless=passing,
            proven=conflicts.audited or cause == "field-ownership",
            basis="The audit log shows each rejected write, and the stored write before it."
            if conflicts.audited
            else "The conflicts are counted from pod logs, which do not show other writers' successful writes.",
            actors=[*conflicts.actors, *activity.actors],
            subject=burst.subject,
            span=(burst.start, burst.end),
            witnesses=[
                *((write, f"{q(write.actor)} stores a new version") for write in winner),
                (first, f"The conflicts begin: a write by {q(first.actor)} is rejected"),
                (last, f"The last of {count(len(conflicts), 'conflict')}"),
            ],
        )


def _cause(burst: Burst, conflicts: Activity, first: Observation) -> tuple[str, str]:
    losers = names(conflicts.actors)
    if "Apply failed" in first.error:
        owned = re.search(r'with "([^"]+)"(?:.*?[:-] (\.[\w.\[\]="/-]*[\w\]]))?', first.error)
        field = (
            f"{q(owned[2]) if owned and owned[2] else 'a field'} that "
            f"{q(owned[1]) if owned else 'another manager'} owns"
        )
        return "field-ownership", f"{losers} keeps applying {field}"
    if "recondition" in first.error or "uid mismatch" in first.error:
        return "unknown", f"{losers} keeps writing to an object that was deleted or recreated"
    last_writer = pl.when(STORED).then("who").forward_fill()
    rows = burst.everything.rows.with_columns(beaten_by=last_writer).filter(
        ~STORED, pl.col("time").is_between(burst.start, burst.end)
    )
    rivals = rows.filter(pl.col("beaten_by") != pl.col("who"))["beaten_by"]
    if len(rivals) * 2 >= len(rows) or (len(conflicts.actors) > 1 and rows["beaten_by"].has_nulls()):
        writers = [*conflicts.actors, *(conflicts.writes.actors[who] for who in rivals.unique().sort())]
        return "rival", f"{names(writers)} race each other for it"
    if conflicts.audited and rows["beaten_by"].null_count() == len(rows):
        return "unknown", f"{losers} keeps losing to a write that the input does not show"
    return "stale-copy", f"{losers} {'keeps' if conflicts.audited else 'appears to keep'} writing from a stale copy"


def _stops_by_itself(history: History, burst: Burst, last: Observation, rule: Rule) -> bool:
    """The pod went on for a whole window without another conflict."""
    horizon = max((history.around.horizon(process) for process in history.processes_of(last.actor)), default=0)
    return horizon - last.time > rule["window_seconds"] and burst.end - burst.start < rule["burst_seconds"]
