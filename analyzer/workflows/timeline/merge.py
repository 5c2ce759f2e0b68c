"""Puts the three sources together."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path

import polars as pl

from analyzer.model.errors import LeasehoundError
from analyzer.model.identity import service_account
from analyzer.model.journal import Journal
from analyzer.parsers.dispatch import parse_streams
from analyzer.rulebook.config import load_config
from analyzer.sources.inputs import EXPECTED, Input, open_inputs
from analyzer.sources.stream import Progress
from analyzer.workflows.timeline.gather import Gathering
from analyzer.workflows.timeline.logs import Logs
from analyzer.workflows.timeline.requests import interest_in, lock_users, request_rows
from analyzer.workflows.timeline.rows import MICRO, in_order
from analyzer.workflows.timeline.spool import Sorter, Spool
from analyzer.workflows.timeline.subjects import Subjects
from analyzer.workflows.timeline.years import Calendar


@dataclass(frozen=True)
class Timeline:
    subjects: Subjects
    grep: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    year: int | None = None
    zone: tzinfo | None = None


@contextmanager
def open_timeline(
    inputs: Sequence[Input], asked: Timeline, progress: Progress | None
) -> Iterator[tuple[Iterator[pl.DataFrame], Journal]]:
    """The input has been read when this is entered. The rows then come in batches, of which none is empty."""
    conditions = _conditions(asked)
    with tempfile.TemporaryDirectory(prefix="leasehound-") as scratch:
        spool = Spool(Path(scratch))
        gathering, sorter = Gathering(asked.subjects, spool), Sorter(spool)
        streams = open_inputs(inputs, gathering.journal, progress)
        parse_streams(streams, gathering, interest_in(asked.subjects), patterns=())
        for rows in _chosen(inputs, asked, gathering, spool):
            sorter.add(rows.filter(conditions))
        yield (in_order(rows) for rows in sorter.batches() if len(rows)), gathering.journal


def _chosen(inputs: Sequence[Input], asked: Timeline, gathering: Gathering, spool: Spool) -> Iterator[pl.DataFrame]:
    subjects, objects = asked.subjects, gathering.objects
    calendar = Calendar(asked.year, asked.zone, gathering.journal)
    calendar.note(max(gathering.latest, objects.latest))

    def requests() -> Iterator[pl.DataFrame]:
        return (pl.read_parquet(chunk, glob=False) for chunk in gathering.request_chunks)

    electors = {caller for chunk in (requests() if subjects.locks else ()) for caller in lock_users(chunk, subjects)}
    logs = Logs(subjects, objects, calendar, load_config(None).patterns, spool)
    logs.candidates |= {(None, objects.pod_of(holder) or holder.partition("_")[0]) for holder in objects.holders}
    for user, pod, address in electors:
        if (account := service_account(user or "")) and (name := pod or objects.pod_at(user, address)):
            logs.candidates.add((account[0], name))
    logs.read(gathering.log_files())
    if not logs.found:
        gathering.require_something(inputs, EXPECTED)
    yield from logs.rows()
    yield from (request_rows(chunk, subjects, objects, electors) for chunk in requests())
    yield objects.event_rows()


def _conditions(asked: Timeline) -> list[pl.Expr]:
    if asked.since and asked.until and asked.since > asked.until:
        raise LeasehoundError("--since is later than --until, so nothing could be selected")
    if asked.year is not None and not 2001 <= asked.year <= 2200:
        raise LeasehoundError(f"{asked.year} is not a usable year; expected four digits, such as 2024")
    first = round(asked.since.timestamp() * MICRO) if asked.since else -(1 << 62)
    last = round(asked.until.timestamp() * MICRO) if asked.until else 1 << 62
    conditions = [pl.col("time").is_between(first, last).fill_null(True)]  # a line with no time may lie anywhere
    if asked.grep is None:
        return conditions
    try:
        pl.Series([""]).str.contains(asked.grep)
    except pl.exceptions.PolarsError as error:
        cause = next((line for line in str(error).splitlines() if line.startswith("error: ")), "error: too large")
        raise LeasehoundError(f"--grep {asked.grep!r} is not a usable regular expression: {cause[7:]}") from None
    return [*conditions, pl.col("text").str.contains(asked.grep)]
