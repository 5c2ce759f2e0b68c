from urllib.parse import unquote

import pytest

import analyzer
from tests.support import report_of, rules_fired, run, verdicts

JOB = "results/logs/job/1"


def fetched(bucket):
    return [unquote(path) for method, path, _ in bucket.requests if method == "GET" and "list-type" not in path]


@pytest.mark.parametrize(
    "url",
    [
        f"s3://{JOB}",
        f"gs://{JOB}/",
        f"https://prow.example/view/gs/{JOB}",
        f"https://gcsweb.example/gcs/{JOB}",
        "gs://results/logs/job",
    ],
)
def test_a_job_url_gives_the_verdict_of_its_files(bucket, url):
    report = analyzer.analyze(url)
    assert verdicts(report) == verdicts(report_of("baremetal-overlap"))
    assert report.findings[0].evidence[0].source.startswith("artifacts/e2e/gather-audit-logs/artifacts/audit-logs.tar!")
    assert any("continuation-token" in path for _, path, _ in bucket.requests)
    assert not any(name in path for path in fetched(bucket) for name in (".prom", "build-log", "namespaces.json"))
    assert {authorization for _, _, authorization in bucket.requests} == {None}


def test_one_object(bucket):
    report = analyzer.analyze(f"s3://{JOB}/artifacts/e2e/gather-audit-logs/artifacts/audit-logs.tar")
    assert rules_fired(report) == ["concurrent-writers", "conflict-storm"]


def test_passing_faults_are_retried_and_a_second_run_downloads_nothing(bucket):
    faults = {"continuation-token": [503], "audit-logs": [500, "cut"]}
    bucket.fault = lambda _, path: next((left.pop(0) for word, left in faults.items() if word in path and left), None)
    progress = []
    first = analyzer.analyze(f"s3://{JOB}", progress=lambda *step: progress.append(step))
    assert (verdicts(first), first.coverage.problems, any(faults.values())) == (
        verdicts(report_of("baremetal-overlap")),
        (),
        False,
    )
    assert any(activity == "Downloading" and done == total for activity, done, total in progress)
    bucket.requests.clear()
    assert analyzer.analyze(f"s3://{JOB}") == first
    assert fetched(bucket) == []


@pytest.mark.parametrize(
    ("url", "word", "fault", "said"),
    [
        (f"gs://{JOB}", "list-type", 403, "HTTP 403, access is denied"),
        (f"s3://{JOB}", "audit-logs", 403, "audit-logs.tar: HTTP 403"),
        (f"s3://{JOB}", "audit-logs", 404, "audit-logs.tar: HTTP 404"),
        (f"s3://{JOB}", "audit-logs", "cut", "audit-logs.tar: the download failed"),
        ("gs://results/logs/job/999", "nothing", None, "HTTP 404, nothing is stored there"),
        ("gs://origin-ci-test/logs/job/1", "origin", 403, "test-platform-results-public"),
    ],
)
def test_a_failure_is_explained_and_never_a_verdict(bucket, tmp_path, url, word, fault, said):
    bucket.fault = lambda _, path: fault if word in path else None
    done = run("analyze", url, cwd=tmp_path)
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert said in done.stderr
