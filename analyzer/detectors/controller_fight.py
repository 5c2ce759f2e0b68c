from collections.abc import Iterator

import polars as pl

from analyzer.detectors.support.findings import finding
from analyzer.history.audit.bursts import SUBJECT, bursts, dense, on_subjects_of, scoreboard
from analyzer.history.audit.fields import flips, snapshots
from analyzer.history.audit.requests import changes
from analyzer.history.audit.writes import STORED, Activity
from analyzer.history.history import History
from analyzer.model.identity import Actor
from analyzer.model.observation import Kind
from analyzer.model.prose import count, duration, names, q
from analyzer.model.report import Finding
from analyzer.model.rule import Rule

# Many components each own some fields of these, so only bodies can show a fight.
_COMPOSITE = ("pods", "nodes", "namespaces", "serviceaccounts", "persistentvolumes", "persistentvolumeclaims")


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report workloads that keep taking turns at the same part of one object."""
    keys, window = [SUBJECT, pl.col("part").to_physical()], rule["window_seconds"]
    attempted = STORED | (pl.col("row") >= history.writes.first_logged)
    rows = history.writes.without(rule.ignore_resources).filter(attempted)
    contended = rows.filter(~changes(SUBJECT), changes("team"))
    all_turns = on_subjects_of(rows, contended).sort(keys, maintain_order=True).filter(changes(*keys, "team"))
    for burst in bursts(history.writes, dense(all_turns, keys, rule["turns"], window), keys, window):
        activity = burst.activity.where(attempted, pl.col("part") == burst.part)
        fighters = _fighters(history, activity.where(changes("team")), rule["turns"])
        activity = activity.by(*fighters)
        turns = activity.where(changes("team"))
        bodies = snapshots(history.writes.bodies(activity), burst.part)
        flipped = flips(bodies)
        harmless_bodies = len({seen.actor for seen, _ in bodies}) > 1 and len(bodies) >= 6 and not flipped
        if not fighters or harmless_bodies or (burst.subject.resource in _COMPOSITE and not flipped):
            continue
        fields = names((flip.field for flip in flipped), 3)
        what = f"set {fields} of {burst.phrase} back and forth" if flipped else f"took turns writing {burst.phrase}"
        values = {flip.writer: f", setting {q(flip.field)} to {q(flip.value)}" for flip in reversed(flipped)}
        yield finding(
            history,
            rule,
            summary=f"{names(map(history.cast.workload, fighters))} {what}: {count(len(turns), 'turn')} in "
            f"{duration(turns.end - turns.start)}.",
            details=(*scoreboard(activity), *burst.left_out),
            flips=tuple(flipped[:12]),
            cost=f"The object was rewritten {count(len(activity), 'time')} and never settled.",
            fix=f"Decide which workload owns {fields or 'this object'}, and make the other leave it alone. "
            "If they are two installs of one operator, remove one or give each its own namespaces.",
            proven=bool(flipped),
            basis="The request bodies show each writer setting its own value again."
            if flipped
            else "Only the order of the writes is known. Request bodies would show whether they touch the same fields.",
            actors=fighters,
            subject=burst.subject,
            span=(turns.start, turns.end),
            witnesses=[
                (
                    write,
                    f"{q(write.actor)} {'writes' if write.kind is Kind.WROTE else 'tries to write'} "
                    f"it{values.get(str(write.actor), '')}",
                )
                for write in turns.at(*range(min(len(turns), 4)), -1)
            ],
        )


def _fighters(history: History, turns: Activity, least: float) -> list[Actor]:
    """The actors of the workloads that keep coming back, if there are two of them."""
    regulars = turns.where(pl.len().over("team") >= max(least // 2 - 1, 2))
    return regulars.actors if len({history.cast.workload(actor) for actor in regulars.actors} - {""}) > 1 else []
