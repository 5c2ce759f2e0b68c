"""The official Python client, which elects in its own words and never releases."""

import pytest

import analyzer
from tests.support import only, root_causes


def test_a_failover(cluster):
    cluster.add_account("shopkeeper")
    leader = cluster.start_python_candidate("shopkeeper", 0)
    cluster.wait_for_renewals("shopkeeper-0", 2)
    cluster.start_python_candidate("shopkeeper", 1)
    cluster.wait_for_renewals("shopkeeper-0", 4)
    leader.kill()
    cluster.wait_for_renewals("shopkeeper-1", 3)
    for inputs in ([cluster.evidence], cluster.evidence.glob("shop_*.log")):
        report = analyzer.analyze(*inputs)
        assert [term.holder for term in report.terms] == ["shopkeeper-0", "shopkeeper-1"]
        assert root_causes(report) == ["lease-not-released"]
        assert only(report, "election-gap").duration_seconds >= 11.9
        assert "lease_duration" in only(report, "lease-not-released").fix


@pytest.mark.parametrize("kind", ["leases", "configmaps"])
def test_our_role_mends_a_denial(cluster, kind):
    cluster.add_account("shopkeeper", may_elect=False)
    cluster.start_python_candidate("shopkeeper", kind=kind)
    cluster.wait_for_line("shopkeeper-0", "error retrieving", times=3)
    report = analyzer.analyze(cluster.evidence)
    assert root_causes(report) == ["lease-rbac-denied"]

    cluster.apply_rbac(only(report, "lease-rbac-denied").manifest)
    cluster.wait_for_line("shopkeeper-0", "has successfully acquired", times=4)
    report = analyzer.analyze(cluster.evidence)
    assert [(term.holder, term.ended_by) for term in report.terms] == [("shopkeeper-0", "still leading")]
    assert only(report, "lease-rbac-denied").status == "recovered"
