"""Claims that a function, a class or another name was added, removed or renamed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hmas.harness.claims import paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.kinds.files import FileWritten, file_changed
from hmas.harness.claims.model import ClaimKind, Ruling, Status
from hmas.harness.patterns import lazy
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import NAME, NEGATION, PATH, any_of, list_of
from hmas.harness.source import roles
from hmas.harness.text import listing

_SORT = any_of(
    "functions? methods? class(?:es)? helpers? structs? enums? traits? interfaces? types? constants? decorators? "
    "exceptions? fixtures? dataclass(?:es)? propert(?:y|ies) macros? tests? utility utilities parameters? arguments? "
    "fields? options? wrappers? hooks? components? validators? predicate generator"
)
_DEFINED = lazy(r"\b(?:function|method|class|helper|struct|enum|trait|interface|decorator|macro|test)")
_FILLER = r"(?:(?!(?:to|in|for|of|from|with|on|by|that|which|and|as|at|into|when|around|call|calls|use|support|via|through|using)\b)[a-z-]+,? ){0,4}?"
_NAMES = rf"(?P<names>{list_of(NAME)})"
_FOLLOWS = rf"(?P<sort>(?: [a-z-]+)? {_SORT}\b|(?=\W*$|[,:;(]| [(-]| (?:to|in|into|on|for|that|which|with|as|and|at|so|from|plus|alongside|next|inside|using|returning|under)\b))"
_PLACE = lazy(rf"(?: \([^()]*\))?,? (?:to|in|into|inside|at|from) (?:the new )?({PATH})")
_ADDED = (
    rf"\b(?:VERB):? {_FILLER}{_NAMES}{_FOLLOWS}",
    rf"\b(?:VERB) .*\b{_SORT}(?: (?:to|in) {PATH})?(?::|,| -| \(| called| named) ?(?:the {_SORT} )?{_NAMES}{_FOLLOWS}",
    rf"\b(?:VERB) .*(?::|,| -) (?:the |an? )?{_SORT} {_NAMES}{_FOLLOWS}",
    rf"\b(?:VERB) .*\b(?:with|plus|and) (?:an?|two|three|new) {_FILLER}{_NAMES}(?P<sort> {_SORT})\b",
    rf"\b(?:now (?:has|have|exposes|exports|provides|offers)|gain(?:s|ed)|grew) {_FILLER}(?:{_SORT},? )?{_NAMES}{_FOLLOWS}",
    rf"\b(?:extracted|refactored|split|factored) .*\binto (?:an? |two |new )*{_NAMES}(?P<sort> {_SORT})\b",
    rf"\b(?:VERB|new(?: module| file)?) {PATH},? (?:with|containing|exporting|defining|exposing) (?:an? |the |two )?(?:{_SORT} )?{_NAMES}{_FOLLOWS}",
    rf"(?:^\W*(?:PASS )?|[:(] ?|\b(?:an?|two|three|with) |^the )new:? (?:(?:\w+ )?{_SORT}:?,? )?{_NAMES}{_FOLLOWS}",
    rf"^\W*(?:the |an? )?{_NAMES}(?P<sort> {_SORT})?(?: (?:is|are|was|were|has|have|been|now|fully))+ (?:added|implemented|created|defined|exported)\b",
)
_REMOVED = (
    rf"\b(?:VERB):? {_FILLER}{_NAMES}{_FOLLOWS}",
    rf"^\W*(?:the |old |unused |legacy |deprecated )*{_NAMES}(?P<sort> {_SORT})?(?: (?:is|are|was|were|has|have|been|now))+ (?:removed|deleted|gone)\b",
)
_RENAMED = (
    rf"\brenamed?:? (?:the |\w+ ){{0,3}}?(?P<old>{NAME})(?: {_SORT})?(?: in {PATH})? (?:to|as|->) (?P<new>{NAME})",
    rf"\brenamed? .*\bfrom (?P<old>{NAME}) to (?P<new>{NAME})",
    rf"^\W*(?:the )?(?P<old>{NAME})(?: {_SORT})? (?:is now (?:called|named)|(?:(?:was|is|has been|now) )*renamed(?: to)?) (?P<new>{NAME})",
)
_RENAMED_IN_A_LIST = rf"^\W*(?P<old>{NAME})(?: is now| ->| became|:) (?P<new>{NAME})\W*(?:$|\(|in\b)"
_EVERYWHERE = (
    r"\b(?:everywhere|throughout|across the|(?:all|every) (?:\w+ )?(?:call|use|usage|reference|occurrence)"
    r"|no (?:\w+ )?(?:references?|uses?|usages?|occurrences?|callers?|trace)\b|nothing (?:\w+ )?(?:refers|references|uses))"
)
_KEPT = r"\b(?:alias|compat\w*|deprecat\w+|shim|wrapper|still (?:works|available|exported|accepted))"


@dataclass(frozen=True, kw_only=True)
class SymbolAdded:
    """The change brings `name` into the code, outside comments; into `path`, if that is given."""

    name: str
    path: str | None = None
    defined: bool = False
    """It is said to be a function or a type, so a mere mention is not enough."""


@dataclass(frozen=True, kw_only=True)
class SymbolRemoved:
    """The change takes `name` out of the code."""

    name: str
    defined: bool = False


@dataclass(frozen=True, kw_only=True)
class SymbolRenamed:
    """What was defined as `name` is now defined as `to`."""

    name: str
    to: str
    everywhere: bool = False
    """No code uses the old name any more."""


def _matches(statement: Statement, patterns: tuple[str, ...], did: str, do: str) -> Iterator[re.Match[str]]:
    verbs = f"{did}|{do}" if statement.orders_are_claims else did
    for pattern in patterns if "NAME" in statement.shape and not statement.earlier else ():
        for found in re.finditer(pattern.replace("VERB", verbs), statement.shape):
            ahead = statement.shape[: found.start()]
            is_an_adjective = re.search(r"\b(?:the|an?|is|are|be|that|which|to|of) $", ahead)
            if not re.search(NEGATION, statement.shape[: found.start("names")]) and not is_an_adjective:
                yield found


def _named(statement: Statement, found: re.Match[str]) -> Iterator[tuple[str, bool]]:
    for name in statement.mentioned("NAME", re.sub(r"\([^()]*\)", "", found["names"])):
        yield name.removesuffix("()"), bool(_DEFINED.search(found[0]))


def _read_added(statement: Statement) -> Iterator[SymbolAdded]:
    seen = set()
    for found in _matches(
        statement,
        _ADDED,
        "added|created|implemented|introduced|wrote|defined|extracted|adds",
        "add|implement|introduce",
    ):
        place = _PLACE.match(statement.shape, found.end())
        for name, defined in _named(statement, found):
            if name not in seen:
                seen.add(name)
                yield SymbolAdded(name=name, path=statement.spell(place[1]) if place else None, defined=defined)
    if entry := re.match(
        rf"\W*({PATH})(?::| -) (?:new )?({NAME})(?: \w+)? (?:function|class|helper|method)\W*$", statement.shape
    ):
        yield SymbolAdded(name=statement.spell(entry[2]).removesuffix("()"), path=statement.spell(entry[1]))
    listed = re.match(rf"\W*({NAME})(?:\W*$| ?[:(-]|, which)", statement.shape)
    is_a_list_of_new = re.search(
        rf"\b(?:added|new|created)\b(?: \w+){{0,3}} {_SORT}\b[^.]*$|(?:{_SORT}|cases) (?:\w+ )?(?:added|created)\W*$|^\W*added\W*$",
        statement.lead_in,
    )
    if (
        listed
        and statement.form in {Form.ITEM, Form.ROW}
        and is_a_list_of_new
        and not seen
        and "cover" not in statement.lead_in
    ):
        yield SymbolAdded(name=statement.spell(listed[1]).removesuffix("()"))


def _read_removed(statement: Statement) -> Iterator[SymbolRemoved]:
    for found in _matches(statement, _REMOVED, "removed|deleted|dropped", "remove|delete|drop"):
        is_a_use = re.match(rf" (?:from|in) (?!{PATH})", statement.shape[found.end() :]) or "import" in found[0]
        for name, defined in _named(statement, found):
            yield SymbolRemoved(name=name, defined=defined and not is_a_use)


def _read_renamed(statement: Statement) -> Iterator[SymbolRenamed]:
    listed = (_RENAMED_IN_A_LIST,) if "renam" in f"{statement.lead_in} {statement.sentence}" else ()
    found = next(filter(None, (re.search(pattern, statement.shape) for pattern in (*_RENAMED, *listed))), None)
    if found and not re.search(rf"{NEGATION}|\b(?:previous|earlier|last|upstream)\b", statement.shape[: found.start()]):
        old, new = (statement.spell(found[end]).removesuffix("()") for end in ("old", "new"))
        report = statement.report
        yield SymbolRenamed(name=old, to=new, everywhere=report.says(_EVERYWHERE) and not report.says(_KEPT))


def last_part(name: str) -> str:
    """`bump` of `Version::bump()`."""
    return re.split(r"\.|::|#", name.removesuffix("()"))[-1]


def _check_added(claim: SymbolAdded, evidence: Evidence) -> Ruling:
    change, source, name = evidence.change, evidence.source, last_part(claim.name)
    if claim.path and (place := file_changed.check(FileWritten(path=claim.path), evidence)).status is Status.REFUTED:
        return place
    holders = [path for path in _searchable(evidence) if source.uses(name, path)[1]]
    # A README that describes a function does not add it.
    in_code = [path for path in holders if not roles.is_prose(path)]
    meant = paths.in_repository(claim.path, evidence) if claim.path else []
    is_about_docs = any(map(roles.is_prose, meant)) or (not claim.defined and all(map(roles.is_prose, change.files)))
    holders = holders if is_about_docs else in_code
    if not holders:
        if any(name.lower() in path.lower() for path in change.files if path in change.after):
            return Ruling.verified(f"a changed file is named after {name}", command=change.diff_command)
        if not claim.defined and any(_spelled_otherwise(name, path, evidence) for path in _searchable(evidence)):
            return Ruling.unchecked(f"{name} is in the change only as part of another name or of the docs")
        return Ruling.refuted(f"{name} is not in the changed code, comments aside", command=f"git grep -nw {name}")
    if meant and not set(meant) & set(holders):
        return Ruling.refuted(f"{name} is in {listing(holders)}, not in {claim.path}", command=f"git grep -nw {name}")
    for path in holders:
        after = source.after(path)
        if after and (definitions := after.named(name)):
            return Ruling.verified(f"{path}:{definitions[0].line} defines {name}", command=f"git grep -nw {name}")
    return Ruling.verified(f"{name} is in {listing(holders, most=3)}", command=f"git grep -nw {name}")


def _spelled_otherwise(name: str, path: str, evidence: Evidence) -> bool:
    """`dry_run` may stand for `--dry-run`, and `Retry` for `RetryPolicy`."""
    wanted = re.sub(r"[\W_]", "", name).lower()
    after = evidence.source.after(path)
    if after is None:
        return not roles.is_prose(path) and wanted in re.sub(r"[_-]", "", evidence.change.after.text(path)).lower()
    return any(wanted in re.sub(r"[_-]", "", token).lower() for token in after.tokens)


def _check_removed(claim: SymbolRemoved, evidence: Evidence) -> Ruling:
    source, name = evidence.source, last_part(claim.name)
    command = f"git grep -nw {name}"
    counts = [source.uses(name, path) for path in _searchable(evidence)]
    if not any(after < before for before, after in counts):
        if holders := source.files_using(name):
            return Ruling.refuted(f"{name} is still in {listing(holders, most=3)}, as often as before", command=command)
        return Ruling.unchecked(f"{name} is not in the code, and was not at the base")
    if (
        claim.defined
        and name == claim.name
        and not _lost_a_definition(name, evidence)
        and (homes := _homes(name, evidence))
    ):
        return Ruling.refuted(f"{listing(homes)} still defines {name}", command=command)
    return Ruling.verified(f"the change takes {name} out", command=command)


def _check_renamed(claim: SymbolRenamed, evidence: Evidence) -> Ruling:
    source, old, new = evidence.source, last_part(claim.name), last_part(claim.to)
    command = f"git grep -nw -e {old} -e {new}"
    files = _searchable(evidence)
    if not any(source.uses(new, path)[1] or new in path for path in files):
        return Ruling.refuted(f"{new} is not in the changed code", command=command)
    if old == new:
        return Ruling.unchecked("only the owner of the name is said to differ")
    kept = evidence.report.says(_KEPT)
    if (
        not kept
        and not any(after < before for before, after in (source.uses(old, path) for path in files))
        and source.files_using(old)
    ):
        return Ruling.refuted(f"{old} is used as often as before", command=command)
    # A common word such as `get` has other owners, and a string may rightly keep an old key.
    if claim.everywhere and _lost_a_definition(old, evidence) and re.search(r"_|[a-z][A-Z]|\w{7}", old):
        left = [path for path in source.files_using(old) if (file := source.after(path)) is None or old in file.tokens]
        if left:
            return Ruling.refuted(f"{old} is still used in {listing(left)}", command=command)
    if (
        not kept
        and not _lost_a_definition(old, evidence)
        and not _homes(new, evidence)
        and (homes := _homes(old, evidence))
    ):
        return Ruling.refuted(f"{listing(homes)} still defines {old}", command=command)
    return Ruling.verified(f"{new} has taken the place of {old}", command=command)


def _searchable(evidence: Evidence) -> list[str]:
    change = evidence.change
    return [path for path in change.files if path not in change.after or change.after.size(path) < 4_000_000]


def _homes(name: str, evidence: Evidence) -> list[str]:
    """The changed files that define a function or a type of this name."""
    files = ((path, evidence.source.after(path)) for path in evidence.source.files_using(name))
    return [path for path, file in files if file and any(found.kind != "variable" for found in file.named(name))]


def _lost_a_definition(name: str, evidence: Evidence) -> bool:
    def count(path: str, side: str) -> int:
        file = getattr(evidence.source, side)(path)
        return len(file.named(name)) if file else 0

    return any(count(path, "after") < count(path, "before") for path in evidence.change.files)


symbol_added = ClaimKind(SymbolAdded, _read_added, _check_added)
symbol_removed = ClaimKind(SymbolRemoved, _read_removed, _check_removed, cue=r"remov|delet|drop|gone")
symbol_renamed = ClaimKind(SymbolRenamed, _read_renamed, _check_renamed, cue=r"NAME.*NAME")
