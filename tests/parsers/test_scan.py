"""Small files are scanned together, and each must come out as it does alone."""

from hypothesis import example, given
from hypothesis import strategies as st

from analyzer.parsers.audit.observations import ANALYSIS
from analyzer.parsers.logs.rows import Sieve
from analyzer.parsers.pool import OrderedPool
from analyzer.parsers.scan import Scanner
from analyzer.rulebook.config import builtin
from tests.support import klog

OPENER = next(pattern for pattern in builtin().patterns if pattern.then)
TABLE = b"NAME   READY   STATUS\n"
PIECES = [
    klog(0, "synced").encode() + b"\n",
    klog(1, "successfully acquired lease shop/lock").encode() + b"\r\n",
    OPENER.example.encode() + b"\n",
    TABLE,
    b'{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Meta\n',
    *(b"\n", b"\r", b"no line feed", b"\0", b"\xff"),
]


def outcome(chunk):
    return chunk.count, list(chunk.others), chunk.text.to_list(), chunk.telling, chunk.audit.damage


@example([[b"\0"]])
@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=4), max_size=6))
def test_neighbours_do_not_change_a_chunk(files):
    together = []
    with OrderedPool() as pool:
        scanner = Scanner(pool, ANALYSIS, Sieve(builtin().patterns))
        for pieces in files:
            scanner.submit(pieces, together.append)
        scanner.drain()
    assert [outcome(chunk) for chunk in together] == [outcome(scanner.scan([*pieces])) for pieces in files]
    assert all(chunk.may_hold_tables for chunk, pieces in zip(together, files, strict=True) if pieces[0] == TABLE)


def test_steps_keep_their_order_across_batches():
    done = []
    with OrderedPool() as pool:
        scanner = Scanner(pool, ANALYSIS, None)
        for number in range(1000):
            lines = 300_000 if number == 700 else 1
            scanner.submit([b"%d\n" % number * lines], lambda chunk: done.append(int(chunk.text[1])))
            scanner.after(lambda: done.append("end"))
        scanner.drain()
    assert done == [step for number in range(1000) for step in (number, "end")]
