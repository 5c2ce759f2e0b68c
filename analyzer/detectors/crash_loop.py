from collections.abc import Iterator

from analyzer.detectors.support.findings import finding, pod_status
from analyzer.history.actors.processes import Process
from analyzer.history.audit.writes import STORED
from analyzer.history.elections.locks import End
from analyzer.history.history import History
from analyzer.model.identity import Actor
from analyzer.model.inventory import Container
from analyzer.model.observation import Kind, Observation
from analyzer.model.prose import count, q, shorten
from analyzer.model.report import Finding
from analyzer.model.rule import Rule

_FIXES = {
    "conflict": "Do not exit on a conflict: read the object again and retry, for example with `retry.RetryOnConflict`.",
    "election": "The exit is the right answer to a failed election. Mend what makes the election fail.",
}


def detect(history: History, rule: Rule) -> Iterator[Finding]:
    """Report each container that keeps restarting because of a conflict or the election."""
    for actor, container in _containers(history):
        if container.restarts < rule["restarts"] or container.exit_reason == "OOMKilled":
            continue
        if not (fatal := _fatal_error(history, actor, container)):
            continue
        cause = "conflict" if fatal.kind is Kind.CONFLICTED else "election"
        pod, backoffs = history.cast.pod(actor), history.events_of(actor, Kind.BACKED_OFF)
        near = [event for event in backoffs if abs(event.time - fatal.time) < 120]
        yield finding(
            history,
            rule,
            summary=f"{f'Container {q(container.name)} of ' if container.name else ''}{q(actor)} restarted "
            f"{count(container.restarts, 'time')}, last on "
            f"{'a conflict' if cause == 'conflict' else 'a failed election'}.",
            reasons=(f"Its last error: {q(shorten(fatal.error, 300))}",) if fatal.error else (),
            cause=cause,
            cost=f"{count(container.restarts, 'restart')}{', with back-off between them' if backoffs else ''}.",
            fix=_FIXES[cause],
            proven=not fatal.code,
            basis="The error comes just before its last exit. The input does not say why the earlier runs ended.",
            actors=[actor],
            locks=history.locks_of(actor) if cause == "election" else (),
            subject=fatal.subject if cause == "conflict" else None,
            span=(min([fatal.time, *(event.time for event in near)]), fatal.time),
            witnesses=[
                (fatal, f"{q(actor)} exits on {'a conflict' if cause == 'conflict' else 'a failed election'}"),
                (near[0] if near else None, f"The kubelet starts to back off from restarting {q(actor)}"),
                (pod_status(pod), "The pod's restart count"),
            ],
        )


def _containers(history: History) -> Iterator[tuple[Actor, Container]]:
    """From the pod's status; failing that, from the runs in its logs."""
    for _, pod in sorted(history.inventory.pods.items()):
        yield from ((history.cast.resolve(Actor(pod.namespace, pod.name)), container) for container in pod.containers)
    for actor, processes in history.around.processes.items():
        for name in (
            sorted({process.origin.container for process in processes})
            if actor.pod and not history.cast.pod(actor)
            else ()
        ):
            runs = [process for process in processes if process.origin.container == name]
            numbers = [int(run.origin.run) for run in runs if run.origin.run.isdigit() and len(run.origin.run) < 9]
            started = sum(bool(run.of(Kind.STARTED)) or run.origin.run != "" for run in runs)
            yield actor, Container(name=name, restarts=max([started - 1, *numbers]))


def _fatal_error(history: History, actor: Actor, container: Container) -> Observation | None:
    runs = [
        run
        for run in history.processes_of(actor)
        if container.name in ("", run.origin.container) or not run.origin.container
    ]
    ended = [run for run in runs if run.successor or run.origin.run == "previous" or container.crashing]
    if ended:
        return _last_words(history, max(ended, key=lambda run: run.last.time))
    if container.last_exit and container.exit_code:
        exit_second = history.writes.by(actor).between(container.last_exit - 1, container.last_exit + 1)
        return next(iter(exit_second.where(~STORED).at(-1)), None)
    return None


def _last_words(history: History, run: Process) -> Observation | None:
    for _, term in history.terms_of(run.actor):
        if term.process is run and term.ended_by is End.LOST:
            return term.ending
    if run.of(Kind.CRASHED):
        return None
    final = [line for line in run.lines[-3:] if run.last.time - line.time < 1 and not run.stopping]
    fatal = (line for line in final if line.kind is Kind.CONFLICTED or (line.kind is Kind.FAILED and line.for_life))
    return next(fatal, None)
