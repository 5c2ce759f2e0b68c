"""The result of an analysis, as plain values. docs/report.schema.json describes the JSON form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from analyzer.model.figure import Figure
from analyzer.model.identity import Actor, ObjectRef

Severity = Literal["info", "warning", "critical"]
RANK: dict[str, int] = {"info": 0, "warning": 1, "critical": 2}
SCHEMA_VERSION = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    """One record that a reader can look up."""

    source: str
    line: int | None
    time: datetime | None
    text: str
    audit_id: str | None = None
    note: str = ""
    doubtful: bool = False
    command: str | None = None


@dataclass(frozen=True, slots=True)
class Share:
    """A part of an election gap."""

    part: str
    seconds: float


@dataclass(frozen=True, slots=True)
class Flip:
    """A value that one writer keeps setting."""

    field: str
    writer: str
    value: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One rule's verdict on one fault."""

    id: str = ""
    fingerprint: str = ""
    rule: str
    cause: str | None = None
    severity: Severity
    confidence: Literal["proven", "inferred"]
    suppressed: str | None = None
    selected: bool = True
    summary: str
    why: str = ""
    basis: str = ""
    cost: str = ""
    details: tuple[str, ...] = ()
    fix: str
    manifest: str | None = None
    workload: str | None = None
    workloads: tuple[str, ...] = ()
    lock: str | None = None
    locks: tuple[str, ...] = ()
    object: ObjectRef | None = None
    pods: tuple[str, ...] = ()
    actors: tuple[Actor, ...] = ()
    start: datetime | None = None
    end: datetime | None = None
    duration_seconds: float | None = None
    shares: tuple[Share, ...] = ()
    flips: tuple[Flip, ...] = ()
    explained_by: tuple[str, ...] = ()
    query: str | None = None
    evidence: tuple[Evidence, ...] = ()


@dataclass(frozen=True, slots=True)
class Step:
    time: datetime | None
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Incident:
    """The findings that share one cause."""

    id: str
    title: str
    severity: Severity
    root_cause: str
    root_finding: str
    findings: tuple[str, ...]
    start: datetime | None
    end: datetime | None
    account: tuple[Step, ...]
    cost: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Tenure:
    """One leadership term."""

    lock: str
    holder: str
    start: datetime | None
    start_seen: bool
    end: datetime | None
    ended_by: str
    gap_seconds: float | None


@dataclass(frozen=True, slots=True, order=True)
class Problem:
    source: str
    message: str


@dataclass(frozen=True, slots=True)
class Judgement:
    judged: bool
    missing: str | None = None


@dataclass(frozen=True, slots=True)
class Hole:
    source: str
    start: datetime | None
    end: datetime | None


@dataclass(frozen=True, slots=True)
class SourceRead:
    source: str
    content: str
    records: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Coverage:
    audit_events: int
    log_lines: int
    objects: int
    start: datetime | None
    end: datetime | None
    year_known: bool
    problems: tuple[Problem, ...]
    assumptions: tuple[str, ...]
    rules: Mapping[str, Judgement]
    holes: tuple[Hole, ...]
    workloads: tuple[str, ...]
    sources: tuple[SourceRead, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    """Incidents come worst first."""

    schema_version: int = SCHEMA_VERSION
    incidents: tuple[Incident, ...]
    findings: tuple[Finding, ...]
    terms: tuple[Tenure, ...]
    coverage: Coverage
    selection: str | None = None
    redacted: bool = False
    _figures: Mapping[str, Figure] = field(default_factory=dict, repr=False)  # for the HTML; not public
