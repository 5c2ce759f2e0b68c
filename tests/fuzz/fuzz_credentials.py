"""Feeds mutated text to the credential filter, which must not raise or hang, and must cut where it would hide.

Usage: pip install atheris; python -m tests.fuzz.fuzz_credentials CORPUS_DIR -max_total_time=300 -timeout=2
"""

import sys

import atheris

with atheris.instrument_imports(include=["analyzer"]):
    from analyzer.model.credentials import cut_at_credential, hide_credentials, is_sensitive


def feed(data):
    text = data.decode(errors="surrogateescape")
    is_sensitive(text)
    kept = cut_at_credential(text).removesuffix("…")
    assert text.startswith(kept)
    assert hide_credentials(text).startswith(kept)


atheris.Setup(sys.argv, feed)
atheris.Fuzz()
