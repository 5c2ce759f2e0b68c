"""Notices inputs that visibly come from more than one cluster."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from itertools import takewhile

from analyzer.model.inventory import Inventory
from analyzer.model.journal import Journal
from analyzer.model.observation import Observation
from analyzer.model.prose import listing


class Membership:
    def __init__(self, inventory: Inventory, foreign_audit: Mapping[str, str], journal: Journal) -> None:
        """`foreign_audit` maps an audit log to one whose resourceVersions it cannot share a cluster with."""
        by_sign = defaultdict(list)
        for (sign, _), source in sorted(inventory.cluster_ids.items()):
            by_sign[sign].append(source)
        if foreign_audit:
            by_sign["their resourceVersions"] = [min(foreign_audit.values()), *sorted(foreign_audit)]
        sign, self._markers = max(by_sign.items(), key=lambda item: len(item[1]), default=("", []))
        self._cluster_of = cache(self._nearest_marker)
        if len(self._markers) > 1:
            journal.problem(
                self._markers[0],
                f"this and {listing(self._markers[1:])} come from different clusters, going by {sign}. Their leaders "
                "are not compared, but namesakes may be confused: analyse each cluster by itself",
            )

    def differ(self, one: Observation, other: Observation) -> bool:
        if len(self._markers) < 2:
            return False
        return len({self._cluster_of(one.source), self._cluster_of(other.source)} - {None}) > 1

    def _nearest_marker(self, source: str) -> str | None:
        """A file belongs with the marker whose folder it shares."""
        depths = {marker: _shared_depth(marker, source) for marker in self._markers}
        nearest = [marker for marker, depth in depths.items() if depth == max(depths.values())]
        return nearest[0] if len(nearest) == 1 else None


def _shared_depth(one: str, other: str) -> int:
    pairs = zip(re.split("[/!]", one), re.split("[/!]", other), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
