"""The objects that describe the cluster itself."""

from analyzer.model.identity import ObjectRef
from analyzer.model.inventory import ClusterOperator, Inventory, Node, VersionChange
from analyzer.parsers.objects.dump import Dump


def read_node(dump: Dump, inventory: Inventory) -> None:
    ready = dump.condition("Ready")
    down_since = ready.time("lastTransitionTime") if ready.text("status") != "True" else None
    version = dump.text("status", "nodeInfo", "kubeletVersion")
    inventory.nodes[dump.name] = Node(dump.name, down_since, version, dump.source, dump.created)


def read_namespace(dump: Dump, inventory: Inventory) -> None:
    if dump.name == "kube-system" and (uid := dump.text("metadata", "uid")):
        inventory.cluster_ids["the UID of kube-system", uid] = dump.source


def read_version(dump: Dump, inventory: Inventory) -> None:
    if id := dump.text("spec", "clusterID"):
        inventory.cluster_ids["the cluster ID", id] = dump.source
    history = dump.items("status", "history")
    for entry in history:  # newest first, back to the install
        if start := entry.time("startedTime"):
            end, installs = entry.time("completionTime"), entry is history[-1]
            inventory.versions.add(VersionChange(entry.text("version"), start, end, installs, dump.source))


def read_operator(dump: Dump, inventory: Inventory) -> None:
    conditions = {type: dump.condition(type) for type in ("Available", "Degraded", "Progressing")}
    true = tuple(type for type, condition in conditions.items() if condition.text("status") == "True")
    worst = conditions["Degraded" if "Available" in true else "Available"]
    subject = ObjectRef("config.openshift.io", "clusteroperators", dump.namespace, dump.name)
    inventory.operators[subject] = ClusterOperator(true, worst.text("message"), dump.source)
