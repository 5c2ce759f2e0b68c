"""Fetches a URL's files into the cache."""

from collections.abc import Iterator
from http.client import HTTPException, HTTPResponse
from importlib.util import find_spec
from pathlib import Path
from urllib import request
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit

from analyzer.model.errors import LeasehoundError
from analyzer.model.limits import MIB
from analyzer.sources.cache import PassingFault, cached_path, store, with_retries
from analyzer.sources.stream import Progress
from analyzer.sources.urls import bucket_path, public

_PASSING = (408, 425, 429, 500, 502, 503, 504)


def download(url: str, several: bool, progress: Progress | None) -> list[tuple[str, Path]]:
    """Return each file's name as a source, and its place in the cache."""
    report = progress or (lambda *_: None)
    if place := bucket_path(url):
        if not find_spec("obstore"):
            raise LeasehoundError(
                f"{public(url)}: buckets need the `remote` extra: pip install '.[remote]' in a checkout"
            )
        from analyzer.sources.buckets import download_prefix

        folder = place.path.rpartition("/")[2] + "/" if several else ""
        return download_prefix(place, folder, report)
    name = unquote(urlsplit(url).path.rstrip("/").rpartition("/")[2]) or "download"
    return [(name, with_retries(lambda: _fetch(url, report), public(url)))]


def _fetch(url: str, progress: Progress) -> Path:
    try:
        with _opener(url).open(_without_userinfo(url), timeout=60) as response:
            headers = response.headers
            version = headers["ETag"] or headers["Last-Modified"]
            path = cached_path(public(url), version, headers["Content-Length"]) if version else cached_path(url)
            if not (version and path.exists()):
                store(path, _body(response, progress))
            return path
    except HTTPError as error:
        error.close()
        if error.code in _PASSING:
            raise PassingFault(f"HTTP {error.code}") from None
        hint = {401: "it needs credentials", 403: "access is denied", 404: "there is no such file"}.get(error.code)
        raise LeasehoundError(f"{public(url)}: HTTP {error.code}, {hint or error.reason}") from None
    except ValueError:
        raise LeasehoundError(f"{public(url)}: not a valid URL") from None
    except (OSError, HTTPException) as error:
        raise PassingFault(getattr(error, "reason", None) or type(error).__name__) from None


def _body(response: HTTPResponse, progress: Progress) -> Iterator[bytes]:
    expected, done = response.length, 0
    try:
        while block := response.read(MIB):
            done += len(block)
            progress("Downloading", done, expected)
            yield block
    except (OSError, HTTPException):
        raise PassingFault(f"cut short after {done:,} bytes") from None
    if expected is not None and done < expected:
        raise PassingFault(f"cut short at {done:,} of {expected:,} bytes")


def _opener(url: str) -> request.OpenerDirector:
    parts, passwords = urlsplit(url), request.HTTPPasswordMgrWithPriorAuth()
    if parts.username:
        passwords.add_password(None, public(url), unquote(parts.username), unquote(parts.password or ""))
    return request.build_opener(request.HTTPBasicAuthHandler(passwords))


def _without_userinfo(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
