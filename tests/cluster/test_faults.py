"""Inject a fault into a real control plane, and diagnose what it left behind under the shipped audit policy."""

import signal

import analyzer
from tests.support import alarms, only, root_causes, rules_fired

LEADS = "successfully acquired"


def leader_and_standby(cluster):
    cluster.add_account("shopkeeper")
    leader = cluster.start_candidate("shopkeeper", 0)
    cluster.wait_for_line("shopkeeper-0", LEADS)
    cluster.start_candidate("shopkeeper", 1)
    cluster.wait_for_renewals("shopkeeper-0", 5)
    return leader


def test_a_healthy_handover_gives_no_warning(cluster):
    leader_and_standby(cluster).terminate()
    cluster.wait_for_renewals("shopkeeper-1", 5)
    report = analyzer.analyze(cluster.evidence)
    assert rules_fired(report) == []
    assert [term.holder for term in report.terms] == ["shopkeeper-0", "shopkeeper-1"]
    assert report.terms[0].ended_by == "released"


def test_a_killed_leader_costs_a_lease_duration(cluster):
    leader_and_standby(cluster).kill()
    cluster.wait_for_renewals("shopkeeper-1", 3)
    report = analyzer.analyze(cluster.evidence)
    gap = only(report, "election-gap")
    assert root_causes(report) == ["lease-not-released"]
    assert (gap.pods, gap.confidence) == (("shopkeeper-0", "shopkeeper-1"), "proven")
    assert gap.duration_seconds >= 12
    assert {share.part: share.seconds for share in gap.shares}["expiry"] >= 11.9


def test_a_frozen_etcd_is_one_outage(cluster):
    accounts = ["baker", "grocer", "tailor"]
    for account in accounts:
        cluster.add_account(account)
        cluster.start_candidate(account)
    cluster.wait_for_renewals("tailor-0", 4)
    cluster.etcd.send_signal(signal.SIGSTOP)
    for account in accounts:
        cluster.wait_for_line(f"{account}-0", "failed to renew")
    cluster.etcd.send_signal(signal.SIGCONT)
    report = analyzer.analyze(cluster.evidence)
    assert root_causes(report) == ["control-plane-outage"]
    losses = {(f.lock, f.cause) for f in alarms(report) if f.rule == "leadership-lost"}
    assert losses == {(f"shop/{account}", "timeout") for account in accounts}


def test_the_printed_rbac_makes_a_denied_candidate_leader(cluster):
    cluster.add_account("shopkeeper", may_elect=False)
    cluster.start_candidate("shopkeeper")
    cluster.wait_for_line("shopkeeper-0", "error retrieving", times=12)
    cluster.dump_rbac()
    report = analyzer.analyze(cluster.evidence)
    denial = only(report, "lease-rbac-denied")
    assert (root_causes(report), rules_fired(report)) == (["lease-rbac-denied"], ["lease-rbac-denied", "never-elected"])
    assert (denial.cause, "system:kube-scheduler" in denial.why) == ("resource-names", True)

    cluster.apply_rbac(denial.manifest)
    cluster.wait_for_renewals("shopkeeper-0", 3)
    assert [(term.holder, term.ended_by) for term in analyzer.analyze(cluster.evidence).terms] == [
        ("shopkeeper-0", "still leading")
    ]
