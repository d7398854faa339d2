"""Probes of servers. Each returns what is wrong, or None. They name the host only: the rest of a URL can be secret."""

import base64
import contextlib
import ipaddress
import socket
import string
import time
import urllib.request
from http.client import HTTPException, HTTPResponse
from urllib.error import URLError
from urllib.parse import SplitResult, quote, unquote_to_bytes, urljoin, urlsplit

from hmas.harness.monitoring.facts import Checkup
from hmas.harness.text import MEGABYTE
from hmas.healthcheck.probes.settings import Probe, is_web_address

_MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)


def tcp(probe: Probe, _: Checkup) -> str | None:
    try:
        socket.create_connection(probe.address, probe.timeout).close()
    except OSError as error:
        return f"{probe.target}: {_cause(error, probe)}"
    return None


def http(probe: Probe, _: Checkup) -> str | None:
    deadline = time.monotonic() + probe.timeout
    url = first = urlsplit(probe.target.strip())
    try:
        for _hop in range(_MOST_REDIRECTS + 1):
            is_same_server = (url.scheme, _host(url)) == (first.scheme, _host(first))
            with _get(url, login=first if is_same_server else url, timeout=probe.timeout) as response:
                location = response.headers.get("Location")
                if not location or response.status not in _REDIRECTS or response.status in (probe.status or ()):
                    problem = _judge(response, probe, deadline)
                    return problem and f"{_host(url)} {problem}"
            if not is_web_address(onward := urljoin(url.geturl(), location)):
                return f"{_host(url)} redirects to something that is not a web address"
            url = urlsplit(onward)
    except (OSError, HTTPException, ValueError) as error:
        return f"{_host(url)}: {_cause(error, probe)}"
    return f"{_host(first)} redirects more than {_MOST_REDIRECTS} times"


def _get(url: SplitResult, *, login: SplitResult, timeout: float) -> HTTPResponse:
    """The usual opener would also follow redirects, reading their bodies without a limit, and to FTP."""
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPSHandler())
    opener.add_handler(urllib.request.UnknownHandler())
    if not _is_loopback(url.hostname or ""):
        opener.add_handler(urllib.request.ProxyHandler())
    headers = {"User-Agent": "hmas-probe", "Accept": "*/*"}
    if login.username is not None:
        pair = unquote_to_bytes(f"{login.username}:{login.password or ''}")
        headers["Authorization"] = f"Basic {base64.b64encode(pair).decode()}"
    path, query = (quote(part, safe=string.punctuation) for part in (url.path, url.query))
    plain = url._replace(netloc=_host(url).encode("idna").decode(), path=path, query=query).geturl()
    response: HTTPResponse = opener.open(urllib.request.Request(plain, headers=headers), timeout=timeout)
    return response


def _judge(response: HTTPResponse, probe: Probe, deadline: float) -> str | None:
    if response.status not in (probe.status or range(200, 300)):
        wanted = f", not {' or '.join(map(str, probe.status))}" if probe.status else ""
        return f"answered with status {response.status}{wanted}"
    wanted_text, body = probe.contains.encode() if probe.contains else None, bytearray()
    # A server that sends its headers and then stalls is not up, so the body is read even if nothing is sought in it.
    while len(body) < MEGABYTE and (block := response.read1(MEGABYTE - len(body))):
        body += block
        if wanted_text and wanted_text in body[-len(block) - len(wanted_text) :]:
            return None
        if time.monotonic() > deadline:
            raise TimeoutError
    if len(body) < MEGABYTE and response.length:
        return "broke off its answer"
    if probe.contains and probe.contains not in _text(body, response):
        return f"answered without {probe.contains!r}{' in its first MB' if len(body) >= MEGABYTE else ''}"
    return None


def _text(body: bytearray, response: HTTPResponse) -> str:
    try:
        return body.decode(response.headers.get_content_charset("utf-8"), errors="replace")
    except LookupError:
        return ""


def _host(url: SplitResult) -> str:
    return url.netloc.rpartition("@")[2]


def _is_loopback(host: str) -> bool:
    with contextlib.suppress(OSError, ValueError):
        # Also short forms, such as 127.1.
        host = socket.inet_ntoa(socket.inet_aton(host))
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _cause(error: Exception, probe: Probe) -> str:
    reason = error.reason if isinstance(error, URLError) else error
    if isinstance(reason, TimeoutError):
        return f"timed out after {probe.timeout:g} s"
    if isinstance(reason, OSError | str):
        return str(getattr(reason, "strerror", None) or reason)
    # Their messages can quote the request.
    return f"no valid HTTP exchange ({type(reason).__name__})"
