"""Reads the many spellings of a place in a bucket. Hosts change, so only the path's shape counts."""

import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from analyzer.model.errors import LeasehoundError


@dataclass(frozen=True)
class BucketPath:
    scheme: str  # gs or s3
    bucket: str
    path: str

    def __str__(self) -> str:
        return f"{self.scheme}://{self.bucket}/{self.path}"


def is_url(text: str) -> bool:
    return bool(re.match(r"(https?|gs|s3)://", text))


def bucket_path(url: str) -> BucketPath | None:
    """None means a plain link to one file."""
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise LeasehoundError(f"{public(url)}: not a valid URL ({error})") from None
    path = unquote(parts.path).strip("/")
    if parts.scheme in ("gs", "s3"):
        return BucketPath(parts.scheme, parts.netloc, path)
    if match := re.fullmatch(r"(?:view/(gs|gcs|s3)|gcs)/([^/]+)/(.+)", path):
        return BucketPath("s3" if match[1] == "s3" else "gs", match[2], match[3])
    if parts.hostname == "storage.googleapis.com" and not parts.query and "/" in path:
        return BucketPath("gs", *path.split("/", 1))
    return None


def public(url: str) -> str:
    """The URL without user, password or signed query."""
    return re.sub(r"(?<=://)[^/]*@", "", re.split(r"[?#]", url)[0])
