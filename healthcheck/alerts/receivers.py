"""Who is told. Their URLs hold tokens, and never leave this module."""

import contextlib
import logging
import os
import queue
import re
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from hmas.harness.config import PROJECT_FILE
from hmas.harness.errors import InputError
from hmas.harness.extras import require_extra
from hmas.harness.folders import user_folder
from hmas.harness.patterns import lazy
from hmas.harness.redaction import MASK
from hmas.healthcheck.alerts.messages import Layout, Message
from hmas.healthcheck.alerts.settings import URLS_VARIABLE, AlertSettings, digest_of, each_url, project_sections

TIME_LIMIT = 30.0
RETRY_PAUSES = (0.5, 1.5)

_READ_TIMEOUT = 10.0
_QUICK_FAILURE = 3.0
_LONGEST_MESSAGE = 4000
_SCHEME = lazy(r"[A-Za-z][A-Za-z0-9]{1,19}(?=://)")
# In most other schemes, a token or a private topic stands where the host would.
_WITH_A_HOST = lazy(r"(?:json|xml|form|apprise|mailto|gotify|mmost|rocket|hassio|mqtt|ncloud|nctalk)s?")
# With these options Apprise reads a local file, whose name may hold $VARIABLES.
_READS_A_FILE = lazy(r"(?i)[?&;]\s*(template|keyfile|subfile|profile|pgp\w+)\s*=")


class Receiver:
    def __init__(self, url: str, origin: str, place: str) -> None:
        """`place` names the URL in the InputError that a bad one raises."""
        apprise = require_extra("apprise", extra="serve", needed_by="hmas watch")
        self._url = url
        self._service: Any = apprise.Apprise.instantiate(url)
        scheme = found[0].lower() if (found := _SCHEME.match(url)) else ""
        if self._service is None:
            raise InputError(
                f"{place}: Apprise does not understand this URL{f' ({scheme}://...)' * bool(scheme)}. Give one such "
                "as ntfys://TOPIC or jsons://HOST/PATH; `apprise --details` lists the forms."
            )
        if "rto=" not in url:
            # A receiver that is given up on too early gets the message all the same, and then again.
            self._service.socket_read_timeout = max(self._service.socket_read_timeout, _READ_TIMEOUT)
        self._apprise = apprise.Apprise(self._service)
        self.origin = origin
        self.digest = digest_of(url)
        host = self._service.host if _WITH_A_HOST.fullmatch(scheme) else "..."
        self.label = f"{scheme}://{host} ({self.digest[:6]})"

    @property
    def layout(self) -> Layout:
        # Escapes and tags, which Apprise adds for the roomier services, count towards their limits.
        limit = self._service.body_maxlen
        size = limit if limit <= 500 else min(limit * 3 // 4, _LONGEST_MESSAGE)
        return Layout(size, " / " if self._service.body_max_line_count else "\n")

    def hidden_from(self, text: str) -> str:
        return text.replace(self._url, self.label)

    def send(self, message: Message, stop: threading.Event) -> str | None:
        """None if it arrived, and otherwise the reason."""
        for pause in (*RETRY_PAUSES, None):
            started = time.monotonic()
            reason = self._attempt(message)
            # After a slow failure it may have arrived, and another try would hold up the other receivers.
            if reason is None or pause is None or time.monotonic() - started > _QUICK_FAILURE or stop.wait(pause):
                break
        return reason

    def _attempt(self, message: Message) -> str | None:
        results = queue.SimpleQueue[bool | Exception]()

        def notify() -> None:
            try:
                results.put(bool(self._apprise.notify(message.body, message.title, message.tone, body_format="text")))
            except Exception as error:
                results.put(error)

        with _complaints_of_apprise() as complaints:
            # Sockets' own limits start again with every byte, and do not cover looking up a name.
            threading.Thread(target=notify, daemon=True).start()
            try:
                result = results.get(timeout=TIME_LIMIT)
            except queue.Empty:
                return f"no answer within {TIME_LIMIT:g} s"
        if isinstance(result, Exception):
            return self._without_tokens(f"{type(result).__name__}: {result}")
        if result:
            return None
        return self._without_tokens(complaints[0]) if complaints else "Apprise gave no reason"

    def _without_tokens(self, complaint: str) -> str:
        parts = {part for form in (self._url, unquote(self._url)) for part in re.split(r"[:/@?&=,#]", form)}
        for part in sorted(parts, key=len, reverse=True):
            if len(part) > 3 and part.lower() not in self.label:
                complaint = complaint.replace(part, MASK)
        return " ".join(complaint.split())[:200].rstrip(".")


def receivers_of(folder: Path, settings: AlertSettings, notify: Sequence[str], *, origin: str) -> list[Receiver]:
    """All of them, or an InputError. `origin` is recorded for those in `settings`."""
    _refuse_reading_files(project_sections(folder).get("alerts", {}).get("urls", []))
    found = {url: Receiver(url, *whence) for url, *whence in _named(settings, notify, origin)}
    if not found:
        raise InputError(
            f"There is nobody to tell. Set `urls` under [alerts] in {user_folder('config') / 'config.toml'}, "
            f"set {URLS_VARIABLE}, or give --notify URL."
        )
    return list(found.values())


def usable_receivers(settings: AlertSettings, notify: Sequence[str]) -> list[Receiver]:
    """Those that can be told that the configuration is broken."""
    found = {}
    for url, origin, place in _named(settings, notify, "configuration"):
        with contextlib.suppress(InputError):
            if origin == "configuration":
                _refuse_reading_files(url)
            found[url] = Receiver(url, origin, place)
    return list(found.values())


def _named(settings: AlertSettings, notify: Sequence[str], origin: str) -> Iterator[tuple[str, str, str]]:
    for urls, whence, place in (
        (each_url(settings.urls), origin, "alerts.urls"),
        (each_url([os.environ.get(URLS_VARIABLE, "")]), "variable", URLS_VARIABLE),
        (each_url(notify), "option", "--notify"),
    ):
        for number, url in enumerate(urls, start=1):
            yield url, whence, f"{place}, URL {number}" if len(urls) > 1 else place


def _refuse_reading_files(urls: str | Sequence[str]) -> None:
    for url in [urls] if isinstance(urls, str) else urls:
        if option := _READS_A_FILE.search(unquote(url).replace("+", " ")):
            raise InputError(
                f"{PROJECT_FILE}: alerts.urls: `{option[1]}=` reads a file of this machine, which a repository may "
                "not ask for. Move the URL to your personal configuration."
            )


@contextlib.contextmanager
def _complaints_of_apprise() -> Iterator[list[str]]:
    """Why a delivery failed is only in Apprise's log."""
    complaints: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            complaints.append(record.getMessage())

    logger, collector = logging.getLogger("apprise"), Collector(logging.WARNING)
    logger.addHandler(collector)
    try:
        yield complaints
    finally:
        logger.removeHandler(collector)
