"""Take out who did the work, and leave what was done.

A name gives way to an alias and not to a blank, the same in the claim and in every artifact. So a change from one
model to another can still be seen, and checked against a claim that names both.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from hmas.harness.panel.authorship import VARIANT
from hmas.harness.patterns import lazy, one_of

_BRAND = one_of(
    """claude(?:[- ]code)?, (?:chat)?gpt, (?:openai )?codex(?:[- ]cli)?, (?:github )?copilot, gemini(?:[- ]cli)?, aider,
    cursor[- ]?agent, openhands, devin, windsurf, deepseek, qwen, qwq, mixtral, codestral, devstral, smollm"""
)
# Also words, variables and codecs: these are models only with a version.
_ALSO_A_WORD = one_of("opus, sonnet, haiku, (?:code)?llama, mistral, gemma, grok, kimi, palm, falcon, glm")
_VERSION = r"(?:[-_]?[vrk]?\d+(?:[.-]\d+)*[a-z]?| [1-9](?:\.\d)?[a-z]?(?!\.?[\d%]))"
_SUFFIX = rf"(?:[-_ ](?:{VARIANT}|instruct)|-(?:codex|chat|latest|preview)|[-:]\d+(?:\.\d+)?[bm]|-\d+)"
_MODEL = rf"(?i:(?:{_BRAND}(?:[-_ ]{VARIANT})*{_VERSION}?|{_ALSO_A_WORD}{_VERSION}|o[134](?=-(?:mini|pro))){_SUFFIX}*)"
_ADDRESS = r"[\w.+\[\]-]{1,80}@[\w-]+(?:\.[\w-]+)*"
_ROBOTS_ADDRESS = r"noreply@(?:anthropic|openai|aider)\.\w+|[\w.+\[\]-]{1,80}@users\.noreply\.github\.com"

# Only a line that is nothing else is dropped, so that code cannot be hidden by dressing it as a trailer.
_MARGIN = r"^[-+]?[ \t]*+(?:(?:#|//|--|\*|>)[ \t]*+)?"
_PERSON = rf"[\w .,'/@\[\]-]{{0,80}}(?:\([\w .-]{{1,30}}\) ?)?(?:<{_ADDRESS}>)?"
_ROLE = one_of("co-authored, authored, signed-off, generated, assisted, reviewed, acked, tested, co-developed")
_TOOL = rf"\[?(?:{_MODEL}|cursor|amp)\]?(?:\(http[\w:/.-]+\))?"
_END = r"[ \t\r]*+(?:\n|\Z)"
_CREDIT = lazy(
    rf"{_MARGIN}(?=(?-i:[A-Z])|.*@){_ROLE}-by:{_PERSON}{_END}",
    rf"{_MARGIN}(?:author|committer|commit):[ \t]+[\w .,'\[\]-]{{1,80}}<{_ADDRESS}>{_END}",
    rf"{_MARGIN}(?:🤖 ?)?(?:generated|made)[ -](?:with|by):? {_TOOL}\.?{_END}",
    flags=re.I | re.M,
)
_CREDIT_IN_PROSE = lazy(
    rf"^(?:agent|model|author|{_ROLE}-by):{_PERSON}{_END}", r"^[^\w\n]{0,8}🤖 ?generated .*\n?", flags=re.I | re.M
)
_BEFORE_A_SIGNATURE = lazy(
    r"(?:\bby |(?i:\bauthors?_*\W{1,6}|copyright\b.*)|\bI(?: am|'m) |(?<=\s)@|/home/|/Users/|(?:TODO|FIXME|NOTE)\()$"
)
_COMMENT = lazy(r"[-+]?\s*(?:#|//|-- )")
_ADDRESSES = lazy(_ADDRESS)
_ASIDE = lazy(rf"<?{_ADDRESS}>?", r"\([^()]*\)")
_LOOK_BACK = 80


class Blind:
    """The aliases of one case."""

    def __init__(self, identities: Sequence[str], claim: str, artifacts: Sequence[str], *, wary: bool = False) -> None:
        """`wary` is for a change of state: authors choose their own names, and none may hide a piece of code."""
        everything = "\n".join((claim, *artifacts))
        code = "\n".join(_CREDIT.sub("", text) for text in artifacts)
        addresses = _ADDRESSES.findall(" ".join((*identities, *_CREDIT.findall(everything))))
        names = sorted(set(_names_in(identities)), key=lambda name: (-len(name), name))
        ordinary = [name for name in names if _is_code(name, code, wary=wary)]
        hidden = [
            *map(re.escape, sorted(set(addresses), reverse=True)),
            _ROBOTS_ADDRESS,
            *(rf"{_pattern(name)}(?: <{_ADDRESS}>)?" for name in names if name not in ordinary),
            _MODEL,
        ]
        signatures = "|".join(map(_pattern, ordinary)) or "(?!)"
        self._names = re.compile(rf"(?<!\w)(?:{'|'.join(hidden)}|(?P<ordinary>{signatures}))(?!\w)")
        self.prefix = "ANON"
        while self.prefix in everything:
            self.prefix += "Y"
        self._spellings: dict[str, list[str]] = {}
        self._originals: dict[str, str] = {}

    def claim(self, text: str) -> str:
        return self.artifact(_CREDIT_IN_PROSE.sub("", text)).strip()

    def artifact(self, text: str) -> str:
        return self._names.sub(self._replacement, _CREDIT.sub("", text))

    def revealed(self, text: str) -> str:
        """A reviewer's words, for the user."""
        return re.sub(rf"{self.prefix}\d+(?:_\d+)?", lambda alias: self._originals.get(alias[0], alias[0]), text)

    def _replacement(self, found: re.Match[str]) -> str:
        return found[0] if found["ordinary"] and not _is_signature(found) else self._alias(found[0])

    def _alias(self, name: str) -> str:
        """`GPT-5` and `gpt-5` share a number, and can still be told apart."""
        key = re.sub(r"[\W_]+", "", name.partition(" <")[0].lower())
        spellings = self._spellings.setdefault(key, [])
        if name not in spellings:
            spellings.append(name)
        number, spelling = list(self._spellings).index(key) + 1, spellings.index(name) + 1
        alias = f"{self.prefix}{number}" + (f"_{spelling}" if spelling > 1 else "")
        self._originals[alias] = name
        return alias


def _names_in(identities: Iterable[str]) -> Iterator[str]:
    """Those that the pattern for models would miss."""
    for identity in identities:
        for part in _ASIDE.sub("", identity).removeprefix("hf:").split("/"):
            if len(re.findall(r"[^\W_]", name := part.strip())) > 1 and not re.fullmatch(_MODEL, name):
                yield name


def _pattern(name: str) -> str:
    """One word must be spelt as it was given: `Max` is not `max`."""
    words = re.findall(r"[^\W_]+", name)
    return re.escape(name) if len(words) == 1 else rf"(?i:{re.escape(name)}|{'[-_., ]{1,2}'.join(words)})"


def _is_code(name: str, code: str, *, wary: bool) -> bool:
    """Whether the name is also a word of the code, as `cursor` and `root` often are."""
    if not wary:
        word = rf"(?<![\w.]){name}(?:\.\w|[(\[]| ?=)|\.{name}\b|(?:import|from|class|def) {name}\b"
        return name.isalpha() and bool(re.search(word, code))
    return any(
        not (_is_signature(found) or _COMMENT.match(code, code.rfind("\n", 0, found.start()) + 1))
        for found in re.finditer(rf"(?<!\w){_pattern(name)}(?!\w)", code)
    )


def _is_signature(found: re.Match[str]) -> bool:
    before = found.string[max(found.start() - _LOOK_BACK, 0) : found.start()]
    return bool(_BEFORE_A_SIGNATURE.search(before.rpartition("\n")[2]))
