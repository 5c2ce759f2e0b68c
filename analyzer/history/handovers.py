"""Measures the time between terms, but only where the input shows that nobody led in it."""

from collections.abc import Iterator

from analyzer.history.cast import Cast
from analyzer.history.holes import AuditSpan
from analyzer.history.lock_traffic import VersionClock
from analyzer.history.locks import POLL_JITTER, End, Handover, Lock, Wait
from analyzer.model.observation import Kind
from analyzer.model.prose import duration
from analyzer.model.times import UNTIMED_BEFORE

_LONGEST_RESTART = 330  # the kubelet's longest back-off, and time to start
_DEFAULT_EXPIRY = (13.0, 24.0)  # after a shutdown line, with the usual 15 s lease and 2 s period


def find_handovers(
    lock: Lock, cast: Cast, audit: AuditSpan | None, clock: VersionClock, reads_audited: bool
) -> Iterator[Handover]:
    won = {id(wait.won): wait for wait in lock.waits if wait.won}
    held_by_another = 0.0
    for old, new in zip(lock.terms, [*lock.terms[1:], None], strict=False):
        start, covered = old.held_until, held_by_another
        held_by_another = max(held_by_another, old.until)
        if start is None or start < UNTIMED_BEFORE or covered > start + 1:
            continue
        wait = won.get(id(new)) if new else _still_waiting(lock, start)
        if not (new or wait):
            continue
        handover = Handover(old, new, wait, start, new.start if new else _waited_until(wait), reads_audited)
        if handover.seconds >= -1 and _is_seen_whole(handover, lock, cast, audit, clock):
            handover.end = max(handover.end, start)
            _judge_release(handover, lock)
            yield handover


def _still_waiting(lock: Lock, since: float) -> Wait | None:
    waits = [wait for wait in lock.waits if not wait.won and wait.last.time > since and (wait.ongoing or wait.failures)]
    return max(waits, key=_waited_until, default=None)


def _waited_until(wait: Wait | None) -> float:
    return wait.last.time if wait else 0.0


def _is_seen_whole(handover: Handover, lock: Lock, cast: Cast, audit: AuditSpan | None, clock: VersionClock) -> bool:
    old, new, wait, renewal = handover.old, handover.new, handover.wait, handover.old.last_renewal
    if old.release and old.release.verb == "delete" and not (wait and wait.first.time < handover.start):
        return False  # uninstalled
    if new and not new.start_seen and not (new.audited and renewal and renewal.source == new.began.source):
        return False
    holders = [
        s.first for s in lock.streaks if s.first.holder and s.kind is Kind.POLLED and s.first.time > handover.start
    ]
    for seen in (seen for seen in holders if seen.time < handover.end - 1):
        holder = cast.holder(seen.holder or "", lock.namespace)
        if holder.pod and holder not in handover.actors and old.actor.pod:
            return False
    logged = old.ending is not None and not old.ending.code and old.ended_by is not End.UNSEEN
    audited = bool(audit and old.audited and renewal and (new.audited if new else wait and wait.last.code))
    if audit and renewal and audited:
        if audit.hides(renewal.source, handover.start, handover.end):
            if not (logged and new and new.process):
                return False
            audited = False
        elif new and new.began.version and not (old.failures or old.release_failure):
            unseen_write = clock.issued_after(new.began.version, (old.release or renewal).time + 1)
            if unseen_write is not None:
                return not unseen_write
    if lock.for_life:
        return bool(new) and handover.seconds < _LONGEST_RESTART
    if not new and wait and not (wait.last.code or wait.failures):
        return False  # a silent standby cannot tell us whether someone else took over
    # With no takeover in sight, only the usual expiry is a credible wait.
    longest = lock.longest_wait if new else min(lock.longest_wait, lock.usual_wait)
    ready = max([handover.start, *(_ready_times(wait) if wait else [])]) if wait or not audited else handover.end
    absent = (wait.first.time if wait else handover.end) - handover.start
    return handover.end - ready <= longest and (audited or absent <= _LONGEST_RESTART)


def _ready_times(wait: Wait) -> list[float]:
    """A candidate counts the lease from its first successful read."""
    return [wait.latest_start.time, *(streak.last.time for streak in wait.failures)]


def _judge_release(handover: Handover, lock: Lock) -> None:
    old, wait = handover.old, handover.wait
    renewal = old.last_renewal
    if old.release:
        verdict = True, "the release is on record", old.release
    elif old.release_failure:
        verdict = False, "its attempt to release failed", old.release_failure
    elif lock.for_life:
        return
    elif old.audited and renewal and old.renewals and handover.reads_audited:
        polls = [s.last for s in (wait.streaks if wait else ()) if s.kind is Kind.POLLED and s.last.verb == "get"]
        vain = [poll for poll in polls if poll.sent > renewal.time and poll.code == 200]
        if vain:
            verdict = False, "the successor polled in vain after the old leader's last write", vain[-1]
        elif not handover.new or (wait and wait.failures) or renewal.holder:
            return
        else:
            beat = ", which was off the renewal beat" if old.renewals.ends_off_beat else ""
            verdict = True, f"the successor won at its first poll after the old leader's last write{beat}", renewal
    elif old.audited and renewal and old.renewals:
        if old.renewals.ends_off_beat and not renewal.holder:
            verdict = True, "the old leader's last write was off the renewal beat", renewal
        elif handover.new and (lock.likely_duration or 1e9) <= handover.seconds <= lock.longest_wait and renewal.holder:
            verdict = False, "the old leader's last write still names it as the holder", renewal
        else:
            return
    elif wait and handover.new and not handover.is_hearsay:
        _judge_from_logs(handover, wait, lock)
        return
    else:
        return
    handover.released, handover.reason, handover.witness = verdict


def _judge_from_logs(handover: Handover, wait: Wait, lock: Lock) -> None:
    began, period = wait.latest_start, lock.retry_period
    waited = handover.end - max(began.time, handover.start)
    if any(streak.last.time > handover.start for streak in wait.failures):
        return
    if began.kind is Kind.CAMPAIGNED and began.time >= handover.start - began.precision:
        handover.released = waited < 2 + began.precision
        lost_first_poll = f"the successor, which started later, had to wait {duration(waited)}"
        handover.reason = "the successor won at its first poll" if handover.released else lost_first_poll
    elif period and lock.lease_duration:
        handover.released = waited <= POLL_JITTER * period + 2
        within = "within" if handover.released else "longer than"
        handover.reason = f"the successor took {duration(waited)}, {within} one poll"
    elif handover.old.ended_by is End.EXITED or _DEFAULT_EXPIRY[0] <= waited <= _DEFAULT_EXPIRY[1] or waited > 60:
        handover.released = False
        handover.reason = f"the waiting successor took {duration(waited)}, as it does when a lease has to expire"
    handover.witness = began


def divide(handover: Handover, lock: Lock) -> dict[str, float]:
    """Share the gap among: no candidate running, failing requests, waiting for expiry, waiting for a poll."""
    wait, start, end = handover.wait, handover.start, handover.end
    if wait is None:
        return {"restart": end - start} if handover.new and handover.new.audited and handover.reads_audited else {}
    present = min(max(wait.latest_start.time, start), end)
    able = min(max([present, *(streak.last.time for streak in wait.failures)]), end)
    renewal = handover.old.last_renewal
    if handover.released or lock.for_life:
        expired = able
    else:
        polls = [s.last.time for s in wait.streaks if s.kind is Kind.POLLED and s.audited]
        counted_from = max(wait.latest_start.time, renewal.time) if renewal else able
        by_setting = counted_from + (lock.likely_duration or 1e9)
        expired = min(max([able, *polls, by_setting if by_setting <= end else 0 if polls else end]), end)
    waiting = "expiry" if handover.released is False or handover.old.ended_by is End.LOST else "expiry-or-poll"
    shares = {"restart": present - start, "errors": able - present, waiting: expired - able, "poll": end - expired}
    return {part: seconds for part, seconds in shares.items() if seconds >= 0.05}
