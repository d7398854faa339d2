"""Read what a statement says was done to each file that it names."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from hmas.harness.patterns import lazy, one_of, words
from hmas.harness.report import vocabulary
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import ASIDE, DID, DO, DOES, MENTION, ORDER_OPENING, PATH, PLAIN_FORM, is_negated
from hmas.harness.source import roles

Action = Literal["created", "changed", "deleted", "renamed"]

_PATHS = lazy(vocabulary.list_of(PATH))
_FILE = one_of("""
    files?, modules?, scripts?, folders?, director(?:y|ies), packages?, docs?, pages?, guides?, fixtures?, workflows?,
    examples?
""")
_PART_OF_A_FILE = one_of("entry, section, note, line, example, table, badge")
_ARTICLE = one_of("""
    the, an?, both, also, its, their, this, these, our, two, three, all, only, just, new, old, empty, root, main,
    top-level, unused, legacy, dead, obsolete, stale, existing, small, short, missing, separate, deprecated, test,
    helper, up, out, back
""")
_ARTICLES = f"(?:{_ARTICLE},? )*"
_FOLLOWS_A_NOUN = one_of(rf"""
    and, or, with, to, in, into, for, from, as, so, at, by, on, that, which, because, since, under, too, accordingly,
    entirely, again, now, here, PASS, \w+ing, {_FILE}
""")
#: What follows a path that is a thing in itself, unlike the one in "add config.yaml support".
_ENDS_THE_PHRASE = lazy(r"\W*$", r"[,.:;)(]| [^\w\s]", rf" {_FOLLOWS_A_NOUN}\b")
_MAY_LEAVE_NO_TRACE = words(r"""
    identical, (?:the|is) same(?! \w), no diff, byte-for-byte, reverted, temporar\w+, scratch, throwaway,
    (?:removed|deleted) (?:it|them), (?:it|them) back
""")
#: In the present tense these may tell what the program does from now on: "Write summary.json after each run".
_ALSO_AT_RUN_TIME = {"write", "save", "generate", "produce", "export", "dump", "create", "record", "delete", "remove"}

_RENAMING = lazy(
    rf"\b(?:renamed?|moved?|relocated?) {_ARTICLES}(?:{_FILE} )?{PATH} (?:to|as|into|->) {PATH}",
    rf"{PATH} (?:->|is now(?: called| named| at)?|became|(?:(?:was|is|has been|now) )*(?:renamed|moved) to) {PATH}",
    rf"\b(?:renamed|moved)(?: it)? from {PATH} to {PATH}",
)

_NOTHING_BUT_ARTICLES = lazy(rf"\W*(?:PASS )?(?:(?:and|so|only|also|done\W*) )?{_ARTICLES}")
_AUXILIARY = one_of("is, are, was, were, has, have, been, also, now, both, all, got, successfully")
_PASSIVE = lazy(
    rf"(?: {_FILE}| (?P<part>{_PART_OF_A_FILE}))?(?: {ASIDE})?"
    rf"(?P<auxiliary>(?: {_AUXILIARY})*) (?P<verb>{DID}|gone|new)\b(?! by| when| on each| at run| every| automatically)"
)
_HOLDS = one_of("""
    has, contains, includes, documents, describes, mentions, lists, says, covers, explains, notes, shows, defines,
    records
""")
_NOW_HOLDS = lazy(rf" (?:now|also) (?:also )?{_HOLDS}\b", r" (?:gained|gains|got|has an? new)\b")

_ORDER = lazy(rf"{ORDER_OPENING}(?:this (?:\w+ )?)?(?P<verb>{DO}|{DOES})\b")
_UNKNOWN_VERB = lazy(rf"{vocabulary.OPENING}{vocabulary.DID_SOMETHING}\b")
_USED_AS_AN_ADJECTIVE = lazy(
    r"\b(?:the|an?|any|each|every|its|of|for|with|be|being|is|are|that|which|as|newly) $", "-$"
)
_USED_AS_A_VERB = lazy(
    r"(?:^\W*|[:,(] ?| - )$",
    r"\b(?:i|we|i've|we've|have|has|been|was|were|and|also|then|just|PASS|\w+ly|done|so|now|only) $",
    rf"(?:{MENTION}|tests?|cases?|results|output|report|entry) $",
)
_DIRECT_OBJECT = lazy(
    rf"(?::| -)? ?{_ARTICLES}(?:(?:\w+ )?{_FILE}(?:,|:| called| named| at)? \(?)?",
    # The second object in "updated the docs and README.md".
    rf" (?:(?!(?:to|in|for|of|with|from|on|at)\b)\S+ ){{0,5}}\S+(?:,| and) {_ARTICLES}",
)
_PLACE = lazy(
    r"(?P<object>.*?)\b(?P<preposition>to|in|into|inside|at|from|under|within|throughout|top of|end of) "
    rf"(?P<articles>{_ARTICLES})(?:(?:its own )?{_FILE}[,:]? )?\(?$"
)
# Once one of these stands between a verb and a path, the path is more likely context than the verb's target.
_DIGRESSION = lazy(
    words(r"""
        that, which, who, where, when, while, because, so, like, as, using, uses?, see, per, match\w*, mirror\w*,
        follow\w*, call\w*, read\w*, load\w*, by, than, instead, via, against, based, already, defined, found, used,
        described, documented, listed, reported, shown, introduced, is, are, was, were, links?, references?, point\w*,
        next, lives?, fall-?back, similar, compared, relative, according, e\.g, after, before
    """).pattern,
    r"\bto (?!the\b|an?\b|its\b|PATH|NAME|CODE|\d)\w+ ",
)
_A_COMPARISON = words(r"like, as, see, per, match\w*, mirror\w*, same, already, similar, \w+ed")
_A_SYMPTOM = words(r"tests?, fail\w*, errors?, warnings?, crash\w*, NAME\d+")

_CALLED_NEW = lazy(
    rf"(?:^\W*|[:(,] ?|\b(?:an?|the|in|with|and) )new,? (?:empty |(?:\w+ )?{_FILE}:? \(?)?$", r"^\W*new: $"
)
_LABEL = lazy(rf"\W*(?:(?:\w+ )?{_FILE} (?:i )?)?(?P<verb>{DID}|changes)(?: {_FILE})?(?: \(\d+\))?: ")
_HOME_OF_THE_WORK = lazy(
    r"\b(?:fix|change|patch|edit)(?:es|s)? (?:itself )?(?:is|was|are|were|lives?|went)(?: \w+){0,3} (?:in|to) $",
    r"\b(?:new|there(?:'s| is) (?:now|also) an?) (?:\w+ ){0,2}"
    r"(?:tests?|functions?|methods?|helpers?|entry|section|note)"
    r"(?: (?:about|on|for) \w+)?(?: NAME\d+)?(?: in)? $",
    r"\b(?:commit|change) (?:includes|touches) $",
)

_NO_CHANGE = words(r"""
    unchanged, untouched, identical, no changes?, not (?:\w+ )?(?:changed|modified|touched), none, same, as is,
    left alone, no diff, read only, reverted, reviewed, inspected, checked, n/a
""")
_A_LIST_OF_SOMETHING_ELSE = words(r"""
    read, reviewed, checked, looked, inspected, relevant, references?, unchanged, untouched, not, \w+n't, pass\w*,
    fail\w*, findings, audit
""")
_MADE = one_of("new, added, created, wrote, written, (?:re)?generated, saved, produced, deliverables")
_A_LIST_OF_WHOLE_FILES = lazy(rf"\b(?:(?P<made>{_MADE})|deleted|removed)(?: \w+){{0,2}}\W*$")
_A_LIST_OF_CHANGES = lazy(
    r"\b(?:chang|modif|updat|edit|touch|what i did|what happened)", _A_LIST_OF_WHOLE_FILES.pattern
)
_THE_WHOLE_FILE = lazy(rf"(?:(?P<made>new|added|created)|deleted|removed)(?: {_FILE})?(?:\W*$|[:,;)]| [(-])")


@dataclass(frozen=True)
class FileAction:
    """`firm` is False where the words could be true although the file is not in the change."""

    action: Action
    path: str
    firm: bool = True
    to: str | None = None


@functools.lru_cache(maxsize=8)
def file_actions(statement: Statement) -> tuple[FileAction, ...]:
    if statement.earlier:
        return ()
    actions = list(_renamings(statement))
    shape = _RENAMING.sub("it", statement.shape)
    for run in _PATHS.finditer(shape):
        paths = statement.mentioned("PATH", vocabulary.without_asides(run[0]))
        mention = _Mention(statement, shape[: run.start()], paths[0], shape[run.end() :])
        if not is_negated(shape, run.start()) and (found := mention.action()):
            firm = found.firm and not _MAY_LEAVE_NO_TRACE.search(statement.sentence)
            actions += (replace(found, path=path, firm=firm and _is_surely_a_file(path)) for path in paths)
    return tuple(actions)


def _renamings(statement: Statement) -> Iterator[FileAction]:
    talks_of_moving = re.search(
        r"\b(?:renam|mov|reorgani|tidi|restructur)", f"{statement.lead_in} {statement.sentence}"
    )
    for renaming in _RENAMING.finditer(statement.shape):
        old, new = statement.mentioned("PATH", renaming[0])
        # An arrow also draws flows of data and of calls.
        is_a_move = " -> " not in renaming[0] or talks_of_moving or roles.basename(old) == roles.basename(new)
        if is_a_move and not is_negated(statement.shape, renaming.start()):
            yield FileAction("renamed", old, to=new)


def _is_surely_a_file(path: str) -> bool:
    """`origin/main`, `api/users` and `util/hints.is_union` have a slash too."""
    has_a_suffix = re.fullmatch(r"\.[a-z\d]{1,8}", roles.suffix(path))
    return "/" not in path or bool(has_a_suffix) or bool(re.search(r"/$|/[A-Z.][^/]*$", path))


def _action_of(verb: str) -> Action:
    return "created" if verb in vocabulary.CREATING else "deleted" if verb in vocabulary.DELETING else "changed"


@dataclass(frozen=True)
class _Mention:
    """A path, with the shape of the words before and after it. Each method tries one grammatical role."""

    statement: Statement
    before: str
    path: str
    after: str

    def action(self) -> FileAction | None:
        return self._as_the_subject() or self._after_a_verb() or self._after_a_label() or self._as_a_list_entry()

    def _was(self, action: Action, *, firm: object = True) -> FileAction:
        return FileAction(action, self.path, bool(firm))

    @property
    def _stands_first(self) -> bool:
        return bool(_NOTHING_BUT_ARTICLES.fullmatch(self.before))

    @property
    def _ends_its_phrase(self) -> bool:
        return bool(_ENDS_THE_PHRASE.match(self.after))

    def _as_the_subject(self) -> FileAction | None:
        """As in "`a.py` has been removed" and "the README now explains it"."""
        if not self._stands_first and not (self.before.endswith(", ") and re.match(f" {DID}", self.after)):
            return None
        passive = _PASSIVE.match(self.after)
        rest = self.after[passive.end() :] if passive else ""
        if passive is None or not (passive["auxiliary"] or _ENDS_THE_PHRASE.match(rest)):
            return self._was("changed") if _NOW_HOLDS.match(self.after) else None
        verb = PLAIN_FORM.get(passive["verb"], passive["verb"])
        is_a_habit = passive["auxiliary"] in {" is", " are"} and verb in _ALSO_AT_RUN_TIME
        action = "changed" if passive["part"] else _action_of({"gone": "delete", "new": "add"}.get(verb, verb))
        return self._was(action, firm=not is_a_habit and not re.match(" (?:to|from) ", rest))

    def _after_a_verb(self) -> FileAction | None:
        """As in "created `a.py`" and "added a guard to `a.py`"."""
        past = [verb for verb in re.finditer(rf"\b(?P<verb>{DID})\b", self.before) if self._is_a_verb(verb)]
        may_order = self.statement.orders_are_claims or re.match("this (?:pr|commit|change|patch) ", self.before)
        found = past[-1] if past else _ORDER.match(self.before) if may_order else None
        if found is None:
            return self._after_an_unknown_verb()
        verb, between = PLAIN_FORM[found["verb"]], self.before[found.end() :]
        if _DIRECT_OBJECT.fullmatch(between) and not _DIGRESSION.search(between):
            action = self._as_the_object(verb)
        else:
            action = self._as_the_place(verb, place) if (place := _PLACE.fullmatch(between)) else None
        is_a_habit = (
            not past and verb in _ALSO_AT_RUN_TIME and not (roles.is_code(self.path) or roles.is_prose(self.path))
        )
        return replace(action, firm=False) if action and is_a_habit else action

    def _after_an_unknown_verb(self) -> FileAction | None:
        """As in "squeezed a note into the README"."""
        found = _UNKNOWN_VERB.match(self.before)
        place = _PLACE.fullmatch(self.before[found.end() :]) if found else None
        action = self._as_the_place("add", place) if place else None
        is_plain = roles.is_prose(self.path) or (place is not None and place["preposition"] in {"to", "into"})
        return action and replace(action, firm=action.firm and is_plain)

    def _is_a_verb(self, word: re.Match[str]) -> bool:
        """False in "the generated file", "is defined in" and "a set of"."""
        ahead = self.before[: word.start()]
        return bool(_USED_AS_A_VERB.search(ahead)) and not _USED_AS_AN_ADJECTIVE.search(ahead)

    def _as_the_object(self, verb: str) -> FileAction | None:
        action = _action_of(verb)
        if re.match(f" {_PART_OF_A_FILE}", self.after) and not self._ends_its_phrase:
            return self._was("changed")
        if not self._ends_its_phrase:
            surely_edits = roles.is_prose(self.path) or verb in {
                "update",
                "edit",
                "rewrite",
                "simplify",
                "expand",
                "extend",
            }
            return self._was("changed", firm=surely_edits and verb != "move") if action == "changed" else None
        # "Added dist/ to .gitignore" creates no dist/; "added a.py to hold the helpers" does create a.py.
        goes_somewhere = re.match(r" (?:to|from|in|into|as) (?!\w+ (?:the|an?|it)\b)", self.after)
        if goes_somewhere and action != "changed":
            return None
        return self._was(
            action, firm=verb not in {"cover", "make", "set", "guard", "restore", "address", "resolve", "move"}
        )

    def _as_the_place(self, verb: str, place: re.Match[str]) -> FileAction | None:
        thing, preposition = place["object"], place["preposition"]
        if _DIGRESSION.search(thing):
            ends_with_the_place = preposition in {"in", "at"} and self.after in {"", "."}
            return self._was("changed", firm=False) if ends_with_the_place and not _A_COMPARISON.search(thing) else None
        if re.search(r"\btests? (?:\w+ )?(?:for|of|covering)\b", thing) and roles.is_product_code(self.path):
            return self._was("changed", firm=False)  # The path may be that of what is tested.
        if preposition == "from" and verb not in {*vocabulary.DELETING, "move", "extract"}:
            return None
        if preposition == "to" and verb in {
            "switch",
            "set",
            "change",
            "convert",
            "migrate",
            "rename",
            "update",
            "fix",
            "make",
        }:
            return None
        # A failure in a test file is usually mended somewhere else.
        is_where_it_showed = (
            verb in {"fix", "resolve", "address", "repair"}
            and _A_SYMPTOM.search(thing)
            and not (roles.is_product_code(self.path) or roles.is_prose(self.path))
        )
        is_far_from_its_verb = preposition == "at" and re.search(r"\b(?:for|with|and)\b|,", thing)
        # "Added validation for the rows in data.csv" and "implemented the format in SPEC.md" change neither.
        is_what_was_worked_from = preposition == "in" and (
            (roles.suffix(self.path) in roles.DATA_SUFFIXES and re.search(r"\b(?:for|of|on)\b", thing))
            or (roles.is_prose(self.path) and verb in {"implement", "address", "apply", "resolve"})
        )
        if is_what_was_worked_from:
            return self._was("changed", firm=False)
        firm = (self._ends_its_phrase or roles.is_prose(self.path)) and not (is_where_it_showed or is_far_from_its_verb)
        is_new = "new" in place["articles"] or (verb in {"write", "save", "export", "dump"} and preposition != "in")
        return self._was("created" if is_new else "changed", firm=firm)

    def _after_a_label(self) -> FileAction | None:
        """As in "Modified: `a.py`", "the new `a.py`" and "the fix is in `a.py`"."""
        if _CALLED_NEW.search(self.before):
            return self._was("created") if self._ends_its_phrase else self._was("changed", firm=False)
        if label := _LABEL.fullmatch(self.before):
            return self._was(_action_of(PLAIN_FORM[label["verb"]]))
        return self._was("changed") if _HOME_OF_THE_WORK.search(self.before) else None

    def _as_a_list_entry(self) -> FileAction | None:
        """As in "- `a.py`: new parser", in a list or a table of changes."""
        statement, description = self.statement, self.after.lstrip(" :(-")
        opens_the_sentence = self._stands_first and statement.sentence.startswith(statement.shape[:8])
        is_set_apart = re.match(" ?[:-]" if statement.form is Form.PROSE else r" ?[:(-]|\.?$", self.after)
        if not (opens_the_sentence and is_set_apart) or _NO_CHANGE.search(" ".join(description.split()[:5])):
            return None
        title = " ".join([statement.lead_in, *(title for title, _ in statement.cells[1:])])
        is_in_a_changelog = statement.report.is_commit_message and bool(description)
        if _A_LIST_OF_SOMETHING_ELSE.search(title) and not (is_in_a_changelog and self.after.startswith(":")):
            return None
        if whole := _THE_WHOLE_FILE.match(description) or (
            not description[:1].isalpha() and _A_LIST_OF_WHOLE_FILES.search(title)
        ):
            return self._was("created" if whole["made"] else "deleted")
        verbs = f"{DID}|new|now|adds?" + (f"|{DO}" if statement.orders_are_claims else "")
        if _A_LIST_OF_CHANGES.search(title) or re.match(rf"(?:{verbs})\b", description):
            return self._was("changed")
        return self._was("changed", firm=statement.form is Form.ITEM) if is_in_a_changelog else None
