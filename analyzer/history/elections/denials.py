"""Gathers the refusals of one account's requests on locks into spells, and says whether each is over."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from analyzer.history.elections.lock import Lock
from analyzer.history.elections.streaks import FAILURES, Streak, last_record
from analyzer.history.elections.term import End, Term
from analyzer.history.surroundings import Surroundings
from analyzer.model.observation import Kind, Observation
from analyzer.model.report import Status
from analyzer.model.timings import SLOWEST_TIMINGS
from analyzer.parsers.errors import ApiError, Cause, Sign, read_error


@dataclass(frozen=True)
class Request:
    user: str
    verb: str
    resource: str
    namespace: str
    name: str

    @property
    def group(self) -> str:
        return group_of(self.resource)


@dataclass
class Denial:
    request: Request  # the first that was refused
    locks: list[Lock] = field(default_factory=list)
    streaks: list[Streak] = field(default_factory=list)

    @property
    def first(self) -> Observation:
        return self.streaks[0].first

    @property
    def last(self) -> Observation:
        return last_record(self.streaks)

    @property
    def error(self) -> ApiError:
        """The wordiest: some clients log only "Forbidden"."""
        return read_error(max((streak.first.error for streak in self.streaks[:20]), key=len))

    @property
    def is_from_cold_cache(self) -> bool:
        """An API server that has just started has not loaded its own roles yet."""
        cold = all(Sign.COLD_CACHE in read_error(streak.first.error).signs for streak in self.streaks)
        return cold and self.last.time - self.first.time < SLOWEST_TIMINGS.longest_poll

    @property
    def cost_a_term(self) -> Term | None:
        lost = (term for lock in self.locks for term in lock.terms if term.ended_by is End.LOST)
        return next((t for t in lost if t.cause is Cause.RBAC and not set(t.failures).isdisjoint(self.streaks)), None)

    @property
    def cost_a_release(self) -> Term | None:
        refused = {streak.first for streak in self.streaks}
        return next((term for lock in self.locks for term in lock.terms if term.release_failure in refused), None)

    def status(self, around: Surroundings) -> Status:
        """It is over if the same request later works, or if a candidate goes on for several polls without a word."""
        last, actors = self.last, {streak.actor for streak in self.streaks}
        reading = self.request.verb == "get"
        for streak in (streak for lock in self.locks for streak in lock.streaks if streak.last.order > last.order):
            same = streak.actor in actors or streak.actor.workload == self.streaks[0].actor.workload
            read_it = streak.kind is Kind.POLLED and (streak.audited or streak.first.holder)
            if same and (streak.kind in (Kind.ACQUIRED, Kind.RENEWED) or (reading and read_it)):
                return "recovered"
        final = max(self.streaks, key=lambda streak: streak.last.order)
        horizon = around.audit.end if final.audited and around.audit else around.horizon(final.run)
        if horizon - last.time > 2 * final.run.timings.longest_poll:
            return "recovered" if final.logged and not final.run.library.does("exits_on_error") else "unknown"
        return "ongoing" if len(self.streaks) > 1 or final.count > 1 else "unknown"


def group_of(resource: str) -> str:
    return "coordination.k8s.io" if resource == "leases" else ""


def find_denials(locks: Sequence[Lock]) -> Iterator[Denial]:
    """A workload's locks in one namespace are denied by one mistake."""
    refused = [(s, lock) for lock in locks for s in lock.streaks if s.kind in FAILURES and s.cause is Cause.RBAC]
    requests = {streak: _request(streak, lock) for streak, lock in refused}
    users = {lock: requests[streak].user for streak, lock in refused if requests[streak].user}
    spells: dict[tuple[str, str], list[Denial]] = defaultdict(list)
    latest: dict[tuple[str, str], float] = {}
    for streak, lock in sorted(refused, key=lambda pair: (pair[0].first.sent, pair[0].first.order)):
        request = requests[streak]
        key = request.user or users.get(lock) or streak.actor.workload, request.namespace
        if key not in latest or streak.first.time - latest[key] > SLOWEST_TIMINGS.longest_poll:
            spells[key].append(Denial(request))
        denial, latest[key] = spells[key][-1], max(latest.get(key, 0), streak.last.time)
        denial.request = denial.request if denial.request.user and denial.request.verb else request
        denial.streaks.append(streak)
        denial.locks = denial.locks if lock in denial.locks else sorted([*denial.locks, lock], key=lambda it: it.name)
    return (denial for own in spells.values() for denial in own)


def _request(streak: Streak, lock: Lock) -> Request:
    seen, said = streak.first, read_error(streak.first.error)
    resource = said.resource or (seen.subject and seen.subject.resource) or max(lock.resources, default="leases")
    user, namespace = said.user or seen.claim.user, said.namespace or lock.namespace or streak.actor.namespace
    if not user and (pod := streak.actor.pod_status) and pod.account:
        user = f"system:serviceaccount:{pod.namespace}:{pod.account}"
    return Request(user, said.verb or seen.verb, resource, namespace, lock.name)
