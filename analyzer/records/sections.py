"""Cuts a file where its layout changes: a warning and then a dump, or a log with a dump pasted below it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from analyzer.records.envelopes import AUDIT_MARKS
from analyzer.records.sniff import HEAD_BYTES, Layout, preamble_size, sniff
from analyzer.records.yaml_documents import END_OF_YAML
from analyzer.sources.stream import Blocks

_STRAY_LINES = 8
_WINDOW = 1 << 18
_LOOK_AHEAD = 1 << 12

# Each match ends where the next section begins.
_YAML_DUMP = rb"(?:- )?(?:apiVersion: +[\"']?[\w./-]+[\"']?|kind: +\w+|insertId: +\S+|items:)[ \t\r]*\n"
_JSON_DUMP = (
    rb'(?:\[\s*)?\{(?:\s+"(?:apiVersion|kind|items|insertId)": ?'
    rb'|"(?:apiVersion|kind)": ?(?![^\n]{0,60}audit\.k8s\.io/)(?=[^\n]{0,2000}"(?:metadata|items)"))'
)
_ENDS = {
    Layout.LINES: re.compile(rb"\n(?=%s|%s)" % (_YAML_DUMP, _JSON_DUMP)),
    Layout.JSON: re.compile(rb'\n(?:[\]}][ \t\r]*\n(?=\s*[^\s\[\]{}",])|(?=%s))' % _YAML_DUMP),
    Layout.YAML: END_OF_YAML,
}
_AUDIT_LINE = re.compile("|".join(AUDIT_MARKS).encode())
_DOCUMENT_OR_HEADER = re.compile(rb'[\[{\s]*\{\s*"|[^\n]*[,;\t]')


@dataclass
class Section:
    layout: Layout
    blocks: Blocks
    first_line: int


def sections(blocks: Blocks, is_pod_log: bool) -> Iterator[Section]:
    """Each section must be read before the next is asked for. An object that a pod prints in its log is no dump."""
    line = 1

    def counted(parts: Iterator[bytes]) -> Iterator[bytes]:
        nonlocal line
        for part in parts:
            line += part.count(b"\n")
            yield part

    while head := blocks.peek(HEAD_BYTES):
        skipped = preamble_size(head)
        layout = sniff(head[skipped:])
        if layout is not Layout.LINES and (above := head.rfind(b"\n", 0, skipped) + 1):
            layout, parts = Layout.LINES, iter([blocks.exactly(above)])
        elif layout is Layout.LINES and line == 1 and not is_pod_log and (strays := _stray_bytes(head, skipped)):
            parts = iter([blocks.exactly(strays)])
        elif layout is Layout.CSV or (layout is Layout.LINES and (is_pod_log or _is_long_audit_log(head))):
            yield Section(layout, blocks, line)
            return
        else:
            parts = _until(blocks, _ENDS[layout], skipped)
        section = Section(layout, Blocks(counted(parts)), line)
        yield section
        for _ in section.blocks:
            pass


def _stray_bytes(head: bytes, at: int) -> int:
    """The size of the few lines above an export: a title, a progress meter, a client's own log."""
    for _ in range(_STRAY_LINES):
        if not (end := head.find(b"\n", at) + 1) or head.startswith(b"{", at):
            break
        at = end
        if _DOCUMENT_OR_HEADER.match(head, at) and sniff(head[at:]) in (Layout.JSON, Layout.CSV):
            return at
    return 0


def _is_long_audit_log(head: bytes) -> bool:
    """These are too large to search for dumps, and a line in them that is no event is reported anyway."""
    return len(head) == HEAD_BYTES and bool(_AUDIT_LINE.search(head, 0, 4096))


def _until(blocks: Blocks, end: re.Pattern[bytes], skipped: int) -> Iterator[bytes]:
    yield blocks.exactly(skipped)
    size = _LOOK_AHEAD * 2  # sections may be short and many
    while window := blocks.peek(size):
        certain = len(window) - _LOOK_AHEAD if len(window) == size else len(window)
        if (match := end.search(window)) and match.start() < certain:
            yield blocks.exactly(match.end())
            return
        yield blocks.exactly(certain)
        size = min(size * 4, _WINDOW)
