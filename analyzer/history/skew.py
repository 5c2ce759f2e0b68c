"""Estimates the offset of each source's clock, takes it out, and says so."""

from collections.abc import Sequence
from statistics import median_low

from analyzer.history.actors.echoes import log_offsets
from analyzer.history.actors.transcripts import Transcript
from analyzer.history.audit.requests import Requests
from analyzer.history.audit.versions import Alignment, VersionClock
from analyzer.history.clock import CLOCK_TOLERANCE
from analyzer.history.elections.traffic import LockTraffic
from analyzer.model.journal import Journal
from analyzer.model.prose import duration, q

_MOST_NOTES = 10


def align_audit_logs(requests: Requests, versions: VersionClock, journal: Journal) -> Alignment:
    alignment = versions.align()
    requests.shift(alignment.offsets)
    names = requests.distinct("source") if alignment.offsets else {}
    for source, offset in alignment.offsets.items():
        _note(journal, q(names[source]), offset, "the other audit logs, going by resourceVersions")
    return alignment


def align_pod_logs(
    transcripts: Sequence[Transcript],
    traffic: LockTraffic,
    requests: Requests,
    versions: VersionClock,
    journal: Journal,
) -> list[float]:
    """Returns the offsets that were taken out. Where most logs agree with each other, the audit log is off."""
    offsets = log_offsets(transcripts, traffic)
    common = median_low([0.0, *offsets.values()])
    if sum(abs(offset - common) < CLOCK_TOLERANCE for offset in offsets.values()) < 2 or _is_zone(common):
        common = 0.0
    if common:
        requests.shift(dict.fromkeys(requests.distinct("source"), -common))
        traffic.shift(-common)
        versions.shift(-common)
        _note(journal, "the audit log", -common, "the pod logs, going by the acquisitions that both show")
    skewed = {log: offset - common for log, offset in offsets.items() if abs(offset - common) >= CLOCK_TOLERANCE}
    for number, (transcript, offset) in enumerate(skewed.items()):
        for line in transcript.lines:
            line.time += offset
        if number < _MOST_NOTES:
            source = q(transcript.lines[0].source)
            _note(journal, source, offset, "the audit log, going by an acquisition that both show")
    return [common, *skewed.values()]


def _is_zone(offset: float) -> bool:
    """Logs in local time agree with each other too, but the audit log is always in UTC."""
    return abs(offset) > 1800 - CLOCK_TOLERANCE


def _note(journal: Journal, source: str, offset: float, reference: str) -> None:
    journal.assumptions.add(
        f"Clocks disagree: that of {source} is about {duration(abs(offset))} {'behind' if offset > 0 else 'ahead of'} "
        f"that of {reference}. Its times have been corrected."
    )
