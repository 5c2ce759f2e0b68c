import os
import re
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from analyzer.outputs.files import write_output
from tests.support import case

SAMPLE = case("controller-fight")


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_overwriting_keeps_the_mode(tmp_path, mode):
    (path := tmp_path / "report.html").touch()
    path.chmod(mode)
    write_output(path, "new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(
    "arguments",
    [("analyze", SAMPLE, "-o", os.devnull), ("analyze", SAMPLE, "-o", "-"), ("query", SAMPLE), ("rules",), ("-h",)],
    ids=["summary", "report", "query", "rules", "help"],
)
def test_a_full_disk_on_standard_output_is_no_internal_error(arguments):
    with Path("/dev/full").open("wb") as full:
        command = [sys.executable, "-m", "analyzer", *arguments]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2
    assert re.fullmatch(r"leasehound: .*cannot .*: No space left on device\n", done.stderr)
