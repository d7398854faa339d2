"""Reduce a sentence to its shape: lower-case words, with each path, name, command or quotation as a placeholder.

"Added `to_csv()` to **src/export.py**" has the shape "added NAME0 to PATH1". Patterns over shapes stay short, and
words inside code or quotation marks can never be taken for the author's own.
"""

import re
from urllib.parse import unquote

from hmas.harness.patterns import lazy
from hmas.harness.report.idioms import in_plain_words
from hmas.harness.source.roles import KNOWN_SUFFIXES, suffix

#: Text in which a full stop does not end a sentence.
PROTECTED = lazy(
    r"(?P<ticks>`+)(?P<code>[^`](?:[^`]|(?!(?P=ticks))`){0,400}?)(?P=ticks)"
    r"|!?\[(?P<label>[^\[\]\n]{1,200})\]\((?P<target>[^()\n]{1,400})\)"
    r"|(?<!\w)[\"“](?P<quote>[^\"“”]{1,300})[\"”](?!\w)"
    r"|(?<![\w'])['‘](?P<single>[^\s'‘’][^'‘’\n]{0,120})['’](?!\w)"
    r"|(?P<url>\bhttps?://[^\s)>]*[^\s)>.,])"
)

_RUNNERS = (
    r"python[\d.]*|pytest|py\.test|tox|nox|uvx?|poetry|pipx?|hatch|pdm|ruff|mypy|pyright|flake8|pylint|black|npm|npx|pnpm"
    r"|yarn|bun|node|deno|jest|vitest|mocha|tsc|eslint|prettier|cargo|rustfmt|go|gofmt|golangci-lint|make|just|mise|git"
    r"|gh|bash|sh|env|cd|docker|mvn|gradle|dotnet|bundle|rake|rspec|ctest|cmake|curl|psql|sqlite3|grep|pre-commit"
)
_COMMAND = lazy(rf"(?:\$ )?(?:[A-Z_]+=\S* +)*(?:(?:[\w./-]*/)?(?:{_RUNNERS})(?: .*)?|\./[\w./-]+ .*)")
_BARE_COMMAND = (
    r"(?:(?:npm|pnpm|yarn) (?:test|run [\w:-]*\w)|cargo (?:test|build|check|clippy|fmt)|go (?:test|vet|build)"
    r"|make (?:test|lint|check|build)(?:-\w+)?|python3? -m (?:pytest|unittest)|node --test|pytest)\b"
    r"(?: (?:--?[a-z][\w-]*|\./\.\.\.|[\w.-]*/[\w./:-]*\w))*"
)
_BARE = lazy(
    rf"(?<![\w./@~-])(?:(?P<command>{_BARE_COMMAND})|(?P<word>[\w./~@][\w./@*+-]*(?:::\w+)*(?::\d+(?:-\d+)?)?(?:\(\))?))"
)
_SPECIAL_FILE = lazy(
    r"(?:.*/)?(?:Makefile|Dockerfile|Justfile|Gemfile|README|CHANGELOG|LICEN[CS]E|CONTRIBUTING|CODEOWNERS"
    r"|\.[a-z]+(?:ignore|rc|attributes|modules|config|keep)|\.env)"
)
_NOT_A_FILE = lazy(
    r"(?i:(?:node|next|nuxt|vue|react|three|d3|chart|express|ember|p5)\.js)|(?:console|math|Math|np|logger|logging)\.log"
    r"|(?:self|this|res|resp|response|req|request|args|ctx|os|sys)\.\w+|(?:json|yaml|pickle)\.dump|e\.g|i\.e"
)
_LOCATION = lazy(r"(?::\d+(?:[-:–]\d+)?|#L\d+(?:[-C]L?\d+)*)$")
_SYMBOL = lazy(r"(?:(?:pub |async |export )*(?:def|fn|func|function|class) )?([\w$]+(?:(?:\.|::|#)[\w$]+)*)(\(.*)?")
_TEST_ID = lazy(r"[\w./-]+\.\w+(?:::[\w-]+)+(?:\[.*\])?")
_RESULT = lazy(
    r"(?i)(?:ok|pass(?:ed)?|ran \d+ tests?.*|(?:test result: \w+\. |# )?(?:\d+ passed|\d+ failed|pass \d).*)"
)
_MARKS = {
    **dict.fromkeys("✅✓✔☑🟢", " PASS "),
    **dict.fromkeys("❌✗✘🔴", " FAIL "),
    **{"☐": " UNTICKED ", "’": "'", "−": "-", "–": " - ", "—": " - ", "→": " -> ", "⇒": " -> ", "×": "x", "\ufe0f": ""},
}


class Mentions(dict[str, str]):
    """What each placeholder of one report stands for."""

    def shape(self, source: str) -> str:
        pieces, position = [], 0
        for protected in PROTECTED.finditer(source):
            pieces += [self._plain(source[position : protected.start()]), self._protected(protected)]
            position = protected.end()
        shape = "".join([*pieces, self._plain(source[position:])])
        return re.sub(r" (?=[,.;:!?](?: |$))", "", in_plain_words(" ".join(shape.split())))

    def _protected(self, match: re.Match[str]) -> str:
        if match["code"]:
            return self._code(" ".join(match["code"].split()))
        if match["label"]:
            target = unquote(match["target"].strip("<>[] ")).removeprefix("file://")
            label = match["label"].strip("`")
            if "://" not in target and _as_path(label, delimited=True) and (path := _as_path(target, delimited=True)):
                return self._hold("PATH", path)
            return self.shape(match["label"])
        if match["url"]:
            return self._hold("CODE", match["url"])
        quoted = " ".join((match["quote"] or match["single"]).split())
        path = _as_path(quoted, delimited=True) if "." in quoted else None
        return self._hold("PATH", path) if path else self._hold("QUOTE", quoted)

    def _code(self, code: str) -> str:
        if _RESULT.fullmatch(code):
            return code.lower()
        if _COMMAND.fullmatch(code):
            return self._hold("COMMAND", code.removeprefix("$ "))
        if _TEST_ID.fullmatch(code):
            return self._hold("NAME", code)
        if path := _as_path(code, delimited=True):
            return self._hold("PATH", path)
        if (symbol := _SYMBOL.fullmatch(code)) and not code[0].isdigit():
            return self._hold("NAME", symbol[1] + "()" * bool(symbol[2]))
        return self._hold("CODE", code)

    def _plain(self, source: str) -> str:
        source = re.sub(r"\*\*|(?<!\S)\*(?=\w)|(?<=[\w.:])\*(?![\w.])", "", source)
        source = re.sub(r"\[[xX]\]", "✅", source).replace("[ ]", "☐")
        pieces, position = [], 0
        for bare in _BARE.finditer(source):
            word = bare[0].rstrip(".-")
            if (
                placeholder := self._hold("COMMAND", word)
                if bare["command"]
                else self._word(word, source[bare.end() :])
            ):
                pieces += [source[position : bare.start()].lower(), placeholder]
                position = bare.start() + len(word)
        return "".join([*pieces, source[position:].lower()]).translate(str.maketrans(_MARKS))

    def _word(self, word: str, following: str) -> str | None:
        if _TEST_ID.fullmatch(word):
            return self._hold("NAME", word)
        if word.lower() in {"readme", "changelog"}:
            return self._hold("PATH", word.upper())
        if path := _as_path(word, delimited=False):
            return self._hold("PATH", path)
        looks_like_code = re.search(r"[A-Za-z\d]_[A-Za-z\d]|\w\(\)|\w::\w|^[a-z]{2,}[A-Z][a-z]|^Test[A-Z]", word)
        is_a_type = re.match(
            r"(?:[A-Z][a-z]+){2,} (?:class|struct|enum|trait|interface|exception)\b", word + following[:12]
        )
        return self._hold("NAME", word) if (looks_like_code or is_a_type) and _SYMBOL.fullmatch(word) else None

    def _hold(self, kind: str, text: str) -> str:
        placeholder = f"{kind}{len(self)}"
        self[placeholder] = text
        return placeholder


def _as_path(text: str, *, delimited: bool) -> str | None:
    """`text` without its line number, if it names a file or a folder. A bare word must look more like one."""
    path = _LOCATION.sub("", text)
    if not re.fullmatch(r"[\w./~@*{\[][\w./@*+,{}\[\] -]*", path) or _NOT_A_FILE.fullmatch(path) or " -" in path:
        return None
    if not re.search(r"[^\W\d]", path) or (" " in path and not re.match(r"[^ ]*/.*\.\w+$", path)):
        return None
    if suffix(path) in KNOWN_SUFFIXES or _SPECIAL_FILE.fullmatch(path) or path.endswith("/"):
        return path
    return path if "/" in path and (delimited or re.search(r"/[\w-]+\.[a-z]{2,8}$", path)) else None
