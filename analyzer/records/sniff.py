"""Tells from its first bytes how a file is laid out."""

import re
from enum import Enum, auto

from analyzer.records.encoding import is_binary

HEAD_BYTES = 1 << 16


class Layout(Enum):
    LINES = auto()
    JSON = auto()
    YAML = auto()
    CSV = auto()
    REMOVED = auto()
    OTHER = auto()


_PREAMBLE = re.compile(rb"(?:[ \t]*(?:(?:[$#%>\xe2]|```|PS |\[?[\w.-]+@[\w.-]+)[^\n]*)?\r?\n){0,20}[ \t]*")
_OWN_OUTPUT = re.compile(rb'(?i:<!doctype html|<html|<\?xml)|<!-- leasehound|\{\s*"schema_version"')
_YAML = re.compile(rb"(?:---|%YAML|- apiVersion:|(?:apiVersion|kind|items|metadata|insertId):)(?:\s|$)")
_JSON = re.compile(rb'[\[{\s]*[\[{][ \t]*\r?\n|\[\s*[{\]]|\{"[^\n]*[\[{,][ \t]*\r?\n\s+["{]')
_ONE_LINE_JSON = re.compile(rb'\{\s*"[^\n]*$')
_LIST = re.compile(rb'\{[^\n]{0,400}?"(?:items|events|logEvents|records|results?|resourceLogs|hits)"\s*:\s*\[')
_OBJECT = re.compile(rb'\{\s*"(?:apiVersion|kind)"\s*:(?![^\n]*audit\.k8s\.io)[^\n]*"metadata"')
_COLUMN = rb'"?(?:@?message|_raw|log_s|line|log|LogMessage|AuditId|textPayload)"?'
_CSV = re.compile(rb'(?:"?[\w@. \[\]/-]*"?[,;])*' + _COLUMN + rb'(?:[,;]"?[\w@. \[\]/-]*"?)*\r?\n', re.IGNORECASE)


def sniff(head: bytes) -> Layout:
    if head.lstrip().startswith(b"This file contained potentially sensitive information"):
        return Layout.REMOVED
    preamble = _PREAMBLE.match(head)
    start = head[preamble.end() :] if preamble else head
    if is_binary(head) or _OWN_OUTPUT.match(start) or not head.strip():
        return Layout.OTHER
    if _YAML.match(start) and re.search(rb"(?m)^[ -]*(?:apiVersion|kind|insertId): ", start):
        return Layout.YAML
    if _JSON.match(start[:4096]) or _LIST.match(start) or _OBJECT.match(start):
        return Layout.JSON
    if _ONE_LINE_JSON.match(start) and re.search(rb'\}\s*\{\s*"', start):  # documents joined without line breaks
        return Layout.JSON
    if _CSV.match(start[:2048]):
        return Layout.CSV
    return Layout.LINES
