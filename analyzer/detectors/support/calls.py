"""The commands that show what lies behind a finding. INPUT stands for the input."""

import shlex
from collections.abc import Sequence

from analyzer.history.elections.lock import Lock
from analyzer.model.identity import ActorRef, ObjectRef
from analyzer.model.observation import Channel, Observation
from analyzer.model.times import moment

_MOST_NAMES = 4
_BEFORE, _AFTER = 60, 31  # seconds of context


def query_call(
    evidence: Sequence[Observation], subject: ObjectRef | None, locks: Sequence[Lock], span: tuple[float, float]
) -> str:
    """It lists every request on the finding's objects, and so all of its evidence. A denied create has no name."""
    targets = {ObjectRef("", resource, lock.namespace, lock.name) for lock in locks for resource in lock.resources}
    targets |= {target for target in (subject, *(seen.subject for seen in evidence)) if target}
    words = [f"--resource={resource}" for resource in sorted({target.resource for target in targets} - {""})]
    if len(names := sorted({target.name for target in targets})) <= _MOST_NAMES:
        words += [f"--name={name}" for name in names]
    if len(namespaces := sorted({target.namespace for target in targets})) <= _MOST_NAMES and all(namespaces):
        words += [f"--namespace={namespace}" for namespace in namespaces]
    since = min(span[0] - _BEFORE, *(seen.sent - 1 for seen in evidence))
    until = max(span[1] + _AFTER, *(seen.time + 1 for seen in evidence))
    return shlex.join(["leasehound", "query", "INPUT", *words, *_period(since, until)])


def timeline_call(
    evidence: Sequence[Observation], actors: Sequence[ActorRef], lock: str | None, span: tuple[float, float] | None
) -> str | None:
    """Where a request names no pod, only the lock finds it."""
    pods = sorted({actor.pod for actor in actors if actor.pod})
    by_pod = 0 < len(pods) <= _MOST_NAMES and all(actor.pod for actor in actors)
    words = [f"--pod={pod}" for pod in pods] if by_pod else []
    if lock and (not by_pod or any(seen.audited and not seen.claim.pod for seen in evidence)):
        words.append(f"--lock={lock}")
    if span:
        words += _period(span[0] - _BEFORE, span[1] + _AFTER)
    has_rows = span or any(seen.channel is Channel.LOG for seen in evidence)
    return shlex.join(["leasehound", "timeline", "INPUT", *words]) if has_rows else None


def _period(since: float, until: float) -> list[str]:
    return [f"--{option}={moment(time):%Y-%m-%dT%H:%M:%SZ}" for option, time in (("since", since), ("until", until))]
