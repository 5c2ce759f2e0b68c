"""Keeps tokens, passwords and Secret contents out of every output.

A credential is told by the key that it stands under (`keys`, `values`, `assignments`), or by its own form (`shapes`).
"""

from functools import lru_cache

from analyzer.model.credentials.assignments import assigned_credentials
from analyzer.model.credentials.keys import STEMS, is_sensitive
from analyzer.model.credentials.shapes import SHAPE_SIGN, shaped_credentials

__all__ = ["CREDENTIAL_SIGN", "HIDDEN", "cut_at_credential", "hide_credentials", "is_sensitive"]

HIDDEN = "[hidden]"
# Lets polars pick the few rows of a table that are worth passing to hide_credentials.
CREDENTIAL_SIGN = f"(?i:{STEMS})|{SHAPE_SIGN}"


def hide_credentials(text: str) -> str:
    pieces: list[str] = []
    shown_from = 0
    for start, end in _spans(text):
        if start > shown_from or not pieces:
            pieces += [text[shown_from:start], HIDDEN]
        shown_from = max(shown_from, end)
    return "".join([*pieces, text[shown_from:]])


def cut_at_credential(line: str) -> str:
    """Cut rather than mask, so that what is left can still be found in the file."""
    spans = _spans(line)
    return line[: spans[0][0]] + "…" if spans else line


@lru_cache(maxsize=4096)  # a report repeats its names, paths and quotations
def _spans(text: str) -> list[tuple[int, int]]:
    lowered = text.encode("ascii", "replace").lower().decode()  # unlike str.lower, this keeps every offset
    found = (*assigned_credentials(text, lowered), *shaped_credentials(text, lowered))
    return sorted((start, end) for start, end in found if not text.startswith((HIDDEN, "…"), start))
