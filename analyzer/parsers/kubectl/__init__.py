"""What kubectl prints for people: the tables of `get`, and `describe`. It may be pasted among log lines."""

import polars as pl

from analyzer.model.inventory import Inventory
from analyzer.parsers.kubectl.describe import read_descriptions
from analyzer.parsers.kubectl.output import Output
from analyzer.parsers.kubectl.tables import read_events, read_leases, read_pods
from analyzer.parsers.logs.pastes import LONGEST_PASTE

_SIGNS = r"^\W*(?:(?:NAMESPACE +)?(?:NAME +(?:READY|HOLDER)|LAST SEEN)|Name: +\S+\s*$)"
_EVENT_SIGN = r" (?:Normal|Warning)  +[A-Z]\w+ "


def table_rows(lines: pl.Series) -> list[int]:
    """A text without any of these rows holds no output."""
    return (lines.str.contains(_SIGNS) | lines.str.contains(_EVENT_SIGN)).arg_true().to_list()


def read_kubectl_output(lines: pl.Series, offset: int, source: str, inventory: Inventory) -> int:
    """Returns the number of objects read. In a short paste, a table may have lost its header."""
    is_paste = offset == 0 and len(lines) <= LONGEST_PASTE
    if not lines.str.contains(f"{_SIGNS}|{_EVENT_SIGN}" if is_paste else _SIGNS).any():
        return 0
    output = Output(lines.to_list(), offset, source, inventory)
    for read in (read_pods, read_leases, read_events, read_descriptions):
        read(output)
    return output.objects
