"""The stock controllers at work: their churn is no fault, and a fight with one of them is."""

import json
import time

import analyzer
from tests.programs import wait_for
from tests.support import alarms, only, root_causes

BASKET = "/apis/apps/v1/namespaces/shop/deployments/basket"
PODS = "/api/v1/namespaces/shop/pods"


def deploy(cluster, replicas):
    template = {"metadata": {"labels": {"app": "basket"}}, "spec": {"containers": [{"name": "main", "image": "v1"}]}}
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": "basket"}}, "template": template}
    cluster.request(BASKET.removesuffix("/basket"), {"metadata": {"name": "basket"}, "spec": spec})


def roll_out(cluster, replicas):
    """Report each new pod as ready, as a kubelet would, until the Deployment is done."""

    def is_done():
        for pod in json.loads(cluster.request(PODS))["items"]:
            if pod["status"]["phase"] == "Pending":
                status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
                cluster.send("PATCH", f"{PODS}/{pod['metadata']['name']}/status", {"status": status})
        found = json.loads(cluster.request(BASKET))
        counts = {found["status"].get(key) for key in ("replicas", "updatedReplicas", "readyReplicas")}
        return counts == {replicas} and found["status"]["observedGeneration"] == found["metadata"]["generation"]

    wait_for(is_done, "the rollout", seconds=300)


def test_a_rollout_of_200_replicas_gives_no_warning(cluster):
    cluster.start_controllers()
    deploy(cluster, 200)
    roll_out(cluster, 200)
    cluster.send("PATCH", BASKET, {"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "v2"}]}}}})
    roll_out(cluster, 200)
    assert (cluster.evidence / "audit.log").read_text().count('"code":409') >= 5
    assert alarms(analyzer.analyze(cluster.evidence)) == []


def test_an_operator_against_the_autoscaler_is_a_fight(cluster):
    cluster.start_controllers()
    cluster.add_account("shopkeeper")
    cluster.grant("shopkeeper", "scaling", {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["patch"]})
    deploy(cluster, 1)
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "basket"}
    autoscaler = {
        "metadata": {"name": "basket"},
        "spec": {"scaleTargetRef": target, "minReplicas": 3, "maxReplicas": 5},
    }
    cluster.request("/apis/autoscaling/v2/namespaces/shop/horizontalpodautoscalers", autoscaler)
    token = cluster.pod_token("shopkeeper", "shopkeeper-0")
    for _ in range(25):
        wait_for(lambda: json.loads(cluster.request(BASKET))["spec"]["replicas"] == 3, "the autoscaler")
        time.sleep(0.2)
        cluster.send("PATCH", BASKET, {"spec": {"replicas": 1}}, token)
    report = analyzer.analyze(cluster.evidence)
    fight = only(report, "controller-fight")
    assert (root_causes(report), fight.object.name, fight.status) == (["controller-fight"], "basket", "ongoing")
    assert "horizontal-pod-autoscaler" in fight.summary and "shopkeeper" in fight.summary
