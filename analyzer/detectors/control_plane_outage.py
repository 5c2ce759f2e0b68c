from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from analyzer.detectors.support.findings import Witness, finding
from analyzer.history.elections.causes import IN_WORDS, Cause
from analyzer.history.elections.locks import End, Lock, Term
from analyzer.history.history import History
from analyzer.model.observation import Observation
from analyzer.model.prose import clock, count, duration, names, q
from analyzer.model.report import Finding
from analyzer.model.rule import Rule
from analyzer.model.times import UNTIMED_BEFORE

_OWN_FAULTS = (Cause.RBAC, Cause.PAUSE, Cause.RIVAL, Cause.INVALID, Cause.NO_NAMESPACE)


@dataclass(frozen=True)
class _Loss:
    lock: Lock
    term: Term
    ending: Observation

    @property
    def first_failure(self) -> Observation:
        return self.term.failures[0].first if self.term.failures else self.ending


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report each time that the leaders of unrelated locks fail together."""
    losses = [
        _Loss(lock, term, term.ending)
        for lock in history.locks
        for term in lock.terms
        if term.ended_by is End.LOST
        and term.ending
        and term.cause not in _OWN_FAULTS
        and term.ending.time > UNTIMED_BEFORE
    ]
    for chain in _chains(sorted(losses, key=lambda loss: loss.ending.order), rule["window_seconds"]):
        if _most_unrelated(history, chain, rule["window_seconds"], rule["locks"]):
            yield _finding(history, rule, chain)


def _chains(losses: list[_Loss], window: float) -> list[list[_Loss]]:
    """A loss joins the ones before it if its requests began to fail within a window of them."""
    chains: list[list[_Loss]] = []
    for loss in losses:
        chain = [loss]
        while chains and min(loss.first_failure.sent + window, loss.ending.time) - window <= chains[-1][-1].ending.time:
            chain = chains.pop() + chain
        chains.append(chain)
    return chains


def _most_unrelated(history: History, chain: list[_Loss], window: float, least: float) -> bool:
    for index, first in enumerate(chain):
        near = [loss for loss in chain[index : index + 500] if loss.ending.time - first.ending.time <= window]
        workloads = {history.cast.workload(loss.term.actor) for loss in near}
        if min(len(workloads), len({loss.term.actor for loss in near}), len({id(loss.lock) for loss in near})) >= least:
            return True
    return False


def _finding(history: History, rule: Rule, chain: list[_Loss]) -> Finding:
    first = min((loss.first_failure for loss in chain), key=lambda seen: seen.time)
    start, end = min(loss.first_failure.sent for loss in chain), chain[-1].ending.time
    lost = list({id(loss.lock): loss.lock for loss in chain}.values())
    shaken = [
        lock
        for lock in history.locks
        if any(s.is_failure and s.first.sent <= end and s.last.time >= start for s in lock.streaks)
    ]
    terms = {id(loss.term) for loss in chain}
    gaps = [(handover, lock) for lock in lost for handover in lock.handovers if id(handover.old) in terms]
    cause = Counter(loss.term.cause for loss in chain).most_common(1)[0][0]
    nodes = {pod.node if (pod := history.cast.pod(loss.term.actor)) else "" for loss in chain}
    reasons = [
        "The operators are victims: leaders that share nothing but the control plane failed together.",
        f"For the typical one, {IN_WORDS[cause]}.",
    ]
    if len(nodes) == 1 and all(nodes):
        reasons.append(f"All of them ran on node {q(min(nodes))}, so that node or its network may be at fault instead.")
    witnesses: list[Witness] = [(first, f"Requests on locks begin to fail, first for {q(first.actor)}")]
    for place in sorted({0, 1, len(chain) // 2, len(chain) - 1} & set(range(len(chain)))):
        loss = chain[place]
        witnesses.append(
            (loss.ending, f"{q(loss.term.actor)} loses {loss.lock.phrase} (loss {place + 1} of {len(chain)})")
        )
    cost = ""
    if gaps:
        longest, where = max(gaps, key=lambda gap: gap[0].seconds)
        cost = (
            f"{count(len(gaps), 'lock was', 'locks were')} without a leader, for up to "
            f"{duration(longest.seconds)} ({where.phrase})."
        )
        recovered = max(
            (handover.new for handover, _ in gaps if handover.new), key=lambda term: term.start, default=None
        )
        witnesses += [(recovered.began, f"{q(recovered.actor)} is the last to take a lock again")] if recovered else []
    return finding(
        history,
        rule,
        summary=f"The leaders of {count(len(lost), 'lock')} failed to renew within "
        f"{duration(max(end - chain[0].ending.time, 1))} "
        f"of each other: the control plane was slow or unreachable.",
        reasons=reasons,
        details=(f"Hit: {names((lock.path for lock in lost if lock.path), 8)}.",),
        cause=cause.value,
        cost=cost,
        fix=f"Leave the operators alone. Look at etcd (disk latency, leader changes), the API servers and their load "
        f"balancer from {clock(start)} to at least {clock(end)}.",
        proven=False,
        basis="Each loss is on record. Their common cause is inferred from unrelated leaders failing together.",
        actors=[loss.term.actor for loss in chain],
        locks=[*lost, *shaken],
        lock=None,
        workload=None,
        span=(start, end),
        witnesses=witnesses,
    )
