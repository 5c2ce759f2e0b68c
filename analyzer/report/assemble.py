"""Puts a report together from a history and what the detectors found in it."""

from collections.abc import Iterable

from analyzer.history.history import History
from analyzer.model.report import Finding, Report
from analyzer.report.cluster import cluster_events, cluster_state
from analyzer.report.coverage import describe_coverage
from analyzer.report.expectations import settle_expected
from analyzer.report.failed_tests import link_tests
from analyzer.report.figures import draw
from analyzer.report.incidents import explain, form_incidents
from analyzer.report.locks import settings, tenures
from analyzer.report.needs import Scope
from analyzer.report.notes import fold_notes, without_superseded
from analyzer.report.selection import Selection, suppress
from analyzer.rulebook.config import Config


def assemble(
    history: History, detected: Iterable[Finding], config: Config, selection: Selection, include_expected: bool
) -> Report:
    found = without_superseded([suppress(finding, config.suppressions) for finding in detected])
    groups = [settle_expected(group, config.rules, include_expected) for group in explain(found, config.rules)]
    groups = fold_notes(selection.apply(groups))
    incidents = form_incidents(groups, config.rules, history.cluster)
    findings = {finding.id: finding for group in groups for finding in group}
    fired = {finding.rule for finding in findings.values() if finding.severity != "info" or finding.expected}
    locks = [lock for lock in history.locks if selection.covers(lock.namespace, (a.workload for a in lock.candidates))]
    actors = [actor for actor in history.cast.actors if selection.covers(actor.namespace, [actor.workload])]
    coverage = describe_coverage(Scope(history, actors, locks), config.rules, fired)
    return Report(
        incidents=tuple(incidents),
        findings=tuple(findings[id] for incident in incidents for id in incident.findings),
        terms=tuple(tenures(locks)),
        coverage=coverage if findings else selection.checked(coverage),
        selection=selection.describe(),
        locks=tuple(settings(locks)),
        cluster=cluster_state(history),
        cluster_events=tuple(cluster_events(history)),
        failed_tests=tuple(link_tests(history.inventory.test_runs, incidents, findings)),
        _figures=draw(history, incidents, findings, locks),
    )
