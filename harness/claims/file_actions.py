"""Read what a statement says was done to each file that it names."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from hmas.harness.patterns import lazy
from hmas.harness.report import vocabulary
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import (
    DID,
    DO,
    DOES,
    MENTION,
    NEGATION,
    PATH,
    PLAIN_FORM,
    PRESENT_FORM,
    any_of,
    list_of,
)
from hmas.harness.source import roles

Action = Literal["created", "changed", "deleted", "renamed"]

_PATHS = lazy(list_of(PATH))
_FILE = any_of(
    "files? modules? scripts? folders? director(?:y|ies) packages? docs? pages? guides? fixtures? workflows? examples?"
)
_ARTICLES = r"(?:(?:the|an?|both|also|its|their|this|these|our|two|three|all|only|just|new|old|empty|root|main|top-level|unused|legacy|dead|obsolete|stale|existing|small|short|missing|separate|deprecated|test|helper|up|out|back),? )*"
_OBJECT = lazy(rf"(?::| -)? ?{_ARTICLES}(?:(?:\w+ )?{_FILE}(?:,|:| called| named| at)? \(?)?")
_LOCATED = lazy(
    rf"(?P<object>.*?)\b(?P<preposition>to|in|into|inside|at|from|under|within|throughout|top of|end of) (?P<articles>{_ARTICLES})(?:(?:its own )?{_FILE}[,:]? )?\(?$"
)
# Once one of these stands between a verb and a path, the path is more likely context than the verb's target.
_DIGRESSION = lazy(
    r"\b(?:that|which|who|where|when|while|because|so|like|as|using|uses?|see|per|match\w*|mirror\w*|follow\w*|call\w*|read\w*"
    r"|load\w*|by|than|instead|via|against|based|already|defined|found|used|described|documented|listed|reported|shown"
    r"|introduced|is|are|was|were|links?|references?|point\w*|next|similar|compared|relative|according|e\.g|after|before)\b"
    r"|\bto (?!the\b|an?\b|its\b|PATH|NAME|CODE|\d)\w+ "
)
_CONTEXT = lazy(r"\b(?:like|as|see|per|match\w*|mirror\w*|same|already|similar|\w+ed)\b")
_SYMPTOM = lazy(r"\b(?:tests?|fail\w*|errors?|warnings?|crash\w*|NAME\d+)\b")
_BREAK = lazy(
    rf"\W*$|[,.:;)(]| [^\w\s]| PASS| (?:and|or|with|to|in|into|for|from|as|so|at|by|on|that|which|because|since|under|too|accordingly|entirely|again|now|here|containing|covering|describing|documenting|\w+ing|{_FILE})\b"
)
_PASSIVE = lazy(
    rf"(?: {_FILE}| (?P<part>entry|section|note))?(?: \([^()]*\))?(?P<auxiliary>(?: (?:is|are|was|were|has|have|been|also|now|both|all|got|successfully))*) (?P<verb>{DID}|gone|new)\b(?P<rest>.*)"
)
_NOW_HOLDS = lazy(
    r" (?:now|also) (?:also )?(?:has|contains|includes|documents|describes|mentions|lists|says|covers|explains|notes|shows|defines|records)\b| (?:gained|gains|got|has an? new)\b"
)
_NO_CHANGE = lazy(
    r"\b(?:unchanged|untouched|identical|no changes?|not (?:\w+ )?(?:changed|modified|touched)|none|same|as is|left alone|no diff|read only|reverted)\b"
)
_AT_RUN_TIME = {"write", "save", "generate", "produce", "export", "dump", "create", "record", "delete", "remove"}


@dataclass(frozen=True)
class FileAction:
    """`firm` is False where the words could be true although the file is not in the change."""

    action: Action
    path: str
    firm: bool = True
    to: str | None = None


@functools.lru_cache(maxsize=64)
def file_actions(statement: Statement) -> tuple[FileAction, ...]:
    if "PATH" not in statement.shape or statement.earlier:
        return ()
    shape = statement.shape
    actions = []
    for renaming in re.finditer(_RENAMING, shape):
        old, new = (statement.spell(placeholder) for placeholder in re.findall(PATH, renaming[0]))
        if not re.search(NEGATION, shape[: renaming.start()]) and (
            " -> " not in renaming[0] or _is_a_move(statement, old, new)
        ):
            actions.append(FileAction("renamed", old, to=new))
        shape = shape.replace(renaming[0], "it")
    for run in _PATHS.finditer(shape):
        before, after = shape[: run.start()], shape[run.end() :]
        paths = statement.mentioned("PATH", re.sub(r"\([^()]*\)", "", run[0]))
        if not re.search(NEGATION, before) and (found := next(_readings(statement, before, paths[0], after), None)):
            action, firm = found
            firm = firm and not re.search(
                r"\b(?:identical|same|no diff|byte-for-byte|reverted|temporar\w+|scratch|throwaway|(?:removed|deleted) (?:it|them))\b",
                statement.sentence,
            )
            actions += (FileAction(action, path, firm and _is_surely_a_file(path)) for path in paths)
    return tuple(actions)


_RENAMING = (
    rf"\b(?:renamed?|moved?|relocated?) {_ARTICLES}(?:{_FILE} )?{PATH} (?:to|as|into|->) {PATH}"
    rf"|{PATH} (?:->|is now(?: called| named| at)?|became|(?:(?:was|is|has been|now) )*(?:renamed|moved) to) {PATH}"
    rf"|\b(?:renamed|moved)(?: it)? from {PATH} to {PATH}"
)


def _is_a_move(statement: Statement, old: str, new: str) -> bool:
    """An arrow also draws flows of data and of calls."""
    told_so = re.search(r"\b(?:renam|mov|reorgani|tidi|restructur)", f"{statement.lead_in} {statement.sentence}")
    return bool(told_so) or roles.basename(old) == roles.basename(new)


def _is_surely_a_file(path: str) -> bool:
    """`origin/main` and `api/users` have a slash too."""
    return "/" not in path or bool(roles.suffix(path)) or path.endswith("/") or roles.basename(path)[:1] in "MDRCL."


def _readings(statement: Statement, before: str, path: str, after: str) -> Iterator[tuple[Action, bool]]:
    stands_first = re.fullmatch(rf"\W*(?:PASS )?(?:(?:and|so|only|also|done\W*) )?{_ARTICLES}", before)
    if stands_first and (passive := _PASSIVE.match(after)):
        has_an_object = not passive["auxiliary"] and not _BREAK.match(passive["rest"])
        verb = {"gone": "delete", "new": "add"}.get(passive["verb"]) or PLAIN_FORM[passive["verb"]]
        if not has_an_object and not re.match(r" (?:by|when|on each|at run|every|automatically)", passive["rest"]):
            is_a_habit = passive["auxiliary"] in {" is", " are"} and verb in _AT_RUN_TIME and passive["verb"] != "gone"
            yield (
                "changed" if passive["part"] else _action_of(verb),
                not is_a_habit and not re.match(r" (?:to|from) ", passive["rest"]),
            )
    if stands_first and _NOW_HOLDS.match(after):
        yield "changed", True
    yield from _after_a_verb(statement, before, path, after)
    if re.search(
        rf"(?:^\W*|[:(,] ?|\b(?:an?|the|in|with|and) )new,? (?:empty |(?:\w+ )?{_FILE}:? \(?)?$|^\W*new: $", before
    ):
        yield ("created" if _BREAK.match(after) else "changed"), bool(_BREAK.match(after))
    if label := re.fullmatch(
        rf"\W*(?:(?:\w+ )?{_FILE} (?:i )?)?(?P<verb>{DID}|changes)(?: {_FILE})?(?: \(\d+\))?: ", before
    ):
        yield _action_of(PLAIN_FORM.get(label["verb"], "change")), True
    if re.search(
        r"\b(?:fix|change|patch|edit)(?:es|s)? (?:itself )?(?:is|was|are|were|lives?|went)(?: \w+){0,3} (?:in|to) $",
        before,
    ):
        yield "changed", True
    if re.search(
        r"\b(?:(?:new|there(?:'s| is) (?:now|also) an?) (?:\w+ ){0,2}(?:tests?|functions?|methods?|helpers?|entry|section|note)(?: (?:about|on|for) \w+)?|(?:commit|change) (?:includes|touches))(?: NAME\d+)?(?: in)? $",
        before,
    ):
        yield "changed", True
    if (
        stands_first
        and statement.sentence.startswith(statement.shape[:8])
        and (statement.form is not Form.PROSE or re.match(r" ?[:-]", after))
    ):
        yield from _as_a_list_entry(statement, after)


def _after_a_verb(statement: Statement, before: str, path: str, after: str) -> Iterator[tuple[Action, bool]]:
    verbs = [verb for verb in re.finditer(rf"\b{DID}\b", before) if not _is_an_adjective(before, verb)]
    order = re.match(
        rf"\W*(?:PASS )?(?:[\w ()!/.-]{{1,30}}: )?(?:also |and |then |this (?:\w+ )?)?({DO}|{DOES})\b", before
    )
    order = order if statement.orders_are_claims or re.match(r"this (?:pr|commit|change|patch) ", before) else None
    if not verbs and not order:
        return
    word = verbs[-1][0] if verbs else order[1] if order else ""
    verb = PLAIN_FORM.get(word) or PRESENT_FORM.get(word, word)
    between = before[verbs[-1].end() if verbs else order.end() if order else 0 :]
    # "Write summary.json after each run" tells what the program does from now on.
    habitual = not verbs and verb in _AT_RUN_TIME and not (roles.is_code(path) or roles.is_prose(path))
    if (
        _OBJECT.fullmatch(between)
        or re.fullmatch(rf" .*(?:, and|,| and) {_ARTICLES}", between)
        and _is_a_plain_list(between)
    ):
        action = _action_of(verb)
        if not _BREAK.match(after):
            names_a_part = re.match(r" (?:entry|section|note|line|example|table|badge)", after)
            if action == "changed" or names_a_part:
                yield (
                    "changed",
                    bool(names_a_part)
                    or roles.is_prose(path)
                    or verb in {"update", "edit", "rewrite", "simplify", "expand", "extend"},
                )
        elif not (action != "changed" and re.match(r" (?:to|from|in|into|as) (?!\w+ (?:the|an?|it)\b)", after)):
            yield (
                action,
                not habitual and verb not in {"cover", "make", "set", "guard", "restore", "address", "resolve", "move"},
            )
    elif located := _LOCATED.fullmatch(between):
        if _DIGRESSION.search(located["object"]):
            if located["preposition"] in {"in", "at"} and not _CONTEXT.search(located["object"]) and after in {"", "."}:
                yield "changed", False
            return
        preposition, direct = located["preposition"], not re.search(r"\b(?:for|with|and|,)\b|,", located["object"])
        if preposition == "from" and verb not in (*vocabulary.DELETING, "move", "extract"):
            return
        if preposition == "to" and verb in {"switch", "set", "change", "convert", "migrate", "rename", "update", "fix"}:
            return
        is_a_symptom = (
            verb in {"fix", "resolve", "address", "repair"}
            and _SYMPTOM.search(located["object"])
            and not (roles.is_product_code(path) or roles.is_prose(path))
        )
        is_new = "new" in located["articles"] or (verb in {"write", "save", "export", "dump"} and preposition != "in")
        firm = (
            not (is_a_symptom or habitual)
            and (bool(_BREAK.match(after)) or roles.is_prose(path))
            and (direct or preposition != "at")
        )
        yield ("created" if is_new else "changed"), firm


def _is_a_plain_list(between: str) -> bool:
    """True for the "the docs and" of "updated the docs and README.md"."""
    return (
        not re.search(r"\b(?:to|in|for|of|with|from|on|at)\b", between)
        and not _DIGRESSION.search(between)
        and len(between.split()) < 8
    )


def _is_an_adjective(before: str, verb: re.Match[str]) -> bool:
    """True for "the generated file", "is defined in" and "a set of"."""
    ahead = before[: verb.start()]
    if re.search(r"\b(?:the|an?|any|each|every|its|of|for|with|be|being|is|are|that|which|as|newly) $|-$", ahead):
        return True
    opens_the_clause = re.search(
        rf"(?:^\W*|[:,(] ?| - |\b(?:i|we|i've|we've|have|has|been|was|were|and|also|then|just|PASS|\w+ly|done|so|now|only) )$",
        ahead,
    )
    return not opens_the_clause and not re.search(rf"(?:{MENTION}|tests?|cases?|results|output|report|entry) $", ahead)


def _as_a_list_entry(statement: Statement, description: str) -> Iterator[tuple[Action, bool]]:
    if _NO_CHANGE.search(" ".join(description.split()[:6])) or (
        description.strip(" .") and not re.match(r" ?[:(-]", description)
    ):
        return
    context = " ".join([statement.lead_in, *(title for title, _ in statement.cells[1:])])
    is_an_order = statement.report.is_commit_message and description.startswith(":") and statement.form is Form.ITEM
    if not is_an_order and re.search(
        r"\b(?:read|reviewed|checked|looked|inspected|relevant|references?|unchanged|untouched|not|pass\w*|fail\w*|findings|audit)\b|n't",
        context,
    ):
        return
    opening = description.lstrip(" :(-")
    whole_file = re.match(rf"(new|added|created|deleted|removed)(?: {_FILE})?(?:\W*$|[:,;)]| [(-])", opening)
    listed_as = re.search(
        rf"\b(?:(new|added|created|wrote|written|(?:re)?generated|saved|produced|deliverables|deleted|removed)(?: \w+){{0,2}}\W*$|chang|modif|updat|edit|touch|what i did)",
        context,
    )
    told = whole_file[1] if whole_file else listed_as[1] if listed_as and not opening[:1].isalpha() else None
    verb = re.match(rf"{DID}\b|new\b|now\b|adds?\b" + (rf"|{DO}\b" if statement.orders_are_claims else ""), opening)
    if told:
        yield ("deleted" if told in {"deleted", "removed"} else "created"), True
    elif listed_as or verb or (statement.report.is_commit_message and opening):
        yield "changed", bool(listed_as or verb) or statement.form is Form.ITEM


def _action_of(verb: str) -> Action:
    return "created" if verb in vocabulary.CREATING else "deleted" if verb in vocabulary.DELETING else "changed"
