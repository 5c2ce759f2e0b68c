"""Reads JSON, YAML and CSV whose records do not lie one to a line."""

import codecs
import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml_rs

from analyzer.model import limits
from analyzer.model.journal import Journal
from analyzer.records.lines import chunks, split_lines
from analyzer.sources.stream import Blocks

_JSON_START = re.compile(r'\{\s*["}]|\[\s*[\[{\]]|[\[{]\s*\Z')
_NEXT_DOCUMENT = re.compile(r'^[\[{][ \t]*\r?$|^\{"', re.MULTILINE)
_SEPARATORS = re.compile(r"[\s,\]}]*")
_DEEP_YAML = re.compile(rb"\n[ \t?:-]{%d}" % limits.YAML_INDENT)
_MOST_FAULTS = 200


@dataclass
class Document:
    """A decoded value with the text it came from. Text between documents has no value."""

    value: Any
    text: str
    line: int
    _cursor: tuple[int, int] = (0, 0)  # offset and lines before it

    def locate(self, needle: str, whole_record: bool = False) -> int:
        """The line of `needle`, or the first line of the indented object that holds it."""
        offset, lines = self._cursor
        found = self.text.find(needle, offset)
        if found < 0:
            offset, lines, found = 0, 0, self.text.find(needle)
        if found < 0:
            return self.line
        lines += self.text.count("\n", offset, found)
        self._cursor = found + 1, lines
        return self.line + lines - (self._lines_into_object(found) if whole_record else 0)

    def quote(self, escaped: str) -> tuple[int, str]:
        """Where a string of this document stands, and text from that line to cite."""
        if len(self.text) < 4096 and "\n" not in self.text:
            return self.line, self.text
        stable = re.split(r"[<>&]|[^ -~]", escaped)[0]  # encoders differ on whether to escape these
        return self.locate(stable), stable if stable == escaped else stable + "…"

    def _lines_into_object(self, offset: int) -> int:
        *before, own = self.text[max(offset - 16384, 0) : offset].split("\n")
        indent = len(own) - len(own.lstrip())
        outer = (n for n, row in enumerate(reversed(before), 1) if len(row) - len(row.lstrip()) < indent)
        return 0 if "{" in own else next(outer, 0)


def json_documents(blocks: Blocks, source: str, journal: Journal) -> Iterator[Document]:
    """A document that is cut, damaged or larger than the window yields the whole objects inside it."""
    decoder, pieces = json.JSONDecoder(strict=False), _decoded(blocks, source, journal)
    text, at, line, faults = "", 0, 1, 0
    inside, ended = False, False
    while True:
        if not ended and len(text) - at < limits.JSON_WINDOW_BYTES // 2:
            parts, size = [text[at:]], len(text) - at
            while size < limits.JSON_WINDOW_BYTES and not (ended := (piece := next(pieces, None)) is None):
                parts.append(piece or "")
                size += len(parts[-1])
            text, at = "".join(parts), 0
        if at >= len(text):
            if inside and not faults:
                _check_closed(text, source, journal)
            return
        if _JSON_START.match(text, at):
            try:
                value, end = decoder.raw_decode(text, at)
                yield Document(value, text[at:end], line)
            except RecursionError:
                journal.problem(source, f"JSON nested more than {limits.JSON_DEPTH} deep; the rest was refused", line)
                return
            except ValueError as error:
                position = getattr(error, "pos", at)
                if ended or position < len(text) - limits.MIB * 4:
                    where = line + text.count("\n", at, position)
                    if not faults:
                        journal.problem(source, "the JSON is cut or damaged; its whole records were read", where)
                    if (faults := faults + 1) > _MOST_FAULTS:
                        journal.problem(source, "the JSON is damaged throughout; the rest was skipped", where)
                        return
                inside, end = True, at + 1
        elif inside:
            end = found if (found := text.find("{", at + 1)) >= 0 else len(text)
        elif (end := _skip(_SEPARATORS, text, at)) == at:
            following = _NEXT_DOCUMENT.search(text, at + 1)
            end = following.start() if following else (not ended and text.rfind("\n", at) + 1) or len(text)
            yield Document(None, text[at:end], line)
        line += text.count("\n", at, end)
        at = end


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def _check_closed(tail: str, source: str, journal: Journal) -> None:
    if not tail.rstrip().endswith(("]", "}")):
        journal.problem(source, "the JSON is cut short; its whole records were read")


def _decoded(blocks: Blocks, source: str, journal: Journal) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    for block in blocks:
        text = decoder.decode(block)
        if text.count("\ufffd") > block.count("\ufffd".encode()):
            journal.problem(source, "bytes that are not UTF-8 were replaced")
        yield text


def yaml_documents(blocks: Blocks, wanted: re.Pattern[bytes], source: str, journal: Journal) -> Iterator[Document]:
    """Files in which `wanted` does not occur are not parsed."""
    data = blocks.exactly(limits.YAML_BYTES + 1)
    if len(data) > limits.YAML_BYTES:
        journal.problem(source, f"refused: YAML larger than {limits.YAML_BYTES // limits.MIB} MiB")
    elif not wanted.search(data):
        return
    elif _DEEP_YAML.search(b"\n" + data):  # the parser would overflow its stack
        journal.problem(source, f"refused: YAML nested more than {limits.YAML_INDENT} columns deep")
    else:
        text = "".join(_decoded(Blocks([data]), source, journal))
        text = re.sub(r"\A(?:(?:[$%>]|```|PS |\[?[\w.-]+@).*\n)+|```\s*\Z", lambda m: "\n" * m[0].count("\n"), text)
        try:
            yield Document(_load_yaml(text), text, 1)
        except ValueError as error:
            cause = str(error).strip().splitlines()[-1][:80]
            journal.problem(source, f"the YAML is cut or damaged ({cause}); its whole items were read")
            yield Document(list(_salvage_yaml(text)), text, 1)


def _load_yaml(text: str) -> Any:
    return yaml_rs.loads(text, parse_datetime=False, duplicate_key_policy=yaml_rs.DuplicateKeyPolicy.LastWins)


def _salvage_yaml(text: str) -> Iterator[Any]:
    for item in re.split(r"^(?=- |---|kind: \w*List)", text, flags=re.MULTILINE):
        try:
            yield _load_yaml(item)
        except ValueError:
            continue


def csv_documents(blocks: Blocks, source: str, journal: Journal) -> Iterator[Document]:
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for chunk in chunks(blocks, source, journal):
            split = split_lines(chunk)
            for message, _ in split.damage:
                journal.problem(source, message)
            for text in split.text[1:]:
                taken.append(text)
                yield text + "\n"

    csv.field_size_limit(limits.LINE_BYTES)
    header = blocks.peek(2048).partition(b"\n")[0]
    rows = csv.reader(lines(), delimiter=";" if header.count(b";") > header.count(b",") else ",")
    columns: list[str] = []
    try:
        for row in rows:
            if columns and row:
                yield Document(dict(zip(columns, row, strict=False)), taken[0], rows.line_num - len(taken) + 1)
            elif row and not row[0].startswith(("$", "#")):
                columns = [name.removesuffix(" [UTC]") for name in row]
            taken.clear()
    except csv.Error as error:
        journal.problem(source, f"the CSV is damaged ({error}); the rest was skipped", rows.line_num)
