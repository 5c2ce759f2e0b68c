import pytest

from analyzer.outputs.phrases import what_was_read
from tests.support import audit_lines, files_of, report_of, tar


@pytest.mark.parametrize("name", ["baremetal-overlap", "etcd-stall"])
def test_a_run_given_twice_reads_like_one(diagnose, name):
    files = {path.replace("!", "/"): data for path, data in files_of(name).items()}
    once, twice = report_of(name), diagnose({**files, "again.tar": tar(files)})
    assert what_was_read(twice.coverage) == what_was_read(once.coverage)
    assert [finding.summary for finding in twice.findings] == [finding.summary for finding in once.findings]
    assert twice.coverage.audit_events == 2 * once.coverage.audit_events


def test_of_a_file_that_grew_the_longest_copy_counts(diagnose):
    lines = audit_lines("baremetal-overlap-audit-only")
    report = diagnose({"early.log": lines[:500], "late.log": lines[:900], "other.log": lines[900:950]})
    assert what_was_read(report.coverage) == "950 audit events"
