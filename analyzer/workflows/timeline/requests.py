"""Audit requests as rows of a timeline."""

from collections.abc import Iterator

import polars as pl

from analyzer.model.identity import service_account
from analyzer.parsers.audit.decode import Interest
from analyzer.records.envelopes import NATIVE_EVENT
from analyzer.records.lines import LINE
from analyzer.workflows.timeline.objects import Objects
from analyzer.workflows.timeline.rows import MICRO, conformed
from analyzer.workflows.timeline.subjects import LOCK_RESOURCES, Subjects

Caller = tuple[str | None, ...]

_CALLER = ("user", "pod", "address")
_TARGET = ("resource", "namespace", "name")


def interest_in(subjects: Subjects) -> Interest:
    def reduce(events: pl.DataFrame) -> pl.DataFrame:
        columns = ("id", "stage", "sent", "time", "verb", "subresource", "uri", "code", "message", "line")
        return events.select(*columns, *_CALLER, *_TARGET)

    if not (words := subjects.words()):
        return Interest(pl.lit(True), reduce)
    # A chunk's first event tells the year, which logs may lack.
    wanted = LINE.str.starts_with(NATIVE_EVENT).cum_sum() == 1
    for word in (*words, *['"code":403'] * bool(subjects.locks)):  # a create that is denied has no name
        wanted |= LINE.str.contains(pl.escape_regex(word))
    if subjects.pods or subjects.workloads:  # its address may still tell the pod
        wanted |= ~LINE.str.contains("/pod-name") & LINE.str.contains('"username":"system:serviceaccount')
    return Interest(wanted, reduce)


def lock_users(requests: pl.DataFrame, subjects: Subjects) -> Iterator[Caller]:
    """Those that poll or write one of the locks."""
    electing = _on_lock(requests, subjects) & pl.col("verb").is_in(["get", "create", "update", "patch"])
    yield from requests.filter(electing).select(_CALLER).unique().iter_rows()


def request_rows(requests: pl.DataFrame, subjects: Subjects, objects: Objects, electors: set[Caller]) -> pl.DataFrame:
    callers = [
        (*caller, caller in electors, *_identify(caller, subjects, objects))
        for caller in requests.select(_CALLER).unique().iter_rows()
    ]
    schema = dict.fromkeys(_CALLER, pl.String) | {"elects": pl.Boolean, "author": pl.String, "asked": pl.Boolean}
    known = pl.DataFrame(callers, schema=schema, orient="row")
    rows = requests.join(known, on=_CALLER, how="left", nulls_equal=True)
    wanted = pl.col("asked") | _on_lock(rows, subjects)
    wanted |= pl.col("elects") & pl.col("resource").is_in(LOCK_RESOURCES) & pl.col("name").is_null() & _DENIED_CREATE
    if subjects.everyone and subjects.namespaces:
        homes = [home for home in rows["namespace"].drop_nulls().unique() if subjects.in_namespace(home)]
        wanted |= pl.col("namespace").is_in(homes)
    return conformed(rows.filter(wanted).select("source", "line", "id", **_COLUMNS))


def _identify(caller: Caller, subjects: Subjects, objects: Objects) -> tuple[str | None, bool]:
    """The caller's pod, and whether it was asked for. Without a pod, its account's name stands for the workload."""
    user, pod, address = caller
    namespace, name = service_account(user or "") or (None, (user or "").removeprefix("system:"))
    pod = pod or objects.pod_at(user, address)
    if subjects.everyone and subjects.namespaces and not namespace:
        return pod, False
    return pod, objects.is_asked(namespace, pod) if pod else subjects.has_workload(namespace, name)


def _on_lock(requests: pl.DataFrame, subjects: Subjects) -> pl.Expr:
    path = pl.concat_str("namespace", "name", separator="/")
    lockable = pl.col("resource").is_in(LOCK_RESOURCES)
    paths = requests.filter(lockable).select(path.drop_nulls().unique()).to_series() if subjects.locks else ()
    return lockable & path.is_in([found for found in paths if subjects.has_lock(*found.split("/", 1))])


def _joined(separator: str, *parts: pl.Expr | str) -> pl.Expr:
    return pl.concat_str(parts, separator=separator, ignore_nulls=True).replace("", None)


def _micro(column: str) -> pl.Expr:
    return (pl.col(column) * MICRO).round().cast(pl.Int64)


_DENIED_CREATE = (pl.col("verb") == "create") & (pl.col("code") == 403)
_ENDED = ~pl.col("stage").is_in(["RequestReceived", "ResponseStarted"]).fill_null(False)
_COLUMNS = {
    "time": _micro("sent"),
    "until": pl.when(_ENDED).then(_micro("time")),
    "type": pl.lit("request"),
    "pod": pl.col("author"),
    "who": _joined(" at ", "user", "address"),
    "text": _joined(
        " ",
        "verb",
        pl.coalesce(_joined("/", "resource", "subresource"), "uri"),
        _joined("/", "namespace", "name"),
        pl.format("-> {}", "code"),
        pl.when(_ENDED).then(pl.format("in {} ms", ((pl.col("time") - pl.col("sent")) * 1000).round().cast(pl.Int64))),
        pl.when(pl.col("author").is_null()).then("by " + _joined(" at ", "user", "address")),
        pl.format("({})", pl.col("message").replace("", None)),
    ),
}
