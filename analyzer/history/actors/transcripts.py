"""Joins the copies and pieces of pod logs, and cuts them where a process starts again."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from analyzer.model.identity import Claim, ObjectRef
from analyzer.model.observation import Kind, Observation
from analyzer.model.partition import Partition
from analyzer.parsers.logs.log import Log, LogLine
from analyzer.sources.layouts import Origin

_START_UP = (Kind.STARTED, Kind.TIMINGS, Kind.IDENTIFIED)


@dataclass(eq=False)
class Transcript:
    """All that the input has of one log, each line once and in order."""

    origin: Origin
    lines: list[Observation]
    voices: list[Claim] = field(default_factory=list)  # who made the requests that its lines report

    def of(self, kind: Kind) -> list[Observation]:
        return [line for line in self.lines if line.kind is kind]

    def runs(self, outlives_loss: bool) -> Iterator[list[Observation]]:
        """A process starts once, and campaigns for each lock once unless it lives on after a loss."""
        run: list[Observation] = []
        campaigns: dict[ObjectRef | None, Observation] = {}
        for line in self.lines:
            before = campaigns.get(line.subject) if line.kind is Kind.CAMPAIGNED else None
            # Some loggers print a line twice.
            again = before and not (run[-1] is before and line.time - before.time < 0.01)
            restarts = line.kind is Kind.STARTED and any(earlier.kind is Kind.STOPPING for earlier in run[-20:])
            if restarts or (again and not outlives_loss and (len(campaigns) == 1 or run[-1].kind in _START_UP)):
                start = len(run)
                while run[start - 1].kind in _START_UP:
                    start -= 1
                yield run[:start]
                run, campaigns = run[start:], {}
            if line.kind is Kind.CAMPAIGNED:
                campaigns[line.subject] = line
            run.append(line)
        yield run


def transcribe(logs: list[Log]) -> list[Transcript]:
    return [
        Transcript(max((log.origin for log in copies), key=_fullness), _merged(copies))
        for copies in _group([log for log in logs if log.lines])
    ]


def _fullness(origin: Origin) -> tuple[bool, ...]:
    named = bool(origin.pod), bool(origin.namespace), bool(origin.container)
    return *named, origin.bundled, len(origin.run) < 64, bool(origin.uid)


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
            if other != index and not _differ(log.origin, logs[other].origin):
                copies.join(index, other)
    groups = defaultdict(list)
    for index, log in enumerate(logs):
        groups[copies.root(index)].append(log)
    return list(groups.values())


def _differ(one: Origin, other: Origin) -> bool:
    other_pod = one.pod and other.pod and one.pod != other.pod
    return bool(other_pod or (one.container and other.container and one.container != other.container))


def _merged(copies: list[Log]) -> list[Observation]:
    """A line that two files hold counts once; a line that one file holds twice counts twice, unless it is unique."""
    lines: dict[tuple[int, int], LogLine] = {}
    for log in sorted(copies, key=lambda log: (log.lines[0].line is None, not log.lines[0].has_zone)):
        seen: Counter[int] = Counter()
        for line in log.lines:
            seen[line.digest] += not line.unique and line.kind is not Kind.MAYBE_WORKING
            key = line.digest, seen[line.digest]
            if key not in lines or lines[key].kind is Kind.LOGGED:
                lines[key] = line
    return sorted(lines.values(), key=lambda line: line.order)
