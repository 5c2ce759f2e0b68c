"""Takes the credentials out of every report."""

import polars as pl

from analyzer.model.credentials import CREDENTIAL_SIGN, hide_credentials
from analyzer.model.report import Report
from analyzer.model.values import map_text, texts_in
from analyzer.report.fields import OURS, PROSE


def without_credentials(report: Report) -> Report:
    texts = list(texts_in(report))
    signs = pl.Series([text.encode(errors="replace").decode() for text in texts]).str.contains(CREDENTIAL_SIGN)
    suspects = (texts[index] for index in signs.arg_true())
    guilty = {text for text in suspects if any(hide_credentials(part) != part for part in {text, *text.split("`")})}
    if not guilty:
        return report
    done: Report = map_text(report, lambda field, text: _hide(field, text) if text in guilty else text)
    return done


def _hide(field: str, text: str) -> str:
    if field in OURS or field == "manifest":
        return text
    # A step's `text` is prose. That of evidence is already cut at its first credential, and passes unchanged.
    is_prose = field in PROSE or field == "text"
    return "`".join(map(hide_credentials, text.split("`"))) if is_prose else hide_credentials(text)
