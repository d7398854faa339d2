"""Whether a model would be grading its own work. Names that may stand for one model are taken to."""

import re
from dataclasses import dataclass
from typing import Self

from hmas.harness.agents.families import known_family
from hmas.harness.agents.roster import AgentSpec, Roster
from hmas.harness.patterns import lazy, one_of

VARIANT = one_of(
    "opus, sonnet, haiku, mini, nano, pro, flash, lite, turbo, oss, coder, gemma, small, medium, large, base, xl, xxl"
)
"""Words that tell two models of one family and version apart."""

_ASIDE = lazy(r"<[^<>]*>", r"\([^()]*\)", r"\[[^][]*\]", r"@\S*")
_BUILD = lazy(r"\d{4}-\d\d-\d\d", r"(?<![\d.])\d{4,8}(?!\w)", r"-v\d:\d", r"\b(?:i?q|b?fp?|int)\d+\w*", r"\blatest\b")
_SIZE = lazy(r"(?<![a-z\d.])(?:\d+x)?\d+(?:\.\d+)?[bm](?![a-z])")
_VERSION = lazy(r"(\d+)(?:[-._ ](\d)(?!\d))?")
_VARIANTS = lazy(rf"(?<![a-z]){VARIANT}(?![a-z])", r"(?<=\d)o\b")


@dataclass(frozen=True)
class _Model:
    """As much as a name tells of which model of its family it is."""

    version: tuple[int, int] | None = None
    size: str | None = None
    variants: frozenset[str] = frozenset()

    @classmethod
    def named(cls, name: str) -> Self:
        size, version = _SIZE.search(name), _VERSION.search(_SIZE.sub(" ", name))
        numbers = (int(version[1]), int(version[2] or 0)) if version else None
        return cls(numbers, size[0] if size else None, frozenset(_VARIANTS.findall(name)))

    def may_be(self, other: Self, *, family: str) -> bool:
        if self.size and other.size and self.size != other.size:
            return False
        if self.version and other.version and self.version != other.version:
            return False
        plainer, fuller = sorted((self, other), key=lambda model: len(model.variants))
        # gpt-5 is a model, and not gpt-5-mini. Claude 4 is several.
        is_vague = plainer.version is None or family == "claude"
        return plainer.variants <= fuller.variants if is_vague else plainer.variants == fuller.variants


def is_own_work(spec: AgentSpec, author: str | None, roster: Roster | None = None) -> bool:
    """With `roster`, an author who is one of its agents also stands for that agent's model under any other name."""
    if not author or not author.strip():
        return False
    if roster and author in roster and any(is_own_work(spec, name) for name in _names_of(roster[author])):
        return True
    if _spelling(author) == _spelling(spec.name):
        return True
    written, own = _model_in(author), _model_in(spec.settings.model or "")
    if _spelling(written) in {_spelling(own), _spelling(spec.family)} - {""}:
        return True
    family = known_family(_ASIDE.sub(" ", author))
    if family is None or family not in _families_of(spec):
        return False
    first, second = (_Model.named(name) if known_family(name) else _Model() for name in (written, own))
    return first.may_be(second, family=family)


def _names_of(spec: AgentSpec) -> set[str]:
    return {spec.settings.model} if spec.settings.model else _families_of(spec)


def _families_of(spec: AgentSpec) -> set[str]:
    """What `family` says cannot hide what the model or the command is called."""
    names = [spec.settings.model] if spec.settings.model else (spec.settings.command or "").split()
    return {spec.family, *filter(None, (known_family(name.rpartition("/")[2]) for name in (spec.family, *names)))}


def _model_in(name: str) -> str:
    """Without the tool or the provider before it, and the date or the quantisation after."""
    return _BUILD.sub(" ", _ASIDE.sub(" ", name.lower()).strip(" /").rpartition("/")[2].removeprefix("hf:"))


def _spelling(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())
