"""Inflates with isal, which is about three times as fast, and with zlib where isal is not installed."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import Any


class ZlibDecompressor:
    """zlib behind the interface that the other codecs' decompressors share."""

    def __init__(self) -> None:
        self._inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        block = self._inflater.decompress(self._inflater.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = self._inflater.eof, self._inflater.unused_data
        self.needs_input = not self._inflater.unconsumed_tail and len(block) < max_length
        return block


GzipDecompressor: Callable[[], Any]
GzipError: Any
try:
    from isal import igzip_lib
except ImportError:
    GzipDecompressor, GzipError = ZlibDecompressor, zlib.error
else:
    GzipDecompressor = partial(igzip_lib.IgzipDecompressor, flag=igzip_lib.DECOMP_GZIP)
    GzipError = igzip_lib.IsalError
