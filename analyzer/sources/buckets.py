"""Lists a GCS or S3 prefix, and downloads only what can be evidence."""

import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import GCSStore, S3Store

from analyzer.model.errors import LeasehoundError
from analyzer.sources.cache import PassingFault, cached_path, store, with_retries
from analyzer.sources.stream import Progress
from analyzer.sources.urls import BucketPath

_USEFUL = re.compile(
    r"audit|must-gather|inspect|sysdump|support-bundle|\.(?:log|tar|tgz|zip)(?:[.-][\w.-]+)?$|(?:^|/)logs\.txt$"
    r"|(?:^|/)(?:pods|events|deployments|(?:cluster)?role(?:binding)?s|leases|configmaps|endpoints|clusteroperators)"
    r"(?:/[^/]+)?\.(?:json|ya?ml)(?:\.gz)?$"
)
_USELESS = re.compile(
    r"(?:^|/)(?:nodes|metrics|junit|oc_cmds|network|build-logs)/|(?:^|/)(?:prometheus[^/]*\.tar|e2e\.log|ci-operator\.log)"
    r"|(?:build-log\.txt|(?:finished|started)\.json|sidecar-logs\.json|\.(?:html|xml|png|svg|pprof|js|css))$"
)
_CLOSED_BUCKETS = ("origin-ci-test", "test-platform-results")
_FAULTS = (BaseError, OSError, ValueError)


def download_prefix(place: BucketPath, folder: str, progress: Progress) -> list[tuple[str, Path]]:
    progress("Listing", 0, None)
    try:
        client = _client(place)
        objects = _list(client, place, folder)
    except _FAULTS as error:
        raise LeasehoundError(_explain(place, error)) from None
    total, done = sum(meta["size"] for meta in objects.values()), dict.fromkeys(objects, 0)

    def fetch(name: str) -> Path:
        meta = objects[name]
        source = BucketPath(place.scheme, place.bucket, meta["path"])
        path = cached_path(source, _endpoint(place), meta["e_tag"] or meta["last_modified"], meta["size"])

        def blocks() -> Iterator[bytes]:
            done[name] = 0
            try:
                for block in client.get(meta["path"]).stream(min_chunk_size=1 << 20):
                    done[name] += len(block)
                    progress("Downloading", sum(done.values()), total)
                    yield bytes(block)
            except _FAULTS as error:
                if _status(error):
                    raise LeasehoundError(_explain(source, error)) from None
                raise PassingFault("the connection failed or was cut") from None

        def attempt() -> Path:
            store(path, blocks())
            return path

        return path if path.exists() else with_retries(attempt, str(source))

    threads = ThreadPoolExecutor(8)
    try:
        return list(zip(objects, threads.map(fetch, objects), strict=True))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _list(client: GCSStore | S3Store, place: BucketPath, folder: str) -> dict[str, Any]:
    prefix = place.path
    if re.fullmatch(r"logs/[^/.]+", prefix):  # a Prow job, and not one run of it
        try:
            prefix += "/" + bytes(client.get(f"{prefix}/latest-build.txt").bytes()).decode().strip()
        except _FAULTS:
            prefix = place.path
    if re.search(r"\.\w+$", prefix):  # one file needs no permission to list
        try:
            return {prefix.rpartition("/")[2]: client.head(prefix)}
        except FileNotFoundError:
            pass
    found = {meta["path"][len(prefix) :].lstrip("/"): meta for page in client.list(prefix or None) for meta in page}
    if not found:
        return {prefix.rpartition("/")[2]: client.head(prefix)}
    useful = (name for name in sorted(found) if _USEFUL.search(name) and not _USELESS.search(name))
    return {folder + name: found[name] for name in useful if found[name]["size"]}


def _endpoint(place: BucketPath) -> str | None:
    names = ("LEASEHOUND_GCS_ENDPOINT", "STORAGE_EMULATOR_HOST")
    names = names if place.scheme == "gs" else ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
    return next((os.environ[name].rstrip("/") for name in names if os.environ.get(name)), None)


def _client(place: BucketPath) -> GCSStore | S3Store:
    """Requests are unsigned unless the environment names credentials, so no metadata service is ever asked."""
    endpoint = _endpoint(place)
    backoff = {"init_backoff": timedelta(seconds=0.2), "max_backoff": timedelta(seconds=5), "base": 2}
    options: dict[str, Any] = {
        "retry_config": {"max_retries": 4, "retry_timeout": timedelta(minutes=2), "backoff": backoff},
        # Asked for as stored: GCS would otherwise inflate such objects, and send no length.
        "client_options": {
            "allow_http": bool(endpoint),
            "timeout": "1h",
            "default_headers": {"Accept-Encoding": "gzip"},
        },
    }
    if place.scheme == "gs":
        options |= {"base_url": endpoint} if endpoint else {}
        return GCSStore(place.bucket, skip_signature="GOOGLE_APPLICATION_CREDENTIALS" not in os.environ, **options)
    options |= {"endpoint": endpoint} if endpoint else {}
    return S3Store(place.bucket, skip_signature="AWS_ACCESS_KEY_ID" not in os.environ, **options)


def _status(error: Exception) -> str | None:
    found = re.search(r"\b(40[134]) (?:Unauthorized|Forbidden|Not Found)", str(error))
    return found[1] if found else "404" if isinstance(error, FileNotFoundError) else None


def _explain(place: BucketPath, error: Exception) -> str:
    if not (status := _status(error)):
        return f"{place}: cannot be listed: {str(error).strip().splitlines()[0][:300]}"
    variable = (
        "GOOGLE_APPLICATION_CREDENTIALS" if place.scheme == "gs" else "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
    )
    advice = f"access is denied. For a private bucket, set {variable}."
    if status == "404":
        advice = "nothing is stored there. Check the job and build number; old artifacts expire."
    if place.bucket in _CLOSED_BUCKETS:
        advice += " OpenShift CI's artifacts have moved to the bucket test-platform-results-public."
    return f"{place}: HTTP {status}, {advice}"
