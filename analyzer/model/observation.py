"""The narrow waist: every parser reports what it saw in this one vocabulary."""

from dataclasses import dataclass
from enum import StrEnum

from analyzer.model.identity import Actor, ObjectRef


class Kind(StrEnum):
    # Requests, on any object.
    READ = "read"
    WROTE = "wrote"
    CONFLICTED = "conflicted"
    FOUND_EXISTING = "found-existing"
    DENIED = "denied"
    FAILED = "failed"
    # The election.
    CAMPAIGNED = "campaigned"
    POLLED = "polled"
    ACQUIRED = "acquired"
    RENEWED = "renewed"
    RENEWAL_FAILED = "renewal-failed"
    LOST = "lost"
    RELEASED = "released"
    RELEASE_FAILED = "release-failed"
    ELECTOR_EXITED = "elector-exited"  # printed at every exit, even by a process that never led
    OWNER_GONE = "owner-gone"
    ELECTION_OFF = "election-off"
    TIMINGS = "timings"
    # The process.
    STARTED = "started"
    WORK_STARTED = "work-started"
    MAYBE_WORKING = "maybe-working"  # an unknown line where only leader-only work would log
    STOPPING = "stopping"
    CRASHED = "crashed"
    THROTTLED = "throttled"
    LOGGED = "logged"  # any other line: a sign of life
    # The pod.
    BACKED_OFF = "backed-off"
    NOT_READY = "not-ready"


@dataclass(slots=True, kw_only=True, eq=False)
class Observation:
    """One thing that one record shows. Audit requests stay in a table until a few of them matter."""

    time: float
    kind: Kind
    actor: Actor
    source: str
    line: int | None
    text: str
    subject: ObjectRef | None = None
    precision: float = 0.0
    error: str = ""
    holder: str | None = None  # the identity that the record names; empty after a release
    lease_duration: float | None = None
    retry_period: float | None = None
    for_life: bool = False
    # Requests only.
    audit_id: str | None = None
    verb: str = ""
    code: int = 0
    took: float = 0.0
    version: int | None = None  # the resourceVersion that the writer started from

    @property
    def sent(self) -> float:
        return self.time - self.took

    @property
    def order(self) -> tuple[float, int, str]:
        return self.time, self.line or 0, self.source
