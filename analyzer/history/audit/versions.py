"""resourceVersions grow across a whole cluster, so they order writes whatever the clocks say."""

from bisect import bisect_right
from dataclasses import dataclass, field

import polars as pl

from analyzer.history.audit.requests import SENT, Requests, changes, code_of
from analyzer.history.clock import CLOCK_TOLERANCE
from analyzer.model.observation import Kind
from analyzer.model.timings import SLOWEST_TIMINGS

_DAY = 86400


@dataclass
class Alignment:
    """By source code."""

    offsets: dict[int, float] = field(default_factory=dict)  # to add to its times
    foreign: dict[int, int] = field(default_factory=dict)  # of another cluster than the source that it maps to


class VersionClock:
    """Each renewal of a Lease carries the version that the one before it produced, and so dates that version."""

    def __init__(self, requests: Requests) -> None:
        leases = [code for code, key in requests.subjects.items() if key.startswith("coordination.k8s.io/leases/")]
        renewed = (pl.col("kind") == Kind.WROTE) & pl.col("version").is_not_null() & code_of("subject").is_in(leases)
        rows = requests.select(renewed, "version", *map(code_of, ("subject", "claim", "source")), "time", sent=SENT)
        rows = rows.sort("subject", "version")
        pause = pl.col("sent").shift(-1) - pl.col("sent")
        follows = ~changes("subject", "claim").shift(-1, fill_value=True)
        unbroken = follows & pause.is_between(0, SLOWEST_TIMINGS.longest_poll)
        # A write that is missing from the input would date a version too early, so only those on the beat count.
        beat = pl.when(unbroken).then(pause).median().over("subject")
        issued = rows.with_columns(issued=pl.col("version").shift(-1)).filter(unbroken, pause < 1.5 * beat)
        self._points = issued.select("source", "subject", "sent", "time", version="issued").sort("version")
        self._times: list[float] = []
        self._lowest_from: list[int] = []

    def align(self) -> Alignment:
        """Bring each source into line with the others, largest first, and keep to the clock that most agree on."""
        alignment = Alignment()
        if self._points["source"].n_unique() > 1 and _disorder(self._points) > CLOCK_TOLERANCE:
            parts = sorted(self._points.partition_by("source"), key=lambda part: (-len(part), part["sent"][0]))
            aligned, alignment.offsets = parts[0], {parts[0]["source"][0]: 0.0}
            for part in parts[1:]:
                if (offset := _offset(part, aligned)) is None:
                    alignment.foreign[part["source"][0]] = parts[0]["source"][0]
                else:
                    alignment.offsets[part["source"][0]] = offset
                    aligned = pl.concat([aligned, _shifted(part, offset)]).sort("version")
            usual = sorted(alignment.offsets.values(), key=abs)[0] if len(alignment.offsets) < 3 else _median(alignment)
            alignment.offsets = {
                source: offset - usual
                for source, offset in alignment.offsets.items()
                if abs(offset - usual) > CLOCK_TOLERANCE
            }
            self._points = self._points.clear() if alignment.foreign else _shifted(aligned, -usual)
        return alignment

    def shift(self, offset: float) -> None:
        self._points = _shifted(self._points, offset)

    def issued_after(self, version: int, time: float) -> bool | None:
        """None where the clock cannot tell."""
        if not self._times and len(self._points):
            seconds = self._points.group_by(pl.col("sent").floor()).agg(pl.col("version").min()).sort("sent")
            if (seconds.select((pl.col("version").diff() <= 0).mean()).item() or 0) > 0.05:  # clusters in one file
                return None
            self._times, self._lowest_from = (
                seconds["sent"].to_list(),
                seconds["version"].cum_min(reverse=True).to_list(),
            )
        at = bisect_right(self._times, time)
        return self._lowest_from[at] < version if at < len(self._times) else None


def _median(alignment: Alignment) -> float:
    return sorted(alignment.offsets.values())[len(alignment.offsets) // 2]


def _shifted(points: pl.DataFrame, offset: float) -> pl.DataFrame:
    return points.with_columns(pl.col("sent", "time") + offset)


def _disorder(points: pl.DataFrame) -> float:
    """The longest time by which a version seems to have been issued before a lower one."""
    return float(points.select((pl.col("sent").cum_max() - pl.col("time")).max()).item())


def _offset(part: pl.DataFrame, others: pl.DataFrame) -> float | None:
    """Each version was issued after the next lower one and before the next higher. None if no offset fits."""
    twins = part.join(others, on="version").filter(pl.col("subject") != pl.col("subject_right"))
    if len(twins) > 1:  # one cluster gives a version to one object
        return None
    lower = part.join_asof(others, on="version", strategy="backward", coalesce=False)
    higher = part.join_asof(others, on="version", strategy="forward", coalesce=False)
    least = lower.select((pl.col("sent_right") - pl.col("time")).max()).item()
    most = higher.select((pl.col("time_right") - pl.col("sent")).min()).item()
    if (least is None or least <= CLOCK_TOLERANCE) and (most is None or most >= -CLOCK_TOLERANCE):
        return 0.0
    if least is not None and most is not None:
        nearest = float(min(least, most, key=abs))
        return (least + most) / 2 if abs(most - least) < 2 * CLOCK_TOLERANCE else nearest if least < most else None
    offset = float(least if most is None else most)
    return offset if abs(offset) < _DAY and _adjoin(part, others) else None


def _adjoin(one: pl.DataFrame, other: pl.DataFrame) -> bool:
    """Whether one's versions go on about where the other's end, rather than lie in a range of their own."""
    low, high = sorted((one["version"], other["version"]), key=lambda versions: versions[0])
    return bool(high[0] - low[-1] < (low[-1] - low[0]) + (high[-1] - high[0]))
