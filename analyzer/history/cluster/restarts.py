"""Restarts of the API servers and of etcd: from Events, pod status, their own logs, and audit logs that fall silent."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from analyzer.history.actors.actor import Actor
from analyzer.history.actors.exits import LONGEST_SHUTDOWN, Reason
from analyzer.history.cluster.episodes import Episode, What, short_host
from analyzer.history.surroundings import Surroundings
from analyzer.model.observation import Kind, Observation, dumped
from analyzer.model.prose import between, clock, q

_POD = re.compile(r"(kube-apiserver|etcd)-(?!operator|guard|quorum-guard)(.+)")
_WHAT = {"kube-apiserver": What.SERVER_RESTART, "etcd": What.STORE_RESTART}
_NAMES = {What.SERVER_RESTART: "the API server", What.STORE_RESTART: "etcd"}
_ORDERLY = (Kind.SERVER_DRAINING, Kind.CONTAINER_STOPPED, Kind.SERVER_STOPPED)
_ABRUPT = (Kind.CRASHED, Kind.NOT_ALIVE)
_UP = (Kind.CONTAINER_STARTED, Kind.SERVER_READY)


class _Sign(NamedTuple):
    time: float
    kind: Kind
    seen: Observation


def find_restarts(around: Surroundings) -> Iterator[Episode]:
    signs: dict[tuple[What, str], list[_Sign]] = defaultdict(list)
    for seen in around.inventory.observations:
        if (pod := _POD.fullmatch(seen.claim.pod)) and seen.claim.container in ("", pod[1]):
            signs[_WHAT[pod[1]], short_host(pod[2])].append(_Sign(seen.time, seen.kind, seen))
    for actor in around.cast.actors:
        if server := _server(actor):
            signs[server] += _own_signs(actor)
    found = [episode for key, own in sorted(signs.items()) for episode in _restarts(*key, sorted(own, key=_in_time))]
    yield from found
    for left, returned in around.audit.absences if around.audit else ():
        if not any(
            episode.what is What.SERVER_RESTART and episode.touches(left.time, returned.time) for episode in found
        ):
            summary = f"the API server of {q(left.source)} served nothing {between(left.time, returned.time)}"
            yield Episode(
                what=What.SERVER_RESTART,
                start=left.time,
                end=returned.time,
                summary=summary,
                witnesses=(left, returned),
            )


def _server(actor: Actor) -> tuple[What, str] | None:
    """A static pod, or a process such as k3s whose log shows that it serves the API."""
    if actor.pod and (pod := _POD.fullmatch(actor.pod.name)):
        return (_WHAT[pod[1]], short_host(pod[2])) if actor.container in ("", pod[1]) else None
    serves = any(run.of(Kind.SERVER_READY, Kind.SERVER_STOPPED) for run in actor.logged_runs)
    return (What.SERVER_RESTART, actor.label.rpartition(" on ")[2]) if serves and not actor.pod else None


def _own_signs(actor: Actor) -> Iterator[_Sign]:
    for run in actor.runs:
        yield from (_Sign(line.time, line.kind, line) for line in run.of(*_ORDERLY, *_UP) if line.timed)
        if run.life and (status := actor.pod_status):
            text = f"Pod {status.namespace}/{status.name}: container {actor.container}"
            if start := run.life.start:
                yield _Sign(start, Kind.CONTAINER_STARTED, dumped(status.source, f"{text} started", time=start))
            if (end := run.life.end) and run.exit:
                seen = dumped(status.source, f"{text} {run.exit.reason}, exit code {run.exit.code}", time=end)
                yield _Sign(end, Kind.CONTAINER_STOPPED if run.exit.reason is Reason.SHUTDOWN else Kind.CRASHED, seen)


def _restarts(what: What, node: str, signs: list[_Sign]) -> Iterator[Episode]:
    down: list[_Sign] = []
    last_up: _Sign | None = None
    for sign in signs:
        if sign.kind in (*_ORDERLY, *_ABRUPT):
            down.append(sign)
        elif sign.kind in _UP:
            # Several sources tell of one start. A later one means a stop that none of them tells of.
            if down or (last_up and sign.time - last_up.time > LONGEST_SHUTDOWN):
                yield _episode(what, node, down, sign, signs)
            down, last_up = [], sign
    if down:
        yield _episode(what, node, down, None, signs)


def _episode(what: What, node: str, down: list[_Sign], up: _Sign | None, signs: list[_Sign]) -> Episode:
    name = f"{_NAMES[what]} on {q(node)}"
    if not down and up:
        summary = f"{name} started again at {clock(up.time)}"
        return Episode(what=what, start=up.time, end=up.time, summary=summary, witnesses=(up.seen,), node=node)
    stopped = next((sign for sign in down if sign.kind is Kind.SERVER_STOPPED), down[0])
    # The next run reports that this one did not finish its shutdown.
    cut_short = up and any(s.kind is Kind.SERVER_CRASHED and 0 <= s.time - up.time < LONGEST_SHUTDOWN for s in signs)
    planned = down[0].kind in _ORDERLY
    how = ("was restarted, and was down" if up else "was stopped") if planned else "crashed, and was down"
    period = between(stopped.time, up.time) if up else f"from {clock(stopped.time)}"
    return Episode(
        what=what,
        start=down[0].time,
        end=up.time if up else None,
        summary=f"{name} {how} {period}{', without finishing its shutdown' if cut_short and planned else ''}",
        witnesses=tuple(sign.seen for sign in (stopped, up) if sign),
        planned=planned,
        node=node,
    )


def _in_time(sign: _Sign) -> tuple[float, bool, str]:
    return sign.time, sign.kind in _UP, sign.seen.text
