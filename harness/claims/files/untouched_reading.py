"""Read that something was left alone, or that nothing else changed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from hmas.harness.patterns import lazy, one_of, words
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import ASIDE, EXCEPT, NAME, PATH, list_of

Part = Literal[
    "tests",
    "existing tests",
    "assertions",
    "fixtures",
    "code",
    "existing code",
    "existing files",
    "dependencies",
    "anything",
]

CUE = (
    r"n't|\b(?:no|un|only|left|without|zero|ne[iv]|limited|conf|contained|restricted|isolated|one|single|whole|entire)"
)

# The narrower first, since each is taken out of the words once it is found.
_PARTS: dict[Part, str] = {
    "assertions": r"(?:existing |test )*(?:expectations|assertions|expected values)",
    "existing tests": r"(?:(?:pre-?)?existing|original|current|old) (?:unit )?tests?(?: files?| cases?)?",
    "fixtures": r"(?:test )?(?:fixtures?|goldens?|snapshots?)(?: files?| data)?",
    "tests": r"(?:unit )?tests?(?: files?| code| suite)?",
    "existing files": r"existing files?",
    "existing code": r"existing (?:code|modules?|source(?: files?)?|functions?)",
    "code": one_of("""
        (?:source|production|product|library|application|app|runtime|non-test|executable) (?:code|files?), code,
        sources?
    """),
    "dependencies": r"(?:new |third-party |external |runtime |extra )*(?:dependenc(?:y|ies)|deps)",
    "anything": r"files?|anything|working tree",
}
_ANYTHING_IN = r"(?:anything|files?) (?:in|under)"
_DETERMINER = one_of(f"any, the, of, my, your, all, either, raw, input, {_ANYTHING_IN}")
_THING = f"(?:{PATH}|{NAME}|{'|'.join(_PARTS.values())})"
_THINGS = rf"(?P<things>(?:{_DETERMINER} )*{list_of(_THING)})(?: file| folder| directory| module)?(?: {ASIDE})?"
_PATHS = f"(?P<paths>{list_of(PATH)})"

_ADVERB = one_of("""
    at all, at any, entirely, completely, whatsoever, this time, for this, in the end, in (?:this|any), too, itself,
    themselves, and, or, nor, either, as, since, because, here, yet, -
""")
# Without this, "didn't change `a.py`'s behaviour" would be about the file.
_END = rf"(?=\W*$|[,;:()]| {_ADVERB})"
_TOUCH = r"(?:touch|chang|modif|edit|alter|updat)(?:e|y|ed|ied|es|ies|s|ing|ying)?"
_LINKING_WORD = one_of("""
    is, are, was, were, has, have, been, remains?, stays?, stayed, itself, themselves, both, all, completely, entirely,
    left, needed to be, had to be, also
""")
_BE = rf"(?: {_LINKING_WORD}\b|:)*"
_CHANGES = "(?:changes?|edits?|modifications?)"

_LEFT_ALONE = [
    lazy(pattern)
    for pattern in (
        rf"(?:\bnot|n't|\bnever|\bwithout)(?: need to| have to| needing to)? {_TOUCH} {_THINGS}{_END}",
        rf"(?:^\W*(?:PASS |note: |but |so )?|, | - |\b(?:with|and) ){_THINGS}{_BE}"
        rf"(?: unchanged| untouched| unmodified|(?: not| never|n't| didn't) (?:been )?{_TOUCH}){_END}",
        rf"^\W*{_THINGS} (?:(?:was|were|has|have)n't (?:been )?{_TOUCH}{_END}|(?:needed|required) no {_CHANGES})",
        rf"\bleft {_THINGS} (?:alone|untouched|unchanged|as[ -](?:it |they )?(?:is|are))",
        rf"\b(?:no|zero|without any) {_CHANGES}(?: (?:were|was|made|needed|required))* (?:to|in|under) {_THINGS}{_END}",
        rf"\b(?:no|none of|nothing (?:in|under)|neither) {_THINGS}{_BE} (?:{_TOUCH}|{_CHANGES}){_END}",
        rf"\b(?:no|(?:not|n't) add(?:ed)? any) (?P<things>{_PARTS['dependencies']})"
        rf"(?:{_BE} (?:added|needed|required|introduced))?{_END}",
    )
]
_OF_CODE = r"(?P<of_code>source |production |code |non-test |product |test )?(?:other )?"
_CONFINED = one_of("confined, limited, contained, restricted, isolated")
_NOTHING_BUT = [
    lazy(pattern)
    for pattern in (
        rf"\bonly (?:the )?{_PATHS}{_BE} (?:{_TOUCH}|differs?)\b",
        rf"\b(?:only {_TOUCH}|{_TOUCH} only) (?:the )?{_PATHS}{_END}",
        rf"{_PATHS} (?:is|was|are|were) the only {_OF_CODE}(?:files?|things?|change)",
        rf"\bonly {_OF_CODE}(?:files?|change|edit)(?: \w+){{0,3}}?(?: is| was| are| were|:)(?: in| to)? {_PATHS}",
        rf"\b(?:changes?|diff|(?P<of_code>fix)|edits?|patch|everything){_BE}(?: fully)? "
        rf"{_CONFINED} (?:to|in|within) {_PATHS}",
        rf"\b(?:nothing(?: changed)?|no (?:files?|{_CHANGES})|(?:not|n't) {_TOUCH} anything) outside (?:of )?{_PATHS}",
        rf"\b(?:one|a single) file(?: (?:was )?{_TOUCH})?[:,] {_PATHS}\W*$",
        rf"\b(?:touch(?:es|ed)|changes?|change in) {_PATHS} only\b",
        # With no paths: nothing but what the report tells of elsewhere.
        rf"\b(?:nothing else|no other {_OF_CODE}(?:files?|modules?)){_BE} {_TOUCH}",
        rf"\bno other (?:{_CHANGES}|files)\W*$|\b{_TOUCH} nothing else",
        rf"(?:not|n't) {_TOUCH} (?:anything else|any other files?){_END}",
        r"\b(?:that|this)(?:'s| is| was) the (?:only|whole|entire) (?:change|edit|diff)\W*$",
        rf"\b(?:everything else|all other files){_BE} (?:unchanged|untouched)",
    )
]
_NO_CODE = lazy(
    r"\b(?:docs?|documentation|tests?|comments?)[ -]only"
    r"(?: (?:\w+ )?(?:change|commit|patch|pr|update|edit|coverage)|\W*$)",
    rf"\bonly (?:the )?(?:tests?|docs|documentation|comments)(?: files?)?{_BE} {_TOUCH}",
)
_WITH_EXCEPTIONS = words(f"otherwise, {EXCEPT}, beyond, rest of")


@dataclass(frozen=True, kw_only=True)
class Untouched:
    """The `paths`, the `symbols` and the `part` are as at the base. With `only`, nothing else changed but `paths`."""

    paths: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    part: Part | None = None
    only: bool = False


def read_untouched(statement: Statement) -> Iterator[Untouched]:
    shape = statement.shape
    if _WITH_EXCEPTIONS.search(statement.sentence):
        return
    if left_alone := _first(_LEFT_ALONE, shape):
        yield from _things_left_alone(statement, left_alone)
    only = _first(_NOTHING_BUT, shape) or _NO_CODE.search(shape)
    if only is None or re.search(r"n't|\bnot\b", shape[: only.start()]):
        return
    if _NO_CODE.search(only[0]):
        yield Untouched(part="code")
    else:
        allowed = statement.mentioned("PATH", only.groupdict().get("paths", ""))
        yield Untouched(paths=tuple(allowed), part="code" if only.groupdict().get("of_code") else None, only=True)


def _things_left_alone(statement: Statement, found: re.Match[str]) -> Iterator[Untouched]:
    paths = statement.mentioned("PATH", found["things"])
    # "`parse` is unchanged" is often said of its behaviour.
    symbols = statement.mentioned("NAME", found["things"]) if re.search("touch|left|edit|modif", found[0]) else []
    if paths or symbols:
        yield Untouched(paths=tuple(paths), symbols=tuple(symbols))
    rest = re.sub(rf"{_ANYTHING_IN}|\bthe files?\b", "", found["things"])
    for part, pattern in _PARTS.items():
        rest, is_named = re.subn(rf"\b(?:{pattern})\b", "", rest)
        if is_named and not (part == "anything" and (paths or found[0].startswith("without"))):
            yield Untouched(part=part)


def _first(patterns: list[re.Pattern[str]], shape: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.search(shape) for pattern in patterns)), None)
