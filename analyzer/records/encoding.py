"""Brings text, however it was saved, to UTF-8 with line feeds."""

import codecs
import re
from collections.abc import Iterator

from analyzer.model.journal import Journal
from analyzer.sources.stream import Blocks

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def as_utf8(blocks: Blocks) -> Blocks:
    head = blocks.peek(64)
    if head.startswith(codecs.BOM_UTF8):
        blocks.read(len(codecs.BOM_UTF8))
    elif encoding := _wide_encoding(head):
        blocks = Blocks(_transcode(blocks, encoding))
    head = blocks.peek(65536)
    if b"\n" not in head and b"\r" in head[:-1]:
        return Blocks(block.replace(b"\r", b"\n") for block in blocks)
    return blocks


def decoded(blocks: Blocks, source: str, journal: Journal) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    for block in blocks:
        text = decoder.decode(block)
        if "\ufffd" in text and text.count("\ufffd") > block.count("\ufffd".encode()):
            journal.problem(source, "bytes that are not UTF-8 were replaced")
        yield text


def is_binary(head: bytes) -> bool:
    """NUL bytes alone do not count: a node that crashes leaves runs of them in its logs."""
    return len(re.findall(rb"[\x01-\x08\x0e-\x1a]", head[:4096])) > 8 + len(head[:4096].replace(b"\0", b"")) // 50


def _wide_encoding(head: bytes) -> str | None:
    if re.match(rb"(?:[^\0]\0){8}", head):
        return "utf-16-le"
    if re.match(rb"(?:\0[^\0]){8}", head):
        return "utf-16-be"
    return next((encoding for mark, encoding in _MARKS if head.startswith(mark)), None)


def _transcode(blocks: Blocks, encoding: str) -> Iterator[bytes]:
    for text in codecs.iterdecode(blocks, encoding, errors="replace"):
        yield text.encode()
