"""However the evidence is ordered, split, wrapped or cut, the findings stay the same."""

import gzip
import json
import random
import tempfile
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import analyzer
from analyzer.model.values import map_text, texts_in
from analyzer.outputs.html import render_html
from analyzer.outputs.json import render_json
from analyzer.records import lines as line_chunks
from tests.support import audit_lines, case, compact, files_of, report_of, tar, verdicts, write

RECORDINGS = st.sampled_from(
    ["baremetal-fixed", "paused-leader", "controller-fight", "slow-rolling-handover", "healthy-ha"]
)
WRAPPERS = {
    "spaced": lambda line: json.dumps(json.loads(line)),
    "sorted keys": lambda line: json.dumps(json.loads(line), sort_keys=True, separators=(",", ":")),
    "node prefix": lambda line: f"master-0 {line}",
    "string envelope": lambda line: compact({"log": line + "\n", "stream": "stdout"}),
    "object envelope": lambda line: compact({"kubernetes": {"audit": json.loads(line)}}),
    "as it is": lambda line: line,
}


def analyse(files):
    with tempfile.TemporaryDirectory() as folder:
        return analyzer.analyze(write(Path(folder), files))


@cache
def expected(name):
    return verdicts(analyse({"audit.log": audit_lines(name)}))


@given(RECORDINGS, st.integers(0, 999), st.integers(1, 4), st.booleans())
def test_order_and_splitting(name, seed, parts, shuffled):
    lines = audit_lines(name)
    if shuffled:
        random.Random(seed).shuffle(lines)
    cuts = [0, *sorted(random.Random(seed).sample(range(1, len(lines)), parts - 1)), len(lines)]
    assert verdicts(analyse({f"part{n}": lines[cuts[n] : cuts[n + 1]] for n in range(parts)})) == expected(name)


@given(RECORDINGS, st.lists(st.sampled_from(list(WRAPPERS)), min_size=1, max_size=3))
def test_wrapping(name, wrappers):
    """Envelopes go through orjson with no text filter, so this also sets the fast path against the slow one."""
    lines = [WRAPPERS[wrappers[n % len(wrappers)]](line) for n, line in enumerate(audit_lines(name))]
    report = analyse({"audit.log": lines})
    assert (verdicts(report), report.coverage.audit_events) == (expected(name), len(lines))


@pytest.mark.parametrize("name", ["controller-fight", "hot-loop", "clean-handover", "etcd-stall"])
def test_the_fast_and_the_slow_path_give_the_same_report(name):
    fast, slow = (
        analyse({"audit.log": list(map(WRAPPERS[way], audit_lines(name)))}) for way in ("as it is", "string envelope")
    )
    assert render_json(fast) == render_json(slow)


def test_chunk_size_changes_nothing(monkeypatch):
    files = {
        "audit.log": audit_lines("self-conflict") * 2,
        "op-0.log": files_of("self-conflict")["widget-operator-55d6bc99f5-6ffpz.log"] * 9,
    }
    whole = render_json(analyse(files))
    monkeypatch.setattr(line_chunks, "CHUNK_BYTES", 1)
    assert render_json(analyse(files)) == whole


@given(st.sampled_from(["tar.gz", "tar", "plain", "json", "yaml"]), st.floats(0, 1))
def test_a_cut_at_any_byte_never_raises_or_invents_a_gap(form, share):
    audit = "\n".join(audit_lines("clean-handover")).encode()
    data = {
        "tar.gz": lambda: gzip.compress(tar({"audit.log.gz": gzip.compress(audit)})),
        "tar": lambda: tar({"audit.log": audit}),
        "plain": lambda: audit,
        "json": lambda: json.dumps([json.loads(line) for line in audit.splitlines()], indent=1).encode(),
        "yaml": lambda: next(data for path, data in files_of("etcd-stall").items() if path.endswith("pods.yaml")),
    }[form]()
    logs = {path: content for path, content in files_of("clean-handover").items() if "audit" not in path}
    assert verdicts(analyse({"cut": data[: int(len(data) * share)], **logs})) == []


def test_the_same_input_gives_the_same_bytes():
    first, second = (analyzer.analyze(case("etcd-stall")) for _ in range(2))
    assert (render_json(first), render_html(first)) == (render_json(second), render_html(second))


@given(RECORDINGS)
def test_the_quick_walk_meets_every_text_of_a_report(name):
    """Credentials are looked for only in what it meets."""
    met = set()
    map_text(report_of(name), lambda _, text: met.add(text) or text)
    assert texts_in(report_of(name)) - {""} == met - {""}
    assert len(met) > 20
