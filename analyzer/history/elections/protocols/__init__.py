"""Each way of electing a leader is a module here, whose `tell` turns a dossier into a lock's story."""

from collections.abc import Callable

from analyzer.history.elections.dossier import Dossier
from analyzer.history.elections.lock import Lock
from analyzer.history.elections.protocols import coordinated, for_life, lease, peering
from analyzer.history.surroundings import Surroundings

_PROTOCOLS: dict[str, Callable[[Dossier, Surroundings], Lock]] = {
    "lease": lease.tell,
    "coordinated": coordinated.tell,
    "for-life": for_life.tell,
    "peering": peering.tell,
}


def tell(dossier: Dossier, around: Surroundings) -> Lock:
    return _PROTOCOLS["coordinated" if coordinated.is_assigned(dossier) else dossier.protocol](dossier, around)
