"""Feeds mutated files to the whole pipeline. Anything but a report or a LeasehoundError is a finding.

Usage: pip install atheris; python -m tests.fuzz.fuzz_inputs CORPUS_DIR -max_total_time=300
Keep what it finds in tests/data/fuzz/, where test_fuzz_findings.py replays it.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["analyzer"]):
    from analyzer.model.errors import LeasehoundError
    from analyzer.outputs.html import render_html
    from analyzer.outputs.json import render_json
    from analyzer.pipeline import analyze


def feed(data):
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(LeasehoundError):
        (path := Path(folder) / "input").write_bytes(data)
        report = analyze(path)
        render_json(report)
        render_html(report)


atheris.Setup(sys.argv, feed)
atheris.Fuzz()
