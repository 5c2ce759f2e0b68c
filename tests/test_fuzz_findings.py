"""Inputs that once made the pipeline raise."""

import pytest

from tests.support import DATA, LOSE, klog, rules_fired


@pytest.mark.parametrize("path", sorted((DATA / "fuzz").iterdir()), ids=lambda path: path.name)
def test_it_costs_nothing_but_itself(diagnose, path):
    assert "leadership-lost" in rules_fired(diagnose({"fuzzed": path.read_bytes(), "op-0.log": [klog(0, LOSE)]}))
