"""Completes a detector's verdict into a Finding."""

import shlex
from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import Any

from analyzer.history.elections.locks import Lock
from analyzer.history.history import History
from analyzer.model.credentials import cut_at_credential, hide_credentials
from analyzer.model.identity import Actor, ObjectRef
from analyzer.model.inventory import Pod
from analyzer.model.observation import Kind, Observation
from analyzer.model.prose import shorten
from analyzer.model.report import Evidence, Finding
from analyzer.model.rule import Rule
from analyzer.model.times import moment

Witness = tuple[Observation | None, str]  # a record, and what it shows in plain words


def finding(
    history: History,
    rule: Rule,
    *,
    summary: str,
    fix: str,
    proven: bool,
    basis: str,
    actors: Iterable[Actor],
    span: tuple[float, float],
    witnesses: Iterable[Witness],
    locks: Sequence[Lock] = (),
    subject: ObjectRef | None = None,
    reasons: Iterable[str] = (),
    harmless: bool = False,
    **more: Any,
) -> Finding:
    """The first lock and the first actor's workload are the main ones. `more` sets any other field of Finding."""
    actors = tuple(dict.fromkeys(actors))
    workloads = tuple(dict.fromkeys(filter(None, map(history.cast.workload, actors))))
    paths = tuple(dict.fromkeys(lock.path for lock in locks if lock.path))
    main: dict[str, Any] = {"workload": next(iter(workloads), None), "lock": next(iter(paths), None)} | more
    records: dict[object, tuple[Observation, str]] = {}
    for seen, note in witnesses:
        if seen:
            records.setdefault((seen.source, seen.line, seen.text), (seen, note))
    ordered = sorted(records.values(), key=lambda pair: pair[0].time or float("inf"))
    evidence = tuple(cite(history, seen, note) for seen, note in ordered)
    if doubtful := any(item.doubtful for item in evidence):
        basis += " Some of the evidence comes from a file with a bad checksum."
    start, end = moment(span[0]), moment(span[1])
    return Finding(
        fingerprint=_digest(rule.id, main["workload"], main["lock"], subject and subject.key),
        id=f"{rule.id}-{_digest(paths, subject, sorted(map(str, actors)), start, summary)[:8]}",
        rule=rule.id,
        severity="info" if harmless else rule.severity,
        confidence="proven" if proven and not doubtful else "inferred",
        summary=summary,
        why=" ".join(filter(None, reasons)) or rule.why,
        fix=fix,
        basis=basis,
        workloads=workloads,
        locks=paths,
        object=subject,
        pods=tuple(actor.pod for actor in actors if actor.pod),
        actors=actors,
        start=start,
        end=end,
        duration_seconds=round(span[1] - span[0], 3) if start and end else None,
        query=_query(subject, locks, span) if any(item.audit_id for item in evidence) else None,
        evidence=evidence,
        **main,
    )


def cite(history: History, seen: Observation, note: str) -> Evidence:
    printer = history.journal.commands.get(seen.source)
    return Evidence(
        source=seen.source,
        line=seen.line,
        time=moment(seen.time),
        text=quotation(seen),
        audit_id=seen.audit_id,
        note=note,
        doubtful=history.journal.is_doubtful(seen.source),
        command=f"{printer} | sed -n {seen.line}p" if printer and seen.line else printer,
    )


def quotation(seen: Observation) -> str:
    return shorten(hide_credentials(seen.text), 500) if seen.code else cut_at_credential(seen.text)


def dumped(source: str, text: str, line: int | None = None) -> Observation:
    """A dumped object as a witness. It shows a state, so it has no time."""
    return Observation(time=0.0, kind=Kind.LOGGED, actor=Actor(), source=source, line=line, text=text)


def pod_status(pod: Pod | None) -> Observation | None:
    if pod is None:
        return None
    restarts = sum(container.restarts for container in pod.containers)
    text = pod.text or f"Pod {pod.namespace}/{pod.name}: {pod.status}, Ready={pod.ready}, restarts={restarts}"
    return dumped(pod.source, text, pod.line)


def _digest(*parts: object) -> str:
    return sha256(repr(parts).encode(errors="replace")).hexdigest()[:16]


def _query(subject: ObjectRef | None, locks: Sequence[Lock], span: tuple[float, float]) -> str:
    resources = {resource for lock in locks for resource in lock.resources or ["leases"]}
    targets = [(lock.namespace, lock.name) for lock in locks]
    if subject:
        resources.add(subject.resource)
        targets.append((subject.namespace, subject.name))
    words = [f"--resource={resource}" for resource in sorted(resources)]
    if len(targets) <= 4:
        words += [f"--name={name}" for name in sorted({name for _, name in targets})]
        if all(namespace for namespace, _ in targets):
            words += [f"--namespace={namespace}" for namespace in sorted({namespace for namespace, _ in targets})]
    for option, time in (("since", span[0] - 60), ("until", span[1] + 31)):
        words += [f"--{option}={when:%Y-%m-%dT%H:%M:%SZ}"] if (when := moment(time)) else []
    return shlex.join(["leasehound", "query", "INPUT", *words])
