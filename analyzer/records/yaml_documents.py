"""Reads YAML as a terminal leaves it: among warnings and prompts, and one command's output after another's."""

import re
from collections.abc import Iterator
from typing import Any

import yaml_rs

from analyzer.model import limits
from analyzer.model.journal import Journal
from analyzer.records.documents import Document
from analyzer.records.encoding import decoded
from analyzer.records.sniff import DECORATION
from analyzer.sources.stream import Blocks

_LEVEL = rb"(?:error|warn(?:ing)?|info|debug|fatal|panic):"
_OWN_LINE = rb"[\s#]|-[\s-]|\.\.\.|(?!%s)[\"']?[a-z@][\w.-]*[\"']?:(?:\s|\Z)" % _LEVEL
_GOES_ON = rb"[ \t]+[\w\"'-]|- |(?:kind: \w*List|metadata:|spec:|status:)\s"
# A line that is no YAML ends it, unless the document goes on below.
END_OF_YAML = re.compile(rb"\n(?!%s|\Z)(?![^\n\[{][^\n]*\n(?:%s))" % (_OWN_LINE, _GOES_ON))

_STRAY = re.compile(rb"\n(?:%s|%s|[IWEF]\d{4} \d|Error from server)[^\n]*" % (DECORATION, _LEVEL))
_TOO_DEEP = re.compile(rb"\n[ \t?:-]{%d}" % limits.YAML_INDENT)
_KIND_OR_NEIGHBOUR = re.compile(rb"""\n([ -]*+)["']?(kind|metadata|items)["']?: *["']?(\w*)""")
_TOP_LEVEL = re.compile(rb"\n(?:---|([\w@]+):)")
_LIST_HEAD = re.compile(rb"\s*(?:---\s*\n)?(?:(?:\w+:.*\n(?: .*\n)*){0,4}?items:[ \r]*\n)?(?=( *)- )")
_ALIAS = re.compile(rb"\*(?:(?<=[:,-] \*)|(?<=\[\*))[\w.-]+(?:[,\]}]| *[#\r\n]|\Z)")
# No rule reads these, and they can be half of a dump. A block that is cut is left in, to be reported.
_MANAGED_FIELDS = re.compile(r"managedFields:\n( {2,4})- (?:apiVersion|manager): .*\n(?:\1[ -] .*\n)*+(?= +\w+:)")
_PART_BYTES = limits.MIB // 4  # parsed, YAML takes fifteen times its size


def yaml_documents(
    blocks: Blocks, wanted: re.Pattern[bytes], source: str, journal: Journal, line: int = 1
) -> Iterator[Document]:
    """Text in which `wanted` does not occur is not parsed."""
    blocks.unread(b"\n")
    data = blocks.exactly(limits.YAML_BYTES + 2)
    if len(data) > limits.YAML_BYTES + 1:
        journal.problem(source, f"refused: YAML larger than {limits.YAML_BYTES // limits.MIB} MiB")
    elif not (wanted.search(data) or wanted.search(_kinds(data))):
        return
    elif _TOO_DEEP.search(data):  # the parser would overflow its stack
        journal.problem(source, f"refused: YAML nested more than {limits.YAML_INDENT} columns deep")
    else:
        data, line = _STRAY.sub(b"\n", data), line - 1  # a line feed was put in front
        for document in _each_document(data):
            for head, part, is_last in _parts(document):
                text = "".join(decoded(Blocks([part]), source, journal))
                value = _load_or_salvage(head.decode(errors="replace") + text, source, journal)
                # kubectl writes a list's kind last.
                if is_last and isinstance(value, dict) and list(value) == ["apiVersion", "items"]:
                    journal.problem(source, "the YAML list is cut short; what precedes the cut was read")
                yield Document(value, text, line)
                line += part.count(b"\n")


def _kinds(data: bytes) -> bytes:
    """The kinds of the outermost objects, written as kubectl does, however they were indented and quoted."""
    found = {(len(indent), key, word) for indent, key, word in set(_KIND_OR_NEIGHBOUR.findall(data))}
    columns = sorted({column for column, key, _ in found if key != b"kind"})
    outermost = columns[: 2 if columns and (columns[0], b"items", b"") in found else 1]
    return b"".join(b"\nkind: %s\n" % word for column, key, word in found if key == b"kind" and column in outermost)


def _each_document(text: bytes) -> Iterator[bytes]:
    """Outputs that were appended to one file have no `---` between them, but their top-level keys repeat."""
    start, keys = 0, set[bytes]()
    for match in _TOP_LEVEL.finditer(text):
        if keys and (not match[1] or match[1] in keys):
            yield text[start : match.start() + 1]
            start, keys = match.start() + 1, set()
        keys.update(filter(None, [match[1]]))
    yield text[start:]


def _parts(document: bytes) -> Iterator[tuple[bytes, bytes, bool]]:
    """Cut a long list between items. Yields what makes a part a list again, the part, and whether it is the last."""
    head, start = b"", 0
    opening = _LIST_HEAD.match(document, 0, 4096) if len(document) > _PART_BYTES else None
    if opening and not _ALIAS.search(document):  # an alias may refer to any earlier item
        after = _TOP_LEVEL.search(document, opening.end())
        next_item, stop = b"\n%s- " % opening[1], after.start() if after else len(document)
        while end := document.find(next_item, start + _PART_BYTES, stop) + 1:
            yield head, document[start:end], False
            head, start = opening[0], end
    yield head, document[start:], True


def _load_or_salvage(text: str, source: str, journal: Journal) -> Any:
    try:
        value = _load(text)
    except ValueError as error:
        cause = str(error).strip().rpartition("\n")[2][:80]
        journal.problem(source, f"the YAML is cut or damaged ({cause}); its whole items were read")
        return list(_salvage(text))
    return [] if value is None else value


def _load(text: str) -> Any:
    text = _MANAGED_FIELDS.sub("managedFields:\n", text)
    return yaml_rs.loads(text, parse_datetime=False, duplicate_key_policy=yaml_rs.DuplicateKeyPolicy.LastWins)


def _salvage(text: str) -> Iterator[Any]:
    for item in re.split(r"^(?=- |---|kind: \w*List)", text, flags=re.MULTILINE):
        try:
            yield _load(item)
        except ValueError:
            continue
