"""Links each failed test to the incidents that it names, or that it ran during."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from analyzer.model.prose import shorten
from analyzer.model.report import FailedTest, Finding, Incident, Link
from analyzer.model.test_run import TestRun
from analyzer.model.times import moment

_WORD = re.compile(r"[a-z0-9][a-z0-9.-]*[a-z0-9]")


def link_tests(
    runs: Sequence[TestRun], incidents: Sequence[Incident], findings: Mapping[str, Finding]
) -> list[FailedTest]:
    """Those that something explains come first, and flakes after failures. A note explains nothing."""
    by_name: dict[str, list[TestRun]] = defaultdict(list)
    for run in runs:
        by_name[run.name].append(run)
    candidates = [
        (incident, members, {name for finding in members for name in _names(finding)})
        for incident in incidents
        if (incident.severity != "info" or incident.expected)
        and (members := [findings[id] for id in incident.findings])
    ]
    tests = []
    for name, own in by_name.items():
        if failures := [run for run in own if run.failed]:
            # OpenShift marks a flake by listing one name twice, failed and passed.
            flake = any(run.flaked for run in own) or any(
                run.source == failures[0].source and not run.failed for run in own
            )
            words = {word for run in failures for word in _WORD.findall(f"{name} {run.text}".lower())}
            spans = [run.span for run in failures if run.span]
            links = [
                Link(incident.id, "names" if words & names else "time")
                for incident, members, names in candidates
                if words & names or _overlaps(spans, members)
            ]
            text = next((run.text.strip() for run in failures if run.text.strip()), "")
            tests.append(
                FailedTest(
                    name=name,
                    source=failures[0].source,
                    flake=flake,
                    start=moment(spans[0][0]) if spans else None,
                    end=moment(spans[0][1]) if spans else None,
                    message=shorten(" ".join(text.split()), 300),
                    incidents=tuple(sorted(links, key=lambda link: link.link)),
                )
            )
    return sorted(tests, key=lambda test: (test.flake, not test.incidents, test.name))


def _names(finding: Finding) -> Iterator[str]:
    """A plain word such as "main" or "manager" would match by chance, unless it is the name of a ClusterOperator."""
    named = [*finding.pods, *(path.rpartition("/")[2] for path in (*finding.workloads, *finding.locks))]
    yield from (name for name in named if not name.isalpha())
    if subject := finding.object:
        yield from [subject.name] if not subject.name.isalpha() or subject.resource == "clusteroperators" else []


def _overlaps(spans: list[tuple[float, float]], findings: list[Finding]) -> bool:
    return any(
        finding.start.timestamp() <= end and start <= finding.end.timestamp()
        for start, end in spans
        for finding in findings
        if finding.start and finding.end and (finding.severity != "info" or finding.expected)
    )
