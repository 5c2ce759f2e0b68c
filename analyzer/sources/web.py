"""HTTP requests that outlast passing faults, and keep credentials from where a redirect leads."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from functools import cache
from time import sleep
from typing import TypeVar
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

from urllib3 import BaseHTTPResponse, PoolManager, ProxyManager, Retry, exceptions, make_headers

from analyzer.model.errors import LeasehoundError
from analyzer.model.limits import MIB

Result = TypeVar("Result")

CONNECTIONS = 8
_TRIES = 4
_REDIRECTS = 10
_STALL_SECONDS = 30.0
_LONGEST_WAIT_SECONDS = 120
_PASSING = (408, 425, 429, 500, 502, 503, 504)
# As stored: GCS would otherwise inflate what Prow compressed. The readers tell gzip by its content.
_HEADERS = {"Accept-Encoding": "gzip", "User-Agent": "leasehound"}


class Refusal(LeasehoundError):
    """An answer that another try would not change."""

    def __init__(self, what: str, status: int, cause: str) -> None:
        super().__init__(f"{what}: HTTP {status}, {cause}")
        self.status = status


class PassingFault(Exception):
    """A fault that another try may not meet."""

    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


def request(
    url: str,
    read: Callable[[BaseHTTPResponse], Result],
    *,
    what: str,
    credentials: Callable[[], Mapping[str, str]],
    explain: Callable[[BaseHTTPResponse, str], str],
    method: str = "GET",
) -> Result:
    """`read` takes a good answer, and `explain` a refusal with its text. Messages call the URL `what`."""
    fault = PassingFault("")
    for number in range(_TRIES):
        sleep(max(0.25 * (2**number - 1), fault.wait))
        try:
            with closing(_open(method, url, credentials())) as response:
                if response.status in _PASSING:
                    raise PassingFault(f"HTTP {response.status}", _asked_wait(response))
                if response.status >= 300:
                    raise Refusal(what, response.status, explain(response, _excerpt(response)))
                return read(response)
        except PassingFault as error:
            fault = error
        except ValueError:
            raise LeasehoundError(f"{what}: it, its proxy or the place that it leads to is not a valid URL") from None
        except exceptions.HTTPError as error:
            fault = PassingFault(_cause(error))
        if fault.wait > _LONGEST_WAIT_SECONDS:
            raise LeasehoundError(f"{what}: {fault}, and the server asks to wait {fault.wait:.0f} s. Try again then.")
    raise LeasehoundError(f"{what}: the download failed {_TRIES} times ({fault}). Nothing was analysed.")


def body(response: BaseHTTPResponse, tell: Callable[[int], None]) -> Iterator[bytes]:
    """`tell` hears how many bytes have come."""
    done = 0
    for block in response.stream(MIB, decode_content=False):
        tell(done := done + len(block))
        yield block


def version(response: BaseHTTPResponse) -> str:
    """Changes when the file does. Empty if the server does not say."""
    return response.headers.get("ETag") or response.headers.get("Last-Modified", "")


def basic_credentials(url: str) -> dict[str, str]:
    parts = urlsplit(url)
    pair = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
    return make_headers(basic_auth=pair.encode().decode("latin-1")) if pair != ":" else {}


def connections(url: str) -> PoolManager:
    parts, proxies = urlsplit(url), getproxies()
    direct = proxy_bypass(parts.netloc.rpartition("@")[2])
    return _manager(None if direct else proxies.get(parts.scheme))


@cache
def _manager(proxy: str | None) -> PoolManager:
    if not proxy:
        return PoolManager(maxsize=CONNECTIONS)
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    headers = {f"proxy-{name}": value for name, value in basic_credentials(proxy).items()}
    return ProxyManager(proxy, proxy_headers=headers, maxsize=CONNECTIONS)


def _open(method: str, url: str, credentials: Mapping[str, str]) -> BaseHTTPResponse:
    for _ in range(_REDIRECTS):
        parts = urlsplit(url)
        response = connections(url).request(
            method,
            parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl(),
            headers={**_HEADERS, **credentials},
            timeout=_STALL_SECONDS,
            retries=False,
            redirect=False,
            preload_content=False,
        )
        if not (location := response.get_redirect_location()) or "x-amz-bucket-region" in response.headers:
            break
        response.close()
        url, credentials = urljoin(url, location), {}
    return response


def _excerpt(response: BaseHTTPResponse) -> str:
    try:
        return response.read(8192, decode_content=True).decode(errors="replace")
    except exceptions.HTTPError:
        return ""


def _asked_wait(response: BaseHTTPResponse) -> float:
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except exceptions.InvalidHeader:
        return 0


def _cause(error: exceptions.HTTPError) -> str:
    """In words of our own, because urllib3's may quote a signed URL."""
    if isinstance(error, exceptions.NewConnectionError):
        return f"no connection: {getattr(error.__cause__, 'strerror', None) or 'unknown cause'}"
    if isinstance(error, exceptions.TimeoutError):
        return f"stalled: nothing came for {_STALL_SECONDS:g} s"
    if isinstance(error, exceptions.SSLError):
        return f"TLS: {error}"
    return "the proxy cannot be reached" if isinstance(error, exceptions.ProxyError) else "cut short"
