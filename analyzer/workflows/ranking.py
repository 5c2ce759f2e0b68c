"""Ranks the faults that recur across runs. `Index` is the content of index.json."""

from collections import defaultdict
from dataclasses import dataclass

from analyzer.model.report import RANK, SCHEMA_VERSION
from analyzer.workflows.saved import Fault, Saved


@dataclass(frozen=True)
class Run:
    name: str
    report: str | None
    saved: Saved | None
    error: str | None


@dataclass(frozen=True)
class RunEntry:
    run: str
    report: str | None
    status: str  # critical, warning, clean, not judged or failed
    start: str | None
    problems: int
    error: str | None


@dataclass(frozen=True)
class Sighting:
    run: str
    report: str | None
    time: str | None


@dataclass(frozen=True)
class Recurring:
    rule: str
    workload: str | None
    severity: str
    run_count: int
    judged_in: int
    root_cause_in: int
    first_seen: str | None
    last_seen: str | None
    example: str
    runs: tuple[Sighting, ...]


@dataclass(frozen=True)
class Index:
    schema_version: int
    faults: tuple[Recurring, ...]
    runs: tuple[RunEntry, ...]


def rank(runs: list[Run]) -> Index:
    sightings: dict[tuple[str, str], list[tuple[Run, Fault]]] = defaultdict(list)
    for run in runs:
        for fault in run.saved.faults if run.saved else ():
            sightings[fault.key].append((run, fault))
    faults = sorted(
        (_recurring(seen, runs) for seen in sightings.values()),
        key=lambda f: (-f.run_count, -f.root_cause_in, -RANK.get(f.severity, 1), f.rule, f.workload or ""),
    )
    return Index(SCHEMA_VERSION, tuple(faults), tuple(map(_entry, runs)))


def _recurring(seen: list[tuple[Run, Fault]], runs: list[Run]) -> Recurring:
    seen = sorted(seen, key=lambda pair: (pair[1].start or "", pair[0].name))
    times, latest = [fault.start for _, fault in seen if fault.start], seen[-1][1]
    return Recurring(
        rule=latest.rule,
        workload=latest.subject or None,
        severity=max((fault.severity for _, fault in seen), key=lambda severity: RANK.get(severity, 1)),
        run_count=len(seen),
        judged_in=sum(latest.rule in run.saved.judged for run in runs if run.saved),
        root_cause_in=sum(fault.is_root for _, fault in seen),
        first_seen=min(times, default=None),
        last_seen=max(times, default=None),
        example=latest.summary,
        runs=tuple(Sighting(run.name, run.report, fault.start) for run, fault in seen),
    )


def _entry(run: Run) -> RunEntry:
    if not (saved := run.saved):
        return RunEntry(run.name, None, "failed", None, 0, run.error)
    status = saved.faults[0].severity if saved.faults else "clean" if saved.judged else "not judged"
    return RunEntry(run.name, run.report, status, saved.start, saved.problems, None)
