"""HMAS's own folders in the user's home, by the XDG conventions."""

import os
from pathlib import Path
from typing import Literal

_DEFAULTS = {"config": ".config", "data": ".local/share", "state": ".local/state", "cache": ".cache"}


def user_folder(purpose: Literal["config", "data", "state", "cache"]) -> Path:
    """It may not exist yet."""
    return Path(os.environ.get(f"XDG_{purpose.upper()}_HOME") or Path.home() / _DEFAULTS[purpose], "hmas").absolute()
