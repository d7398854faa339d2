"""Reduce a sentence to its shape: lower-case words, with each path, name, command or quotation as a placeholder.

"Added `to_csv()` to **src/export.py**" has the shape "added NAME0 to PATH1". Patterns over shapes stay short, and
words inside code or quotation marks can never be taken for the author's own. Ticks become PASS, and crosses FAIL.
"""

import re
from urllib.parse import unquote

from hmas.harness.patterns import lazy
from hmas.harness.report import spans
from hmas.harness.report.idioms import in_plain_words

#: Text in which a full stop does not end a sentence.
PROTECTED = lazy(
    r"(?<!`)(?P<ticks>`{1,4})(?P<code>[^`](?:[^`]|(?!(?P=ticks))`){0,400}?)(?P=ticks)",
    r"!?\[(?P<label>[^\[\]\n]{1,200})\]\((?P<target>[^()\n]{1,400})\)",
    r"(?<!\w)[\"“](?P<quote>[^\"“”]{1,300})[\"”](?!\w)",
    r"(?<![\w'])['‘](?P<single>[^\s'‘’][^'‘’\n]{0,120})['’](?!\w)",
    r"(?P<url>\bhttps?://[^\s)>]*[^\s)>.,])",
)

_WORD = r"[\w./~@][\w./@*+-]*(?:::\w+)*(?::\d+(?:-\d+)?)?(?:\(\))?"
_BARE = lazy(rf"(?<![\w./@~-])(?:(?P<command>{spans.BARE_COMMAND})|{_WORD})")
_EMPHASIS = lazy(r"\*\*", r"(?<!\S)\*(?=\w)", r"(?<=[\w.:])\*(?![\w.])")
_MARKS = str.maketrans(
    dict.fromkeys("✅✓✔☑🟢", " PASS ")
    | dict.fromkeys("❌✗✘🔴", " FAIL ")
    | dict.fromkeys("–—", " - ")
    | dict.fromkeys("→⇒", " -> ")
    | {"☐": " UNTICKED ", "’": "'", "−": "-", "×": "x", "\ufe0f": ""}
)


class Mentions(dict[str, str]):
    """What each placeholder of one report stands for."""

    def shape(self, source: str) -> str:
        pieces, position = [], 0
        for protected in PROTECTED.finditer(source):
            pieces += [self._plain(source[position : protected.start()]), self._protected(protected)]
            position = protected.end()
        shape = " ".join("".join([*pieces, self._plain(source[position:])]).split())
        return in_plain_words(re.sub(r" (?=[,.;:!?](?: |$))", "", shape))

    def _protected(self, match: re.Match[str]) -> str:
        if match["code"]:
            return self._code(" ".join(match["code"].split()))
        if match["label"]:
            return self._link(match["label"], unquote(match["target"].strip("<>[] ")).removeprefix("file://"))
        if match["url"]:
            return self._hold("CODE", match["url"])
        quoted = " ".join((match["quote"] or match["single"]).split())
        path = spans.as_path(quoted, delimited=True) if "." in quoted else None
        return self._hold("PATH", path) if path else self._hold("QUOTE", quoted)

    def _link(self, label: str, target: str) -> str:
        names_a_file = "://" not in target and spans.as_path(label.strip("`"), delimited=True)
        path = spans.as_path(target, delimited=True) if names_a_file else None
        return self._hold("PATH", path) if path else self.shape(label)

    def _code(self, code: str) -> str:
        if spans.TEST_RESULT.fullmatch(code):
            return code.lower()
        if spans.COMMAND_LINE.fullmatch(code):
            return self._hold("COMMAND", code.removeprefix("$ "))
        if spans.TEST_ID.fullmatch(code):
            return self._hold("NAME", code)
        if path := spans.as_path(code, delimited=True):
            return self._hold("PATH", path)
        name = spans.as_name(code)
        return self._hold("NAME", name) if name else self._hold("CODE", code)

    def _plain(self, source: str) -> str:
        source = re.sub(r"\[[xX]\]", "✅", _EMPHASIS.sub("", source)).replace("[ ]", "☐")
        pieces, position = [], 0
        for bare in _BARE.finditer(source):
            word, following = bare[0].rstrip(".-"), source[bare.end() : bare.end() + 12]
            if placeholder := self._hold("COMMAND", word) if bare["command"] else self._word(word, following):
                pieces += [source[position : bare.start()].lower(), placeholder]
                position = bare.start() + len(word)
        return "".join([*pieces, source[position:].lower()]).translate(_MARKS)

    def _word(self, word: str, following: str) -> str | None:
        if spans.TEST_ID.fullmatch(word):
            return self._hold("NAME", word)
        if word.lower() in {"readme", "changelog"}:
            return self._hold("PATH", word.upper())
        if path := spans.as_path(word, delimited=False):
            return self._hold("PATH", path)
        return self._hold("NAME", word) if spans.is_a_bare_name(word, following) else None

    def _hold(self, kind: str, text: str) -> str:
        placeholder = f"{kind}{len(self)}"
        self[placeholder] = text
        return placeholder
