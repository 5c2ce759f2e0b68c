"""What the logs of etcd, or of k3s' SQL store, say of slowness and of leader changes."""

from collections.abc import Iterator

from analyzer.history.cluster.episodes import Episode, What
from analyzer.history.surroundings import Surroundings
from analyzer.model.observation import Kind, Observation
from analyzer.model.prose import between, clock, count, duration
from analyzer.model.timings import DEFAULT_TIMINGS

_SLOW = 1.0  # etcd's own limit for a sync to disk, and its election timeout
_ONE_SPELL = 60.0


def find_trouble(around: Surroundings) -> Iterator[Episode]:
    def lines(*kinds: Kind) -> list[Observation]:
        return sorted(
            (line for run in around.cast.runs for line in run.of(*kinds) if line.timed), key=lambda it: it.order
        )

    for spell in _spells([line for line in lines(Kind.STORE_SLOW) if line.took >= _SLOW], _ONE_SPELL):
        worst, start = max(spell, key=lambda line: line.took), min(line.sent for line in spell)
        yield Episode(
            what=What.STORE_SLOW,
            start=start,
            end=spell[-1].time,
            summary=f"the datastore was slow {between(start, spell[-1].time)}: {count(len(spell), worst.error)} took "
            f"up to {duration(worst.took)}",
            witnesses=tuple(dict.fromkeys([spell[0], worst])),
        )
    # Each member reports one election. A member that starts reports the leader that it finds, but loses none.
    for spell in _spells(lines(Kind.STORE_LEADER_LOST, Kind.STORE_LEADER_ELECTED), DEFAULT_TIMINGS.slowest.deadline):
        if lost := next((line for line in spell if line.kind is Kind.STORE_LEADER_LOST), None):
            summary = f"etcd changed its leader at {clock(lost.time)}"
            witnesses = tuple(dict.fromkeys([lost, spell[-1]]))
            yield Episode(
                what=What.STORE_ELECTION, start=lost.time, end=spell[-1].time, summary=summary, witnesses=witnesses
            )


def _spells(lines: list[Observation], apart: float) -> list[list[Observation]]:
    spells: list[list[Observation]] = []
    for line in lines:
        if not spells or line.sent - spells[-1][-1].time > apart:
            spells.append([])
        spells[-1].append(line)
    return spells
