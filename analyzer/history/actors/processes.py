"""Joins the copies and pieces of pod logs, and cuts them into runs of one process each."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from analyzer.model.identity import Actor, ObjectRef
from analyzer.model.observation import Kind, Observation
from analyzer.model.partition import Partition
from analyzer.parsers.logs.log import Log, LogLine
from analyzer.sources.layouts import Origin

LONGEST_SHUTDOWN = 150


@dataclass(eq=False)
class Process:
    actor: Actor
    origin: Origin
    lines: list[Observation]
    successor: "Process | None" = field(default=None, repr=False)  # the container's next run

    @property
    def start(self) -> float:
        return self.lines[0].time

    @property
    def last(self) -> Observation:
        return self.lines[-1]

    @property
    def exited(self) -> bool:
        return bool(self.successor or self.stopping or self.origin.run == "previous")

    @cached_property
    def stopping(self) -> Observation | None:
        """The start of its shutdown. A stop line long before its end concerns only some part of it."""
        return next((line for line in self.of(Kind.STOPPING) if line.time > self.last.time - LONGEST_SHUTDOWN), None)

    def of(self, *kinds: Kind) -> list[Observation]:
        return [line for line in self.lines if line.kind in kinds]


def rebuild_processes(logs: list[Log]) -> list[Process]:
    processes = []
    for copies in _group([log for log in logs if log.lines]):
        origin = max((log.origin for log in copies), key=_fullness)
        actor = Actor(origin.namespace, origin.pod or None, log="" if origin.pod else origin.label)
        processes += [Process(actor, origin, run) for run in _runs(_merged(copies))]
    processes.sort(key=lambda process: (process.lines[0].order, str(process.actor)))
    latest: dict[tuple[Actor, str], Process] = {}
    for process in processes:
        key = process.actor, process.origin.container
        if key in latest and latest[key].last.time <= process.start + 1:
            latest[key].successor = process
        latest[key] = process
    return processes


def _fullness(origin: Origin) -> tuple[bool, ...]:
    return bool(origin.pod), bool(origin.namespace), bool(origin.container), origin.bundled, len(origin.run) < 64


def _group(logs: list[Log]) -> list[list[Log]]:
    """Two logs are one process's if their paths say so, or if they share a line that no one else could write."""
    logs = sorted(logs, key=lambda log: log.source)
    copies = Partition(len(logs))
    first_with: dict[object, int] = {}
    for index, log in enumerate(logs):
        same_content = tuple(line.digest for line in log.lines)
        shared = {line.digest for line in log.lines if line.unique}
        for key in (replace(log.origin, bundled=False), same_content, *shared):
            other = first_with.setdefault(key, index)
            pods = {log.origin.pod, logs[other].origin.pod} - {""}
            if len(pods) < 2:
                copies.join(index, other)
    groups = defaultdict(list)
    for index, log in enumerate(logs):
        groups[copies.root(index)].append(log)
    return list(groups.values())


def _merged(copies: list[Log]) -> list[Observation]:
    """A line that two files hold counts once; a line that one file holds twice counts twice, unless it is unique."""
    lines: dict[tuple[int, int], LogLine] = {}
    for log in sorted(copies, key=lambda log: (log.lines[0].line is None, not log.lines[0].has_zone)):
        seen: Counter[int] = Counter()
        for line in log.lines:
            seen[line.digest] += not line.unique
            key = line.digest, seen[line.digest]
            if key not in lines or lines[key].kind is Kind.LOGGED:
                lines[key] = line
    return sorted(lines.values(), key=lambda line: line.order)


def _runs(lines: list[Observation]) -> Iterator[list[Observation]]:
    """A process campaigns for each lock once, unless it has several and loses one."""
    run: list[Observation] = []
    campaigns: set[ObjectRef | None] = set()
    for line in lines:
        again = line.kind is Kind.CAMPAIGNED and line.subject in campaigns and len(campaigns) == 1
        if again and not (run[-1].kind is Kind.CAMPAIGNED and line.time - run[-1].time < 0.01):
            start = len(run)
            while run[start - 1].kind in (Kind.STARTED, Kind.TIMINGS):
                start -= 1
            yield run[:start]
            run, campaigns = run[start:], set()
        if line.kind is Kind.CAMPAIGNED:
            campaigns.add(line.subject)
        run.append(line)
    yield run
