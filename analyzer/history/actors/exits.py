"""How a run ended, from its container's status, its Events and its last lines."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from analyzer.history.clock import CLOCK_TOLERANCE
from analyzer.model.observation import Channel, Kind, Observation

if TYPE_CHECKING:
    from analyzer.history.actors.actor import Run

GRACE_PERIOD = 30.0  # the kubelet's default, from SIGTERM to SIGKILL
LONGEST_SHUTDOWN = GRACE_PERIOD + 120  # OpenShift's cluster-version operator drains for two minutes
_SIGKILL, _SIGTERM = 137, 143
LAST_WORDS = 2.0  # seconds before the end of a log


class Reason(StrEnum):
    """The values complete "It …"."""

    SHUTDOWN = "shut down"
    CHOSEN = "restarted itself"
    ELECTION = "exited when its election ended"
    FATAL = "exited on an error"
    OOM = "was killed for lack of memory"
    LIVENESS = "was killed for failing its liveness probe"
    KILLED = "was killed"
    UNKNOWN = "ended"


@dataclass(frozen=True)
class Exit:
    reason: Reason
    time: float | None  # of the end itself, where that is on record
    witness: Observation | None
    code: int | None = None

    @property
    def no_sooner_than(self) -> float:
        return self.time or (self.witness.time if self.witness and self.witness.channel is not Channel.DUMP else 0.0)

    @property
    def is_orderly(self) -> bool:
        """It had the chance to release its lock."""
        return self.reason in (Reason.SHUTDOWN, Reason.CHOSEN)


def find_exit(run: "Run", was_followed: bool) -> Exit | None:
    """None while it runs. `was_followed` says that its container is known to have started again."""
    if not (run.lines or run.life or run.actor.events or was_followed):
        return None
    code, ended = (run.life.exit_code, _finished(run)) if run.life else (None, None)
    reason, witness = _told_reason(run, ended) or (_reason_for(code), None)
    if run.life and run.life.reason == "OOMKilled":
        reason, witness = Reason.OOM, None
    over = was_followed or code is not None or run.origin.run == "previous"
    if not (over or (witness and reason is not Reason.ELECTION)):
        return None
    if ended is None and run.last and reason in (Reason.ELECTION, Reason.FATAL) and witness:
        ended = run.last.time
    status = run.actor.pod_status
    return Exit(reason, ended, witness or (status.witness if status and code is not None else None), code)


def _finished(run: "Run") -> float | None:
    """The kubelet's whole second, unless the log's clock contradicts it."""
    end = run.life.end if run.life else None
    if end is None or not run.last:
        return end
    return max(end, run.last.time) if run.last.time - 2 * CLOCK_TOLERANCE <= end <= run.until + 1 else None


def _told_reason(run: "Run", ended: float | None) -> tuple[Reason, Observation] | None:
    if probe := _liveness_kill(run, ended):
        return Reason.LIVENESS, probe
    final = [line for line in run.lines[-20:] if run.lines[-1].time - line.time < LAST_WORDS]
    lost = next((line for line in final if line.kind is Kind.LOST), None)
    if run.stopping and not (lost and lost.order < run.stopping.order):
        chosen = run.of(Kind.RESTARTING)
        return (Reason.CHOSEN, chosen[-1]) if chosen else (Reason.SHUTDOWN, run.stopping)
    if farewell := lost or next((line for line in final if line.kind is Kind.ELECTOR_EXITED), None):
        return Reason.ELECTION, farewell
    if fatal := next((line for line in reversed(final) if line.kind is Kind.CRASHED or line.fatal), None):
        return Reason.FATAL, fatal
    if told_to_stop := _events(run, Kind.CONTAINER_STOPPED, ended):
        return Reason.SHUTDOWN, told_to_stop[0]
    failed = run.life and _reason_for(run.life.exit_code) is Reason.FATAL
    last_error = next((line for line in reversed(final) if line.error), None)
    at_the_end = last_error and ended and ended - last_error.time < LAST_WORDS
    return (Reason.FATAL, last_error) if failed and last_error and at_the_end else None


def _liveness_kill(run: "Run", ended: float | None) -> Observation | None:
    """An Event that repeats gives only its first and last time, and stands for the kills between them too."""
    kills = run.actor.events_of(Kind.NOT_ALIVE)
    between = kills and kills[0].time < run.since and run.until < kills[-1].time
    return next(iter(_events(run, Kind.NOT_ALIVE, ended) or (kills if between else ())), None)


def _events(run: "Run", kind: Kind, ended: float | None) -> list[Observation]:
    """Those that the run did not outlive."""
    alive = ended or (run.last.time if run.last else run.since)
    since = max(run.since, alive - LONGEST_SHUTDOWN)
    return [event for event in run.actor.events_of(kind) if since <= event.time < run.until]


def _reason_for(code: int | None) -> Reason:
    if code is None:
        return Reason.UNKNOWN
    return {0: Reason.SHUTDOWN, _SIGTERM: Reason.SHUTDOWN, _SIGKILL: Reason.KILLED}.get(code, Reason.FATAL)
