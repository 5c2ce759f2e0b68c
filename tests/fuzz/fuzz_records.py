"""Feeds mutated files to the readers alone, which is far quicker than the pipeline. No byte may go missing.

Usage: pip install atheris; python -m tests.fuzz.fuzz_records CORPUS_DIR -max_total_time=300 -timeout=5
"""

import contextlib
import re
import sys

import atheris

with atheris.instrument_imports(include=["analyzer"]):
    from analyzer.model.journal import Journal
    from analyzer.parsers.audit.event import Malformed
    from analyzer.parsers.audit.shapes import canonical, shape_of
    from analyzer.records.csv_documents import csv_documents
    from analyzer.records.envelopes import TooDeep, unwrap
    from analyzer.records.json_documents import json_documents
    from analyzer.records.sections import sections
    from analyzer.records.signs import unread_evidence
    from analyzer.records.sniff import Layout
    from analyzer.records.yaml_documents import yaml_documents
    from analyzer.sources.stream import Blocks

PODS = re.compile(b"\nkind: Pod\n")
READERS = {
    Layout.JSON: json_documents,
    Layout.CSV: csv_documents,
    Layout.YAML: lambda blocks, **where: (part.parse() for part in yaml_documents(blocks, PODS, **where)),
    Layout.LINES: lambda *_, **__: (),
}


def feed(data):
    unread_evidence(data, expect_objects=True, is_log=True)
    seen = b""
    for section in sections(Blocks([data]), is_pod_log=False):
        assert section.first_line == seen.count(b"\n") + 1
        seen += (text := b"".join(section.blocks))
        for document in READERS[section.layout](Blocks([text]), source="", journal=Journal()):
            with contextlib.suppress(TooDeep, Malformed):
                for payload in unwrap(document.value, shape_of, document.labels):
                    if isinstance(payload, dict):
                        canonical(payload, shape_of(payload))
    assert seen == data


atheris.Setup(sys.argv, feed)
atheris.Fuzz()
