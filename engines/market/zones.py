"""Time zones, by the names that follow a time of day."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

_HOURS = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2, "EEST": 3}
_HOURS |= {"HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
_HOURS |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "HST": -10}
_WITH_SUMMER_TIME = {"ET": "America/New_York", "CT": "America/Chicago", "PT": "America/Los_Angeles"}


def written_zone(name: str) -> tzinfo | None:
    """Of `EST`, `ET` or `America/New_York`. None if it is unknown, or names several, as IST does."""
    if (hours := _HOURS.get(name.upper())) is not None:
        return timezone(timedelta(hours=hours))
    try:
        return ZoneInfo(_WITH_SUMMER_TIME.get(name, name)) if "/" in name or name in _WITH_SUMMER_TIME else None
    except (KeyError, ValueError, OSError):
        return None


def parsed_time(text: str) -> datetime:
    """As dateutil reads it, but for two things. An unknown zone raises LookupError, and GMT+3 is east of Greenwich."""
    from dateutil import parser

    def zone(name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return timezone(timedelta(seconds=offset))
        if name and not written_zone(name):
            raise LookupError(name)
        return written_zone(name) if name else None

    return parser.parse(re.sub(r"(GMT|UTC)(?=[-+])", "", text), tzinfos=zone)
