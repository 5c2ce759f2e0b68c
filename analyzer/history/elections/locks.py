"""A lock's story: streaks of requests, terms, waits and handovers."""

from dataclasses import dataclass, field
from enum import StrEnum

from analyzer.history.actors.processes import Process
from analyzer.history.elections.causes import Cause, cause_of
from analyzer.model.identity import Actor
from analyzer.model.observation import Kind, Observation
from analyzer.model.prose import q

FAILURES = (Kind.DENIED, Kind.FAILED, Kind.RENEWAL_FAILED, Kind.RELEASE_FAILED)
# The usual pairs of retry period and lease duration, in seconds.
_USUAL_DURATION = {2: 15, 5: 15, 7.5: 30, 10: 60, 15: 60, 26: 137, 60: 270}
POLL_JITTER = 2.2  # a standby polls every 1 to 2.2 retry periods


@dataclass(eq=False)
class Streak:
    """Like requests on one lock by one actor, in a row. A log line is a streak of one."""

    kind: Kind
    first: Observation
    last: Observation
    count: int = 1
    opens: bool = False  # begins as an acquisition does: a create, or two writes at once
    period: float | None = None
    ends_off_beat: bool = False
    process: Process | None = None

    @property
    def actor(self) -> Actor:
        return self.first.actor

    @property
    def audited(self) -> bool:
        return self.first.code != 0

    @property
    def cause(self) -> Cause:
        return cause_of(self.first)

    @property
    def is_failure(self) -> bool:
        """Losing a race for the lock is how elections work."""
        return self.kind in FAILURES and self.cause not in (Cause.RIVAL, Cause.CANCELED)


class End(StrEnum):
    OPEN = "still leading"
    LOST = "lost"
    SHUTDOWN = "shut down"
    RELEASED = "released"
    EXITED = "exited"
    UNSEEN = "unknown"


@dataclass(eq=False)
class Term:
    actor: Actor
    began: Observation
    start_seen: bool
    process: Process | None = None
    identity: str | None = None
    renewals: Streak | None = None  # the last streak of them
    ended_by: End = End.OPEN
    ending: Observation | None = None
    held_until: float | None = None  # gaps are measured from here
    until: float = 0.0  # the last moment at which it is known to lead
    release: Observation | None = None
    release_failure: Observation | None = None
    failures: list[Streak] = field(default_factory=list)  # after its last good renewal
    cause: Cause = Cause.UNKNOWN  # of a loss

    @property
    def start(self) -> float:
        return self.began.time

    @property
    def last_renewal(self) -> Observation | None:
        return self.renewals.last if self.renewals else None

    @property
    def renewed(self) -> float:
        """When it last wrote the lock, as far as is known."""
        return self.renewals.last.sent if self.renewals else self.start

    @property
    def audited(self) -> bool:
        return bool(self.renewals and self.renewals.audited)

    def covers(self, time: float, slack: float = 0.0) -> bool:
        return (not self.start_seen or self.began.sent - slack <= time) and time <= self.until + slack


@dataclass(eq=False)
class Wait:
    """One candidate's time without the lock."""

    actor: Actor
    streaks: list[Streak]
    until: float
    won: Term | None
    ongoing: bool  # at the end of all that is known of it

    @property
    def first(self) -> Observation:
        return self.streaks[0].first

    @property
    def last(self) -> Observation:
        return max((streak.last for streak in self.streaks), key=lambda seen: seen.order)

    @property
    def latest_start(self) -> Observation:
        """A restart begins the wait for expiry anew."""
        return next((s.first for s in reversed(self.streaks) if s.kind is Kind.CAMPAIGNED), self.first)

    @property
    def failures(self) -> list[Streak]:
        return [streak for streak in self.streaks if streak.is_failure]


@dataclass(frozen=True)
class Release:
    happened: bool
    reason: str
    witness: Observation


@dataclass(eq=False)
class Handover:
    """From the end of one term to the next acquisition, with nothing unseen between them."""

    old: Term
    new: Term | None  # None: a candidate still waits when the input ends
    wait: Wait | None
    start: float
    end: float
    reads_audited: bool  # so that the absence of polls means something
    release: Release | None = None

    @property
    def released(self) -> bool | None:
        return self.release.happened if self.release else None

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def is_hearsay(self) -> bool:
        """Only Events tell of the old leader, and Events get lost."""
        return not (self.old.audited or self.old.process)

    @property
    def actors(self) -> list[Actor]:
        successor = self.new or self.wait
        return [self.old.actor, *([successor.actor] if successor else [])]


@dataclass(eq=False)
class Overlap:
    """An old leader acts after its successor has acquired."""

    old: Term
    new: Term
    last_act: Observation
    writes: int


@dataclass(eq=False)
class Lock:
    namespace: str
    name: str  # empty where no line names it
    resources: set[str] = field(default_factory=set)
    for_life: bool = False
    streaks: list[Streak] = field(default_factory=list)
    records: list[Observation] = field(default_factory=list)  # from Events and dumped lock objects
    lease_duration: float | None = None
    retry_period: float | None = None
    terms: list[Term] = field(default_factory=list)
    waits: list[Wait] = field(default_factory=list)
    handovers: list[Handover] = field(default_factory=list)
    overlaps: list[Overlap] = field(default_factory=list)

    @property
    def path(self) -> str | None:
        return "/".join(filter(None, [self.namespace, self.name])) if self.name else None

    @property
    def phrase(self) -> str:
        if self.path:
            return q(self.path)
        return "its leader-for-life lock" if self.for_life else "its lock"

    @property
    def candidates(self) -> list[Actor]:
        return list(dict.fromkeys([*(term.actor for term in self.terms), *(wait.actor for wait in self.waits)]))

    def streaks_by_actor(self) -> dict[Actor, list[Streak]]:
        found: dict[Actor, list[Streak]] = {}
        for streak in self.streaks:
            found.setdefault(streak.actor, []).append(streak)
        return found

    @property
    def period_or_slow(self) -> float:
        """Where the retry period is unknown, assuming OpenShift's slow one raises no false alarm."""
        return self.retry_period or 26

    @property
    def likely_duration(self) -> float | None:
        period = self.retry_period or 0
        usual = (duration for known, duration in _USUAL_DURATION.items() if abs(period - known) < 0.1 * known)
        return self.lease_duration or next(usual, None)

    @property
    def usual_wait(self) -> float:
        """From the last renewal to a takeover at expiry, at most."""
        return (self.likely_duration or 137) + 2 * POLL_JITTER * self.period_or_slow + 1

    @property
    def longest_wait(self) -> float:
        """A candidate that polls for longer than this is waiting on a live holder that the input does not show."""
        if self.retry_period is None:
            return 2 * self.lease_duration + 5 if self.lease_duration else 255.0
        duration = self.lease_duration or max(self.likely_duration or 0, 8 * self.retry_period, 60)
        return duration + 2 * POLL_JITTER * self.retry_period + 5
