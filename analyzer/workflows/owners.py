"""-n and --workload, for what is known by name alone."""

from collections.abc import Iterable
from dataclasses import dataclass

from analyzer.report.selection import Selection


@dataclass(frozen=True)
class Owners:
    namespaces: tuple[str, ...] = ()
    workloads: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.namespaces or self.workloads)

    def __str__(self) -> str:
        return " ".join([*(f"-n {name}" for name in self.namespaces), *(f"--workload {w}" for w in self.workloads)])

    def include(self, workloads: Iterable[str], namespaces: Iterable[str] = ()) -> bool:
        """Workloads are spelled NAMESPACE/NAME, where their namespace is known."""
        selection, paths = Selection(namespaces=self.namespaces, workloads=self.workloads), list(workloads)
        return any(selection.covers(namespace, paths) for namespace in ("", *namespaces))
