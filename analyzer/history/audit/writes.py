"""Who wrote what: stored writes and conflicts on objects that are not locks."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Any

import orjson
import polars as pl

from analyzer.history.actors.actor import Actor
from analyzer.history.actors.cast import Cast
from analyzer.history.audit.activity import STORED, Activity
from analyzer.history.audit.logged_writes import unaudited
from analyzer.history.audit.requests import SENT, Requests, changes, code_of
from analyzer.model.identity import ObjectRef
from analyzer.model.observation import Kind, Observation
from analyzer.parsers.errors import Sign

_SCHEMA = pl.Schema(
    {
        "row": pl.UInt32(),
        "time": pl.Float64(),
        "took": pl.Float32(),
        "subject": pl.Categorical(),
        "part": pl.Categorical(),
        "version": pl.Int64(),
        "stored": pl.Boolean(),
        "who": pl.UInt32(),
    }
)


class Writes:
    """`table` is sorted by subject and time. A logged conflict stands in where no audit log shows it."""

    def __init__(
        self, requests: Requests, logged: list[Observation], locks: Collection[int], cast: Cast, bodies: pl.DataFrame
    ) -> None:
        self._requests, self._bodies, self.first_logged = requests, bodies, len(requests)
        resolved = {code: cast.requester(claim) for code, claim in requests.claims.items()}
        authors = [cast.attribute(line).actor for line in logged]
        writers = {*resolved.values(), *authors}
        self.actors = [actor for actor in cast.actors if actor in writers]
        self._numbers = {actor: number for number, actor in enumerate(self.actors)}
        workloads = sorted({actor.workload for actor in self.actors})
        teams = {workload: number for number, workload in enumerate(workloads)}
        unnamed = [code for code, key in requests.subjects.items() if key.endswith("/")]
        who = {code: self._numbers[actor] for code, actor in resolved.items()}
        audited = requests.select(
            pl.col("kind").is_in([Kind.WROTE.value, Kind.CONFLICTED.value])
            & ~code_of("subject").is_in([*locks, *unnamed]),
            *("time", "took", "subject", "part", "version"),
            stored=pl.col("kind") == Kind.WROTE,
            who=code_of("claim").replace_strict(who, return_dtype=pl.UInt32) if who else code_of("claim"),
        )
        uncovered = unaudited(list(zip(logged, authors, strict=True)), audited, self.actors)
        self._logged = [line for line, _ in uncovered]
        rows = [
            (row, line.time, 0.0, line.subject.key, "", None, line.kind is Kind.WROTE, self._numbers[author])
            for row, (line, author) in enumerate(uncovered, self.first_logged)
            if line.subject
        ]
        team = pl.Series([teams[actor.workload] for actor in self.actors], dtype=pl.UInt32)
        table = pl.concat([audited, pl.DataFrame(rows, schema=_SCHEMA, orient="row")])
        table = table.with_columns(team=team.gather(table["who"])).sort(code_of("subject"), "time", "who")
        self.table = table.with_columns(no_op=_changes_nothing()).drop("version")
        self._without: dict[tuple[str, ...], pl.DataFrame] = {}

    @property
    def any_audited(self) -> bool:
        return bool((self.table["row"] < self.first_logged).any())

    def number(self, actor: Actor) -> int:
        return self._numbers.get(actor, len(self.actors))

    def on(self, subject: str) -> Activity:
        codes, code = self.table["subject"].to_physical(), pl.Series([subject], dtype=pl.Categorical).to_physical()[0]
        first, last = codes.search_sorted(code, "left"), codes.search_sorted(code, "right")
        return Activity(self.table.slice(first, last - first), self)

    def by(self, actor: Actor) -> Activity:
        order, slices = self._actor_index
        first, length = slices.get(self.number(actor), (0, 0))
        return Activity(self.table[order.slice(first, length)] if length else self.table.clear(), self)

    def has_written(self, actor: Actor) -> bool:
        return self.number(actor) in self._spans

    def wrote_outside(self, actor: Actor, start: float, end: float) -> bool:
        """Much quicker than asking `by`."""
        first, last = self._spans.get(self.number(actor), (start, end))
        return first < start or last > end

    def without(self, resources: tuple[str, ...]) -> pl.DataFrame:
        """The table without the objects that many writers share by design."""
        if resources not in self._without:
            shared = self._matching(f"^[^/]*/(?:{'|'.join(map(pl.escape_regex, resources))})(?:/|$)")
            self._without[resources] = self.table.filter(~shared) if resources else self.table
        return self._without[resources]

    def nearby(self, subject: ObjectRef, start: float, end: float) -> pl.DataFrame:
        """The stored writes to the other objects of its namespace, or of the cluster if it has none."""
        near = self._matching(f"^[^/]*/[^/]*/{pl.escape_regex(subject.namespace)}/" if subject.namespace else "")
        return self.table.filter(pl.col("time").is_between(start, end), STORED, near, pl.col("subject") != subject.key)

    def with_sign(self, sign: Sign) -> list[int]:
        """The rows of the conflicts whose error shows it."""
        conflicts = self._requests.select(pl.col("kind") == Kind.CONFLICTED, "error")
        errors = conflicts["error"].unique().cast(pl.String)
        audited = conflicts.filter(pl.col("error").is_in(errors.filter(errors.str.contains(sign.value)).to_list()))
        logged, shows = enumerate(self._logged, self.first_logged), re.compile(sign.value).search
        return [*audited["row"], *(row for row, line in logged if shows(line.error))]

    def _matching(self, key: str) -> pl.Expr:
        keys = self._subjects.filter(self._subjects.cast(pl.String).str.contains(key))
        return code_of("subject").is_in(keys.to_physical().implode())

    def observations(self, rows: Iterable[int]) -> list[Observation]:
        rows = list(rows)
        audited = iter(self._requests.observations(row for row in rows if row < self.first_logged))
        return [next(audited) if row < self.first_logged else self._logged[row - self.first_logged] for row in rows]

    def bodies(self, activity: Activity, most: int = 40) -> Iterator[tuple[Observation, Any]]:
        """The first stored writes whose request body was kept."""
        if self._bodies.is_empty() or not len(activity):
            return
        kept = self._bodies.filter(pl.col("subject") == activity.rows["subject"][0]).unique("time", keep="first")
        rows = activity.rows.filter(STORED).join(kept.select("time", "body"), on="time").sort("time").head(most)
        for seen, body in zip(self.observations(rows["row"]), rows["body"], strict=True):
            try:
                yield seen, orjson.loads(body)
            except orjson.JSONDecodeError:
                continue

    @cached_property
    def _subjects(self) -> pl.Series:
        return self.table["subject"].unique()

    @cached_property
    def _spans(self) -> dict[int, tuple[float, float]]:
        spans = self.table.group_by("who").agg(first=SENT.min(), last=pl.max("time"))
        return {who: (first, last) for who, first, last in spans.iter_rows()}

    @cached_property
    def _actor_index(self) -> tuple[pl.Series, dict[int, tuple[int, int]]]:
        order = self.table.select(pl.arg_sort_by("who", "time")).to_series()
        return order, _slices(self.table["who"].gather(order))


def _changes_nothing() -> pl.Expr:
    """An update stored nothing if the next one that was accepted started from the same resourceVersion."""
    accepted = pl.when(STORED).then(pl.col("version").fill_null(-1))
    following = pl.when(changes(code_of("subject"))).then(-1).otherwise(accepted)
    return (STORED & (pl.col("version") == following.backward_fill().shift(-1))).fill_null(False)


def _slices(keys: pl.Series) -> dict[Any, tuple[int, int]]:
    starts = keys.to_frame("key").select(changes(pl.col("key").to_physical())).to_series().arg_true()
    lengths = starts.shift(-1).fill_null(len(keys)) - starts
    return dict(zip(keys.gather(starts), zip(starts, lengths, strict=True), strict=True))
