"""Matches log lines with the requests that they report. That shows each log's clock, and whose voice it is."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from analyzer.history.actors.transcripts import Transcript
from analyzer.history.clock import CLOCK_TOLERANCE
from analyzer.history.elections.traffic import LockTraffic, Use
from analyzer.model.observation import Kind, Observation

_DRIFT = 120.0  # a clock that is further off needs more proof
_ZONE_STEP, _FURTHEST_ZONE = 900, 14 * 3600


class _Echo(NamedTuple):
    offset: float  # from the line to the request
    line: Observation
    transcript: Transcript
    use: Use
    request: float

    @property
    def is_instant(self) -> bool:
        return -CLOCK_TOLERANCE < self.offset < CLOCK_TOLERANCE + self.line.precision


def log_offsets(transcripts: Sequence[Transcript], traffic: LockTraffic) -> dict[Transcript, float]:
    """What to add to the times of each log that reports an audited acquisition."""
    echoes = sorted(_echoes(transcripts, traffic, Kind.ACQUIRED), key=lambda echo: abs(echo.offset))
    offsets = {echo.transcript: 0.0 for echo in echoes if echo.is_instant}
    explained = {(echo.use, echo.request) for echo in echoes if echo.is_instant}
    for echo in echoes:
        unexplained = echo.transcript not in offsets and (echo.use, echo.request) not in explained
        if unexplained and _is_skew(echo, traffic):
            offsets[echo.transcript] = echo.offset
            explained.add((echo.use, echo.request))
    return offsets


def find_speakers(transcripts: Sequence[Transcript], traffic: LockTraffic) -> None:
    """Note in each transcript whose requests it reports, where the one or the other names no pod."""
    nameless = {use.voice for use in traffic.uses if not use.voice.pod}
    for kind in (Kind.ACQUIRED, Kind.CAMPAIGNED):
        # An acquisition is one process's. Campaigns can begin together, so they only pair off those that are left.
        taken = {voice for transcript in transcripts for voice in transcript.voices}
        paired = {transcript.origin.claim for transcript in transcripts if transcript.voices}
        seen: set[object] = set()
        for echo in sorted(_echoes(transcripts, traffic, kind), key=lambda echo: abs(echo.offset)):
            voice, writer = echo.use.voice, echo.transcript.origin.claim
            wanted = echo.is_instant and (voice in nameless or not writer.pod)
            free = (
                seen.isdisjoint([echo.line, (echo.use, echo.request)]) and voice not in taken and writer not in paired
            )
            if wanted and free:
                echo.transcript.voices.append(voice)
                seen |= {echo.line, (echo.use, echo.request)}
                if kind is Kind.CAMPAIGNED:
                    taken.add(voice)
                    paired.add(writer)


def _echoes(transcripts: Sequence[Transcript], traffic: LockTraffic, kind: Kind) -> Iterator[_Echo]:
    """Pair each line with the nearest request of its kind, for every voice that could be its writer's."""
    by_lock: dict[str, list[Use]] = defaultdict(list)
    by_pod: dict[str, list[Use]] = defaultdict(list)
    for use in traffic.uses:
        by_lock[use.lock.name].append(use)
        by_pod[use.voice.pod].append(use)
    for transcript in transcripts:
        pod = transcript.origin.pod
        for line in (line for line in transcript.of(kind) if line.timed):
            named = by_lock.get(line.subject.name, []) if line.subject else by_pod.get(pod, []) if pod else []
            for use in (use for use in named if not pod or use.voice.pod in ("", pod)):
                if (request := use.nearest(line.time, opening=kind is Kind.ACQUIRED)) is not None:
                    yield _Echo(request - line.time, line, transcript, use, request)


def _is_skew(echo: _Echo, traffic: LockTraffic) -> bool:
    """Or else the request is of another run, and the audit log lacks the one that the line reports."""
    distance, line = abs(echo.offset), echo.line
    zone = distance <= _FURTHEST_ZONE and abs(distance - round(distance / _ZONE_STEP) * _ZONE_STEP) < CLOCK_TOLERANCE
    would_show = echo.use.voice.pod and echo.transcript.origin.pod and traffic.start < line.time < traffic.end
    if not (distance <= _DRIFT or zone or would_show):
        return False
    campaigns = [c for c in echo.transcript.of(Kind.CAMPAIGNED) if c.subject == line.subject and c.time <= line.time]
    if not campaigns or (began := campaigns[-1].time + echo.offset) < traffic.start:
        return bool(echo.use.voice.pod)
    return traffic.has_request(echo.use, began, CLOCK_TOLERANCE / 2 + line.precision)
