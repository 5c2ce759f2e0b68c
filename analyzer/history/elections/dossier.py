"""All that the input says about one lock, before any of it is reconciled."""

from dataclasses import dataclass, field
from functools import cached_property

from analyzer.history.actors.actor import Run
from analyzer.history.elections.renewals import Renewals
from analyzer.history.elections.streaks import Streak
from analyzer.model.library import Library
from analyzer.model.prose import q
from analyzer.model.timings import Timings


@dataclass(eq=False, kw_only=True)
class Dossier:
    namespace: str
    name: str  # empty where no line names it
    protocol: str = "lease"
    library: Library = field(init=False, repr=False)
    resources: set[str] = field(default_factory=set)
    streaks: list[Streak] = field(default_factory=list, repr=False)  # in order
    timings: Timings = field(default_factory=Timings)  # of its latest candidate
    renewals: Renewals = field(default_factory=Renewals)

    @property
    def path(self) -> str | None:
        return "/".join(filter(None, [self.namespace, self.name])) if self.name else None

    @property
    def phrase(self) -> str:
        return q(self.path) if self.path else "its lock"

    @cached_property
    def by_run(self) -> dict[Run, list[Streak]]:
        found: dict[Run, list[Streak]] = {}
        for streak in self.streaks:
            found.setdefault(streak.run, []).append(streak)
        return found
