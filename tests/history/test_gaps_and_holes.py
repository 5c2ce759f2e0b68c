"""Not seen is not the same as no leader."""

import json

import pytest

from tests.support import (
    ACQUIRE,
    CAMPAIGN,
    LOSE,
    NEW,
    OLD,
    PEER,
    audit_lines,
    event,
    files_of,
    klog,
    only,
    polls,
    report_of,
    rules_fired,
    term,
)


def without(lines, start, end, spare=lambda line: False):
    first = min(json.loads(line)["stageTimestamp"] for line in lines)

    def age(line):
        stamps = json.loads(line)["stageTimestamp"], first
        return sum(
            sign * (int(text[14:16]) * 60 + float(text[17:26])) for sign, text in zip((1, -1), stamps, strict=True)
        )

    return [line for line in lines if not start < age(line) < end or spare(line)]


@pytest.mark.parametrize("name", ["clean-handover", "clean-rolling-update", "healthy-ha"])
@pytest.mark.parametrize("start", [8, 14, 20, 26])
def test_a_hole_in_a_healthy_recording_is_no_gap(diagnose, name, start):
    report = diagnose({"audit.log": without(audit_lines(name), start, start + 22)})
    assert rules_fired(report) == []
    assert len(report.coverage.holes) == 1


def test_any_missing_file_of_two_api_servers_is_no_gap(diagnose):
    files = {path.rpartition("/")[2]: data for path, data in files_of("healthy-ha").items() if "audit" in path}
    assert len(files) > 2
    for missing in files:
        assert rules_fired(diagnose({name: data for name, data in files.items() if name != missing})) == []


def test_renewals_that_went_to_an_unseen_server_are_no_gap(diagnose):
    """The other locks go on, so only the resourceVersion shows that the old leader wrote again."""
    (old,) = {term.holder for term in report_of("clean-handover").terms if term.ended_by == "released"}
    lines = audit_lines("clean-handover")
    own = [line for line in lines if old in line and "/leases/" in line]
    kept = [line for line in lines if line not in own[4:]]
    assert rules_fired(diagnose({"audit.log": kept})) == []


def test_a_standby_that_polls_for_ever_waits_on_an_unseen_holder(diagnose):
    assert rules_fired(diagnose({"audit.log": term(OLD, 0, 20) + polls(PEER, 1, 400)})) == []


def test_a_gap_runs_to_the_end_of_the_input_while_a_candidate_waits(diagnose):
    gap = only(diagnose({"audit.log": term(OLD, 0, 20) + polls(PEER, 1, 35)}), "election-gap")
    assert (gap.duration_seconds, "at least" in gap.summary) == (pytest.approx(14, abs=0.1), True)


def test_a_slow_beat_and_an_uninstalled_operator_are_no_gaps(diagnose):
    uninstall = [*term(OLD, 0, 20), event(21, "gc-0", "delete", "leases", "lock", account="gc"), *term(NEW, 500, 520)]
    assert (
        rules_fired(diagnose({"audit.log": uninstall + term("slow-0", 0, 520, 60, name="slow", account="slow")})) == []
    )


def test_a_deleted_pod_may_have_led_between_two_logs(diagnose):
    files = {
        f"{OLD}.log": [klog(0, ACQUIRE), klog(60, LOSE)],
        f"{NEW}.log": [klog(3600, CAMPAIGN), klog(3601, ACQUIRE)],
    }
    assert rules_fired(diagnose(files)) == ["leadership-lost"]


def test_a_restart_within_one_pod_is_a_new_term(diagnose):
    report = diagnose({"audit.log": term(OLD, 0, 20) + polls(OLD, 24, 39) + term(OLD, 40, 60)})
    assert [(entry.holder, entry.gap_seconds) for entry in report.terms] == [(OLD, 20.002), (OLD, None)]
    assert [(share.part, round(share.seconds)) for share in only(report, "election-gap").shares] == [
        ("restart", 4),
        ("expiry", 15),
        ("poll", 1),
    ]


def test_a_multilock_is_one_election_and_its_writes_are_no_writes(diagnose):
    both = [
        request
        for kind, lag in (("configmaps", 0), ("leases", 0.02))
        for pod, start in ((OLD, 0), (NEW, 40))
        for request in term(pod, start + lag, start + 20.5, resource=kind)
    ]
    report = diagnose({"audit.log": both + polls(NEW, 22, 39)})
    assert [entry.holder for entry in report.terms] == [OLD, NEW]
    assert rules_fired(report) == ["election-gap", "lease-not-released"]


def test_heartbeats_and_bystanders_are_no_candidates(diagnose):
    heartbeat = term("api-0", 0, 9, name="apiserver-" + "x" * 26)
    for request in heartbeat:
        request["objectRef"]["namespace"] = "kube-system"
    by_hand = event(9, "admin-0", "patch", "leases", "lock", account="admin")
    assert [entry.holder for entry in diagnose({"audit.log": [*term(OLD, 0, 60), by_hand, *heartbeat]}).terms] == [OLD]


def test_host_network_pods_are_matched_to_their_requests():
    scheduler = [entry for entry in report_of("etcd-stall").terms if entry.lock == "kube-system/kube-scheduler"]
    assert [(entry.holder, entry.ended_by) for entry in scheduler] == [
        ("kube-scheduler-master-0", "lost"),
        ("kube-scheduler-master-1", "still leading"),
    ]
