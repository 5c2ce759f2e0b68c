import pytest

import analyzer
from analyzer.report.selection import failing
from tests.support import case, only, problems


@pytest.mark.parametrize(
    "selection", [{"namespace": "shop"}, {"workload": "widget-operator"}, {"workload": ["shop/widget-*"]}]
)
def test_a_team_sees_its_own_findings_with_their_cause_and_is_not_blamed(selection):
    report = analyzer.analyze(case("etcd-stall"), **selection)
    assert {finding.lock for finding in report.findings} == {None, "shop/widget-operator"}
    assert report.incidents[0].root_cause == "control-plane-outage"
    assert failing(report, "warning", own_only=True) == []
    assert len(failing(report, "warning", own_only=False)) == 3


def test_time_selects_findings_and_never_cuts_the_input():
    report = analyzer.analyze(case("etcd-stall"), since="2026-12-25T05:19:00Z")
    assert sorted(round(f.duration_seconds) for f in report.findings if f.selected) == [31, 32, 32]
    assert not only(report, "control-plane-outage").selected
    assert analyzer.analyze(case("etcd-stall"), until="2026-12-25T06:18:00+01:00").findings == ()


def test_a_misspelt_workload_is_not_a_clean_verdict():
    report = analyzer.analyze(case("etcd-stall"), workload="widgit-operator")
    assert "No workload in the input matches" in problems(report)
    assert not any(judgement.judged for judgement in report.coverage.rules.values())
