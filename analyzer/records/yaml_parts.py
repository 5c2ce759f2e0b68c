"""Keeps the YAML parser's work small: it reads 20 MB a second, and builds fifteen times what it reads."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from analyzer.model import limits
from analyzer.records.envelopes import AUDIT_MARKS

# Lists that nothing reads of an object. They are a quarter to two thirds of a pod.
_UNREAD = (b"managedFields", b"env", b"volumes", b"volumeMounts", b"tolerations")
# One that is cut is left in, to be reported. The keys are looked behind for, so that the search begins with a literal.
_UNREAD_LIST = re.compile(
    rb":\n(?:%s)( +)- \w+:.*\n(?:\1[ -] .*\n)*+(?= *(?:- )?\w+:\s)"
    % b"|".join(rb"(?<= %s:\n)" % key for key in _UNREAD)
)
_LIST_HEAD = re.compile(rb"\s*(?:---\s*\n)?(?:(?:\w+:.*\n(?: .*\n)*){0,4}?items:[ \r]*\n)?(?=( *)- )")
_NEXT_KEY = re.compile(rb"\n[\w@]")
_ALIAS = re.compile(rb"\*(?:(?<=[:,-] \*)|(?<=\[\*))[\w.-]+(?:[,\]}]| *[#\r\n]|\Z)")
_PART_BYTES = limits.MIB // 4


class Part(NamedTuple):
    original: bytes
    to_parse: bytes
    is_last: bool


def parts(document: bytes) -> Iterator[Part]:
    """Cut a long list between its items. Each part is parsed below the list's own head."""
    if _ALIAS.search(document):  # it may refer to anything above it
        yield Part(document, document, True)
        return
    head, start = b"", 0
    if len(document) > _PART_BYTES and (opening := _LIST_HEAD.match(document, 0, 4096)):
        after = _NEXT_KEY.search(document, opening.end())
        next_item, stop = b"\n%s- " % opening[1], after.start() if after else len(document)
        while end := document.find(next_item, start + _PART_BYTES, stop) + 1:
            yield _part(head, document[start:end], False)
            head, start = opening[0], end
    yield _part(head, document[start:], True)


def _part(head: bytes, text: bytes, is_last: bool) -> Part:
    """The bodies of audit events are compared field by field, so they stay whole."""
    is_audit = any(mark.encode() in text for mark in AUDIT_MARKS)
    return Part(text, head + (text if is_audit else _UNREAD_LIST.sub(b":\n", text)), is_last)
