"""A busy cluster is no fault, and a real fight with a stock controller still is one."""

import pytest

from tests.support import OLD, event, only, rules_fired


def stock(seconds, controller="deployment-controller", **more):
    user = {"username": f"system:serviceaccount:kube-system:{controller}"}
    return event(
        seconds,
        None,
        **{
            "resource": "deployments",
            "account": controller,
            "user": user,
            "userAgent": "kube-controller-manager/v1.34.3",
        }
        | more,
    )


def pods(seconds):
    return [
        stock(n / 4, "replicaset-controller", resource="pods", name=f"p{n}", verb="create") for n in range(seconds * 4)
    ]


LATER = [event(900, "other-0", name="other", account="other")]


def test_a_stock_controller_may_lose_races_while_its_retries_succeed(diagnose):
    assert diagnose({"audit.log": [stock(n / 2, code=409 if n % 3 else 200) for n in range(200)]}).findings == ()
    assert rules_fired(diagnose({"audit.log": [stock(n / 2, code=409) for n in range(200)]})) == ["conflict-storm"]


def test_an_operator_that_loses_to_a_rollout_for_a_while_gets_a_note(diagnose):
    def races(rival):
        own = [
            event(n + lag, OLD, resource="deployments", code=code)
            for n in range(15)
            for lag, code in ((0.1, 409), (0.2, 200))
        ]
        return only(diagnose({"audit.log": [*own, *map(rival, range(15)), *LATER]}), "conflict-storm").severity

    assert races(lambda n: stock(n, sub="status")) == "info"
    assert races(lambda n: event(n, "tuner-0", resource="deployments", sub="status", account="tuner")) == "warning"


def test_fast_writes_are_no_loop_while_they_follow_other_changes(diagnose):
    fast = [stock(n / 3, sub="status") for n in range(180)]
    assert diagnose({"audit.log": fast + pods(60)}).findings == ()
    assert rules_fired(diagnose({"audit.log": fast})) == ["hot-loop"]


@pytest.mark.parametrize(("later", "severity"), [(LATER, "info"), ([], "warning")])
def test_an_operators_fast_writes_must_also_stop(diagnose, later, severity):
    fast = [event(n / 3, OLD, sub="status") for n in range(180)]
    assert only(diagnose({"audit.log": fast + pods(60) + later}), "hot-loop").severity == severity


def test_stock_controllers_do_not_fight_each_other(diagnose):
    assert (
        rules_fired(diagnose({"audit.log": [stock(n * 4, ("a-controller", "b-controller")[n % 2]) for n in range(60)]}))
        == []
    )


@pytest.mark.parametrize(("turns", "fired"), [(14, []), (60, ["controller-fight"])])
def test_a_stock_controllers_answers_are_a_fight_only_if_they_go_on(diagnose, turns, fired):
    requests = [stock(n * 4) if n % 2 else event(n * 4, OLD, resource="deployments") for n in range(turns)]
    assert rules_fired(diagnose({"audit.log": requests})) == fired


def test_an_operator_fights_the_autoscaler_at_the_autoscalers_pace(diagnose):
    scales = [stock(n * 15, "horizontal-pod-autoscaler", sub="scale") for n in range(8)]
    resets = [event(n * 15 + 0.2, OLD, resource="deployments") for n in range(8)]
    finding = only(diagnose({"audit.log": scales + resets}), "controller-fight")
    assert (finding.workload, finding.status, "at least" in finding.summary) == ("shop/op", "ongoing", True)
    assert "spec.replicas" in finding.fix


def test_many_writers_share_a_pod_unless_a_field_flips(diagnose):
    def turns(**bodies):
        return [
            event(n, name, "patch", "pods", account=name, body=bodies.get(name))
            for n, name in enumerate(["a", "b"] * 8)
        ]

    assert rules_fired(diagnose({"audit.log": turns()})) == []
    labels = {name: {"metadata": {"labels": {"tier": name}}} for name in "ab"}
    assert rules_fired(diagnose({"audit.log": turns(**labels)})) == ["controller-fight"]
