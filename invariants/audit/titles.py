"""A title may hold no number but those that code found."""

import re

from hmas.harness.patterns import lazy
from hmas.invariants.audit.evidence import Measurement
from hmas.invariants.audit.observations import Observation, Rejection

PLACEHOLDER = "{n}"

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen twenty""".split()
_VALUES = {word: value for value, word in enumerate(_SMALL)} | {"once": 1, "twice": 2, "thrice": 3}
_LARGE = r"(?:thir|for|fif|six|seven|eigh|nine)ty|(?:dozen|hundred|thousand|million)s?|half"
# Digits in a name, such as sha256 or UTF-8, are no number. A unit makes another number of it: 40%, 3x, 5s.
_NUMBER = lazy(
    rf"(?<![\w./])(?<![a-z]-)(?:\d+(?:[.,]\d+)*(?: ?%| percent|\w*)|(?:{'|'.join(_VALUES)}|{_LARGE})\b)", flags=re.I
)
_OF_FILES = lazy(r"[ -](?:\w+ )?(?:file|module)s?\b", flags=re.I)
_EXACTLY = lazy(r"(?i)(?:^|\b(?:only|just|exactly) (?:\w+ )?)$")
_CODE = lazy(r"`([^`]+)`")
_COUNTING = {"count", "files", "lines"}


def confirmed_title(seen: Observation, measured: Measurement) -> str:
    """With the number filled in. Raises Rejection."""
    title = seen.title.replace(PLACEHOLDER, str(measured.number))
    prose, has_the_number = _without_quotations(title, seen), False
    for match in _NUMBER.finditer(prose):
        written = match[0].lower()
        value = int(digits) if (digits := written.replace(",", "")).isdecimal() else _VALUES.get(written)
        if value != measured.number and written in {"one", "once"} and not _EXACTLY.search(prose[: match.start()]):
            continue  # As in "so one failure stops the loop".
        if value not in _confirmed(seen.evidence.kind, measured, of_files=bool(_OF_FILES.match(prose, match.end()))):
            raise Rejection(f"code did not confirm the {match[0]} in its title: {measured.found}")
        has_the_number |= value == measured.number
    # Anything at all can be counted, so a count supports only a title that is about that count.
    if seen.evidence.kind in _COUNTING and not has_the_number:
        raise Rejection(f"its title does not state what its evidence counts: {measured.found}")
    return title


def _confirmed(kind: str, measured: Measurement, *, of_files: bool) -> set[int]:
    """As in "12 calls in 3 files", and "defined once"."""
    if kind in _COUNTING:
        return {len(measured.files) if of_files else measured.number}
    return {0, len(measured.files) if of_files or kind == "unused" else 0}


def _without_quotations(title: str, seen: Observation) -> str:
    """`retries = 3` states no number of the auditor's, if the code says just that."""
    quoted = [seen.file, seen.evidence.glob or "", seen.evidence.text or ""]
    quoted += (code for code in _CODE.findall(title) if code in seen.quote)
    for text in sorted(quoted, key=len, reverse=True):
        title = title.replace(f"`{text}`", "``")
        if re.search(r"\d", text) and not text.strip().isdecimal():
            title = title.replace(text, "``")
    return title
