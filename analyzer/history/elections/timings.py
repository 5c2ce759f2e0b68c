"""Gives each run one set of timings, from the best source for each setting."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from analyzer.history.actors.actor import Run
from analyzer.history.elections.dossier import Dossier
from analyzer.history.elections.rhythm import AT_ONCE
from analyzer.history.elections.streaks import Streak
from analyzer.model.observation import Kind
from analyzer.model.timings import Timings
from analyzer.parsers.errors import read_error


def assign_timings(dossiers: Sequence[Dossier]) -> None:
    """What a run does not show, it is taken to share with the other candidates for its lock."""
    streaks: dict[Run, list[Streak]] = defaultdict(list)
    for dossier in dossiers:
        for run, own in dossier.by_run.items():
            streaks[run] += own
    shown = {run: _shown(run, own) for run, own in streaks.items()}
    for dossier in dossiers:
        leaders = [s.run for s in reversed(dossier.streaks) if s.kind in (Kind.RENEWED, Kind.ACQUIRED)]
        dossier.timings = Timings.first_known(shown[run] for run in dict.fromkeys([*leaders, *dossier.by_run]))
        for run in dossier.by_run:
            run.timings = Timings.first_known([run.timings, shown[run], dossier.timings])


def _shown(run: Run, streaks: list[Streak]) -> Timings:
    on_record = {streak.first.timings: None for streak in reversed(streaks)}
    timeouts = {read_error(streak.first.error).timeout for streak in streaks if streak.first.error}
    stated = Timings.first_known(
        [
            *(Timings(lease=timings.lease) for timings in on_record if timings),
            *(line.timings for line in reversed(run.of(Kind.TIMINGS))),
            run.actor.status.timings if run.actor.status else None,
            *on_record,
            *(Timings.from_timeout(timeout) for timeout in sorted(filter(None, timeouts))),
        ]
    )
    beat = _beat(streaks)
    if beat and not (stated.retry and abs(stated.retry.seconds - beat) < 0.1 * beat):
        return Timings.first_known([Timings.stated("the observed beat", None, None, round(beat, 1)), stated])
    return stated


def _beat(streaks: list[Streak]) -> float | None:
    renewals = [streak for streak in streaks if streak.kind is Kind.RENEWED]
    if measured := [(streak.count, streak.period) for streak in renewals if streak.period]:
        return max(measured)[1]
    lines = [streak.first for streak in renewals if streak.logged and streak.first.timed]
    pauses = [b.time - a.time for a, b in pairwise(lines) if a.subject == b.subject and b.time - a.time > AT_ONCE]
    return median(pauses) if len(pauses) >= 3 else None
