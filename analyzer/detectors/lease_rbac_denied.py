import re
from collections import defaultdict
from collections.abc import Iterator

from analyzer.detectors.support.elections import attempts, lasts
from analyzer.detectors.support.findings import finding
from analyzer.detectors.support.rbac import Request, manifest, near_miss
from analyzer.history.elections.causes import Cause, cause_of
from analyzer.history.elections.locks import FAILURES, End, Lock, Streak
from analyzer.history.history import History
from analyzer.model.observation import Kind
from analyzer.model.prose import count, duration, q
from analyzer.model.report import Finding
from analyzer.model.rule import Rule

_DENIAL = re.compile(
    r'User "(?P<user>[^"]+)" cannot (?P<verb>\w+) (?:resource ")?(?P<resource>\w+)'
    r'(?:.*?namespace "(?P<namespace>[^"]+)")?'
)
_COLD_CACHE = re.compile(r'clusterrole\.rbac\.authorization\.k8s\.io "system:[^"]*" not found')
_LONGEST_POLL = 140


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report each spell of denials on a lock, with the mistake in the Roles and the RBAC that mends it."""
    for lock in history.locks:
        for request, denials in _spells(lock):
            first, last = denials[0].first, max((s.last for s in denials), key=lambda seen: seen.time)
            cost = _cost(lock, denials)
            starting = all(_COLD_CACHE.search(s.first.error) for s in denials) and last.time - first.time < 120
            serious = bool(cost) or (not starting and _persists(denials, rule["seconds"]))
            miss = near_miss(request, history.inventory)
            how_long = f" in {duration(last.time - first.time)}" if last.time - first.time > 0.01 else ""
            yield finding(
                history,
                rule,
                summary=f"{q(request.user or first.actor)} may not {request.verb} {request.resource} {lock.phrase}: "
                f"{count(attempts(denials), 'request was', 'requests were')} denied{how_long}.",
                reasons=(
                    miss.explanation
                    if serious
                    else "A denial this brief is usual while an API server loads its RBAC cache.",
                ),
                cause=miss.cause if serious else None,
                cost=cost or ("No candidate could lead while it lasted." if serious and not lock.terms else ""),
                fix=f"Apply the Role and RoleBinding below, which grant get, create and update on {request.resource} "
                "in "
                f"{q(request.namespace)}. The pods need no restart."
                if serious and request.user and request.namespace
                else "Grant its account get, create and update on the lock."
                if serious
                else "Nothing, unless it lasts.",
                manifest=manifest(request, lock.resources | {request.resource})
                if serious and request.user and request.namespace
                else None,
                harmless=not serious,
                proven=True,
                basis="The API server's own refusal is on record.",
                actors=[streak.actor for streak in denials],
                locks=[lock],
                span=(first.time, last.time),
                witnesses=[
                    (first, f"{q(first.actor)} is denied {request.verb} on {lock.phrase}"),
                    *((s.first, "") for s in denials[1:2] if s.audited != denials[0].audited),
                    (last, f"{q(last.actor)} is still denied"),
                    (miss.role if serious else None, "The rule that comes closest"),
                ],
            )


def _spells(lock: Lock) -> Iterator[tuple[Request, list[Streak]]]:
    by_user: dict[str, list[tuple[Request, list[Streak]]]] = defaultdict(list)
    for streak in lock.streaks:
        if streak.kind in FAILURES and streak.cause is Cause.RBAC:
            request = _request(streak, lock)
            spells = by_user[request.user]
            if spells and streak.first.time - max(s.last.time for s in spells[-1][1][-50:]) < _LONGEST_POLL:
                spells[-1][1].append(streak)
            else:
                spells.append((request, [streak]))
    return (spell for spells in by_user.values() for spell in spells)


def _request(streak: Streak, lock: Lock) -> Request:
    seen = streak.first
    said = found.groupdict() if (found := _DENIAL.search(seen.error)) else {}
    resource = said.get("resource") or (seen.subject and seen.subject.resource) or "leases"
    namespace = said.get("namespace") or lock.namespace
    return Request(
        said.get("user") or seen.actor.user, said.get("verb") or seen.verb or "get", resource, namespace, lock.name
    )


def _persists(denials: list[Streak], seconds: float) -> bool:
    """Single denials with successes between them are not one long denial."""
    audited = [streak for streak in denials if streak.audited]
    if audited and attempts(denials) == len(audited) < 3:
        return False
    return lasts(denials[0].first.time, max(streak.last.time for streak in denials), attempts(denials), seconds)


def _cost(lock: Lock, denials: list[Streak]) -> str:
    for term in lock.terms:
        if (
            term.ended_by is End.LOST
            and term.cause is Cause.RBAC
            and any(streak in denials for streak in term.failures)
        ):
            return f"It cost {q(term.actor)} its leadership."
        refused = term.release_failure
        if refused and cause_of(refused) is Cause.RBAC and any(streak.first is refused for streak in denials):
            return f"It kept {q(term.actor)} from releasing the lock."
    fatal = any(streak.first.for_life and streak.kind is Kind.FAILED for streak in denials)
    return "Leader-for-life gives up at the first denial." if fatal else ""
