from collections.abc import Iterator
from dataclasses import replace

from analyzer.model import limits
from analyzer.model.journal import Journal
from analyzer.sources.compression import CODECS, Expansion, decompress
from analyzer.sources.names import is_bookkeeping
from analyzer.sources.stream import Blocks, Stream
from analyzer.sources.tar import is_tar, tar_members
from analyzer.sources.zip import is_zip, zip_members


def unpack(stream: Stream, expansion: Expansion, journal: Journal, depth: int = 0) -> Iterator[Stream]:
    """Yield the plain files inside a stream, recognising each layer by its content."""
    if is_bookkeeping(stream.name):
        return
    head = stream.blocks.peek(512)
    inner: Iterator[Stream]
    if codec := next((codec for codec in CODECS if codec.starts(head)), None):
        blocks = Blocks(decompress(stream, codec, expansion, journal))
        inner = iter([replace(stream, command=f"{stream.command} | {codec.name} -dc", blocks=blocks)])
    elif is_zip(head):
        inner = zip_members(stream, expansion, journal)
    elif is_tar(head):
        inner = tar_members(stream, journal)
    else:
        yield stream
        return
    if depth >= limits.ARCHIVE_DEPTH:
        journal.problem(stream.name, f"refused: more than {limits.ARCHIVE_DEPTH} layers of archives and compression")
        return
    for member in inner:
        yield from unpack(member, expansion, journal, depth + 1)
