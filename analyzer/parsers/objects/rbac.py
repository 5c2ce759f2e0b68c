"""Roles and their bindings."""

from analyzer.model.inventory import Binding, Grant, Inventory, Role
from analyzer.parsers.objects.dump import Dump


def read_role(dump: Dump, inventory: Inventory) -> None:
    keys = ("apiGroups", "resources", "verbs", "resourceNames")
    grants = tuple(
        Grant(*(tuple(item.text() for item in rule.items(key)) for key in keys)) for rule in dump.items("rules")
    )
    kind = "Role" if dump.namespace else "ClusterRole"
    inventory.roles[dump.namespace, dump.name] = Role(kind, dump.namespace, dump.name, grants, dump.source)


def read_binding(dump: Dump, inventory: Inventory) -> None:
    subjects = tuple(
        f"system:serviceaccount:{subject.text('namespace') or dump.namespace}:{subject.text('name')}"
        if subject.text("kind") == "ServiceAccount"
        else subject.text("name")
        for subject in dump.items("subjects")
    )
    kind, role = "RoleBinding" if dump.namespace else "ClusterRoleBinding", dump.at("roleRef")
    inventory.bindings[dump.namespace, dump.name] = Binding(
        kind, dump.namespace, dump.name, role.text("kind"), role.text("name"), subjects, dump.source
    )
