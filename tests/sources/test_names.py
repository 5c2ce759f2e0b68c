import gzip
import os
import subprocess
import tarfile

import pytest

import analyzer
from tests.support import LOSE, klog, only, problems, tar, write

LINE = klog(0, LOSE) + "\n"
ODD_NAMES = [os.fsdecode(b"caf\xe9 100%.log"), os.fsdecode(b"-it's\xff$(x).log"), "two\nlines.log"]
PACKINGS = {
    "loose": lambda name: {f"logs/{name}": gzip.compress(LINE.encode())},
    "gnu tar": lambda name: {"t.tar": tar({f"logs/{name}": LINE.encode()}, tarfile.GNU_FORMAT)},
    "long name": lambda name: {"t.tar": tar({f"{'x' * 120}/{name}": LINE.encode()}, tarfile.GNU_FORMAT)},
    "pax tar": lambda name: {"t.tar": tar({f"logs/{name}": LINE.encode()})},
}


def printed_by(command, folder):
    return subprocess.run(["sh", "-c", command], cwd=folder, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("name", ODD_NAMES, ids=ascii)
def test_an_evidence_command_works_for_any_name(tmp_path, name, packing):
    report = analyzer.analyze(write(tmp_path, PACKINGS[packing](name)))
    assert printed_by(only(report, "leadership-lost").evidence[-1].command, tmp_path) == LINE


def test_names_that_look_alike_stay_two_sources(diagnose):
    report = diagnose({os.fsdecode(b"\xfe.log"): LINE, os.fsdecode(b"\xff.log"): LINE})
    assert [source.source for source in report.coverage.sources] == ["\ufffd.log", "\ufffd.log (2)"]


@pytest.mark.parametrize("pack", [lambda files: files, lambda files: {"repo.tar": tar(files)}], ids=["folder", "tar"])
def test_a_git_folder_is_no_evidence_and_no_problem(diagnose, pack):
    kept = {"repo/.git/COMMIT_EDITMSG": LINE.encode(), "repo/.git/objects/ab": gzip.compress(b"x" * 99)[:-9]}
    report = diagnose(pack({**kept, "repo/op.git/op-0.log": klog(0, "started").encode()}))
    assert (report.findings, problems(report), len(report.coverage.sources)) == ((), "", 1)


def test_a_link_to_a_git_folder_is_no_problem(tmp_path):
    folder = write(tmp_path / "in", {"op-0.log": LINE})
    (folder / ".git").symlink_to(tmp_path)
    assert problems(analyzer.analyze(folder)) == ""
