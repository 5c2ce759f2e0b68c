"""Reads rules/libraries/. A library inherits whatever it does not state from the one that it is built on."""

import re
from collections.abc import Mapping
from typing import Any

from analyzer.model.library import Library

ANY = "any"  # stands in where the input does not show the library
FOR_LIFE = "operator-lib"  # whose protocol a pattern with `for_life = true` follows


def load_libraries(documents: Mapping[str, dict[str, Any]]) -> dict[str, Library]:
    def flattened(id: str) -> dict[str, Any]:
        own = documents[id]
        if id == ANY:
            return own | {"depth": 0}
        base = flattened(own.get("built_on", ANY))
        merged = {"traits": base["traits"] | own.get("traits", {}), "advice": base["advice"] | own.get("advice", {})}
        return base | own | merged | {"depth": base["depth"] + 1}

    def library(id: str, table: dict[str, Any]) -> Library:
        agent = documents[id].get("agent")
        return Library(
            id=id,
            agent=re.compile(agent) if agent else None,
            verbs=tuple(table["verbs"]),
            traits=frozenset(trait for trait, holds in table["traits"].items() if holds),
            **{key: table[key] for key in ("name", "depth", "protocol", "releases", "advice")},
        )

    return {id: library(id, flattened(id)) for id in documents}
