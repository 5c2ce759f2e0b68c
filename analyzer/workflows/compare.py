"""Says what changed between two runs, matching on rule and workload."""

from dataclasses import dataclass
from pathlib import Path

from analyzer.model.report import RANK
from analyzer.outputs.json import render_json
from analyzer.pipeline import analyze
from analyzer.sources.stream import Progress
from analyzer.workflows.owners import Owners
from analyzer.workflows.saved import Fault, Saved, is_saved_report, read_saved


@dataclass(frozen=True)
class Comparison:
    new: tuple[Fault, ...]
    gone: tuple[Fault, ...]
    unchanged: tuple[Fault, ...]
    not_judged: tuple[Fault, ...]  # found before, and the second run lacks the evidence to say
    notes: tuple[str, ...]


def load_run(given: str, config: str | None, owners: Owners, progress: Progress | None) -> Saved:
    data = Path(given).read_bytes() if is_saved_report(given) else None
    return read_saved(data or render_json(analyze(given, config=config, progress=progress)).encode(), given, owners)


def compare(before: Saved, after: Saved) -> Comparison:
    new = [fault for fault in after.faults if not _among(fault, before.faults)]
    missing = [fault for fault in before.faults if not _among(fault, after.faults)]
    gone = [fault for fault in missing if _could_judge(after, fault)]
    notes = [
        f"The first run could not judge {fault.rule}, so it may not be new."
        for fault in new
        if not _could_judge(before, fault)
    ]
    for name, run in (("first", before), ("second", after)):
        notes += [f"Parts of the {name} run's input could not be read."] if run.problems else []
        notes += [] if run.has_owners else [f"Nothing in the {name} run matches -n and --workload."]
        notes += [f"The {name} run is redacted, and stand-in names do not match across runs."] if run.redacted else []
    return Comparison(
        new=tuple(new),
        gone=tuple(gone),
        unchanged=tuple(fault for fault in after.faults if fault not in new),
        not_judged=tuple(fault for fault in missing if fault not in gone),
        notes=tuple(dict.fromkeys(notes)),
    )


def fails(before: Saved, after: Saved, threshold: str, own_only: bool) -> bool:
    """As in `analyze`, a team that gates on its own operator is not blamed for an outage."""
    new = (fault for fault in (after.own if own_only else after.faults) if not _among(fault, before.faults))
    return any(RANK.get(fault.severity, 1) >= RANK[threshold] for fault in new)


def _among(fault: Fault, others: list[Fault]) -> bool:
    return any(other.rule == fault.rule and _same(other.subject, fault.subject) for other in others)


def _same(one: str, other: str) -> bool:
    """Loose logs may not give the namespace."""
    return one == other or one == other.rpartition("/")[2] or other == one.rpartition("/")[2]


def _could_judge(run: Saved, fault: Fault) -> bool:
    present = run.workloads is None or not fault.subject or any(_same(fault.subject, seen) for seen in run.workloads)
    return fault.rule in run.judged and present
