"""The pods that the input names. One name can be several pods, one after another."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from math import inf

from analyzer.history.actors.actor import Pod
from analyzer.model.identity import Claim
from analyzer.model.inventory import PodStatus

Span = tuple[float, float]


class Pods:
    def __init__(self, dumped: Iterable[PodStatus], claims: Mapping[Claim, Span], mentions: Iterable[Claim]) -> None:
        """`claims` are of the pods' own records, with the time that they span. `mentions` are of any other."""
        self._by_name: dict[str, list[Pod]] = defaultdict(list)
        self._spans: dict[Pod, Span] = {}
        self._by_address: dict[tuple[str, str], list[Pod]] = defaultdict(list)
        for status in dumped:
            pod = self._add(Pod(status.namespace, status.name, status.uid, status), (status.created or -inf, inf))
            self._by_address[f"system:serviceaccount:{status.namespace}:{status.account}", status.address].append(pod)
        for claim in sorted(claims, key=lambda claim: (not claim.uid, not claim.namespace, claims[claim])):
            if claim.pod:
                self.find(claim, claims[claim])
        for claim in mentions:
            if claim.pod and claim.pod not in self:
                self._add(Pod(claim.namespace, claim.pod), (-inf, inf))

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __iter__(self) -> Iterator[Pod]:
        return (pod for namesakes in self._by_name.values() for pod in namesakes)

    def named(self, name: str) -> list[Pod]:
        return self._by_name.get(name, [])

    def find(self, claim: Claim, span: Span) -> Pod:
        """Without a UID, of several pods of one name it is the one that lived then."""
        named = [pod for pod in self.named(claim.pod) if _agree(pod.namespace, claim.namespace)]
        if len({pod.namespace for pod in named}) > 1:
            named = [pod for pod in named if pod.namespace == claim.namespace]
        fitting = [pod for pod in named if _agree(pod.uid, claim.uid)]
        if not fitting:
            return self._add(Pod(claim.namespace, claim.pod, claim.uid), span)
        pod = max(fitting, key=lambda pod: (bool(claim.uid) and pod.uid == claim.uid, _shared(self._spans[pod], span)))
        pod.namespace, pod.uid = pod.namespace or claim.namespace, pod.uid or claim.uid
        if claim.uid:
            self._spans[pod] = min(self._spans[pod][0], span[0]), max(self._spans[pod][1], span[1])
        return pod

    def at_address(self, claim: Claim, span: Span) -> Pod | None:
        """Addresses are used again, so the pod must have existed then."""
        pods = self._by_address.get((claim.user, claim.address), [])
        return pods[0] if len(pods) == 1 and self._spans[pods[0]][0] <= span[0] + 2 else None

    def _add(self, pod: Pod, span: Span) -> Pod:
        self._by_name[pod.name].append(pod)
        self._spans[pod] = span
        return pod


def _agree(one: str, other: str) -> bool:
    return one == other or not (one and other)


def _shared(one: Span, other: Span) -> float:
    """Negative for spans that lie apart."""
    return min(one[1], other[1]) - max(one[0], other[0])
