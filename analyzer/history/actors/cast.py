"""Decides who is who: the many names of one actor, and the workload it belongs to."""

import re
from collections import defaultdict
from collections.abc import Iterable

from analyzer.model.identity import Actor, service_account, split_pod_name
from analyzer.model.inventory import Inventory, Pod


class Cast:
    def __init__(self, inventory: Inventory, seen: Iterable[Actor]) -> None:
        seen = sorted(set(seen), key=repr)
        self._pods = inventory.pods
        self._aliases: dict[Actor, Actor] = {}
        self._homes: dict[Actor, tuple[str, str]] = {}
        self._namespaces: dict[str, set[str]] = defaultdict(set)
        self._stem_homes: dict[str, set[str]] = defaultdict(set)
        self._by_address: dict[tuple[str, str], list[Pod]] = defaultdict(list)
        self._known: dict[tuple[str, str], Actor] = {}
        for namespace, name in [*self._pods, *((actor.namespace, actor.pod) for actor in seen if actor.pod)]:
            self._namespaces[name].update(filter(None, [namespace]))
        for pod in self._pods.values():
            self._by_address[f"system:serviceaccount:{pod.namespace}:{pod.account}", pod.address].append(pod)
        for actor in sorted(seen, key=lambda actor: not actor.user):  # the fullest description comes first
            self.resolve(actor)

    def resolve(self, actor: Actor) -> Actor:
        """The one Actor that stands for this description."""
        if actor not in self._aliases:
            self._aliases[actor] = known = self._identify(actor)
            self._aliases.setdefault(known, known)
        while (known := self._aliases[actor]) != actor:
            actor = known
        return actor

    def merge(self, one: Actor, other: Actor) -> None:
        one, other = sorted((self.resolve(one), self.resolve(other)), key=lambda actor: not actor.pod)
        both = Actor(one.namespace or other.namespace, one.pod, one.user or other.user, one.address or other.address)
        self._aliases[one] = self._aliases[other] = both
        self._aliases[both] = both

    def holder(self, identity: str, namespace: str) -> Actor:
        """An identity is usually `<pod>_<uuid>`; a pod on the host network has its node's name there."""
        host = identity.partition("_")[0]
        for name in (host[: edge.start()] for edge in reversed(list(re.finditer("-|$", host)))):
            if name in self._namespaces:
                homes = self._namespaces[name]
                return self.resolve(Actor(namespace if namespace in homes else "", name))
        name = host if split_pod_name(host)[1] else host.rpartition("-")[0]
        return self.resolve(Actor(namespace, name)) if split_pod_name(name)[1] else Actor(log=host)

    def note_lock(self, actor: Actor, namespace: str, name: str) -> None:
        """The lock that an actor campaigns for is the best hint at its home, where nothing else says."""
        self._homes.setdefault(actor, (namespace, name))
        if actor.pod and (home := actor.namespace or namespace):
            self._stem_homes[split_pod_name(actor.pod)[0]].add(home)

    def pod(self, actor: Actor) -> Pod | None:
        return self._pods.get((actor.namespace, actor.pod or "")) or self._pods.get(("", actor.pod or ""))

    def template(self, actor: Actor) -> str | None:
        pod = self.pod(actor)
        return (pod and pod.template_hash) or split_pod_name(actor.pod or "")[1]

    def workload(self, actor: Actor) -> str:
        """`namespace/name`; without the namespace if that is unknown, and empty if nothing is known."""
        namespace, name = self._homes.get(actor, ("", ""))
        if actor.pod:
            pod, stem = self.pod(actor), split_pod_name(actor.pod)[0]
            peers = self._stem_homes.get(stem, ())
            namespace = actor.namespace or namespace or (min(peers) if len(peers) == 1 else "")
            name = (pod and pod.controller) or stem
        elif account := service_account(actor.user):
            namespace, name = account
        elif actor.user:
            name = actor.user.removeprefix("system:") if namespace else actor.user
        return f"{namespace}/{name}" if namespace else name

    def _identify(self, actor: Actor) -> Actor:
        namespace, name = actor.namespace, actor.pod
        if actor.user.startswith("system:node:"):
            return Actor(user=actor.user)
        if not name and len(pods := self._by_address.get((actor.user, actor.address), [])) == 1:
            name = pods[0].name
        if not name and (stem := actor.log.rpartition("/")[2]) in self._namespaces:
            name = stem
        if not name:
            return actor
        if not namespace and len(homes := self._namespaces.get(name, ())) == 1:
            namespace = min(homes)
        return self._known.setdefault((namespace, name), Actor(namespace, name, actor.user, actor.address))
