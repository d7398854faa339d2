"""Words, reduced so that a claim's can be found in prose and in code."""

import functools
import re
import unicodedata

_FILLERS = frozenset(
    """
    a about after all also an and any are as at be been before being both but by can could did do does during each for
    from had has have he her his i if in into is it its longer may might no not now of on or our over s she so such t
    than that the their them then there these they this those to was we were what when where which while who whom will
    with would you your
    """.split()
)
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")
_STEM = 6


def content_words(text: str) -> list[str]:
    """As written, but for accents. `parseHTTPDate` and `parse_http_date` are three words each."""
    if not text.isascii():
        text = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return [word for word in _WORD.findall(text) if word.lower() not in _FILLERS]


def terms_in(text: str) -> list[str]:
    return list(map(term_of, content_words(text)))


@functools.lru_cache(maxsize=2**16)
def term_of(word: str) -> str:
    """The same for `retry`, `Retries` and `retrying`."""
    if word[0].isdigit():
        return word.replace(",", "")
    stem = re.sub(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|ly)$", "", word.lower())
    stem = re.sub(r"(?<=\w\w)(?:[eiy]+|(?<=(\w))\1)$", "", stem)
    return stem[:_STEM]
