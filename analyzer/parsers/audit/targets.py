"""Recovers a request's object from its URI, for events that do not name it."""

import re
from functools import lru_cache
from urllib.parse import unquote

from analyzer.parsers.audit.event import Event, Target

_NONE = Target()
_PATH = re.compile(
    r"/(?:api|apis/(?P<group>[^/]+))/[^/]+(?:/watch)?"
    r"(?:/namespaces/(?P<namespace>[^/]+)(?=/(?!status$|finalize$)))?"
    r"/(?P<resource>[^/]+)(?:/(?P<name>[^/]+)(?:/(?P<subresource>[^/]+))?)?"
)


def target_of(event: Event) -> Target:
    return _at(event.uri.partition("?")[0]) if event.uri and event.target == _NONE else event.target


@lru_cache(maxsize=1 << 14)
def _at(path: str) -> Target:
    match = _PATH.match(path)
    return Target(**{key: unquote(value) for key, value in match.groupdict().items() if value}) if match else _NONE
