"""Hits and near misses of the rules on elections."""

import pytest
import yaml_rs

from tests.support import (
    ACQUIRE,
    CAMPAIGN,
    FORBIDDEN,
    LOSE,
    NEW,
    OLD,
    PEER,
    event,
    klog,
    listed,
    only,
    pod,
    polls,
    report_of,
    rules_fired,
    term,
)

STOP = '"Stopping and waiting for leader election runnables"'
REFUSED = 'Get "https://10.96.0.1/apis/coordination.k8s.io/v1/namespaces/shop/leases/lock": dial tcp 10.96.0.1:443: connect: connection refused'


def failing(error, start=0, end=30):
    return [klog(time, f"error retrieving resource lock shop/lock: {error}", "E") for time in range(start, end, 3)]


def role(name="op", namespace="shop", **rule):
    rule = {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get", "create", "update"]} | rule
    return {"kind": "Role", "metadata": {"name": name, "namespace": namespace}, "rules": [rule]}


def binding(account="op", namespace="shop", role="op", kind="Role"):
    subject = {"kind": "ServiceAccount", "name": account, "namespace": "shop"}
    return {
        "kind": "RoleBinding",
        "metadata": {"name": role, "namespace": namespace},
        "roleRef": {"kind": kind, "name": role},
        "subjects": [subject],
    }


@pytest.mark.parametrize(
    ("objects", "cause", "said"),
    [
        (
            [role(apiGroups=[""]), binding()],
            "wrong-api-group",
            'Role `op` grants leases in API group `""`, not `"coordination.k8s.io"`',
        ),
        ([role(verbs=["create"]), binding()], "missing-verb", "but not get"),
        ([role(resourceNames=["old-lock"]), binding()], "resource-names", "only by the name `old-lock`"),
        ([role(namespace="home"), binding(namespace="home")], "wrong-namespace", "in namespace `home`"),
        ([role(), binding(account="default")], "no-binding", "bound to `system:serviceaccount:shop:default`"),
        ([role(resources=["pods"]), binding()], "no-rule", "no ClusterRoleBindings"),
        ([role("other", resources=["pods"]), binding(role="big", kind="ClusterRole")], "unknown", "it lacks `big`"),
        ([], "unknown", "no Roles and bindings"),
    ],
)
def test_a_denial_names_the_near_miss(diagnose, objects, cause, said):
    finding = only(diagnose({"log": failing(FORBIDDEN), "rbac.json": listed(*objects)}), "lease-rbac-denied")
    assert finding.cause == cause
    assert said in finding.why


def test_the_manifest_grants_all_three_verbs_to_the_account(diagnose):
    granted, bound = yaml_rs.loads(only(diagnose({"log": failing(FORBIDDEN)}), "lease-rbac-denied").manifest)
    assert granted["rules"] == role()["rules"]
    assert (bound["subjects"], bound["roleRef"]["name"]) == (binding()["subjects"], granted["metadata"]["name"])


def test_a_denied_create_takes_its_name_from_the_get_before_it(diagnose):
    tries = [
        request
        for n in range(0, 30, 3)
        for request in (event(n, OLD, "get", "leases", "lock", 404), event(n + 0.01, OLD, "create", "leases", "", 403))
    ]
    report = diagnose({"audit.log": tries})
    assert [(f.rule, f.lock) for f in report.findings] == [
        ("lease-rbac-denied", "shop/lock"),
        ("never-elected", "shop/lock"),
    ]


def test_a_pod_that_can_never_lead_leaves_a_misleading_status():
    assert "Available=True" in only(report_of("baremetal-lease-forbidden"), "write-without-lease").details[0]


def test_brief_and_admission_refusals_are_no_rbac_fault(diagnose):
    brief = diagnose({"log": [klog(0, CAMPAIGN), *failing(FORBIDDEN, 0, 4), klog(6, ACQUIRE)]})
    assert only(brief, "lease-rbac-denied").severity == "info"
    terminating = polls(OLD, 0, 30, code=403, decision="allow", message="namespace shop is being terminated")
    assert rules_fired(diagnose({"audit.log": terminating})) == ["never-elected"]


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (REFUSED, "no-connection"),
        ("Unauthorized", "unauthorized"),
        ("x509: certificate signed by unknown authority", "x509"),
        ('namespaces "shop" not found', "missing-namespace"),
        ('Internal error occurred: failed calling webhook "check.example": connection refused', "webhook"),
        ('Lease.coordination.k8s.io "My_Lock" is invalid: metadata.name', "malformed-name"),
    ],
)
def test_never_elected_names_the_error(diagnose, error, cause):
    assert only(diagnose({"log": [klog(0, CAMPAIGN), *failing(error)]}), "never-elected").cause == cause


QUIET = {
    "a healthy standby": {"log": [klog(0, CAMPAIGN), klog(900, "serving")]},
    "a standby whose errors stop": {"log": [klog(0, CAMPAIGN), *failing(REFUSED), klog(900, "serving")]},
    "a standby that meets errors much later": {"log": [klog(0, CAMPAIGN), *failing(REFUSED, 900, 930)]},
    "a candidate that fails while another leads": {
        f"{OLD}.log": [klog(0, ACQUIRE)],
        f"{PEER}.log": [klog(1, CAMPAIGN), *failing(REFUSED, 1)],
    },
    "a shutdown during a renewal": {
        "log": [klog(0, ACQUIRE), klog(9, "failed to renew lease shop/lock: context canceled")]
    },
    "a standby's errors between good polls": {
        "audit.log": polls(PEER, 0, 9) + polls(PEER, 9, 27, code=504) + polls(PEER, 27, 40)
    },
    "an old leader that drains in unknown words": {
        f"{OLD}.log": [klog(0, ACQUIRE), klog(68, "bye")],
        f"{NEW}.log": [klog(59, CAMPAIGN), klog(60, ACQUIRE)],
    },
    "a leader that moves to an unseen API server": {"audit.log": term(OLD, 0, 20) + polls(PEER, 1, 62)},
    "a fast release": {
        "audit.log": [
            *term(OLD, 0, 20),
            event(20.7, OLD, "update", "leases", "lock"),
            *polls(NEW, 2, 21),
            *term(NEW, 23, 40),
        ]
    },
    "controllers without an election": {"log": [klog(0, STOP), klog(0.1, '"Starting workers"')]},
    "a leader's workers that start late": {
        "log": [klog(0, CAMPAIGN), klog(1, ACQUIRE), klog(1.1, STOP), klog(1.2, '"Starting workers"')]
    },
    "a spare replica": {f"{OLD}.log": [klog(0, ACQUIRE), klog(900, "busy")], f"{PEER}.log": [klog(1, CAMPAIGN)]},
    "a rollout that goes on": {
        f"{OLD}.log": [klog(0, ACQUIRE), klog(200, "busy")],
        f"{NEW}.log": [klog(1, CAMPAIGN)],
        "pods.json": listed(pod(OLD), pod(NEW)),
    },
    "a crashing standby": {
        f"{OLD}.log": [klog(0, ACQUIRE), klog(200, "busy")],
        f"{PEER}.log": [klog(1, CAMPAIGN)],
        "pods.json": listed(pod(OLD), pod(PEER, False, state={"waiting": {}})),
    },
    "a standby that is starting": {
        f"{OLD}.log": [klog(0, ACQUIRE), klog(200, "busy")],
        f"{PEER}.log": [klog(180, CAMPAIGN)],
        "pods.json": listed(pod(OLD), pod(PEER, False)),
    },
    "an overlap within clock precision": {
        f"{OLD}.log": [klog(0, ACQUIRE), klog(60.5, "bye")],
        f"{PEER}.log": [klog(1, CAMPAIGN), klog(60, ACQUIRE)],
    },
}


@pytest.mark.parametrize("scenario", QUIET)
def test_stays_quiet_on(diagnose, scenario):
    assert rules_fired(diagnose(QUIET[scenario])) == []


@pytest.mark.parametrize("first", [ACQUIRE, CAMPAIGN])
def test_an_alarming_but_harmless_line_gets_a_note(diagnose, first):
    report = diagnose(
        {
            "log": [
                klog(0, first),
                klog(9, "Received SIGTERM or SIGINT signal, shutting down controller."),
                klog(9.1, "leader election lost", "W"),
            ]
        }
    )
    assert [(finding.rule, finding.severity) for finding in report.findings] == [("leadership-lost", "info")]


def test_a_loser_that_neither_exits_nor_campaigns_is_pointed_out(diagnose):
    finding = only(diagnose({"log": [klog(0, ACQUIRE), klog(60, LOSE), klog(600, "busy")]}), "leadership-lost")
    assert "neither exited nor campaigned" in finding.why


def test_throttling_is_told_from_a_timeout(diagnose):
    limiter = failing("client rate limiter Wait returned an error: context deadline exceeded", 59, 60)
    timeout = [
        klog(59, "Failed to update lock optimistically: context deadline exceeded, falling back to slow path", "E")
    ]
    causes = [
        only(diagnose({"log": [*errors, klog(60, LOSE)]}), "leadership-lost").cause
        for errors in (limiter, timeout + limiter)
    ]
    assert causes == ["throttling", "timeout"]


def test_an_outage_needs_unrelated_leaders(diagnose):
    def losses(*pods, step=1):
        files = {}
        for number, name in enumerate(pods):
            files.setdefault(f"{name}-0.log", []).append(klog(number * step, LOSE.replace("lock", f"lock{number}")))
        return [incident.root_cause for incident in diagnose(files).incidents]

    assert losses("a", "b", "c", "d", "e", step=25) == ["control-plane-outage"]
    assert set(losses("a", "a", "a") + losses("a", "b") + losses("a", "b", "c", step=40)) == {"leadership-lost"}


def test_unrelated_faults_of_one_workload_stay_apart(diagnose):
    handover = term(OLD, 0, 60) + polls(NEW, 62, 77) + term(NEW, 78, 90)
    report = diagnose({"audit.log": handover + [event(n * 0.3, OLD) for n in range(150)]})
    assert sorted(incident.root_cause for incident in report.incidents) == ["hot-loop", "lease-not-released"]


@pytest.mark.parametrize("last_line", [LOSE, "leaderelection lost"])
def test_an_excerpt_without_the_acquisition_still_gives_the_cause(diagnose, last_line):
    finding = only(diagnose({"log": [*failing(REFUSED, 0, 7), klog(6.1, last_line)]}), "leadership-lost")
    assert (finding.severity, finding.cause) == ("warning", "no-connection")


def test_a_stop_line_in_whole_seconds_does_not_overtake_the_loss(diagnose):
    lines = [klog(0, ACQUIRE), klog(39.5, LOSE), "2024-03-20T12:00:39Z\tINFO\tStopping and waiting for caches"]
    assert only(diagnose({"log": lines}), "leadership-lost").severity == "warning"


def test_without_reads_a_gap_is_not_divided(diagnose):
    writes = [request for request in term(OLD, 0, 20) + term(NEW, 40, 60) if request["verb"] != "get"]
    assert only(diagnose({"audit.log": writes}), "election-gap").shares == ()
