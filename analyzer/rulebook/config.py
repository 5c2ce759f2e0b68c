"""Loads rules/ and lays the user's --config over it."""

import difflib
import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from analyzer.model.data import data_folder
from analyzer.model.errors import LeasehoundError
from analyzer.model.library import Library
from analyzer.model.observation import Kind
from analyzer.model.report import RANK
from analyzer.model.rule import Pattern, Rule
from analyzer.rulebook.libraries import FOR_LIFE, load_libraries

_GROUPS = (
    *("lock", "holder", "identity", "agent", "error", "resource", "namespace", "name", "took", "verb"),
    *("lease_duration", "renew_deadline", "retry_period"),
)
_PATTERN_KEYS = {"kind": str, "contains": str, "match": str, "example": str, "for_life": bool, "then": str}
_SUPPRESS_SELECTORS = ("rule", "workload", "namespace", "lock", "object", "fingerprint")
_EXPECTED = {str: "text in quotes", float: "a number above 0", bool: "true or false", dict: "a table", list: "a list"}


@dataclass(frozen=True)
class Suppression:
    selectors: Mapping[str, str]  # shell-style patterns that must all match
    reason: str
    expires: date | None


@dataclass(frozen=True)
class Config:
    rules: Mapping[str, Rule]
    libraries: Mapping[str, Library]
    patterns: tuple[Pattern, ...]
    suppressions: tuple[Suppression, ...] = ()


@cache
def builtin() -> Config:
    folder = data_folder("rules")
    rules = {path.stem: _rule(path) for path in sorted(folder.glob("*.toml"))}
    libraries = {path.stem: _read(path) for path in sorted((folder / "libraries").glob("*.toml"))}
    messages = [("", _read(path)) for path in sorted((folder / "messages").glob("*.toml"))]
    patterns = [
        _pattern(table, "rules/", library)
        for library, document in (*libraries.items(), *messages)
        for table in document.get("patterns", [])
    ]
    return Config(rules, load_libraries(libraries), tuple(patterns))


def load_config(path: str | PathLike[str] | None) -> Config:
    base = builtin()
    if path is None:
        return base
    document = _read(Path(path))
    _check(document, {"rules": dict, "patterns": list, "suppress": list}, str(path))
    overrides = document.get("rules", {})
    _check(overrides, dict.fromkeys(base.rules, dict), f"{path}: [rules]")
    rules = {id: _override(rule, overrides.get(id, {}), f"{path}: [rules.{id}]") for id, rule in base.rules.items()}
    patterns = tuple(_pattern(table, f"{path}: [[patterns]]") for table in document.get("patterns", []))
    suppressions = tuple(_suppression(table, f"{path}: [[suppress]]") for table in document.get("suppress", []))
    return Config(rules, base.libraries, patterns + base.patterns, suppressions)


def one_of(value: str, known: Collection[str], what: str) -> str:
    if value not in known:
        close = difflib.get_close_matches(value, known, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"expected one of {', '.join(known)}"
        raise LeasehoundError(f"{what} {value!r}; {hint}")
    return value


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise LeasehoundError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise LeasehoundError(f"{path}: not valid UTF-8 TOML: {error}") from None


def _check(table: Any, types: Mapping[str, type], where: str, required: Collection[str] = ()) -> None:
    if not isinstance(table, dict):
        raise LeasehoundError(f"{where}: expected a table, found {table!r}")
    for key, value in table.items():
        wanted = types[one_of(key, types, f"{where}: unknown key")]
        number = type(value) in (int, float) and 0 < value < 1e12
        if not (number if wanted is float else isinstance(value, wanted)):
            raise LeasehoundError(f"{where}: {key} must be {_EXPECTED.get(wanted, 'a date like 2027-01-31')}")
    for key in required:
        if not table.get(key):
            raise LeasehoundError(f"{where}: {key} is required")


def _rule(path: Path) -> Rule:
    table = _read(path)
    lists: dict[str, Any] = {key: tuple(table.pop(key, ())) for key in ("explains", "references", "ignore_resources")}
    needs = tuple(tuple(group) for group in table.pop("needs"))
    return Rule(id=path.stem, needs=needs, thresholds=table.pop("thresholds", {}), **lists, **table)


def _override(rule: Rule, table: dict[str, Any], where: str) -> Rule:
    types: dict[str, type] = {"severity": str, **dict.fromkeys(rule.thresholds, float)}
    _check(table, types | ({"ignore_resources": list} if rule.ignore_resources else {}), where)
    severity: Any = one_of(table.get("severity", rule.severity), RANK, f"{where}: unknown severity")
    return replace(
        rule,
        severity=severity,
        thresholds={name: table.get(name, default) for name, default in rule.thresholds.items()},
        ignore_resources=tuple(map(str, table.get("ignore_resources", rule.ignore_resources))),
    )


def _pattern(table: Any, where: str, library: str = "") -> Pattern:
    _check(table, _PATTERN_KEYS | dict.fromkeys(_GROUPS, str), where, required=("kind", "contains"))
    kinds = {"ignored": None} | {kind.value: kind for kind in Kind}
    try:
        match = re.compile(table["match"], re.IGNORECASE) if "match" in table else None
    except re.error as error:
        raise LeasehoundError(f"{where}: match is not a regular expression: {error}") from None
    for group in match.groupindex if match else ():
        one_of(group, _GROUPS, f"{where}: unknown group")
    return Pattern(
        kind=kinds[one_of(table["kind"], kinds, f"{where}: unknown kind")],
        contains=table["contains"].lower(),
        match=match,
        values={group: table[group] for group in _GROUPS if group in table},
        library=FOR_LIFE if table.get("for_life") else library,
        then=kinds[one_of(table.get("then", "ignored"), kinds, f"{where}: unknown kind")],
        example=table.get("example", ""),
    )


def _suppression(table: Any, where: str) -> Suppression:
    _check(table, {"reason": str, "expires": date, **dict.fromkeys(_SUPPRESS_SELECTORS, str)}, where, ["reason"])
    selectors = {key: table[key] for key in _SUPPRESS_SELECTORS if key in table}
    if not selectors:
        raise LeasehoundError(f"{where}: say what to suppress, with one of {', '.join(_SUPPRESS_SELECTORS)}")
    if "*" not in selectors.get("rule", "*"):
        one_of(selectors["rule"], builtin().rules, f"{where}: unknown rule")
    expires = table.get("expires")
    return Suppression(selectors, table["reason"], expires.date() if isinstance(expires, datetime) else expires)
