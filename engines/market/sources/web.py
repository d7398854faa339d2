"""One request to a provider, and the failures that all of them share."""

import json
import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from http.cookiejar import CookieJar
from typing import Any

import httpx

from hmas.engines.market.sources.model import Query, SourceError
from hmas.harness.agents.roster import is_loopback
from hmas.harness.redaction import MASK
from hmas.harness.text import MEGABYTE, shortened

_LARGEST_REPLY = 64 * MEGABYTE
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; hmas)"}


@dataclass(frozen=True)
class Reply:
    status: int
    text: str
    key: str | None = field(default=None, repr=False)

    def json(self) -> dict[str, Any]:
        """Also of a failure, which may explain itself."""
        try:
            document = json.loads(self.text)
        except (ValueError, RecursionError):
            raise self.unexpected() from None
        if not isinstance(document, dict):
            raise self.unexpected()
        return document

    def unexpected(self) -> SourceError:
        # Cut short, a key that the reply quotes would no longer be recognised.
        text = (self.text.replace(self.key, MASK) if self.key else self.text).strip()
        what = "an empty reply" if not text else "a web page" if text[0] == "<" else repr(shortened(text, 120))
        return SourceError(f"it sent {what} (HTTP {self.status}) in place of data. Try later, or check [market] urls.")


def get(query: Query, path: str, parameters: Mapping[str, str | int], cookies: CookieJar | None = None) -> Reply:
    """Redirects are not followed, since the key would go with them."""

    def without_key(record: logging.LogRecord) -> bool:
        return not query.key or query.url not in record.getMessage()

    # httpx logs each address, and these providers take the key in it.
    logging.getLogger("httpx").addFilter(without_key)
    try:
        with (
            httpx.Client(
                timeout=query.timeout, headers=_HEADERS, cookies=cookies, trust_env=not is_loopback(query.url)
            ) as client,
            client.stream("GET", query.url.rstrip("/") + path, params=dict(parameters)) as response,
        ):
            if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
                wait = response.headers.get("Retry-After", "")
                raise rate_limited(f"in {wait} s" if wait.isdecimal() else "later")
            text = _body(response, query.timeout).decode("utf-8-sig", errors="replace")
    except httpx.TimeoutException:
        raise SourceError(f"no answer came in {query.timeout:g} s. Try later, or raise [market] timeout.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SourceError(f"{query.url} cannot be reached ({error}). Check the network.") from None
    finally:
        logging.getLogger("httpx").removeFilter(without_key)
    return Reply(response.status_code, text, query.key)


def download(url: str, *, timeout: float = 60) -> bytes:
    """Of a public address that the user gave, so redirects are followed."""
    try:
        with (
            httpx.Client(timeout=timeout, headers=_HEADERS, trust_env=not is_loopback(url)) as client,
            client.stream("GET", url, follow_redirects=True) as response,
        ):
            if not response.is_success:
                raise SourceError(f"it answered with HTTP {response.status_code}. Check the address, or try later.")
            return bytes(_body(response, timeout))
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise SourceError(f"{url.partition('?')[0]} cannot be reached ({error}). Check the network.") from None
    except SourceError as error:
        raise SourceError(f"{url.partition('?')[0]}: {error}") from None


def rate_limited(when: str) -> SourceError:
    return SourceError(f"its rate limit was reached. Try again {when}; what was fetched so far is cached.")


def _body(response: httpx.Response, timeout: float) -> bytearray:
    deadline = time.monotonic() + timeout
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > _LARGEST_REPLY:
            raise SourceError(f"its reply is over the limit of {_LARGEST_REPLY // MEGABYTE} MB.")
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("the reply is still coming")
    return body
