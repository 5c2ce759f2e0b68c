"""Names the workload that an actor belongs to."""

import re
from collections import defaultdict
from collections.abc import Iterable

from analyzer.history.actors.actor import Actor
from analyzer.model.identity import service_account, split_pod_name


class Workloads:
    def __init__(self, actors: Iterable[Actor]) -> None:
        self._homes: dict[str, set[str]] = defaultdict(set)  # of the electors, by the stem of their pods' names
        for actor in actors:
            if actor.pod and actor.locks and (home := actor.pod.namespace or _first_lock(actor)[0]):
                self._homes[split_pod_name(actor.pod.name)[0]].add(home)

    def of(self, actor: Actor) -> str:
        """The lock that an actor campaigns for is the best hint at its home, where nothing else says."""
        namespace, name = _first_lock(actor)
        if actor.pod:
            stem = split_pod_name(actor.pod.name)[0]
            peers = self._homes.get(stem, ())
            namespace = actor.namespace or namespace or (min(peers) if len(peers) == 1 else "")
            name = (actor.pod.status and actor.pod.status.controller) or stem
        elif account := service_account(actor.user):
            namespace, name = account
        elif actor.user:
            name = actor.user.removeprefix("system:") if namespace else actor.user
        return f"{namespace}/{name}" if namespace else name


def _first_lock(actor: Actor) -> tuple[str, str]:
    return next(iter(actor.locks), ("", ""))


def are_unrelated(one: Actor, other: Actor) -> bool:
    """Two installs, revisions or colours of one program have like names, or share an account of their own."""
    if not (_has_controller(one) and _has_controller(other)) or (one.is_stock and other.is_stock):
        return False
    names = [actor.workload.rpartition("/")[2] for actor in (one, other)]
    stems = [re.sub(r"-(?:v?\d[\w.]*|blue|green|canary|stable|old|new)(?=-|$)", "", name) for name in names]
    shorter, longer = sorted(stems, key=len)
    same_account = one.user == other.user and one.user.rpartition(":")[2] not in ("", "default")
    # Kubernetes cuts a long name short to make room for its suffixes.
    return not (shorter in longer or same_account or shorter[:45] == longer[:45])


def _has_controller(actor: Actor) -> bool:
    """The stem of any other name says little."""
    pod = actor.pod
    return pod is not None and bool((pod.status and pod.status.controller) or split_pod_name(pod.name)[1])
