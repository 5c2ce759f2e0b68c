"""Gives every line of a log its writer and its time. Polars reads the common forms, and `parse_line` the rest."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from analyzer.model.times import PLACEHOLDER_YEAR
from analyzer.parsers.logs.formats import Entry, parse_line
from analyzer.parsers.logs.stamps import read_stamp
from analyzer.records.prefixes import ANSI, SECTION_MARKS, section
from analyzer.sources.layouts import Origin
from analyzer.workflows.timeline.rows import MICRO

_TEXT = pl.col("text")
_ISO = r"2[01]\d\d-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:?\d\d)"
_KUBECTL = r"^\[pod/[a-z0-9.-]+/[a-z0-9.-]+\] "
_KUBELET = rf"^(?:{_ISO} std(?:out|err) [FP](?: |$)|2[01]\d\d-\d\d-\d\dT[\d:]{{8}}\.\d{{9}}(?:Z|[+-]\d\d:\d\d)(?: |$))"
_KLOG = r"^[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} +\d+ [\w.:/@-]+\]"
_CONSOLE = rf"^{_ISO}\s+(?:DEBUG|INFO|WARN|ERROR)\b"
_FIELD = rf'^(?:\{{(?:"level":"\w+",)?"(?:ts|time)":|(?:level=\w+ )?(?:time|ts)=)"?(?:{_ISO}|1\d{{9}}\.\d+)[", ]'
_ENTRY = pl.Schema(
    {"line": pl.Int64(), "time": pl.Int64(), "dated": pl.Boolean(), "zoned": pl.Boolean(), "clock": pl.Int64()}
    | dict.fromkeys(("namespace", "pod", "container", "who", "text"), pl.String())
)
_STAMP = ("time", "dated", "zoned")


def entries_table(entries: Iterable[tuple[int | None, Entry]]) -> pl.DataFrame:
    def row(line: int | None, entry: Entry) -> tuple[object, ...]:
        stamp, wrapping = entry.stamp, entry.wrapping
        when = (round(stamp.time * MICRO), stamp.has_year, stamp.offset is not None) if stamp else (None,) * 3
        clock = read_stamp(f"0101 {entry.clock_only}") if entry.clock_only else None
        names = (wrapping.namespace, wrapping.pod, wrapping.container, " on ".join(reversed(wrapping.host.split())))
        texts = (text.encode(errors="replace").decode() or None for text in (*names, entry.own))
        return line, *when, round(clock.time * MICRO) if clock else None, *texts

    return pl.DataFrame([row(*pair) for pair in entries], schema=_ENTRY, orient="row")


class LineReader:
    """Of one file, chunk by chunk."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self._guess_prefix: bool | None = None
        self._has_dates = False  # else its lines give the time of day at most
        self._last: pl.DataFrame | None = None

    def read(self, lines: pl.DataFrame) -> pl.DataFrame:
        """`lines` has a `line` and a `text`, or else is an `entries_table`."""
        if "time" not in lines.columns:
            lines = self._parse(_joined(lines))
        return self._continued(self._attributed(lines)).filter(_TEXT.str.contains(r"\S"))

    def _parse(self, lines: pl.DataFrame) -> pl.DataFrame:
        if self._guess_prefix is None:
            self._guess_prefix = not any(parse_line(text).structured for text in lines["text"][:32])
        lines = lines.with_row_index("row")
        quick = _common_forms(lines)
        known = quick["time"].is_not_null()
        if self._origin.bundled:  # nothing can stand in front of its stack traces
            known |= ~lines["text"].str.contains(r"\d:\d\d:\d\d|^\{|^1\.?\d{6}")
        if known.all():
            return quick.drop("row")
        rest = lines.filter(~known)
        entries = ((line, parse_line(text, guess_prefix=self._guess_prefix)) for _, line, text in rest.iter_rows())
        slow = entries_table(entries).insert_column(0, rest["row"])
        return pl.concat([quick.filter(known), slow]).sort("row").drop("row")

    def _attributed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A banner or a typed command says whose lines follow, unless their own prefixes do."""
        parts, start = [], 0
        marked = rows["text"].str.contains_any(list(SECTION_MARKS), ascii_case_insensitive=True).arg_true()
        for row in marked:
            text = rows["text"][row]
            if (text.startswith("====") or not self._origin.bundled) and (banner := section(text)):
                parts.append(_written_by(self._origin, rows[start:row]))
                start = row + 1
                if banner.pod:
                    names = {"namespace": banner.namespace, "pod": banner.pod, "container": banner.container}
                    self._origin = Origin(**names, bundled=self._origin.bundled)
                elif not self._origin.namespace:
                    self._origin = replace(self._origin, namespace=banner.namespace)
        rows = pl.concat([*parts, _written_by(self._origin, rows[start:])])
        return rows.filter(~_TEXT.str.contains("^==== END logs for" if self._origin.bundled else "^==== END logs|^```"))

    def _continued(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A line without a time takes that of its writer's line above, and one in whole seconds keeps its place."""
        carried = 0 if self._last is None else len(self._last)
        rows, writer = pl.concat([rows] if self._last is None else [self._last, rows]), ("pod", "container", "who")
        self._has_dates |= bool(rows["time"].slice(carried).count())
        if not self._has_dates:
            rows = rows.with_columns(time=pl.coalesce("time", "clock"), dated=False, zoned=False)
        rows = rows.with_columns(pl.col(_STAMP).forward_fill().backward_fill().over(writer))
        time, latest = pl.col("time"), pl.col("time").cum_max().over(writer)
        rows = rows.with_columns(time=pl.when(time % MICRO == 0, latest - time < MICRO).then(latest).otherwise(time))
        self._last = rows.filter(time.is_not_null()).unique(writer, keep="last")
        return rows.slice(carried).drop("clock")


def _joined(lines: pl.DataFrame) -> pl.DataFrame:
    """The container runtime cuts long lines into pieces."""
    continues = lines["text"].str.contains(r"^\S+ std(?:out|err) P ").shift(fill_value=False)
    if not continues.any():
        return lines
    pieces = lines.with_columns(text=pl.when(continues).then(_TEXT.str.replace(_KUBELET, "")).otherwise(_TEXT))
    whole = pieces.group_by((~continues).cum_sum().alias("whole"), maintain_order=True)
    return whole.agg(pl.col("line").first(), _TEXT.str.join("")).drop("whole")


def _common_forms(lines: pl.DataFrame) -> pl.DataFrame:
    """`time` is null in the rows of any other form."""

    def peeled(name: str, prefix: str) -> list[pl.Expr]:
        return [_TEXT.str.extract(prefix, 0).alias(name), _TEXT.str.replace(prefix, "")]

    def iso(text: pl.Expr) -> pl.Expr:
        stated = text.str.extract(_ISO, 0)
        return stated.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="us", strict=False, cache=False).dt.epoch()

    header = pl.col("header")
    seconds = header.str.extract(r"1\d{9}\.\d+", 0).cast(pl.Float64)
    klog = (f"{PLACEHOLDER_YEAR}" + _TEXT.str.extract(_KLOG, 0).str.slice(1, 20)).str.to_datetime(
        "%Y%m%d %H:%M:%S%.f", time_unit="us", strict=False, cache=False
    )
    enveloped = _TEXT.str.starts_with("{") & ~_TEXT.str.contains('"msg":', literal=True)
    names = pl.col("writer").str.strip_chars("[] ").str.split_exact("/", 2).struct
    return (
        lines.lazy()
        .with_columns(_TEXT.str.replace_all(ANSI.pattern, "").str.replace_all("\xa0", " ").str.strip_chars_end())
        .with_columns(peeled("writer", _KUBECTL))
        .with_columns(peeled("outer", _KUBELET))
        .with_columns(header=pl.when(~enveloped).then(_TEXT.str.extract(f"{_CONSOLE}|{_FIELD}", 0)))
        .with_columns(full=pl.coalesce(iso(pl.col("outer")), iso(header), (seconds * MICRO).round().cast(pl.Int64)))
        .select(
            "row",
            "line",
            time=pl.coalesce("full", klog.dt.epoch()),
            dated=pl.when(pl.col("full").is_not_null()).then(True).when(klog.is_not_null()).then(False),
            pod=names.field("field_1"),
            container=names.field("field_2"),
            text=_TEXT,
        )
        .with_columns(zoned="dated", clock=None, namespace=None, who=None)
        .select("row", *(pl.col(name).cast(dtype) for name, dtype in _ENTRY.items()))
        .collect()
    )


def _written_by(origin: Origin, rows: pl.DataFrame) -> pl.DataFrame:
    own = pl.col("pod").is_null() | (pl.col("pod") == origin.pod)

    def default(column: str, value: str) -> pl.Expr:
        return pl.coalesce(column, pl.when(own).then(pl.lit(value or None, pl.String)))

    names = [default(name, getattr(origin, name)) for name in ("namespace", "pod", "container")]
    nameless = pl.when(pl.col("pod").is_null()).then(pl.col("who").fill_null(origin.label))
    return rows.with_columns(names).with_columns(who=nameless)
