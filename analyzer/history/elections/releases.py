"""Tells whether an old leader released its lock, from the best evidence there is."""

from dataclasses import dataclass

from analyzer.history.elections.streaks import Streak
from analyzer.history.elections.term import End, Term
from analyzer.history.elections.waits import Wait
from analyzer.model.observation import Kind, Observation
from analyzer.model.prose import duration
from analyzer.model.timings import DEFAULT_TIMINGS, Timings


@dataclass(frozen=True)
class Release:
    happened: bool
    reason: str
    witness: Observation


def judge_release(old: Term, new: Term | None, wait: Wait | None, reads_audited: bool) -> Release | None:
    """None where the input cannot tell."""
    if old.release:
        return Release(True, "the release is on record", old.release)
    if old.release_failure:
        return Release(False, "its attempt to release failed", old.release_failure)
    if old.is_hearsay or old.held_until is None:
        return None
    if old.audited and old.renewals and reads_audited:
        return _by_polls(old, old.renewals, new, wait)
    if old.followed and old.renewals and not old.renewals.logged:
        return _by_beat(old, old.renewals, new)
    return _by_logs(old, old.held_until, new, wait) if wait and new else None


def _by_polls(old: Term, renewals: Streak, new: Term | None, wait: Wait | None) -> Release | None:
    last_write = renewals.last
    polls = [s.last for s in (wait.streaks if wait else ()) if s.kind is Kind.POLLED and s.last.code == 200]
    if vain := [poll for poll in polls if poll.sent > last_write.time]:
        return Release(False, "the successor polled in vain after the old leader's last write", vain[-1])
    if not new or (wait and wait.failures) or old.failures or last_write.holder:
        return None
    if new.actor is old.actor and not renewals.ends_off_beat:  # under the same identity, a restart need not wait
        return None
    beat = ", which was off the renewal beat" if renewals.ends_off_beat else ""
    return Release(True, f"the successor won at its first poll after the old leader's last write{beat}", last_write)


def _by_beat(old: Term, renewals: Streak, new: Term | None) -> Release | None:
    last_write, timings = renewals.last, old.run.timings
    if not last_write.holder:
        off_beat = Release(True, "the old leader's last write was off the renewal beat", last_write)
        return off_beat if renewals.ends_off_beat else None
    lease = timings.likely_lease
    expired = new and lease and lease <= new.start - last_write.sent <= timings.longest_wait
    return Release(False, "the old leader's last write still names it as the holder", last_write) if expired else None


def _by_logs(old: Term, stopped: float, new: Term, wait: Wait) -> Release | None:
    began, timings = wait.first, new.run.timings
    waited = new.start - max(began.time, stopped)
    took = duration(waited)
    if any(streak.last.time > stopped for streak in wait.failures):
        return None
    if began.kind is Kind.CAMPAIGNED and began.time >= stopped - began.precision:
        if waited < DEFAULT_TIMINGS.slowest.retry + began.precision:
            return Release(True, "the successor won at its first poll", began) if new.actor is not old.actor else None
        return Release(False, f"the successor, which started later, had to wait {took}", began)
    if timings.retry or timings.deadline:
        quick = waited <= timings.longest_poll
        return Release(quick, f"the successor took {took}, {'within' if quick else 'longer than'} one poll", began)
    library = old.run.library
    if old.ended_by is End.SHUTDOWN and library.releases == "always" and waited <= timings.longest_poll:
        return Release(True, f"{library.name} releases at a clean shutdown, and the successor took {took}", began)
    if _looks_like_expiry(waited, timings) or old.ended_by is End.EXITED or library.releases == "never":
        return Release(False, f"the waiting successor took {took}, as it does when a lease has to expire", began)
    return None


def _looks_like_expiry(waited: float, timings: Timings) -> bool:
    """With the default timings, or longer than any likely poll. The last renewal was up to a period before the stop."""
    default = DEFAULT_TIMINGS.slowest
    return default.lease - default.retry <= waited <= DEFAULT_TIMINGS.expiry_wait or waited > timings.longest_poll
