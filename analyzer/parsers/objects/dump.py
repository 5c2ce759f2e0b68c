"""Typed access to a dumped object, in which any field may be missing or of another type."""

from dataclasses import dataclass
from typing import Any

from analyzer.model.times import epoch


@dataclass(frozen=True, slots=True)
class Dump:
    value: Any
    source: str

    def __bool__(self) -> bool:
        return bool(self.value)

    def at(self, *path: str) -> "Dump":
        value = self.value
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return Dump(value, self.source)

    def has(self, *path: str) -> bool:
        return self.at(*path).value is not None

    def text(self, *path: str) -> str:
        found = self.at(*path).value
        return str(found).encode(errors="replace").decode() if isinstance(found, str | int) else ""

    def number(self, *path: str) -> int | None:
        found = self.at(*path).value
        return found if isinstance(found, int) and abs(found) < 1 << 31 else None

    def time(self, *path: str) -> float | None:
        return epoch(self.at(*path).value)

    def items(self, *path: str) -> list["Dump"]:
        found = self.at(*path).value
        return [Dump(item, self.source) for item in found] if isinstance(found, list) else []

    def condition(self, type: str) -> "Dump":
        conditions = self.items("status", "conditions")
        return next((condition for condition in conditions if condition.text("type") == type), Dump(None, self.source))

    @property
    def name(self) -> str:
        return self.text("metadata", "name")

    @property
    def namespace(self) -> str:
        return self.text("metadata", "namespace")

    @property
    def created(self) -> float | None:
        return self.time("metadata", "creationTimestamp")
