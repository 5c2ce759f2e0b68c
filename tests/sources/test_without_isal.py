import gzip
import json
import os

from tests.support import audit_lines, run, write

AUDIT = "".join(line + "\n" for line in audit_lines("baremetal-overlap-audit-only")).encode()


def test_zlib_reads_what_isal_reads(tmp_path):
    packed = gzip.compress(AUDIT)
    files = {
        "members.gz": gzip.compress(AUDIT[:70001]) + gzip.compress(AUDIT[70001:]) + bytes(100),
        "cut.gz": packed[: len(packed) // 2],
        "checksum.gz": packed[:-6] + bytes([packed[-6] ^ 1]) + packed[-5:],
    }
    folder = write(tmp_path / "in", files)
    blocker = write(tmp_path / "blocker", {"isal.py": "raise ImportError"})
    with_isal, with_zlib = (
        json.loads(run("analyze", folder, "-o", os.devnull, "--json", "-", env=os.environ | more).stdout)["coverage"]
        for more in ({}, {"PYTHONPATH": str(blocker)})
    )
    assert with_zlib["sources"] == with_isal["sources"]
    assert [problem["source"] for problem in with_zlib["problems"]] == [p["source"] for p in with_isal["problems"]]
    assert "incorrect data check" in with_zlib["problems"][0]["message"]  # zlib's wording
