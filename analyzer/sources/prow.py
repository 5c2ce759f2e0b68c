"""Finds the one build that a place in Prow's bucket stands for."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from analyzer.model.errors import LeasehoundError
from analyzer.sources.buckets import Bucket, Stored
from analyzer.sources.urls import BucketPath, bucket_path
from analyzer.sources.web import Refusal

_LATEST = "latest-build.txt"
_JOB = re.compile(r"(?:.+/)?(?:logs|pr-logs/directory|pr-logs/pull/(?:[^/]+/)?(?:\d+|batch))/[^/]+")
_LINK = re.compile(r"((?:.+/)?pr-logs/directory/[^/]+/\d+)(?:\.txt)?")
_IN_BUILD = re.compile(
    r"((?:.+?/)??pr-logs/pull/(?:[^/]+/)?(?:\d+|batch)/[^/]+/\d+)/"
    r"|((?:.+?/)??\d+)/(?:artifacts/|(?:started|finished|prowjob)\.json$|build-log\.txt$)"
)


def latest_build(bucket: Bucket, place: BucketPath) -> BucketPath | None:
    """None unless the place is a job, rather than one of its builds."""
    job = place.path.removesuffix(f"/{_LATEST}")
    if not _JOB.fullmatch(job) or _IN_BUILD.match(f"{job}/"):
        return None
    try:
        build = bucket.first_line(f"{job}/{_LATEST}")
    except Refusal:  # an ordinary folder; or else its listing will tell what is wrong
        return None
    if not build.isdecimal():
        raise LeasehoundError(f"{replace(place, path=job)}/{_LATEST}: holds no build number. Add one to the URL.")
    return replace(place, path=f"{job}/{build}")


def follow_link(bucket: Bucket, place: BucketPath) -> BucketPath:
    """A presubmit's directory holds a file for each build, which says where the build lies."""
    if not (link := _LINK.fullmatch(place.path)):
        return place
    target = bucket_path(bucket.first_line(f"{link[1]}.txt"))
    if not (target and target.path):
        raise LeasehoundError(f"{replace(place, path=link[1])}.txt: does not hold the path of a build")
    # Links that were copied to a new bucket still name the old one.
    return replace(place, path=target.path)


def of_one_build(place: BucketPath, files: Iterable[Stored]) -> Iterator[Stored]:
    """Each build had a cluster of its own, so their files must never be read as one history."""
    first = None
    for file in files:
        if found := _IN_BUILD.match(file.key):
            build = replace(place, path=found[1] or found[2])
            if build != (first := first or build):
                raise LeasehoundError(
                    f"{place}: holds several builds, such as {first} and {build}. "
                    "Name one, or give each to `leasehound batch`."
                )
        yield file
