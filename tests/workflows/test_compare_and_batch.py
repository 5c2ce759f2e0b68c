import json
import os
import shutil

from analyzer.workflows.executors import on_processes
from tests.support import DATA, case, run, write


def changes(before, after, *options):
    done = run("compare", before, after, "--json", "-", *options)
    return done.returncode, {
        group: sorted(f["rule"] for f in faults)
        for group, faults in json.loads(done.stdout).items()
        if faults and group != "notes"
    }


def test_a_fix_shows_as_gone_and_its_side_effect_as_new():
    expected = {
        "new": ["election-gap", "lease-not-released"],
        "gone": ["concurrent-writers", "conflict-storm", "crash-loop"],
    }
    assert changes(case("baremetal-overlap"), case("baremetal-fixed"), "--fail-on", "warning") == (1, expected)
    assert changes(DATA / "report-v1.json", case("baremetal-fixed"), "--fail-on", "critical") == (0, expected)


def test_what_the_second_run_cannot_judge_is_not_gone():
    status, found = changes(DATA / "report-v1.json", case("baremetal-overlap-audit-only"), "--fail-on", "warning")
    assert (status, found) == (0, {"unchanged": ["concurrent-writers", "conflict-storm"], "not_judged": ["crash-loop"]})
    assert "gone" not in changes(DATA / "report-v1.json", case("healthy-ha"))[1]


def test_a_damaged_report_is_named(tmp_path):
    write(tmp_path, {"cut.json": (DATA / "report-v1.json").read_bytes()[:900]})
    done = run("compare", tmp_path / "cut.json", DATA / "report-v1.json")
    assert (done.returncode, "cut.json: not a whole leasehound JSON report" in done.stderr) == (2, True)


def test_batch_ranks_recurring_faults_survives_a_broken_run_and_resumes(tmp_path):
    growing = shutil.copytree(case("hot-loop"), tmp_path / "growing")
    runs = [
        case("baremetal-overlap"),
        case("baremetal-overlap-audit-only"),
        tmp_path / "<missing>",
        case("healthy-ha"),
        growing,
    ]
    assert run("batch", *runs, "-o", tmp_path / "out").returncode == 0
    text = (tmp_path / "out/index.json").read_text()
    index = json.loads(text)
    assert [entry["status"] for entry in index["runs"]] == ["critical", "critical", "failed", "clean", "warning"]
    top = index["faults"][0]
    assert (top["rule"], top["run_count"], top["first_seen"][:10]) == ("concurrent-writers", 2, "2026-12-25")
    page = (tmp_path / "out/index.html").read_text()
    assert all((tmp_path / "out" / seen["report"]).exists() and seen["report"] in page for seen in top["runs"])
    assert "<missing>" not in page

    write(growing, {"later.txt": "x"})
    again = run("batch", *runs, "-o", tmp_path / "out", "--strict")
    assert (again.returncode, again.stderr.count("already done"), f"{growing}: done" in again.stderr) == (2, 3, True)
    assert (tmp_path / "out/index.json").read_text() == text


def test_a_killed_worker_takes_only_its_own_job_along():
    results = dict(on_processes(eval, ["1 + 1", "__import__('os')._exit(9)", "2 + 2", "3 + 3"], min(os.cpu_count(), 2)))
    assert [results[job] for job in ("1 + 1", "2 + 2", "3 + 3")] == [2, 4, 6]
    assert isinstance(results["__import__('os')._exit(9)"], Exception)
