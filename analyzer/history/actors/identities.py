"""Without pod names in the audit log, a lock's traffic tells which addresses and logs are one actor's."""

from itertools import pairwise

from analyzer.history.actors.cast import Cast
from analyzer.history.elections.locks import Lock, Streak
from analyzer.model.observation import Kind

_CLOCK_SKEW = 0.75


def join_identities(lock: Lock, cast: Cast) -> None:
    logged = [s for s in lock.streaks if s.kind in (Kind.ACQUIRED, Kind.CAMPAIGNED)]
    audited = sorted((s for s in lock.streaks if s.audited), key=lambda s: s.first.order)
    if not all(s.actor.pod for s in (*logged, *audited)):
        renewals = [s for s in audited if s.kind is Kind.RENEWED]
        _by_beat(renewals, cast)
        _by_instant(logged, audited, renewals, cast)
        _by_holder(renewals, lock, cast)


def _by_beat(renewals: list[Streak], cast: Cast) -> None:
    """Behind a load balancer, one leader's renewals come from several addresses."""
    for old, new in pairwise(renewals):
        moved = not (old.actor.pod or new.actor.pod or new.opens) and old.actor.user == new.actor.user
        on_beat = old.period and abs(new.first.sent - old.last.time - old.period) < 0.15 * old.period
        if moved and (on_beat or (new.first.sent < old.last.sent and new.first.holder is None)):
            cast.merge(old.actor, new.actor)


def _by_instant(logged: list[Streak], audited: list[Streak], renewals: list[Streak], cast: Cast) -> None:
    """A log line and the request that it reports are at the same instant."""
    firsts = list({s.actor: s for s in reversed(audited)}.values())
    for line in sorted(logged, key=lambda s: s.kind is not Kind.ACQUIRED):
        writer = cast.resolve(line.actor)
        pool = [s for s in renewals if s.opens] if line.kind is Kind.ACQUIRED else firsts
        near = {
            cast.resolve(s.actor)
            for s in pool
            if -_CLOCK_SKEW < s.first.sent - line.first.time < _CLOCK_SKEW + line.first.precision
        }
        taken = {cast.resolve(s.actor) for s in logged}
        free = [actor for actor in near - taken if not (actor.pod and writer.pod)]
        if len(free) == 1 and not writer.user:
            cast.merge(writer, free[0])


def _by_holder(renewals: list[Streak], lock: Lock, cast: Cast) -> None:
    for streak in renewals:
        holder = cast.holder(streak.first.holder or "", lock.namespace)
        if holder.pod and not holder.user and not cast.resolve(streak.actor).pod:
            cast.merge(holder, streak.actor)
