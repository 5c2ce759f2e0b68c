"""Who made a record. Each scenario fails without the step of the cast that it names."""

from tests.support import (
    ACQUIRE,
    CAMPAIGN,
    LOSE,
    MODIFIED,
    NEW,
    OLD,
    PEER,
    elected,
    event,
    holders,
    klog,
    listed,
    only,
    pod,
    polls,
    report_of,
    rules_fired,
    term,
)

HANDOVER = [*term(OLD, 0, 20), event(20.7, OLD, "update", "leases", "lock"), *polls(NEW, 2, 21), *term(NEW, 22, 90)]


def from_address(address, requests):
    return [request | {"sourceIPs": [address]} for request in requests]


def test_a_program_is_the_container_whose_log_names_its_lock():
    split = only(report_of("two-electors-one-pod"), "split-brain")
    assert [actor.container for actor in split.actors] == ["snapshot-controller"] * 2
    assert "`snapshot-controller-76d7b5888-5r69p/snapshot-controller`" in split.summary


def test_containers_that_share_a_program_are_told_apart_by_their_locks(diagnose):
    files = {
        "audit.log": [*term(OLD, 0, 20), *term(OLD, 0.5, 60, name="other"), *polls(NEW, 2, 36), *term(NEW, 37, 60)],
        f"shop_{OLD}_one.log": [klog(-0.1, CAMPAIGN), klog(0.01, ACQUIRE)],
        f"shop_{OLD}_two.log": [
            klog(0.4, CAMPAIGN.replace("lock", "other")),
            klog(0.51, ACQUIRE.replace("lock", "other")),
        ],
    }
    report = diagnose(files | {"writes.log": [event(time, OLD) for time in (5, 50)]})
    assert [(t.lock, t.container) for t in report.terms if t.holder == OLD] == [
        ("shop/lock", "one"),
        ("shop/other", "two"),
    ]
    assert "split-brain" not in rules_fired(report)  # the late write reaches only the pod


def test_a_client_that_names_no_program_is_its_pods_only_one(diagnose):
    late = [event(time, OLD, userAgent="Go-http-client/2.0") for time in (5, 30)]
    assert "split-brain" in rules_fired(diagnose({"audit.log": HANDOVER + late}))


def test_every_program_of_a_pod_with_one_container_is_that_container(diagnose):
    files = {"audit.log": HANDOVER + [event(time, OLD, userAgent="own-name/1.0") for time in (5, 30)]}
    assert rules_fired(diagnose(files)) == []
    assert "split-brain" in rules_fired(diagnose(files | {"pods.json": listed(pod(OLD))}))


def test_a_program_is_the_container_that_logs_its_conflicts(diagnose):
    files = {
        "audit.log": [event(n, OLD, code=409) for n in range(12)],
        f"shop_{OLD}_work.log": [klog(n, MODIFIED, "E") for n in range(12)],
        f"shop_{OLD}_proxy.log": [klog(0, "listening")],
    }
    assert [actor.container for actor in only(diagnose(files), "conflict-storm").actors] == ["work"]


def test_renewals_on_one_beat_are_one_leaders_from_any_address(diagnose):
    renewals = term(None, 0, 60)
    spread = from_address("10.0.0.1", renewals[:12]) + from_address("10.0.0.2", renewals[12:])
    assert len(diagnose({"audit.log": spread}).terms) == 1


def test_a_holder_in_the_body_names_the_pod_of_a_nameless_client(diagnose):
    body = {"spec": {"holderIdentity": f"{OLD}_5f1c", "leaseDurationSeconds": 15}}
    assert holders(diagnose({"audit.log": term(None, 0, 20, body=body)})) == [(OLD, "still leading")]


def test_a_log_without_a_name_is_the_pods_whose_request_it_reports(diagnose):
    lines = [klog(-0.1, CAMPAIGN), klog(0.01, ACQUIRE), klog(32, LOSE)]
    report = diagnose({"audit.log": term(OLD, 0, 20) + polls(PEER, 1, 36), "paste.txt": lines})
    assert only(report, "leadership-lost").pods == (OLD,)


def test_a_nodes_name_in_an_identity_is_the_candidate_on_that_node(diagnose):
    hosted = pod(PEER) | {"spec": {"nodeName": "node-a.example.com"}}
    files = {f"shop_{PEER}_manager.log": [klog(100, CAMPAIGN)], "dump.json": listed(hosted, elected(0, "node-a_5f1c"))}
    assert [term.holder for term in diagnose(files).terms] == [PEER]


def test_a_log_that_lost_its_beginning_belongs_to_the_audited_term(diagnose):
    files = {"audit.log": term(OLD, 0, 20) + polls(NEW, 2, 36) + term(NEW, 37, 60)}
    files[f"{OLD}.log"] = [klog(10, "busy"), klog(21, "Received SIGTERM, shutting down")]
    assert holders(diagnose(files))[0] == (OLD, "shut down")


def test_replicas_behind_one_address_are_told_apart_by_their_logs():
    terms = [t for t in report_of("apiserver-roll").terms if t.lock == "kube-system/kube-controller-manager"]
    assert [(t.holder[-8:], f"{t.start:%H:%M:%S}") for t in terms[1:]] == [
        ("master-1", "10:05:30"),
        ("master-0", "10:06:07"),
    ]


def test_a_crowd_at_one_address_proves_no_split_brain(diagnose):
    standby = [event(time + 0.3, None, "get", "leases", "lock") for time in range(2, 20, 4)]
    crowd = from_address("10.0.0.1", term(None, 0, 20) + standby)
    writes = from_address("10.0.0.1", [event(time, None) for time in (5, 45)])
    report = diagnose({"audit.log": crowd + writes + from_address("10.0.0.2", polls(None, 2, 36) + term(None, 37, 60))})
    assert "split-brain" not in rules_fired(report)


def test_a_run_that_leads_under_another_lock_may_write(diagnose):
    both = HANDOVER + term(OLD, 0.5, 90, name="other") + polls(NEW, 2, 90, name="other")
    assert "split-brain" not in rules_fired(diagnose({"audit.log": [*both, event(5, OLD), event(30, OLD)]}))


def test_two_containers_of_one_pod_are_no_replicas(diagnose):
    turns = [event(n, OLD, userAgent=("manager/v1", "syncer/v1")[n % 2]) for n in range(6)]
    assert rules_fired(diagnose({"audit.log": turns})) == []


def test_a_pod_that_impersonates_for_its_own_ends_is_the_author(diagnose):
    turns = [
        event(n, (OLD, NEW)[n % 2], impersonatedUser={"username": "system:serviceaccount:tenant:a"}) for n in range(4)
    ]
    assert only(diagnose({"audit.log": turns}), "concurrent-writers").workload == "shop/op"
