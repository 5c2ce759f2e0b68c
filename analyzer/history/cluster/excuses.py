"""Which planned work explains a disruption. Whether it healed, and whose fault the rest is, is judged later."""

from collections.abc import Sequence

from analyzer.history.actors.actor import Actor
from analyzer.history.actors.exits import Reason
from analyzer.history.cluster.cluster import Cluster
from analyzer.history.cluster.episodes import Episode, What
from analyzer.history.elections.causes import UNREACHABLE, cause_of
from analyzer.history.elections.handovers import LONGEST_RESTART
from analyzer.history.elections.term import End, Term
from analyzer.model.observation import Kind, Observation
from analyzer.model.prose import capital, q
from analyzer.model.report import Expected
from analyzer.parsers.errors import Cause, Sign, read_error

# What a control plane that is being rebuilt does to its clients.
_SHAKEN = (Cause.NO_CONNECTION, Cause.TIMEOUT, Cause.CERTIFICATE, Cause.UNAUTHORIZED, Cause.CANCELED, Cause.UNKNOWN)


def excuse_outage(cluster: Cluster, failures: Sequence[Observation], start: float, end: float) -> Expected | None:
    """With several API servers, restarting one is no reason for everyone to fail."""
    if not _is_shaken(failures):
        return None
    troubles = cluster.troubles(start, end)
    only_restarted = cluster.has_one_server and all(t.planned for t in troubles if t.what is What.SERVER_RESTART)
    restart = next((t for t in troubles if t.what is What.SERVER_RESTART and t.start <= start and only_restarted), None)
    return _by_work(cluster, start) or _by_restart(restart)


def excuse_failures(cluster: Cluster, actor: Actor, failures: Sequence[Observation]) -> Expected | None:
    if not (failures and _is_shaken(failures)):
        return None
    start, end = min(failure.sent for failure in failures), max(failure.time for failure in failures)
    troubles = cluster.troubles_of(actor, failures, start, end)
    restart = next((trouble for trouble in troubles if trouble.planned and trouble.what is not What.BOOTSTRAP), None)
    return _by_work(cluster, start) or _by_restart(restart)


def excuse_ending(cluster: Cluster, term: Term) -> Expected | None:
    """How an operator hands over its lock is its own affair. The platform's own components are restarted by design."""
    if term.ended_by is End.LOST:
        if term.cause is Cause.PAUSE or not term.ending:
            return None
        return excuse_failures(cluster, term.actor, [streak.first for streak in term.failures] or [term.ending])
    exit, ended = term.run.exit, term.held_until or term.until
    if exit and exit.reason is Reason.FATAL and exit.witness and read_error(exit.witness.error).cause in UNREACHABLE:
        return excuse_failures(cluster, term.actor, [exit.witness])
    if not term.actor.is_platform or (exit and exit.reason is Reason.OOM) or term.run.of(Kind.CRASHED):
        return None
    if work := _by_work(cluster, ended):
        return work
    if exit and not exit.is_orderly and exit.reason is not Reason.UNKNOWN:
        return None
    if exit and exit.reason is Reason.CHOSEN:
        return Expected("restart", f"{q(term.actor)} restarted itself on purpose, for a changed file.")
    rolling = any(t.what is What.SERVER_RESTART for t in cluster.troubles(ended - LONGEST_RESTART, ended))
    if term.actor.is_stock and ((exit and exit.is_orderly) or rolling):
        return Expected("restart", f"The control plane's own {q(term.actor)} was being restarted.")
    return None


def _is_shaken(failures: Sequence[Observation]) -> bool:
    """A deadline that runs out inside the rate limiter is a timeout."""
    causes = [cause_of(f) for f in failures if Sign.SERVER_THROTTLED not in read_error(f.error).signs and f.code != 429]
    return 2 * sum(cause in (*_SHAKEN, Cause.THROTTLED) for cause in causes) >= len(failures)


def _by_work(cluster: Cluster, time: float) -> Expected | None:
    work = cluster.work_at(time)
    return Expected(work.what.value, f"It happened during {work.summary}.") if work else None


def _by_restart(restart: Episode | None) -> Expected | None:
    return Expected("restart", f"{capital(restart.summary)}.") if restart else None
