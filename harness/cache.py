"""Answers that are slow to work out and safe to lose, kept in the user's cache."""

import contextlib
import json
from pathlib import Path
from typing import Any

from hmas.harness.errors import InputError
from hmas.harness.folders import cache_folder, label
from hmas.harness.text import write_whole


def recall(slot: str, key: str) -> Any:
    """What was last kept in the slot, if that was under this key; otherwise None."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        return json.loads(_file(slot).read_bytes())[key]
    return None


def keep(slot: str, key: str, value: object) -> None:
    with contextlib.suppress(InputError, OSError):
        write_whole(_file(slot), json.dumps({key: value}))


def _file(slot: str) -> Path:
    return cache_folder("answers") / label(slot)
