"""Cut an exhibit into the sentences and lines that passages are made of."""

import math
import re
from collections.abc import Iterator

from hmas.harness.text import without_colours

REMOVED = "Removed: "
LONGEST_SEGMENT = 45
"""In words."""

_ABBREVIATIONS = "[A-Z] Mr Mrs Ms Dr St Inc Corp Ltd Co No Jr Prof v vs e.g i.e".split()
_SENTENCE_END = re.compile(
    r"(?:(?<=[.!?])" + "".join(rf"(?<!\b{each}\.)" for each in _ABBREVIATIONS) + r"""|(?<=[.!?]["”]))\s+(?=["“`A-Z(])"""
)
_A_DIFF = re.compile(r"^@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@|^--- \S.*\n\+\+\+ \S", re.M)
_DIFF_HEADING = re.compile(
    r"diff --git |index \w+\.\.\w+|(?:---|\+\+\+) (?:[ab]/|/dev/null)|\\ No newline|(?:new|deleted) file mode"
)
_HUNK = re.compile(r"@@ -[\d,]+ \+[\d,]+ @@")
_PIECE = re.compile(r"[A-Z]?[a-z]{1,12}|[A-Z]{1,4}|\d{1,3}|\S")
_PLAIN_WORD = re.compile(r"""[("“'‘]*[^\W\d_]+(?:['’-][^\W\d_]+)*[)"”'’.,;:!?]*""")
_RULE = re.compile(r"([^\w\s])\1{3,}")
_LONGEST_WORD = 60
# A small model does not know that these mean what reports say they do, and they share no word with it.
_IDIOMS = {
    "handles empty input": re.compile(
        r"""\s*(?:el)?if\b ?\(?(?:(?:not |!)[\w.]+(?:\(\))? ?[:){]"""
        r"""|.{0,80}(?:(?:len\(.{0,40}\)|\.length) ===? 0|===? (?:""|''|\[\])))"""
    ),
    "handles a missing value": re.compile(r"\s*(?:el)?if\b.{0,80}(?:is None|===? (?:null|nil|undefined))\b"),
    "handles the error": re.compile(r"[\s}]*(?:except\b.*:|catch ?[({]|if err != nil)"),
}


def sentences_in(text: str) -> list[str]:
    return [sentence for line in text.splitlines() for sentence in _SENTENCE_END.split(line.strip()) if sentence]


def segments_of(text: str) -> list[str]:
    """In order, and each once. A line that a diff takes out says so in words, or it would read as still there."""
    text = without_colours(text)
    lines = _diff_lines(text) if _A_DIFF.search(text) else (("", line) for line in text.splitlines())
    found = (
        f"{label}{part}"
        for label, line in lines
        for sentence in sentences_in(_RULE.sub(" ", line))
        for part in _short_parts(sentence)
        if any(map(str.isalnum, part))
    )
    return list(dict.fromkeys(found))


def is_technical(text: str) -> bool:
    """Code, a diff or a log, as against prose."""
    words = text[:20_000].split()
    return bool(_A_DIFF.search(text)) or sum(map(bool, map(_PLAIN_WORD.fullmatch, words))) < 0.68 * len(words)


def size_in_tokens(text: str) -> int:
    """Near enough for any tokenizer."""
    return len(_PIECE.findall(text))


def _diff_lines(text: str) -> Iterator[tuple[str, str]]:
    for line in text.splitlines():
        if line.startswith("+++ b/"):
            yield "Changed file: ", line.removeprefix("+++ b/")
        elif hunk := _HUNK.match(line):
            yield "", line[hunk.end() :]
        elif not _DIFF_HEADING.match(line):
            code = line[1:] if line.startswith(("+", "-")) else line
            meaning = next((f" ({words})" for words, idiom in _IDIOMS.items() if idiom.match(code)), "")
            yield (REMOVED if line.startswith("-") else ""), code + meaning


def _short_parts(sentence: str) -> Iterator[str]:
    words = re.findall(rf"\S{{1,{_LONGEST_WORD}}}", sentence)
    count = max(math.ceil(len(words) / LONGEST_SEGMENT), math.ceil(size_in_tokens(sentence) / (2 * LONGEST_SEGMENT)))
    size = math.ceil(len(words) / count) if words else 1
    return (" ".join(words[start : start + size]) for start in range(0, len(words), size))
