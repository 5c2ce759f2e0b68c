"""Divides an actor's time among its runs, from its logs and its container's status."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from math import inf

from analyzer.history.actors.actor import Actor, Run
from analyzer.history.actors.exits import find_exit
from analyzer.history.actors.transcripts import Transcript
from analyzer.history.clock import CLOCK_TOLERANCE
from analyzer.model.inventory import Life
from analyzer.model.library import Library
from analyzer.model.observation import Observation
from analyzer.rulebook.libraries import ANY


def find_runs(actor: Actor, transcripts: Sequence[Transcript], libraries: Mapping[str, Library]) -> list[Run]:
    """A restart does not change the program, so all of them have one library."""
    library = _library((line for t in transcripts for line in t.lines), actor.agents, libraries)
    runs = [Run(actor, lines, t.origin) for t in transcripts for lines in t.runs(library.does("outlives_loss"))]
    runs.sort(key=_in_time)
    for life in actor.status.lives if actor.status else ():
        if logged := _logged_run(life, runs, is_latest=bool(actor.status and life is actor.status.lives[-1])):
            logged.life = life
        elif life.start:
            runs.append(Run(actor, life=life))
    runs = sorted(runs, key=_in_time) or [Run(actor)]
    for earlier, later in pairwise(runs):
        earlier.until = later.since = _border(earlier, later)
    for run in runs:
        run.exit = find_exit(run, was_followed=run is not runs[-1])
    runs = _with_unseen(runs)
    for run in runs:
        run.library = library
    return runs


def _library(lines: Iterable[Observation], agents: set[str], libraries: Mapping[str, Library]) -> Library:
    named = [line.library for line in lines if line.library]
    if not (named or agents):
        return libraries[ANY]
    signs = Counter(named)
    signs.update(id for id, library in libraries.items() if library.agent and any(map(library.agent.search, agents)))
    return libraries[max(sorted(signs), key=lambda id: (libraries[id].depth, signs[id]), default=ANY)]


def _in_time(run: Run) -> tuple[float, int, str]:
    return run.lines[0].order if run.lines else (run.start or -inf, 0, "")


def _logged_run(life: Life, runs: list[Run], is_latest: bool) -> Run | None:
    """By time; failing that, as under a skewed clock, by the name of the log."""
    free = [run for run in runs if run.lines and not run.life]
    start, end = (life.start or -inf) - CLOCK_TOLERANCE, (life.end or inf) + 2 * CLOCK_TOLERANCE
    by_time = [run for run in free if start <= run.lines[0].time and run.lines[-1].time <= end]
    names = (str(life.number), "" if is_latest else "previous")
    by_name = [run for run in free if run.origin.run in names]
    both = [run for run in by_time if run in by_name]
    return next(reversed(both or by_time or by_name), None)


def _border(earlier: Run, later: Run) -> float:
    """A run's first request may be stamped just before its first line."""
    start = later.start or later.lines[0].time
    ended = earlier.last.time if earlier.last else (earlier.life and earlier.life.end) or earlier.since
    return max(start - CLOCK_TOLERANCE / 2, min(ended + 1e-6, start))


def _with_unseen(runs: list[Run]) -> list[Run]:
    """Before a start and after an exit, other runs acted, of which the input has no log."""
    first, last = runs[0], runs[-1]
    if first.last and not first.last.timed:
        return runs
    if first.start and not _is_first_ever(first):
        before = Run(first.actor, until=first.start - CLOCK_TOLERANCE)
        first.since, before.exit = before.until, find_exit(before, was_followed=True)
        runs = [before, *runs]
    if last.exit and last.exit.time:
        last.until = last.exit.time + 2 * CLOCK_TOLERANCE
        runs = [*runs, Run(last.actor, since=last.until)]
    return runs


def _is_first_ever(run: Run) -> bool:
    """A static pod has no UID here, and counts its restarts from zero each time that it is replaced."""
    never_restarted = run.origin.run == "0" or (run.life is not None and run.life.number == 0)
    return never_restarted and bool(run.actor.pod and run.actor.pod.uid)
