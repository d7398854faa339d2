"""Numbers in a model's prose that are not the figures it was given."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_NUMBER = re.compile(
    r"(?i)(?<![\w.])([-−+]?)[$€£]?(\d[\d,]*(?:\.\d+)?) ?(%|percent|million|billion|thousand|[kmb]n?\b)?"
)
_SCALES = {"%": 0.01, "p": 0.01, "k": 1e3, "t": 1e3, "m": 1e6, "b": 1e9, "": 1}
_INDEX = r"(?i:Russell [123]000|S&P ?500|Nasdaq[- ]100)"
_IN_WORDS = re.compile(
    r"(?i)\b(eleven|twelve|(thir|four|fif|six|seven|eigh|nine)teen|(twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|twice|doubles?|triples?|(?<![\d] )(hundred|thousand|million|billion)s?"
    r"|(zero|half|one|two|three|four|five|six|seven|eight|nine|ten)"
    r"[- ](percent|per cent|times|dollars|to one|out of|in (two|three|four|five|six|seven|eight|nine|ten|a)))\b"
)


def wrong_numbers(prose: str, figures: Mapping[str, Any], *, definitions: str = "(?!)") -> Iterator[str]:
    """A number that follows a figure's name must be that figure, and any other must be one of them.

    `definitions` matches numbers that are part of a term, as in 25-delta.
    """
    quoted = [
        word for value in figures.values() if isinstance(value, str) for word in value.split() if re.search(r"\d", word)
    ]
    text = re.sub("|".join([*map(re.escape, quoted), _INDEX, r"(?m:^ *\d+\. )"]), " ", prose)
    yield from (f"{each[0]!r} is a figure in words." for each in _IN_WORDS.finditer(text))
    yield from (f"{each!r} is not among the figures." for each in text if each.isnumeric() and not each.isdecimal())
    text = re.sub(r"(?<![\d.])\.(?=\d)", "0.", re.sub(r"(?<=[^\W\d])(?=\d)", " ", text))
    numbers = {
        name: None if value == "none" else value
        for name, value in figures.items()
        if value == "none" or not isinstance(value, str)
    }
    names = re.compile("(?i)" + "|".join(rf"(?P<{name}>\b{name.replace('_', '[-_ ]')}\b)" for name in numbers))
    start = 0
    for number in _NUMBER.finditer(text):
        lead, start = re.split(r"[.;] |\n", text[start : number.start()])[-1], number.end()
        named = [str(each.lastgroup) for each in names.finditer(lead)]
        is_a_definition = re.match(definitions, number[0] + text[number.end() :]) and not re.search(
            r"(?i)(is|:|=) *$", lead
        )
        if not is_a_definition and not any(_agrees(number, numbers[name]) for name in named[-1:] or numbers):
            what = f"the {named[-1].replace('_', ' ')}" if named else "among the figures"
            yield f"{number[0].strip()} is not {what}."


def _agrees(number: re.Match[str], value: float | None) -> bool:
    """To the last digit that it gives."""
    sign, digits, scale = number[1], number[2].replace(",", ""), _SCALES[(number[3] or "")[:1].lower()]
    said = float(digits) * scale * (-1 if sign in ("-", "−") else 1)
    last_digit = 0.5000001 * scale * 10 ** -len(digits.partition(".")[2])
    # Any small figure rounds to 0 or 1.
    return value is not None and abs(said - value) <= min(
        last_digit, 0.05 * abs(value) if "." not in digits else last_digit
    )
