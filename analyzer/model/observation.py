"""The narrow waist: every parser reports what it saw in this one vocabulary."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from analyzer.model.identity import Claim, ObjectRef
from analyzer.model.times import moment
from analyzer.model.timings import Timings


class Channel(StrEnum):
    AUDIT = "audit log"
    LOG = "pod log"
    EVENT = "Event"
    DUMP = "dumped object"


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
    ASKED_TO_YIELD = "asked-to-yield"
    OWNER_GONE = "owner-gone"
    OWNERLESS = "ownerless"
    ELECTION_OFF = "election-off"
    TIMINGS = "timings"
    UNKNOWN_ELECTION = "unknown-election"  # sounds like an election, in words that no pattern knows
    # The process.
    STARTED = "started"
    IDENTIFIED = "identified"  # shows only its library or its own identity
    WORK_STARTED = "work-started"
    MAYBE_WORKING = "maybe-working"  # an unknown line where only leader-only work would log
    STOPPING = "stopping"
    RESTARTING = "restarting"  # a shutdown of its own choice
    CRASHED = "crashed"
    THROTTLED = "throttled"
    LOGGED = "logged"  # any other line: a sign of life
    # The pod.
    CONTAINER_STARTED = "container-started"
    CONTAINER_STOPPED = "container-stopped"
    NOT_ALIVE = "not-alive"  # killed for a failed liveness probe
    BACKED_OFF = "backed-off"
    NOT_READY = "not-ready"
    SCALED = "scaled"
    # The control plane.
    SERVER_DRAINING = "server-draining"
    SERVER_STOPPED = "server-stopped"
    SERVER_READY = "server-ready"
    SERVER_CRASHED = "server-crashed"
    CREDENTIAL_REFUSED = "credential-refused"
    STORE_SLOW = "store-slow"
    STORE_LEADER_LOST = "store-leader-lost"
    STORE_LEADER_ELECTED = "store-leader-elected"
    BOOTSTRAP_ENDED = "bootstrap-ended"
    NODE_DRAINING = "node-draining"
    NODE_DOWN = "node-down"
    NODE_REBOOTED = "node-rebooted"


@dataclass(slots=True, kw_only=True, eq=False)
class Observation:
    """One thing that one record shows. Audit requests stay in a table until a few of them matter."""

    kind: Kind
    channel: Channel
    claim: Claim
    source: str
    line: int | None
    text: str
    time: float
    timed: bool = True  # if not, `time` only keeps the record in its order
    precision: float = 0.0
    subject: ObjectRef | None = None
    error: str = ""
    holder: str | None = None  # the identity that the record names as leader; empty after a release
    timings: Timings | None = None
    library: str = ""  # whose words these are
    fatal: bool = False  # logged at the level that ends a process
    took: float = 0.0
    # Requests only.
    audit_id: str | None = None
    verb: str = ""
    code: int = 0
    version: int | None = None  # the resourceVersion that the writer started from

    @property
    def audited(self) -> bool:
        return self.channel is Channel.AUDIT

    @property
    def when(self) -> datetime | None:
        return moment(self.time) if self.timed else None

    @property
    def sent(self) -> float:
        return self.time - self.took

    @property
    def order(self) -> tuple[float, int, str]:
        return self.time, self.line or 0, self.source


def dumped(source: str, text: str, line: int | None = None, time: float | None = None) -> Observation:
    """A dumped object as a witness. Most show a state, and so have no time."""
    return Observation(
        kind=Kind.LOGGED,
        channel=Channel.DUMP,
        claim=Claim(),
        source=source,
        line=line,
        text=text,
        time=time or 0.0,
        timed=time is not None,
        precision=1.0,
    )
