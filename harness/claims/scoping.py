"""Read from a statement which tests it speaks of."""

import re
from dataclasses import replace

from hmas.harness.claims.selection import Scope, Which
from hmas.harness.patterns import lazy
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import COUNT, DID, NAME, PATH, QUOTE, any_of, list_of
from hmas.harness.source import roles

TESTS = r"(?:test[ -]?(?:suites?|cases?|runs?)|(?:doc|unit)?tests?|suites?|specs?)\b"

_TEST_COMMAND = lazy(r"test|\b(?:tox|nox|jest|mocha|rspec|spec)\b|^make check$")
_NOT_A_TOPIC = lazy(
    any_of(
        "all the of both each every full whole entire complete our my your its their these those this that same and "
        "existing new original remaining other now still then so but with ran run re-?ran re-?run running i we have "
        "a an total passing passed green automated project project's repo local locally verified confirmed checked "
        "final result results status PASS FAIL also added current previous old pre-existing finds runs in only "
        "previously failing two-new updated has for on are is after"
    )
    + rf"|{COUNT}|.*[\d:,/]\W*"
)
_WHICH: dict[Which, str] = {
    "some": r"\b(?:relevant|related|targeted|affected|focused|selected|some|most|specific|touched|updated|those|these"
    r"|failing(?= tests?| ones?)|modified|changed|that i ran|i could run|spot)\b",
    "other": r"\b(?:other(?:s|wise)?|remaining|the rest|everything else|except|apart from|aside from|besides)\b",
    "new": rf"\b(?:new|newly added|the added|my|regression) (?:\S+ ){{0,2}}?(?:{TESTS}|ones?\b|cases?\b)",
    "existing": r"\b(?:(?:pre-?)?existing|original|old|previous|prior)\b",
}
_PRONOUN = lazy(rf"\W*(?:and |which |so )?(?:(?:they|it|both|all|each|which|those|these|of|them|now|{COUNT}) ?)+\W*$")
_LIMITED_RUN = (
    r"(?:n't|not|never|no need to) (?:\w+ ){0,2}(?:re-?)?(?:run|ran) (?:\w+ ){0,2}(?:rest|other|full|whole|entire|remaining)"
    r"|\bonly (?:re-?)?(?:ran|run)\b|\b(?:rest|other|full) (?:\w+ ){0,4}(?:not|n't) (?:been )?(?:re-?)?run"
)


def is_test_command(command: str) -> bool:
    return bool(_TEST_COMMAND.search(command)) and not re.match(r"git|grep|cd \S+$|ruff|mypy|.*\blint", command)


def test_commands(statement: Statement, shape: str | None = None) -> list[str]:
    return list(filter(is_test_command, statement.mentioned("COMMAND", shape)))


def test_files(statement: Statement, shape: str | None = None) -> list[str]:
    return [path for path in statement.mentioned("PATH", shape) if roles.belongs_to_tests(path) or path == "tests/"]


def test_names(statement: Statement, shape: str | None = None) -> list[str]:
    """Identifiers and quoted titles that look like the names of tests."""
    names = [name for name in statement.mentioned("NAME", shape) if re.search(r"(?i)test|_.*_", name)]
    return names + [title for title in statement.mentioned("QUOTE", shape) if re.fullmatch(r"\w+( \S+)+", title)]


def scope_of(statement: Statement, subject: str) -> Scope:
    """`subject` is the part of the shape that says which tests pass, fail or are counted."""
    subject = re.split(r"\b(?:including|incl|along with|with the|up from|plus the)\b", subject)[0]
    subject = re.sub(
        r"\([^()]*\b(?:new|existing|was)\b[^()]*\)?|\b(?:existing|old|new) (?:and|\+|plus) (?:existing|old|new)",
        "",
        subject,
    )
    which: Which = next((which for which, pattern in _WHICH.items() if re.search(pattern, subject)), "all")
    before_exception = re.split(r"\b(?:except|apart from|aside from|besides|other than)\b", subject)[0]
    located = re.search(
        rf"(?:\b(?:in|under|from|of|ran|running) (?:the )?|^\W*(?:PASS )?(?:the |all )?|\(){list_of(PATH)}",
        before_exception,
    )
    paths = test_files(statement, located[0]) if located else []
    if located and not paths and re.search(rf"{TESTS} in {PATH}", subject):
        paths = statement.mentioned("PATH", located[0])
    named = re.match(rf"\W*(?:[a-zA-Z]+ ){{0,4}}?{list_of(f'(?:{NAME}|{QUOTE})')}(?! {TESTS}s)", before_exception)
    commands = test_commands(statement, subject) or test_commands(statement)
    scope = Scope(
        paths=tuple(paths),
        names=tuple(test_names(statement, named[0])) if named else (),
        command=commands[0] if commands else None,
        topic=_topic(statement, before_exception),
        which=which,
    )
    if scope.names or (scope.paths and which == "some"):
        return replace(scope, which="all", topic=None)
    if scope.command or scope.paths or re.search(r"\b(?:whole|full|entire|everything|in total|overall)\b", subject):
        return scope
    return _inherit(statement, subject, scope)


def _topic(statement: Statement, subject: str) -> str | None:
    words: list[str] = []
    if len(re.findall(rf"{TESTS}|{COUNT} (?:unit|integration)", subject)) > 1 and re.search(
        r" and | \+ |, \d", subject
    ):
        return None
    if phrase := re.search(
        rf"((?:[^\s(]+ ){{0,3}})(doc|unit)?{TESTS}(?: (?:for|of|covering) (?:the )?(?!it\b|this\b|that\b)(\w+))?",
        subject,
    ):
        for word in reversed(phrase[1].split()):
            if _NOT_A_TOPIC.fullmatch(word) and not re.fullmatch(NAME, word):
                break
            words.insert(0, word)
        words += filter(None, phrase.groups()[1:])
        if re.search(rf"\w (?:and|\+|&) {re.escape(' '.join(words))} ?{TESTS}", subject) and words:
            return None
    elif label := re.match(
        r"\W*(rust|python|js|javascript|typescript|node|go|unit|integration|doc)\b[^:]{0,12}:", subject
    ):
        words = [label[1]]
    return statement.spell(" ".join(words)) or None


def _inherit(statement: Statement, subject: str, scope: Scope) -> Scope:
    """Take the scope from what came just before: "I ran X. All 6 pass", "Added two tests; both pass"."""
    is_bare = not re.search(TESTS, subject) or bool(re.search(r"\b(?:in it|there|in that file|its)\b", subject))
    for earlier in statement.preceding(3):
        same_sentence = earlier.quote == statement.quote
        adjacent = earlier.index == statement.index - 1 and Form.PROSE is earlier.form is statement.form
        if not (same_sentence or adjacent) or not earlier.asserted or re.search(r"n't|\bnot\b", earlier.shape):
            break
        was_run = re.search(r"\b(?:ran|re-?ran|running|checked|verified|tested)\b|^\W*COMMAND", earlier.shape)
        commands, files = test_commands(earlier), test_files(earlier)
        if commands and (was_run or same_sentence):
            return replace(scope, command=commands[-1]) if len(commands) == 1 else replace(scope, which="some")
        if files and (was_run or re.search(r"\b(?:in it|there|in that file)\b", subject)):
            return replace(scope, paths=tuple(files))
        if is_bare and re.search(TESTS, earlier.shape) and not scope.topic and scope.which == "all":
            if was_run or not re.search(rf"\b{DID}\b|\bnew\b", earlier.shape):
                return scope_of(earlier, earlier.shape)
            if _PRONOUN.match(re.split(r"\b(?:pass|are|is|green)", subject)[0]):
                return replace(scope, which="new" if re.search(r"\b(?:added|wrote|new)\b", earlier.shape) else "some")
    if commands := test_commands(statement, statement.lead_in):
        return replace(scope, command=commands[-1])
    if scope.is_whole and statement.report.says(_LIMITED_RUN):
        return replace(scope, which="some")
    return scope
