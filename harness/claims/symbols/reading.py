"""Read that a name was added, removed or renamed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hmas.harness.patterns import lazy, one_of, words
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import ASIDE, NAME, PATH, CuedPatterns, is_negated, list_of, up_to, without_asides

_SORT = one_of("""
    functions?, methods?, class(?:es)?, helpers?, structs?, enums?, traits?, interfaces?, types?, constants?,
    decorators?, exceptions?, fixtures?, dataclass(?:es)?, propert(?:y|ies), macros?, tests?, utility, utilities,
    parameters?, arguments?, fields?, options?, wrappers?, hooks?, components?, validators?, predicate, generator
""")
_SORT_WITH_A_DEFINITION = lazy(r"\b(?:function|method|class|helper|struct|enum|trait|interface|decorator|macro|test)")
_ADJECTIVES = up_to(
    4,
    but_not="to, in, for, of, from, with, on, by, that, which, and, as, at, into, when, around, calls?, use, support, "
    r"via, through, using, about, regarding, mentioning, [A-Z]+\d+",
)
_NAMES = f"(?P<names>{list_of(NAME)})"
_AFTER_A_NOUN = one_of("""
    to, in, into, on, for, that, which, with, as, and, at, so, from, plus, alongside, next, inside, using, returning,
    under
""")
#: Names that are things in themselves, unlike the one in "added a `None` check".
_THE_NAMES = rf"{_NAMES}(?:(?: [a-z-]+)? {_SORT}\b|(?=\W*$|[,:;(]| [(-]| {_AFTER_A_NOUN}\b))"
_BE = r"(?: (?:is|are|was|were|has|have|been|now|fully))+"
_PLACE = lazy(rf"(?: {ASIDE})?,? (?:to|in|into|inside|at|from) (?:the new )?({PATH})")

_ADD = r"\b(?:added|created|implemented|introduced|wrote|defined|extracted|adds|(?P<order>add|implement|introduce))"
_ADDED = CuedPatterns(
    ("NAME", rf"{_ADD}:? {_ADJECTIVES}(?:{_SORT}, )?{_THE_NAMES}"),
    (
        r"(?:[:,(-]|called|named) ?NAME",
        rf"{_ADD} .*\b{_SORT}(?: (?:to|in) {PATH})?(?::|,| -| \(| called| named) ?{_THE_NAMES}",
    ),
    (r"[:,-] .* NAME", rf"{_ADD} .*(?::|,| -) (?:the |an? )?{_SORT} {_THE_NAMES}"),
    (
        "(?:with|plus|and) .*NAME",
        rf"{_ADD} .*\b(?:with|plus|and) (?:an?|two|three|new) {_ADJECTIVES}{_NAMES} {_SORT}\b",
    ),
    (
        "PATH.* NAME",
        rf"(?:{_ADD}|\bnew(?: module| file)?) {PATH},? (?:with|containing|exporting|defining|exposing) "
        rf"(?:an? |the |two )?(?:{_SORT} )?{_THE_NAMES}",
    ),
    (
        "now|gain|grew",
        rf"\b(?:now (?:has|have|exposes|exports|provides|offers)|gains|gained|grew) {_ADJECTIVES}"
        rf"(?:{_SORT}, )?{_THE_NAMES}",
    ),
    ("into", rf"\b(?:extracted|refactored|split|factored) .*\binto (?:an? |two |new )*{_NAMES} {_SORT}\b"),
    ("new", rf"(?:^\W*(?:PASS |the )?|[:(] ?|\b(?:an?|two|three|with) )new:? (?:(?:\w+ )?{_SORT}:?,? )?{_THE_NAMES}"),
    (
        r"NAME.*ed\b",
        rf"^\W*(?:the |an? )?{_NAMES}(?: {_SORT})?{_BE} (?:added|implemented|created|defined|exported)\b",
    ),
)
_FILE_AND_ITS_NEW_NAME = lazy(rf"\W*({PATH})(?::| -) (?:new )?({NAME})(?: \w+)? (?:function|class|helper|method)\W*$")
_LIST_ENTRY = lazy(rf"\W*({NAME})(?:\W*$| ?[:(-]|, which)")
_A_LIST_OF_NEW_NAMES = lazy(
    rf"^(?!.*cover).*\b(?:added|new|created)\b(?: \w+){{0,3}} {_SORT}\b[^.]*$",
    rf"(?:{_SORT}|cases) (?:\w+ )?(?:added|created)\W*$",
    r"^\W*added\W*$",
)

_REMOVED = [
    lazy(rf"\b(?:removed|deleted|dropped|(?P<order>remove|delete|drop)):? {_ADJECTIVES}{_THE_NAMES}"),
    lazy(rf"^\W*(?:the |old |unused |legacy |deprecated )*{_NAMES}(?: {_SORT})?{_BE} (?:removed|deleted|gone)\b"),
]

_RENAMED = lazy(
    rf"\brenamed?:? (?:\w+ ){{0,3}}?{NAME}(?: {_SORT})?(?: in {PATH})? (?:to|as|->) {NAME}",
    rf"\brenamed? .*\bfrom {NAME} to {NAME}",
    rf"^\W*(?:the )?{NAME}(?: {_SORT})? "
    rf"(?:is now (?:called|named)|(?:(?:was|is|has been|now) )*renamed(?: to)?) {NAME}",
)
_IN_A_LIST_OF_RENAMINGS = lazy(rf"^\W*{NAME}(?: is now| ->| became|:) {NAME}\W*(?:$|\(|in\b)")
_BY_ANOTHER_CHANGE = words("previous, earlier, last, upstream")
_EVERYWHERE = words(r"""
    everywhere, throughout, across the, (?:all|every) (?:\w+ )?(?:call|use|usage|reference|occurrence)\w*,
    no (?:\w+ )?(?:references?|uses?|usages?|occurrences?|callers?|trace), nothing (?:\w+ )?(?:refers|references|uses)
""")
OLD_NAME_IS_KEPT = words(
    r"alias\w*, compat\w*, deprecat\w+, shim, wrapper, still (?:works|available|exported|accepted)"
)


@dataclass(frozen=True, kw_only=True)
class SymbolAdded:
    """The change brings `name` into the code, outside comments; into `path`, if that is given."""

    name: str
    path: str | None = None
    defined: bool = False
    """It is said to be a function or a type, so that a part of another name will not do."""


@dataclass(frozen=True, kw_only=True)
class SymbolRemoved:
    """The change takes `name` out of the code."""

    name: str
    defined: bool = False
    """Its definition is meant, and not just a use."""


@dataclass(frozen=True, kw_only=True)
class SymbolRenamed:
    """What was defined as `name` is now defined as `to`."""

    name: str
    to: str
    everywhere: bool = False
    """No code uses the old name any more."""


def last_part(name: str) -> str:
    """`bump` of `Version::bump()`."""
    return re.split(r"\.|::|#", name.removesuffix("()"))[-1]


def read_added(statement: Statement) -> Iterator[SymbolAdded]:
    added: dict[str, SymbolAdded] = {}
    for found in _affirmed(_ADDED.for_shape(statement.shape), statement):
        place = _PLACE.match(statement.shape, found.end())
        path, defined = statement.spell(place[1]) if place else None, bool(_SORT_WITH_A_DEFINITION.search(found[0]))
        for name in _names(statement, found["names"]):
            added.setdefault(name, SymbolAdded(name=name, path=path, defined=defined))
    if not re.search(r"\b(?:renamed|removed|deleted|reverted|dropped) (?:it|them)\b", statement.sentence):
        yield from added.values()
    if entry := _FILE_AND_ITS_NEW_NAME.match(statement.shape):
        yield SymbolAdded(name=_names(statement, entry[2])[0], path=statement.spell(entry[1]))
    is_listed = statement.form in {Form.ITEM, Form.ROW} and _A_LIST_OF_NEW_NAMES.search(statement.lead_in)
    if is_listed and not added and (entry := _LIST_ENTRY.match(statement.shape)):
        yield SymbolAdded(name=_names(statement, entry[1])[0])


def read_removed(statement: Statement) -> Iterator[SymbolRemoved]:
    for found in _affirmed(_REMOVED, statement):
        if re.match(r" (?:to|from \d)", statement.shape[found.end() :]) or re.search(rf"{NAME} tests$", found[0]):
            continue  # "Dropped `MARGIN` to 0.1", "deleted three `Parser` tests"
        is_a_use = "import" in found[0] or re.match(rf" (?:from|in) (?!{PATH})", statement.shape[found.end() :])
        defined = bool(_SORT_WITH_A_DEFINITION.search(found[0])) and not is_a_use
        yield from (SymbolRemoved(name=name, defined=defined) for name in _names(statement, found["names"]))


def read_renamed(statement: Statement) -> Iterator[SymbolRenamed]:
    shape, report = statement.shape, statement.report
    is_in_a_list = "renam" in f"{statement.lead_in} {statement.sentence}"
    found = _RENAMED.search(shape) or (is_in_a_list and _IN_A_LIST_OF_RENAMINGS.search(shape))
    if found and not is_negated(shape, found.start()) and not _BY_ANOTHER_CHANGE.search(shape[: found.start()]):
        old, new = _names(statement, found[0])[-2:]
        yield SymbolRenamed(name=old, to=new, everywhere=report.says(_EVERYWHERE) and not report.says(OLD_NAME_IS_KEPT))


def _affirmed(patterns: list[re.Pattern[str]], statement: Statement) -> Iterator[re.Match[str]]:
    shape = "" if statement.earlier else statement.shape
    for found in (found for pattern in patterns for found in pattern.finditer(shape)):
        is_advice = found.groupdict().get("order") and not statement.orders_are_claims
        is_an_adjective = re.search(r"\b(?:the|an?|is|are|be|that|which|to|of) $", shape[: found.start()])
        if not (is_advice or is_an_adjective or is_negated(shape, found.start("names"))):
            yield found


def _names(statement: Statement, shape: str) -> list[str]:
    return [name.removesuffix("()") for name in statement.mentioned("NAME", without_asides(shape) or shape)]
