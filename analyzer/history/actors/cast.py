"""The one place that decides who made a record. It is built once, and nothing changes its answers afterwards."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from analyzer.history.actors.actor import Actor, Pod, Reach, Run
from analyzer.history.actors.pods import Pods
from analyzer.history.actors.runs import find_runs
from analyzer.history.actors.transcripts import Transcript
from analyzer.history.actors.voices import Voice
from analyzer.history.actors.workloads import Workloads
from analyzer.model.identity import Claim, split_pod_name
from analyzer.model.inventory import Inventory
from analyzer.model.library import Library
from analyzer.model.observation import Channel, Kind, Observation

_ELECTING = (Kind.CAMPAIGNED, Kind.ACQUIRED, Kind.POLLED, Kind.RENEWED, Kind.LOST, Kind.FAILED, Kind.RENEWAL_FAILED)


class Cast:
    def __init__(
        self,
        inventory: Inventory,
        transcripts: Sequence[Transcript],
        voices: Mapping[Claim, Voice],
        events: Sequence[Observation],
        libraries: Mapping[str, Library],
    ) -> None:
        """`events` are about pods: their Events, and the requests that deleted them."""
        self.actors: list[Actor] = []
        self._libraries = libraries
        self._logs: dict[Actor, list[Transcript]] = defaultdict(list)
        self._podless: dict[str, Actor] = {}
        self._of_claim: dict[Claim, Actor] = {}
        self._events: dict[Pod, list[Observation]] = defaultdict(list)
        spans = {t.origin.claim: _span(t) for t in transcripts} | {c: (v.first, v.last) for c, v in voices.items()}
        self.pods = Pods(inventory.pods.values(), spans, (event.claim for event in events))
        for event in sorted(events, key=lambda event: event.order):
            self._events[self.pods.find(event.claim, (event.time, event.time))].append(event)
        for pod in self.pods:
            for container in pod.status.containers if pod.status else ():
                self._container(pod, container.name)
        speakers: dict[Claim, list[Actor]] = defaultdict(list)
        for transcript in sorted(transcripts, key=lambda transcript: not transcript.origin.container):
            writer = self._add_log(transcript)
            for claim in transcript.voices:
                speakers[claim].append(writer)
        for claim, voice in sorted(voices.items(), key=lambda item: (not item[1].locks, not item[0].program)):
            self._add_voice(claim, voice, list(dict.fromkeys(speakers[claim])))
        self._workloads = Workloads(self.actors)
        for actor in self.actors:
            self._complete(actor)
        self.runs = sorted((run for a in self.actors for run in a.logged_runs), key=lambda run: run.lines[0].order)
        self._of_line = {line: run for run in self.runs for line in run.lines}
        self._of_identity = {identity: run for run in self.runs for identity in run.identities if "_" in identity}
        self._by_lock: dict[str, list[Actor]] = defaultdict(list)
        for actor in self.actors:
            for name in {name for _, name in actor.locks}:
                self._by_lock[name].append(actor)

    def attribute(self, seen: Observation) -> Run:
        """The run that made a record, or that an Event is about. Its actor's `reach` says how sure that is."""
        if seen.channel is Channel.LOG:
            return self._of_line[seen]
        if seen.audited:
            return self.requester(seen.claim, seen.subject.name if seen.subject else "").run_at(seen.sent)
        return self.holder(seen.claim.identity, seen)

    def requester(self, claim: Claim, lock: str = "") -> Actor:
        """Where containers of one pod share a program, the lock that is asked for tells them apart."""
        actor = self._of_claim[claim]
        if actor.reach is Reach.POD and actor.pod and lock:
            return _only(other for other in self._by_lock.get(lock, ()) if other.pod is actor.pod) or actor
        return actor

    def holder(self, identity: str, seen: Observation) -> Run:
        """The run that a record names as a lock's holder. An identity begins with the name of its pod or node."""
        if identity in self._of_identity:
            return self._of_identity[identity]
        namespace, lock = (seen.subject.namespace, seen.subject.name) if seen.subject else (seen.claim.namespace, "")
        time, host = seen.time + seen.precision, identity.partition("_")[0]
        electors = self._by_lock.get(lock, [])
        if pod := self._named_pod(identity, namespace, (time, time)):
            elects = (actor for actor in electors if actor.pod is pod)
            actor = _only(elects) or self._sole_container(pod) or self._unlogged_elector(pod, namespace, lock)
        else:
            actor = _only(actor for actor in electors if actor.pod and _runs_on(actor.pod, host)) or self._labelled(
                host
            )
        if not actor.runs:
            self._complete(actor)
        return actor.run_at(time)

    def owner(self, pod_name: str, seen: Observation) -> Run:
        """The run of a pod that a line of its neighbour names."""
        self.pods.find(Claim(namespace=seen.claim.namespace, pod=pod_name), (seen.time, seen.time))
        return self.holder(pod_name, seen)

    def _add_log(self, transcript: Transcript) -> Actor:
        claim, span = transcript.origin.claim, _span(transcript)
        locks = {
            (s.namespace, s.name): None for line in transcript.lines if line.kind in _ELECTING and (s := line.subject)
        }
        if not claim.pod:  # the audit log, or the file's name, may still say whose it is
            stem = Claim(pod=claim.log.rpartition("/")[2])
            claim = next((voice for voice in transcript.voices if voice.pod), stem if stem.pod in self.pods else claim)
        if not claim.pod:
            actor = self._labelled(claim.log)
        elif claim.container:
            actor = self._container(self.pods.find(claim, span), claim.container)
        else:
            pod = self.pods.find(claim, span)
            same_lock = _only(actor for actor in pod.actors if actor.locks.keys() & locks.keys())
            actor = same_lock or self._sole_container(pod) or self._container(pod, "")
        actor.locks |= {lock: None for lock in locks if lock[1]}
        self._logs[actor].append(transcript)
        return actor

    def _add_voice(self, claim: Claim, voice: Voice, speakers: list[Actor]) -> None:
        """`speakers` are the actors whose log lines report its requests."""
        span = voice.first, voice.last
        pod = self.pods.find(claim, span) if claim.pod else self.pods.at_address(claim, span)
        if not pod and len(voice.holders) == 1:
            pod = self._named_pod(min(voice.holders), claim.namespace, span)
        if not claim.pod and (voice.is_crowd or len(speakers) > 1):
            actor = self._new(Actor(reach=Reach.CROWD))
        elif pod:
            actor = self._program(pod, claim.program, voice)
        else:
            actor = _only(speakers) or self._new(Actor(reach=Reach.ADDRESS))
        actor.namespace, actor.user = actor.namespace or claim.namespace, actor.user or claim.user
        actor.address = actor.address or (voice.claims[0].address if claim.pod or claim.address else "")
        actor.agents.update(full.agent for full in voice.claims)
        if actor.reach is not Reach.POD:
            actor.locks |= voice.locks
        self._of_claim |= dict.fromkeys(voice.claims, actor)

    def _program(self, pod: Pod, program: str, voice: Voice) -> Actor:
        """The container that runs a program: the one whose log speaks of its locks or conflicts, or has its name."""
        names = {name for _, name in voice.locks}
        if not (program or names) and pod.actors:  # a client that does not name its program
            return _only(pod.actors) or self._new(Actor(reach=Reach.POD, pod=pod))
        logged = [actor for actor in pod.actors if actor in self._logs]
        fitting = (
            [actor for actor in logged if names & {name for _, name in actor.locks}]
            or [actor for actor in logged if names and not actor.locks and self._subjects(actor, *_ELECTING)]
            or [actor for actor in logged if voice.conflicts & self._subjects(actor, Kind.CONFLICTED)]
            or [actor for actor in pod.actors if program in (actor.container, *map(_program_of, actor.agents))]
        )
        if len(fitting) > 1:
            return self._new(Actor(reach=Reach.POD, pod=pod))
        unclaimed = _only(logged) if len(pod.actors) == 1 and not (names or pod.actors[0].agents) else None
        return _only(fitting) or self._sole_container(pod, program) or unclaimed or self._new(Actor(pod=pod))

    def _subjects(self, actor: Actor, *kinds: Kind) -> set[str]:
        lines = (line for transcript in self._logs[actor] for line in transcript.lines if line.kind in kinds)
        return {line.subject.name if line.subject else "" for line in lines}

    def _sole_container(self, pod: Pod, program: str | None = None) -> Actor | None:
        """A dump shows that there is no other. A log saved without a container's name is of the default one."""
        if pod.status and len(pod.status.containers) == 1 and pod.status.containers[0].name:
            return self._container(pod, pod.status.containers[0].name)
        unnamed = _only(actor for actor in pod.actors if not actor.container)
        return unnamed if unnamed and not (program is not None and unnamed.agents) else None

    def _unlogged_elector(self, pod: Pod, namespace: str, lock: str) -> Actor:
        self._by_lock[lock].append(actor := self._new(Actor(pod=pod, locks={(namespace, lock): None})))
        return actor

    def _named_pod(self, identity: str, namespace: str, span: tuple[float, float]) -> Pod | None:
        host = identity.partition("_")[0]
        prefixes = [host[: edge.start()] for edge in reversed(list(re.finditer("-|$", host)))]
        if known := next((name for name in prefixes if name in self.pods), None):
            at_home = any(pod.namespace == namespace for pod in self.pods.named(known))
            return self.pods.find(Claim(namespace=namespace if at_home else "", pod=known), span)
        generated = next((name for name in prefixes[:2] if split_pod_name(name)[1]), None)
        return self.pods.find(Claim(namespace=namespace, pod=generated), span) if generated else None

    def _container(self, pod: Pod, name: str) -> Actor:
        known = (actor for actor in pod.actors if actor.container == name)
        return next(known, None) or self._new(Actor(pod=pod, container=name))

    def _labelled(self, label: str) -> Actor:
        if label not in self._podless:
            self._podless[label] = self._new(Actor(label=label))
        return self._podless[label]

    def _new(self, actor: Actor) -> Actor:
        self.actors.append(actor)
        if actor.pod:
            actor.pod.actors.append(actor)
        return actor

    def _complete(self, actor: Actor) -> None:
        if pod := actor.pod:
            actor.namespace = pod.namespace or actor.namespace
            mine = ("", actor.container) if actor.container or len(pod.containers) > 1 else None
            actor.events = [e for e in self._events.get(pod, ()) if mine is None or e.claim.container in mine]
        actor.workload = self._workloads.of(actor)
        actor.runs = find_runs(actor, self._logs.get(actor, ()), self._libraries)


def _only(actors: Iterable[Actor]) -> Actor | None:
    found = list(actors)
    return found[0] if len(found) == 1 else None


def _span(transcript: Transcript) -> tuple[float, float]:
    return transcript.lines[0].time, transcript.lines[-1].time


def _program_of(agent: str) -> str:
    return Claim(agent=agent).program


def _runs_on(pod: Pod, host: str) -> bool:
    """A pod on the host network has its node's name in its identity. A static pod's name ends in it."""
    node = host.partition(".")[0]
    return bool(node) and (pod.node.partition(".")[0] == node or pod.name.partition(".")[0].endswith(f"-{node}"))
