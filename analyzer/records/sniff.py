"""Tells from its first bytes how a text is laid out."""

import re
from enum import Enum, auto

from analyzer.records.encoding import is_binary
from analyzer.records.signs import PROTOBUF

HEAD_BYTES = 1 << 16


class Layout(Enum):
    LINES = auto()
    JSON = auto()
    YAML = auto()
    CSV = auto()
    REMOVED = auto()
    JUNIT = auto()
    MARKUP = auto()
    OTHER = auto()


# What surrounds a paste: a prompt, a comment, a code fence, kubectl's warning.
DECORATION = rb"(?:[$#%>\xe2]|```|PS |\[?[\w.-]+@[\w.-]+|Warning: )"
_PREAMBLE = re.compile(rb"(?:[ \t]*+(?:%s[^\n]*)?\r?\n)*+[ \t]*" % DECORATION)
_JUNIT = re.compile(rb"(?s)\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<testsuites?\b")
_OUR_JUNIT = re.compile(rb'<testsuites?\b[^>]*\bname="leasehound"')
_MARKUP = re.compile(rb'(?i:<!doctype html|<html|<\?xml)|<!-- leasehound|\{\s*"schema_version"')
_YAML = re.compile(rb"(?:---|%YAML|(?:- +)?(?:apiVersion|kind|items|metadata|insertId):)(?:\s|$)")
_YAML_KEY = re.compile(rb"(?m)^[ -]*(?:apiVersion|kind|insertId): ")
_JSON = re.compile(rb'[\[{\s]*[\[{][ \t]*\r?\n|\[\s*[{\]]|\{"[^\n]*[\[{,][ \t]*\r?\n\s+["{]')
_LIST = re.compile(
    rb'\{(?:(?!"(?:msg|level|auditID)":)[^\n]){0,400}?'
    rb'"(?:items|events|logEvents|records|results?|resourceLogs|hits|tables|entries)"\s*:\s*\['
)
_OBJECT = re.compile(
    rb'\{\s*(?:"type": ?"[A-Z]+", ?"object": ?\{\s*)?"(?:apiVersion|kind)"\s*:(?![^\n]*audit\.k8s\.io/)[^\n]*"metadata"'
)
_ONE_LINE_JSON = re.compile(rb'\{\s*"[^\n]*$')
_AUDIT_COLUMNS = rb' ?"?(?:AuditId|RequestUri|protoPayload\.methodName) ?"?'
_TEXT_COLUMNS = rb' ?"?(?:@?message|_raw|log_s|line|log|LogMessage|textPayload) ?"?'
_CELL = rb' *+"?+[\w@. \[\]/-]*+"?+'
_CSV = re.compile(  # log lines between tabs are not quoted, and are read as lines
    rb"(?:(?=[^\t\n]*\n)(?:%s[,;])*%s|(?:%s[,;\t])*%s)(?:[,;\t]%s)*\r?\n"
    % (_CELL, _TEXT_COLUMNS, _CELL, _AUDIT_COLUMNS, _CELL),
    re.IGNORECASE,
)


def sniff_file(head: bytes) -> Layout | None:
    """The layouts that hold for a whole file. Of these, only JUnit is read."""
    if head.lstrip().startswith(b"This file contained potentially sensitive information"):
        return Layout.REMOVED
    if is_binary(head) or head.startswith(PROTOBUF):
        return Layout.OTHER
    if _JUNIT.match(head):
        return Layout.MARKUP if _OUR_JUNIT.search(head) else Layout.JUNIT
    return Layout.MARKUP if _MARKUP.match(head, preamble_size(head)) else None


def preamble_size(head: bytes) -> int:
    match = _PREAMBLE.match(head)
    return match.end() if match else 0


def is_decoration(line: str) -> bool:
    """Among audit events, the brackets of an array count too."""
    start = line.lstrip()
    return not start or start.startswith(("#", "%", "```", "PS ", "[", "]", "Warning: ")) or "$ " in line[:60]


def sniff(start: bytes) -> Layout:
    if _YAML.match(start) and _YAML_KEY.search(start):
        return Layout.YAML
    if _JSON.match(start[:4096]) or _LIST.match(start) or _OBJECT.match(start):
        return Layout.JSON
    # A document that may be longer than any line, or several joined without line breaks.
    if _ONE_LINE_JSON.match(start) and (_is_long_export(start) or re.search(rb'\}\s*\{\s*"', start)):
        return Layout.JSON
    return Layout.CSV if _CSV.match(start[:8192]) else Layout.LINES


def _is_long_export(start: bytes) -> bool:
    return len(start) > HEAD_BYTES // 2 and start.count(b'"auditID"') != 1
