"""What a file says outside its table: in title rows, as Cboe's CSV does, or in JSON's own keys."""

import json
import re
from datetime import UTC, datetime
from typing import Any

from hmas.engines.desk.chains.contracts import NEW_YORK
from hmas.engines.desk.chains.headings import OF_A_CONTRACT, OF_THE_CHAIN
from hmas.engines.market.headings import plain
from hmas.engines.market.zones import parsed_time
from hmas.harness.errors import InputError

_DEEPEST = 6


def moment_in(text: str, what: str) -> datetime:
    """On New York's clock, with no zone. Midnight means that only the day is known."""
    unread = InputError(f"{what} {text!r:.60} is not read as a time. Write 2025-10-06, or 2025-10-06T15:30-04:00.")
    if not re.match(r"\d{4}-\d\d-\d\d|\d{8}$|.*[A-Za-z]{3}.*\b\d{4}\b", text.strip()):
        raise unread
    try:
        moment = parsed_time(text)
    except (ValueError, ArithmeticError, LookupError):
        raise unread from None
    if not 1970 < moment.year < 2200:
        raise unread
    return moment.astimezone(NEW_YORK).replace(tzinfo=None) if moment.tzinfo else moment


def stated_in_titles(text: str) -> dict[str, Any]:
    stated: dict[str, Any] = {}
    if last := re.search(r"\bLast: *(\d+(,\d{3})*(\.\d+)?)", text):
        stated["spot"] = float(last[1].replace(",", ""))
    if dated := re.search(r"\bDate: *(\w+ \d+, \d{4}( at \d+:\d+\s*[AP]M( [A-Z]{2,4}\b)?)?)", text):
        stated["as_of"] = dated[1]
    return stated


def stated_in_json(text: str) -> dict[str, Any]:
    try:
        scalars = _scalars(json.loads(text), 0)
    except (ValueError, RecursionError):
        return {}
    names = {**OF_THE_CHAIN, "expiry": OF_A_CONTRACT["expiry"]}
    found = {name: [scalars[key] for key in map(plain, keys.split()) if key in scalars] for name, keys in names.items()}
    stated = {name: values[0] for name, values in found.items() if values}
    if "currentprice" in scalars and "timestamp" in scalars:
        # Cboe's `timestamp` is in UTC, and is that of the download.
        stated["as_of"] = scalars.get("lasttradetime") or f"{scalars['timestamp']}Z"
    for name in ("as_of", "expiry"):
        if isinstance(seconds := stated.get(name), int | float) and 1e9 < seconds < 1e10:
            moment = datetime.fromtimestamp(seconds, UTC)
            stated[name] = (moment.date() if name == "expiry" else moment).isoformat()
    return stated


def _scalars(node: Any, depth: int) -> dict[str, Any]:
    if not isinstance(node, dict) or depth > _DEEPEST:
        return {}
    inner = {key: value for child in node.values() for key, value in _scalars(child, depth + 1).items()}
    return inner | {plain(key): value for key, value in node.items() if type(value) in (str, int, float)}
