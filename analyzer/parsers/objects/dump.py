"""Typed access to a dumped object, in which any field may be missing or of another type."""

from dataclasses import dataclass
from typing import Any

from analyzer.model.times import epoch


@dataclass(slots=True)
class Dump:
    value: Any
    source: str

    def __bool__(self) -> bool:
        return bool(self.value)

    def _get(self, path: tuple[str, ...]) -> Any:
        value = self.value
        for key in path:
            if not isinstance(value, dict):
                return None
            value = value.get(key)
        return value

    def at(self, *path: str) -> "Dump":
        return Dump(self._get(path), self.source)

    def has(self, *path: str) -> bool:
        return self._get(path) is not None

    def text(self, *path: str) -> str:
        found = self._get(path)
        return str(found).encode(errors="replace").decode() if isinstance(found, (str, int)) else ""

    def number(self, *path: str) -> int | None:
        found = self._get(path)
        return found if isinstance(found, int) and abs(found) < 1 << 31 else None

    def time(self, *path: str) -> float | None:
        return epoch(self._get(path))

    def items(self, *path: str) -> list["Dump"]:
        found = self._get(path)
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
