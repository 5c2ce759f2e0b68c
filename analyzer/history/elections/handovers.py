"""Measures the time between terms, but only where the input shows that nobody led in it."""

from collections.abc import Iterator

from analyzer.history.actors.cast import Cast
from analyzer.history.audit.holes import AuditSpan
from analyzer.history.elections.lock_traffic import VersionClock
from analyzer.history.elections.locks import End, Handover, Lock, Wait
from analyzer.history.elections.releases import judge_release
from analyzer.model.observation import Kind
from analyzer.model.times import UNTIMED_BEFORE

_LONGEST_RESTART = 330  # the kubelet's longest back-off, and time to start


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
            handover.release = judge_release(handover, lock)
            yield handover


def _still_waiting(lock: Lock, since: float) -> Wait | None:
    waits = [wait for wait in lock.waits if not wait.won and wait.last.time > since and (wait.ongoing or wait.failures)]
    return max(waits, key=_waited_until, default=None)


def _waited_until(wait: Wait | None) -> float:
    return wait.last.time if wait else 0.0


def _is_seen_whole(handover: Handover, lock: Lock, cast: Cast, audit: AuditSpan | None, clock: VersionClock) -> bool:
    old, new, wait, renewal = handover.old, handover.new, handover.wait, handover.old.last_renewal
    uninstalled = old.release and old.release.verb == "delete" and not (wait and wait.first.time < handover.start)
    start_seen = not new or new.start_seen or (new.audited and renewal and renewal.source == new.began.source)
    if uninstalled or not start_seen or _names_a_third_holder(handover, lock, cast):
        return False
    if not (audit and renewal and old.audited and (new.audited if new else wait and wait.last.code)):
        return _is_credible(handover, lock, audited=False)
    if audit.hides(renewal.source, handover.start, handover.end):
        logged = old.ending and not old.ending.code and old.ended_by is not End.UNSEEN and new and new.process
        return bool(logged) and _is_credible(handover, lock, audited=False)
    # A request that failed may have been stored all the same.
    if new and new.began.version and not (old.failures or old.release_failure):
        unseen_write = clock.issued_after(new.began.version, (old.release or renewal).time + 1)
        if unseen_write is not None:
            return not unseen_write
    return _is_credible(handover, lock, audited=True)


def _names_a_third_holder(handover: Handover, lock: Lock, cast: Cast) -> bool:
    polls = (
        s.first for s in lock.streaks if s.kind is Kind.POLLED and handover.start < s.first.time < handover.end - 1
    )
    holders = (cast.holder(poll.holder, lock.namespace) for poll in polls if poll.holder)
    return bool(handover.old.actor.pod) and any(holder.pod and holder not in handover.actors for holder in holders)


def _is_credible(handover: Handover, lock: Lock, audited: bool) -> bool:
    """Whether a restart and an expiry can account for the whole time."""
    new, wait = handover.new, handover.wait
    if lock.for_life:
        return bool(new) and handover.seconds < _LONGEST_RESTART
    if not wait:
        return audited or handover.seconds <= lock.longest_wait
    if not (new or wait.last.code or wait.failures):
        return False  # a silent standby cannot tell us whether someone else took over
    # A candidate counts the lease from its first successful read.
    counting = max(handover.start, wait.latest_start.time, *(streak.last.time for streak in wait.failures))
    longest = lock.longest_wait if new else min(lock.longest_wait, lock.usual_wait)
    return handover.end - counting <= longest and (audited or wait.first.time - handover.start <= _LONGEST_RESTART)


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
