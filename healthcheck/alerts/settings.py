"""`[alerts]`, and the names that the watcher and its facts share."""

import hashlib
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any, ClassVar, Literal

from hmas.harness.config import PROJECT_FILE
from hmas.harness.durations import Duration
from hmas.harness.shapes import Strings
from hmas.harness.text import MEGABYTE, read_text

COMPONENT = "hmas.watch"
URLS_VARIABLE = "HMAS_ALERT_URLS"


@dataclass(frozen=True, kw_only=True)
class AlertSettings:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    urls: Strings = field(default=(), repr=False)
    every: Duration = timedelta(minutes=5)
    remind_after: Duration = timedelta(days=1)
    """For errors. Warnings wait seven times as long."""
    severity: Literal["error", "warning"] = "warning"
    """The least that is sent."""

    def __post_init__(self) -> None:
        if self.every < timedelta(seconds=1):
            raise ValueError("every must be at least 1s")


def each_url(texts: Iterable[str]) -> list[str]:
    """Taken as one, two URLs would send the second's token to the first. A comma may also part a URL's addressees."""
    return [url for text in texts for url in re.split(r"[\s,;]+(?=[A-Za-z0-9]+://)", text.strip(", \t\r\n")) if url]


def digest_of(url: str) -> str:
    """Stands for a receiver in the store."""
    return hashlib.sha256(url.encode(errors="backslashreplace")).hexdigest()[:16]


def project_sections(folder: Path) -> dict[str, Any]:
    """What the project's own file says. A `Config` has merged it with the personal one."""
    file = folder / PROJECT_FILE
    return tomllib.loads(read_text(file, what="configuration", limit=MEGABYTE)) if file.exists() else {}
