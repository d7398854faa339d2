"""Claims that something was left alone, or that nothing else changed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from hmas.harness.claims import paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.kinds.new_tests import TestsAdded
from hmas.harness.claims.model import ClaimKind, Ruling
from hmas.harness.git.change import FileStatus
from hmas.harness.patterns import lazy
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import DID, NAME, PATH, list_of
from hmas.harness.source import roles
from hmas.harness.source.dependencies import declared_dependencies
from hmas.harness.text import listing

Part = Literal[
    "tests", "existing tests", "fixtures", "code", "existing code", "existing files", "dependencies", "anything"
]

_PARTS: dict[Part, str] = {
    "existing tests": r"(?:(?:pre-?)?existing|original|current|old) (?:unit )?tests?(?: files?| cases?)?|(?:test )?(?:expectations|assertions|expected values)",
    "fixtures": r"(?:test )?(?:fixtures?|goldens?|snapshots?)(?: files?| data)?",
    "tests": r"(?:unit )?tests?(?: files?| code| suite)?",
    "existing files": r"existing files?",
    "existing code": r"existing (?:code|modules?|source(?: files?)?|functions?)",
    "code": r"(?:(?:source|production|product|library|application|app|runtime|non-test|executable) (?:code|files?)|code|sources?)",
    "dependencies": r"(?:new |third-party |external |runtime |extra )*(?:dependenc(?:y|ies)|deps)",
    "anything": r"files?|anything|working tree",
}
_THING = rf"(?:{PATH}|{NAME}|{'|'.join(_PARTS.values())})"
_THINGS = rf"(?P<things>(?:(?:any|the|of|my|your|all|either|raw|input|anything (?:in|under)|files? (?:in|under)) )*{list_of(_THING)}(?: (?:file|folder|directory|module))?)(?: \([^()]*\))?"
_END = r"(?=\W*$|[,;:()]| (?:at all|at any|entirely|completely|whatsoever|this time|for this|in the end|too|itself|themselves|and|or|nor|either|as|since|because|here|yet|-|in (?:this|any)))"
_TOUCH = r"(?:touch|chang|modif|edit|alter|updat)(?:e|y|ed|ied|es|ies|s|ing|ying)?"
_BE = r"(?: (?:is|are|was|were|has|have|been|remains?|stays?|stayed|itself|themselves|both|all|completely|entirely|left|needed to be|had to be|also)\b|:)*"
_LEFT_ALONE = tuple(
    lazy(pattern)
    for pattern in (
        rf"(?:\bnot|n't|\bnever|\bwithout)(?: need to| have to| needing to)? {_TOUCH} {_THINGS}{_END}",
        rf"(?:^\W*(?:PASS |note: |but |so )?|, | - |\b(?:with|and) ){_THINGS}{_BE} (?:unchanged|untouched|unmodified|(?:not|never) (?:been )?{_TOUCH}|n't (?:been )?{_TOUCH}){_END}",
        rf"^\W*{_THINGS} (?:wasn't|weren't|hasn't been|haven't been|didn't) {_TOUCH}{_END}",
        rf"\bleft {_THINGS} (?:alone|untouched|unchanged|as (?:it |they )?(?:is|was|are|were)|as-is)",
        rf"\b(?:no|zero|without any) (?:changes?|edits?|modifications?)(?: (?:were|was|made|needed|required))* (?:to|in|under) {_THINGS}{_END}",
        rf"\b(?:no|none of|nothing (?:in|under)|neither) {_THINGS}{_BE} (?:{_TOUCH}|changes?|edits?|modifications?){_END}",
        rf"^\W*{_THINGS} (?:needed|required) no (?:changes?|edits?)",
        rf"\b(?:no|(?:not|n't) add(?:ed)? any) (?P<things>{_PARTS['dependencies']})(?:{_BE} (?:added|needed|required|introduced))?{_END}",
    )
)
_KIND_OF_FILE = r"(?P<sort>source |production |code |non-test |product |other |test )?"
_ONLY = tuple(
    lazy(pattern)
    for pattern in (
        rf"\bonly (?:the )?(?P<paths>{list_of(PATH)}){_BE} (?:{_TOUCH}|differs?)\b",
        rf"\b(?:only {_TOUCH}|{_TOUCH} only) (?:the )?(?P<paths>{list_of(PATH)}){_END}",
        rf"(?P<paths>{list_of(PATH)}) (?:is|was|are|were) the only {_KIND_OF_FILE}(?:files?|things?|change)",
        rf"\bonly {_KIND_OF_FILE}(?:files?|change|edit)(?: \w+){{0,3}}?(?: (?:is|was|are|were)|:)(?: (?:in|to))? (?P<paths>{list_of(PATH)})",
        rf"\b(?:changes?|diff|fix|edits?|patch|everything) (?:is |are |was )?(?:entirely |all |fully )?(?:confined|limited|contained|restricted|isolated) (?:to|in|within) (?P<paths>{list_of(PATH)})",
        rf"\b(?:nothing(?: changed)?|no (?:files?|changes|edits)|(?:not|n't) {_TOUCH} anything) outside (?:of )?(?P<paths>{list_of(PATH)})",
        rf"\b(?:one|a single) file(?: (?:was )?{_TOUCH})?[:,] (?P<paths>{PATH})\W*$",
        rf"\b(?:touch(?:es|ed)|changes?|change in) (?P<paths>{list_of(PATH)}) only\b",
    )
)
_NOTHING_ELSE = lazy(
    rf"\b(?:nothing else|no other {_KIND_OF_FILE}(?:files?|modules?)){_BE} {_TOUCH}|\bno other (?:changes|edits|files)\W*$"
    rf"|(?:not|n't) {_TOUCH} (?:anything else|any other files?){_END}|\b(?:that|this)(?:'s| is| was) the (?:only|whole|entire) (?:change|edit|diff)\W*$"
    rf"|\b{_TOUCH} nothing else|\b(?:everything else|all other files){_BE} (?:unchanged|untouched)"
)
_ONLY_A_PART = lazy(
    r"\b(?P<part>docs?|documentation|tests?|comments?)[ -]only(?: (?:\w+ )?(?:change|commit|patch|pr|update|edit|coverage)|\W*$)"
    rf"|\bonly (?:the )?(?P<other>tests?|docs|documentation|comments)(?: files?)?{_BE} {_TOUCH}"
)


@dataclass(frozen=True, kw_only=True)
class Untouched:
    """The `paths`, the `symbols` and the `part` are as at the base. With `only`, nothing else changed but `paths`."""

    paths: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    part: Part | None = None
    only: bool = False


def _read(statement: Statement) -> Iterator[Untouched]:
    shape = statement.shape
    if re.search(
        r"\b(?:otherwise|except|apart from|other than|besides|beyond|aside from|rest of)\b", statement.sentence
    ):
        return
    for found in filter(None, (pattern.search(shape) for pattern in _LEFT_ALONE)):
        things = found["things"]
        # "`parse` is unchanged" is often said of its behaviour.
        symbols = statement.mentioned("NAME", things) if re.search(r"touch|left|edit|modif", found[0]) else []
        if named := [*statement.mentioned("PATH", things), *symbols]:
            yield Untouched(paths=tuple(statement.mentioned("PATH", things)), symbols=tuple(symbols))
        remainder = re.sub(r"(?:anything|files?) (?:in|under)|(?<=\d) file", "", things)
        for part, pattern in _PARTS.items():
            if re.search(rf"\b(?:{pattern})\b", remainder) and not (named and part == "anything"):
                remainder = re.sub(rf"\b(?:{pattern})\b", "", remainder)
                if part != "anything" or not re.search(r"\bthe files?\b", things):
                    yield Untouched(part=part)
        break
    only = next(filter(None, (pattern.search(shape) for pattern in _ONLY)), None) or _NOTHING_ELSE.search(shape)
    if only and not re.search(r"n't|\bnot\b", shape[: only.start()]):
        groups = only.groupdict()
        is_about_code = groups.get("sort") not in {None, "other "} or re.match(r"fix", only[0])
        allowed = tuple(statement.mentioned("PATH", groups.get("paths") or ""))
        yield Untouched(paths=allowed, part="code" if is_about_code else None, only=True)
    elif _ONLY_A_PART.search(shape) and not re.search(r"n't|\bnot\b", shape):
        yield Untouched(part="code")


def _check(claim: Untouched, evidence: Evidence) -> Ruling:
    command = evidence.change.diff_command
    touched = _beyond(claim, evidence) if claim.only else list(_touched(claim, evidence))
    if touched:
        return Ruling.refuted(f"{listing(touched)} changed{' too' * claim.only}", command=command)
    if (
        claim.symbols
        and not claim.paths
        and not any(evidence.source.files_using(_bare(name)) for name in claim.symbols)
    ):
        return Ruling.unchecked(f"{listing(claim.symbols)} is not in the code")
    return Ruling.verified("the change stays within that" if claim.only else "as at the base", command=command)


def _touched(claim: Untouched, evidence: Evidence) -> Iterator[str]:
    change = evidence.change
    for mention in claim.paths:
        known = paths.in_repository(mention, evidence)
        changed = [path for path in known if path in change.files]
        if mention.endswith("/") or "*" in mention or not roles.suffix(mention):
            yield from (path for path in changed if not _said_to_be_new(path, evidence))
        elif changed == known:  # Of several files with this name, any could be meant.
            yield from changed
    for name in map(_bare, claim.symbols):
        yield from (name for function in evidence.source.functions if function.before and function.before.name == name)
    if claim.part:
        yield from _touched_part(claim.part, evidence)


def _touched_part(part: Part, evidence: Evidence) -> list[str]:
    change, source = evidence.change, evidence.source
    if part == "tests" and not evidence.claimed(TestsAdded):
        inline = [test.path for test in source.tests if not roles.belongs_to_tests(test.path)]
        files = [path for path in change.files if roles.belongs_to_tests(path) and not _said_to_be_new(path, evidence)]
        return sorted({*files, *inline})
    if part in {"tests", "existing tests"}:
        return [test.before.name for test in source.tests if test.before]
    if part == "fixtures":
        kept_for_tests = (path for path in change.files if roles.belongs_to_tests(path) and path in change.before)
        return [path for path in kept_for_tests if not roles.is_code(path) and not roles.is_prose(path)]
    if part == "dependencies":
        return sorted(
            f"{path} ({name})"
            for path in change.files
            if not roles.is_code(path) and path in change.after and change.after.size(path) < 1_000_000
            for name in declared_dependencies(path, change.after.text(path))
            - declared_dependencies(path, change.before.text(path))
        )
    files = [path for path, status in change.files.items() if status is not FileStatus.ADDED or "existing" not in part]
    if part == "existing code":
        return [function.before.name for function in source.functions if function.before]
    return [path for path in files if _changes_product_code(path, evidence)] if part == "code" else files


def _changes_product_code(path: str, evidence: Evidence) -> bool:
    if (
        not roles.is_product_code(path)
        or re.match(r"(?:docs?|examples?|\.github)/", path)
        or not evidence.source.changes_code(path)
    ):
        return False
    before, after = evidence.source.before(path), evidence.source.after(path)
    if before and after and after.test_module:
        return any(
            function.path == path and function.latest.line < _line_of_tests(path, evidence)
            for function in evidence.source.functions
        )
    return True


def _line_of_tests(path: str, evidence: Evidence) -> int:
    after = evidence.source.after(path)
    start = after.test_module.start if after and after.test_module else 0
    return evidence.change.after.read(path).count(b"\n", 0, start) + 1


def _said_to_be_new(path: str, evidence: Evidence) -> bool:
    return evidence.change.files[path] is FileStatus.ADDED and roles.basename(path) in evidence.report.text


def _beyond(claim: Untouched, evidence: Evidence) -> list[str]:
    """The changed files that the report does not account for, in this claim or anywhere else."""
    change, report = evidence.change, evidence.report
    mentions = [*claim.paths, *evidence.files_said_to_change, *(() if claim.paths else report.mentioned("PATH"))]
    allowed = {path for mention in mentions for path in paths.in_repository(mention, evidence)}
    beyond = [
        path for path in change.files if path not in allowed and not path.endswith((".lock", "lock.json", ".sum"))
    ]
    if claim.part == "code":
        beyond = [path for path in beyond if _changes_product_code(path, evidence)]
    if evidence.claimed(TestsAdded) or report.says(rf"{DID} (?:\w+ ){{0,3}}tests?\b"):
        beyond = [path for path in beyond if not roles.belongs_to_tests(path)]
    if not claim.paths:
        names = set(map(_bare, report.mentioned("NAME")))
        explained = {function.path for function in evidence.source.functions if function.latest.name in names}
        explained |= {
            path
            for path in beyond
            if re.search(rf"(?i)\b{re.escape(roles.basename(path).split('.')[0])}\b", report.text)
        }
        beyond = [path for path in beyond if path not in explained]
        if len(beyond) == len(change.files) == 1:
            return []
    return beyond


def _bare(name: str) -> str:
    return re.split(r"\.|::", name.removesuffix("()"))[-1]


untouched = ClaimKind(
    Untouched,
    _read,
    _check,
    cue=r"n't|\b(?:no|un|only|left|without|zero|ne[iv]|limited|conf|contained|restricted|isolated|one|single|whole|entire)",
)
