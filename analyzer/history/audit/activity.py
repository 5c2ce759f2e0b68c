"""A selection of writes and conflicts, and what the rules ask of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from analyzer.history.actors.actor import Actor
from analyzer.model.observation import Observation

if TYPE_CHECKING:
    from analyzer.history.audit.writes import Writes

STORED = pl.col("stored")


@dataclass(frozen=True)
class Tally:
    actor: Actor
    stored: int
    conflicts: int


@dataclass(frozen=True)
class Activity:
    """Some writes and conflicts, in time order."""

    rows: pl.DataFrame
    writes: "Writes"

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, *conditions: pl.Expr) -> "Activity":
        return Activity(self.rows.filter(*conditions), self.writes)

    def by(self, *actors: Actor) -> "Activity":
        return self.where(pl.col("who").is_in([self.writes.number(actor) for actor in actors]))

    def on(self, subjects: Iterable[str]) -> "Activity":
        return self.where(pl.col("subject").cast(pl.String).is_in(list(subjects)))

    def between(self, start: float, end: float) -> "Activity":
        times = self.rows["time"]
        first, last = times.search_sorted(start, "left"), times.search_sorted(end, "right")
        return Activity(self.rows.slice(first, max(last - first, 0)), self.writes)

    def at(self, *positions: int) -> list[Observation]:
        return self.writes.observations(self.rows["row"].gather(list(positions))) if len(self) else []

    def sample(self, most: int) -> list[Observation]:
        return self.at(*range(0, len(self), max(1, -(-len(self) // most))))

    @property
    def start(self) -> float:
        return float(self.rows["time"][0])

    @property
    def end(self) -> float:
        return float(self.rows["time"][-1])

    @property
    def stored(self) -> int:
        return int(self.rows["stored"].sum())

    @property
    def conflicts(self) -> int:
        return len(self) - self.stored

    @property
    def audited(self) -> bool:
        return bool((self.rows["row"] < self.writes.first_logged).any())

    @cached_property
    def subjects(self) -> list[str]:
        """Keys, the most written first."""
        counts = self.rows.group_by("subject").len().sort("len", "subject", descending=[True, False])
        return counts["subject"].to_list()

    @cached_property
    def tallies(self) -> list[Tally]:
        """In order of first appearance."""
        counts = self.rows.group_by("who", maintain_order=True).agg(STORED.sum(), (~STORED).sum().alias("conflicts"))
        return [Tally(self.writes.actors[who], stored, conflicts) for who, stored, conflicts in counts.iter_rows()]

    @property
    def actors(self) -> list[Actor]:
        return [tally.actor for tally in self.tallies]
