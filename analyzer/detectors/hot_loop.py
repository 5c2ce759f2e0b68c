from collections.abc import Iterator

import polars as pl

from analyzer.detectors.support.findings import finding
from analyzer.history.audit.bursts import SUBJECT, Burst, bursts, dense, on_subjects_of
from analyzer.history.audit.fields import changing_fields, snapshots
from analyzer.history.audit.writes import STORED, Activity
from analyzer.history.history import History
from analyzer.model.prose import count, duration, names, q
from analyzer.model.report import Finding
from analyzer.model.rule import Rule


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report an actor that rewrites one object again and again, unprovoked."""
    keys, window = [SUBJECT, pl.col("who")], rule["window_seconds"]
    stored = history.writes.without(rule.ignore_resources).filter(STORED)
    busy = dense(stored, [SUBJECT], rule["writes"], window)
    rows = on_subjects_of(stored, busy).sort(keys, maintain_order=True)
    for burst in bursts(history.writes, dense(rows, keys, rule["writes"], window), keys, window):
        own = burst.activity.where(STORED, pl.col("who") == burst.who)
        if len(burst.activity.where(pl.col("who") != burst.who)) * 5 > len(own):
            continue  # it answers a rival
        first, last = own.at(0, -1)
        seconds = burst.end - burst.start
        effect, fix = _effect(history, burst, own)
        yield finding(
            history,
            rule,
            summary=f"{q(first.actor)} wrote {burst.phrase} {count(len(own), 'time')} in {duration(seconds)} "
            f"({len(own) / max(seconds, 1):.1f} a second){effect}.",
            details=burst.left_out,
            cost=f"{count(len(own), 'write')} loaded the API server.",
            fix=fix,
            proven=own.audited,
            basis="The audit log shows each write, and no rival writer."
            if own.audited
            else "The writes are counted from its log.",
            actors=[first.actor],
            subject=burst.subject,
            span=(burst.start, burst.end),
            witnesses=[
                (first, f"{q(first.actor)} starts to rewrite {burst.phrase}"),
                (last, f"The last of {len(own):,} writes"),
            ],
        )


def _effect(history: History, burst: Burst, own: Activity) -> tuple[str, str]:
    skip = "Compare before writing, and skip a write that changes nothing."
    ignore = "Keep the controller from reacting to its own writes, for example with `GenerationChangedPredicate`."
    bodies = snapshots(history.writes.bodies(own), burst.part)
    if len(bodies) > 2:
        changing = names(
            path for path, times in sorted(changing_fields(bodies).items()) if times * 2 >= len(bodies) - 1
        )
        if changing:
            return f", changing only {changing}", f"Stop writing a new {changing} on every reconcile. {ignore}"
        return ", changing nothing", f"{skip} Look for a requeue without delay."
    versions = [write.version for write in own.at(*range(min(len(own), 50))) if write.version]
    if len(versions) > 2 and len(set(versions)) * 2 < len(versions):
        return ", mostly changing nothing", f"{skip} Look for a requeue without delay."
    return (
        ", each time storing a new version" if versions else "",
        f"{skip} Look for a timestamp or an unordered list in what it writes. {ignore}",
    )
