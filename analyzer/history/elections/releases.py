"""Tells whether an old leader released its lock, from the best evidence there is."""

from analyzer.history.elections.locks import POLL_JITTER, End, Handover, Lock, Release, Streak, Wait
from analyzer.model.observation import Kind
from analyzer.model.prose import duration

_DEFAULT_EXPIRY = (13.0, 24.0)  # after a shutdown line, with the usual 15 s lease and 2 s period
_LONGEST_USUAL_POLL = 60.0


def judge_release(handover: Handover, lock: Lock) -> Release | None:
    """None where the input cannot tell."""
    old = handover.old
    if old.release:
        return Release(True, "the release is on record", old.release)
    if old.release_failure:
        return Release(False, "its attempt to release failed", old.release_failure)
    if lock.for_life or handover.is_hearsay:
        return None
    if old.audited and old.renewals:
        return _by_polls(handover, old.renewals) if handover.reads_audited else _by_beat(handover, old.renewals, lock)
    return _by_logs(handover, handover.wait, lock) if handover.wait and handover.new else None


def _by_polls(handover: Handover, renewals: Streak) -> Release | None:
    wait, last_write = handover.wait, renewals.last
    polls = [s.last for s in (wait.streaks if wait else ()) if s.kind is Kind.POLLED and s.last.code == 200]
    if vain := [poll for poll in polls if poll.sent > last_write.time]:
        return Release(False, "the successor polled in vain after the old leader's last write", vain[-1])
    if not handover.new or (wait and wait.failures) or last_write.holder:
        return None
    beat = ", which was off the renewal beat" if renewals.ends_off_beat else ""
    return Release(True, f"the successor won at its first poll after the old leader's last write{beat}", last_write)


def _by_beat(handover: Handover, renewals: Streak, lock: Lock) -> Release | None:
    last_write, lease = renewals.last, lock.likely_duration
    if not last_write.holder:
        off_beat = Release(True, "the old leader's last write was off the renewal beat", last_write)
        return off_beat if renewals.ends_off_beat else None
    expired = handover.new and lease and lease <= handover.seconds <= lock.longest_wait
    return Release(False, "the old leader's last write still names it as the holder", last_write) if expired else None


def _by_logs(handover: Handover, wait: Wait, lock: Lock) -> Release | None:
    began = wait.latest_start
    waited = handover.end - max(began.time, handover.start)
    took = duration(waited)
    if any(streak.last.time > handover.start for streak in wait.failures):
        return None
    if began.kind is Kind.CAMPAIGNED and began.time >= handover.start - began.precision:
        if waited < 2 + began.precision:
            return Release(True, "the successor won at its first poll", began)
        return Release(False, f"the successor, which started later, had to wait {took}", began)
    if lock.retry_period and lock.lease_duration:
        quick = waited <= POLL_JITTER * lock.retry_period + 2
        return Release(quick, f"the successor took {took}, {'within' if quick else 'longer than'} one poll", began)
    like_expiry = _DEFAULT_EXPIRY[0] <= waited <= _DEFAULT_EXPIRY[1] or waited > _LONGEST_USUAL_POLL
    if like_expiry or handover.old.ended_by is End.EXITED:
        return Release(False, f"the waiting successor took {took}, as it does when a lease has to expire", began)
    return None
