"""Pods, with the runs of their containers, and Deployments."""

import re
from collections.abc import Iterator

from analyzer.model.identity import pod_uid
from analyzer.model.inventory import ContainerStatus, Deployment, Inventory, Life, PodStatus
from analyzer.model.times import go_duration
from analyzer.model.timings import Timings
from analyzer.parsers.objects.dump import Dump
from analyzer.records.envelopes import Json
from analyzer.sources.layouts import Origin

_TIMING_FLAGS = [
    re.compile(rf"--[\w-]*{flag}[= ]\"?(\d[\d.hms]*[hms])")
    for flag in ("lease-duration", "renew-deadline", "(?:lead|lease|elect)[\\w-]*retry-period")
]
_ELECTION_OFF = re.compile(r"--(?:enable-)?leader-elect(?:ion)?=false|--disable-ha(?:=true)?(?!\S)|--standalone\b")


def read_pod(dump: Dump, inventory: Inventory) -> None:
    owner = next(iter(dump.items("metadata", "ownerReferences")), dump.at("none"))
    template, node = dump.text("metadata", "labels", "pod-template-hash"), dump.text("spec", "nodeName")
    static = owner.text("kind") in ("Node", "") and dump.name.endswith(f"-{node}")
    ready = dump.condition("Ready")
    phase = dump.text("status", "reason") or dump.text("status", "phase")
    specs = {spec.text("name"): spec for spec in dump.items("spec", "containers")}
    statuses = {status.text("name"): status for status in dump.items("status", "containerStatuses")}
    pod = PodStatus(
        namespace=dump.namespace,
        name=dump.name,
        uid="" if static else pod_uid(dump.text("metadata", "uid")),
        source=dump.source,
        controller=dump.name.removesuffix(f"-{node}") if static else owner.text("name").removesuffix(f"-{template}"),
        template_hash=template or dump.text("metadata", "labels", "controller-revision-hash"),
        node=node,
        address=dump.text("status", "podIP"),
        account=dump.text("spec", "serviceAccountName"),
        created=dump.created,
        status="Terminating" if dump.has("metadata", "deletionTimestamp") else phase,
        ready=ready.text("status") == "True" if ready else None,
        ready_changed=ready.time("lastTransitionTime"),
        containers=tuple(
            _container(name, specs.get(name, dump.at("none")), statuses.get(name, dump.at("none")))
            for name in specs | statuses
        ),
    )
    known = inventory.pods.get((pod.namespace, pod.name))
    if known and known.uid == pod.uid:
        inventory.pods[pod.namespace, pod.name] = pod.after(known)
    elif not known or (known.created or 0) <= (pod.created or 0):
        inventory.pods[pod.namespace, pod.name] = pod


def read_deployment(dump: Dump, inventory: Inventory) -> None:
    strategy, replicas = dump.text("spec", "strategy", "type"), dump.number("spec", "replicas")
    inventory.deployments[f"{dump.namespace}/{dump.name}"] = Deployment(strategy or "RollingUpdate", replicas or 0)


def termination_logs(value: Json) -> Iterator[tuple[Origin, str]]:
    """With FallbackToLogsOnError, a container's status holds the tail of its log."""
    dump = Dump(value, "")
    for status in dump.items("status", "containerStatuses"):
        for state, run in (("lastState", "previous"), ("state", "")):
            if message := status.text(state, "terminated", "message"):
                yield Origin(dump.namespace, dump.name, status.text("name"), run, bundled=True), message


def _container(name: str, spec: Dump, status: Dump) -> ContainerStatus:
    command = " ".join(word.text() for key in ("command", "args") for word in spec.items(key))
    stated = [go_duration(found[1]) if (found := flag.search(command)) else None for flag in _TIMING_FLAGS]
    restarts = status.number("restartCount") or 0
    current = status.at("state", "running") or status.at("state", "terminated")
    # While a container waits to start again, the restart is not counted yet.
    states = [(restarts - bool(current), status.at("lastState", "terminated")), (restarts, current)]
    return ContainerStatus(
        name=name,
        restarts=restarts,
        crashing=status.has("state") and not status.has("state", "running"),
        lives=tuple(_life(number, state) for number, state in states if state),
        timings=Timings.stated("the pod's arguments", *stated),
        election_off=bool(_ELECTION_OFF.search(command)),
    )


def _life(number: int, state: Dump) -> Life:
    return Life(
        number=number,
        start=state.time("startedAt"),
        end=state.time("finishedAt"),
        exit_code=state.number("exitCode"),
        reason=state.text("reason"),
    )
