"""Reads JSON reports, of this release or another, by the keys of the contract alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from analyzer.model.errors import LeasehoundError
from analyzer.model.report import RANK, SCHEMA_VERSION
from analyzer.workflows.owners import Owners


@dataclass(frozen=True)
class Fault:
    """A finding, reduced to what stays the same from run to run."""

    rule: str
    subject: str  # the workload; failing that, the lock or the object
    severity: str
    summary: str
    start: str | None
    is_root: bool

    @property
    def key(self) -> tuple[str, str]:
        return self.rule, self.subject


@dataclass(frozen=True)
class Occurrence:
    """One finding, with the root cause of its incident."""

    id: str
    fault: Fault
    cause_id: str
    cause: Fault
    tests: tuple[str, ...]  # the failed tests that are linked to its incident


@dataclass(frozen=True)
class Saved:
    faults: list[Fault]  # warnings and worse that are selected and not suppressed, the worst of each key
    judged: set[str]
    workloads: list[str] | None
    start: str | None
    problems: int
    redacted: bool
    has_owners: bool  # something in it matches -n and --workload
    own: list[Fault]  # the same as `faults`, less what a control-plane outage explains
    occurrences: list[Occurrence]  # every finding behind `faults`
    year_known: bool
    failed_tests: int  # without flakes
    unexplained_tests: int


def is_saved_report(path: str) -> bool:
    try:
        if not Path(path).is_file():
            return False
        with Path(path).open("rb") as file:
            head = file.read(4096).removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return False
    return head.lstrip().startswith(b"{") and (b'"schema_version"' in head or b'"audit_events"' in head)


def read_saved(data: bytes, name: str, owners: Owners) -> Saved:
    try:
        report = orjson.loads(data.removeprefix(b"\xef\xbb\xbf"))
        if report["schema_version"] > SCHEMA_VERSION:
            raise LeasehoundError(f"{name}: written by a newer leasehound (format {report['schema_version']}); upgrade")
        roots, coverage = {incident["root_finding"] for incident in report["incidents"]}, report["coverage"]
        selected = [f for f in report["findings"] if _belongs(f, owners)]
        alarms = [f for f in selected if RANK.get(f["severity"], 1) and not f.get("suppressed")]
        outages = {f["id"] for f in report["findings"] if f["rule"] == "control-plane-outage"}
        own = [f for f in alarms if outages.isdisjoint([f["id"], *f.get("explained_by", ())])]
        workloads = coverage.get("workloads")
        has_owners = bool(not owners or selected or any(owners.include([path]) for path in workloads or ()))
        tests = [test for test in report.get("failed_tests", ()) if not test.get("flake")]
        return Saved(
            faults=_worst(alarms, roots),
            judged={rule for rule, verdict in coverage["rules"].items() if verdict["judged"] and has_owners},
            workloads=workloads,
            start=coverage.get("start"),
            problems=len(coverage["problems"]),
            redacted=bool(report.get("redacted")),
            has_owners=has_owners,
            own=_worst(own, roots),
            occurrences=list(_occurrences(report, alarms, roots, tests)),
            year_known=coverage.get("year_known", True),
            failed_tests=len(tests),
            unexplained_tests=sum(not test["incidents"] for test in tests),
        )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise LeasehoundError(f"{name}: not a whole leasehound JSON report: {cause}") from None


def _belongs(finding: dict[str, Any], owners: Owners) -> bool:
    workloads = filter(None, [finding.get("workload"), *finding.get("workloads", ())])
    homes = [lock.rpartition("/")[0] for lock in (finding.get("lock"), *finding.get("locks", ())) if lock]
    return owners.include(workloads, [*homes, (finding.get("object") or {}).get("namespace") or ""])


def _worst(findings: list[dict[str, Any]], roots: set[str]) -> list[Fault]:
    faults: dict[tuple[str, str], Fault] = {}
    for fault in sorted((_fault(f, roots) for f in findings), key=lambda f: (-RANK.get(f.severity, 1), not f.is_root)):
        faults.setdefault(fault.key, fault)
    return list(faults.values())


def _occurrences(
    report: dict[str, Any], alarms: list[dict[str, Any]], roots: set[str], tests: list[dict[str, Any]]
) -> Iterator[Occurrence]:
    findings, wanted = {f["id"]: f for f in report["findings"]}, {f["id"] for f in alarms}
    for incident in report["incidents"]:
        root = incident["root_finding"]
        linked = tuple(t["name"] for t in tests if any(link["id"] == incident["id"] for link in t["incidents"]))
        for id in filter(wanted.__contains__, incident["findings"]):
            yield Occurrence(id, _fault(findings[id], roots), root, _fault(findings[root], roots), linked)


def _fault(finding: dict[str, Any], roots: set[str]) -> Fault:
    subject = finding.get("workload") or finding.get("lock") or (finding.get("object") or {}).get("name") or ""
    return Fault(
        finding["rule"], subject, finding["severity"], finding["summary"], finding.get("start"), finding["id"] in roots
    )
