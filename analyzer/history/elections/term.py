"""One holder's time with a lock."""

from dataclasses import dataclass, field
from enum import StrEnum

from analyzer.history.actors.actor import Actor, Run
from analyzer.history.elections.streaks import Streak
from analyzer.model.observation import Channel, Observation
from analyzer.parsers.errors import Cause


class End(StrEnum):
    OPEN = "still leading"
    LOST = "lost"
    PREEMPTED = "preempted"
    SHUTDOWN = "shut down"
    RELEASED = "released"
    EXITED = "exited"
    UNSEEN = "unknown"


@dataclass(eq=False)
class Term:
    run: Run
    began: Observation
    start_seen: bool
    names: dict[Run, None] = field(default_factory=dict)  # every run that some source attributes it to
    channels: set[Channel] = field(default_factory=set)
    identity: str | None = None
    renewals: Streak | None = None  # the last streak of them, from the best source
    confirmed: Observation | None = None  # a dumped record that names it
    release: Observation | None = None
    # `endings` sets the rest.
    ended_by: End = End.OPEN
    ending: Observation | None = None
    held_until: float | None = None  # gaps are measured from here
    until: float = 0.0  # the last moment at which it is known to lead
    release_failure: Observation | None = None
    failures: list[Streak] = field(default_factory=list)  # after its last good renewal
    cause: Cause = Cause.UNKNOWN  # of a loss

    @property
    def actor(self) -> Actor:
        return self.run.actor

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

    @property
    def followed(self) -> bool:
        """Every renewal is on record, so that their end is the term's."""
        renewals = self.renewals
        if not (renewals and renewals.logged):
            return bool(renewals and (renewals.audited or renewals.watched))
        # A log shows them at a high verbosity, which may have been lowered since.
        to_the_end = renewals.run.lines[-1].time - renewals.last.time < self.run.timings.longest_struggle
        return renewals.last.timed and (to_the_end or self.run.library.does("logs_every_renewal"))

    @property
    def is_hearsay(self) -> bool:
        """Only Events or a dump tell of it, and Events get lost."""
        return not (self.followed or self.run.lines)

    def covers(self, time: float, leeway: float = 0.0) -> bool:
        return (not self.start_seen or self.began.sent - leeway <= time) and time <= self.until + leeway
