"""Finds the values that stand under a secret's key, in any syntax."""

import re
from collections.abc import Iterator

from analyzer.model.credentials.keys import STEMS, Secrecy, secrecy_of
from analyzer.model.credentials.values import LINE_BREAK, QUOTE, Tie, credential_at

_LONGEST_KEY = 80
_REST_OF_KEY = re.compile(rf"(?:{STEMS})[\w.-]*")
_START_OF_KEY = re.compile(r"[\w.-]*")  # matched backwards
_GLUED_TO_KEY = re.compile(r"(?<=\\)[nt]|(?<=%)[\dA-F]{2}|-D")  # an escape, or Java's option
_SEPARATOR = re.compile(
    rf"{QUOTE}?(?:\](?= ?=|: Invalid))?(?:(?P<equals>: Invalid value: |\((?={QUOTE})"
    rf"|[ \t]*(?:=>|->|:=|=|%3[AD]|\\u003d)[ \t]*|>|:(?!\s|//|\\+[nt]))"
    rf"|(?P<colon>[ \t]*:(?!//)(?:[ \t]|\\+t)*(?:{LINE_BREAK} +(?![\w-]+:|[ -]))?)|(?P<comma>, ?(?={QUOTE}))"
    rf"|{LINE_BREAK} *- |[ \t]+(?:(?:is|was|to|of) )?)"
)
# The key is itself a value: {"name": KEY, "value": …}, in either order, as JSON, YAML or Go prints it.
_GAP = rf"(?:[\s,]|{LINE_BREAK}){{1,80}}+"
_VALUE_KEY = rf"{QUOTE}?\b[vV]alue{QUOTE}? ?[:=] ?"
_TYPE_KEY = rf"{QUOTE}?[tT]ype{QUOTE}? ?[:=] ?{QUOTE}?\w+{QUOTE}?"
_VALUE_FOLLOWS = re.compile(rf"{QUOTE}?(?:{_GAP}(?:{_TYPE_KEY}{_GAP})?{_VALUE_KEY}| (?=\S+ (?:<nil>|nil)\}}))")
_VALUE_PRECEDES = re.compile(rf"{_VALUE_KEY}(?=[^{{}}\n]*?{_GAP}{QUOTE}?(?:[nN]ame|[kK]ey){QUOTE}? ?[:=] ?{QUOTE}?$)")
_OBJECT_NAME = re.compile(r"[a-z0-9.-]+")
_BEFORE_OBJECT_NAME = re.compile(
    r"(?:(?<![\w./-])[a-z0-9-]+/|/namespaces/\S+/|system:serviceaccount:\S+:"
    rf"|(?:[a-z]s|\.[a-z]+|[sS]ecret|[lL]ease|[cC]onfig[mM]ap|container|volume|pod) {QUOTE})$"
)
_STRUCTURED = re.compile(rf"{QUOTE}|[\[{{]")
_ANOTHER_OPTION = re.compile(rf"{QUOTE}?-")
_SPELLED_APART = re.compile(r"(?:api|access|secret|private|license|client|account) $", re.IGNORECASE)


def assigned_credentials(text: str, lowered: str) -> Iterator[tuple[int, int]]:
    at = 0
    while match := _REST_OF_KEY.search(lowered, at):
        at = match.end()
        before = text[max(match.start() - _LONGEST_KEY, 0) : match.start()]
        start = match.start() - _START_OF_KEY.match(before[::-1]).end()  # type: ignore[union-attr]
        if glued := _GLUED_TO_KEY.match(text, start):
            start = glued.end()
        if at - start <= _LONGEST_KEY and (span := _value_of(text, start, at)):
            yield span
            at = max(at, span[1])


def _value_of(text: str, start: int, end: int) -> tuple[int, int] | None:
    key, lead = text[start:end], text[max(start - 2 * _LONGEST_KEY, 0) : start]
    qualifier = _SPELLED_APART.search(lead[-8:])
    secrecy = secrecy_of(qualifier[0] + key if qualifier else key)
    if not secrecy or key.endswith(".") or lead.endswith("system:serviceaccount:"):
        return None
    if pair := _VALUE_FOLLOWS.match(text, end):
        return credential_at(text, pair.end(), secrecy, Tie.FIRM)
    separator = _SEPARATOR.match(text, end)
    if "alue" in lead and (pair := _VALUE_PRECEDES.search(lead)):
        return credential_at(text, start - len(lead) + pair.end(), secrecy, Tie.FIRM)
    if not separator:
        return None
    tie = _tie(key, separator)
    if _names_an_object(key, lead, separator):
        tie, secrecy = Tie.LOOSE, min(secrecy, Secrecy.UNLESS_NAME)
    return credential_at(text, separator.end(), secrecy, tie) if tie else None


def _tie(key: str, separator: re.Match[str]) -> Tie | None:
    if separator["equals"] or separator["colon"]:
        return Tie.FIRM if separator["equals"] else Tie.COLON
    if key.startswith("-"):
        return None if _ANOTHER_OPTION.match(separator.string, separator.end()) else Tie.OPTION
    return None if separator["comma"] else Tie.LOOSE


def _names_an_object(key: str, lead: str, separator: re.Match[str]) -> bool:
    """As in `lease vault/root-token: timed out` and `secrets "db-password": the object has been modified`."""
    if "=" in separator[0] or _STRUCTURED.match(separator.string, separator.end()):
        return False
    return bool(_OBJECT_NAME.fullmatch(key) and _BEFORE_OBJECT_NAME.search(lead))
