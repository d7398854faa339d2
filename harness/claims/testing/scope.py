"""Read from a statement which tests it speaks of."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from hmas.harness.patterns import lazy, one_of, words
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import COUNT, DID, EXCEPT, NAME, PATH, QUOTE, list_of
from hmas.harness.source import roles

Which = Literal["all", "new", "existing", "other", "some"]

TESTS = r"(?:test[ -]?(?:suites?|cases?|runs?)|(?:doc|unit)?tests?|suites?|specs?)\b"

_RUNS_TESTS = lazy(r"test", r"\b(?:tox|nox|jest|mocha|rspec|spec|smoke|e2e|integration)\b", r"^make check$")
_ONLY_LOOKS_AT_TESTS = lazy(r"git|grep|ruff|mypy|cargo clippy", r"cd \S+$", r".*\blint")
_TYPED_COMMAND = lazy(
    r"^[^\S\n]*(?:[$>%❯] *)?((?:\S+=\S+ )*(?:python|pytest|npm|node|cargo|go|make|uv|cd)\S* .*|pytest)$", flags=re.M
)

# What follows these tells of a part of the tests, or of other tests, and does not narrow the claim.
_ELABORATION = lazy(
    r"\b(?:including|counting|incl|along with|with the|up from|plus(?= the| \w+ new))\b.*",
    r"\([^()]*\b(?:new|existing|was)\b[^()]*\)?",
    r"\b(?:existing|old|new) (?:and|\+|plus) (?:existing|old|new)",
)
# In "a fix and a regression test, 14 passed" the count is not of the regression test.
_UNRELATED_OPENING = lazy(rf"^(?:(?!{COUNT}|PATH|COMMAND|only|rust|python|js|unit)[^,(])*[,(] ?(?=(?:all )?{COUNT})")
_WHICH: dict[Which, re.Pattern[str]] = {
    "some": words("""
        relevant, related, targeted, affected, focused, selected, some, most, specific, touched, updated, those, these,
        failing(?= tests?| ones?), modified, changed, that i ran, i could run, spot
    """),
    "other": words(f"other(?:s|wise)?, remaining, the rest, everything else, {EXCEPT}"),
    "new": lazy(rf"\b(?:new|newly added|the added|my|regression) (?:\S+ ){{0,2}}?(?:{TESTS}|ones?\b|cases?\b)"),
    "existing": words("(?:pre-?)?existing, original, old, previous, prior"),
}
_EVERYTHING = words("whole, full, entire, everything, in total, overall")
_IN_FILES = lazy(rf"(?:\b(?:in|under|from|of|ran|running) (?:the )?|^\W*(?:PASS )?(?:the |all )?|\(){list_of(PATH)}")
_BY_NAME = lazy(rf"\W*(?:[a-zA-Z]+ ){{0,4}}?{list_of(f'(?:{NAME}|{QUOTE})')}")

_TOPIC = lazy(
    rf"(?P<before>(?:[^\s(]+ ){{0,3}})(?P<prefix>doc|unit)?{TESTS}"
    r"(?: (?:for|of|covering) (?:the )?(?!it\b|this\b|that\b)(?P<after>\w+))?"
)
_NOT_A_TOPIC = lazy(
    one_of("""
        all, the, of, both, each, every, full, whole, entire, complete, our, my, your, its, their, these, those, this,
        that, same, and, existing, new, original, remaining, other, now, still, then, so, but, with, ran, run, re-?ran,
        re-?run, running, i, we, have, has, a, an, total, passing, passed, green, automated, project, project's, repo,
        local, locally, verified, confirmed, checked, final, results?, status, PASS, FAIL, also, added, current,
        previous, previously, old, pre-existing, finds, runs, in, only, most, some, failing, updated, tests?, for, on,
        are, is, after
    """),
    COUNT,
    r"(?!NAME).*[\d:,/]\W*",
)
_SEVERAL_TOPICS = lazy(
    rf"(?:{TESTS}|{COUNT} (?:unit|integration)).*(?: and | \+ |, \d).*{TESTS}", rf"\w (?:and|\+|&) \w+ {TESTS}"
)
_LABELLED_TOPIC = lazy(r"\W*(rust|python|js|javascript|typescript|node|go|unit|integration|doc)\b[^:]{0,12}:")

_RAN = lazy(r"\b(?:ran|re-?ran|running|checked|verified|tested|through)\b", r"^\W*COMMAND")
_IN_THAT_FILE = words("in it, there, in that file")
_ONLY_A_PRONOUN = lazy(
    rf"\W*(?:and |which |so )?(?:(?:they|it|both|all|each|which|those|these|of|them|now|{COUNT}) ?)+"
    r"(?:pass|are|is|green)"
)
RAN_ONLY_SOME = lazy(
    r"(?:n't|not|never|no need to) (?:\w+ ){0,2}(?:re-?)?(?:run|ran) (?:\w+ ){0,2}"
    r"(?:rest|other|full|whole|entire|remaining)",
    r"\b(?:only|just) (?:re-?)?(?:ran|run)\b",
    r"\b(?:rest|other|full) (?:\w+ ){0,4}(?:not|n't) (?:been )?(?:re-?)?run",
)


@dataclass(frozen=True, kw_only=True)
class Scope:
    """The keys that limit a claim to some tests. With none of them, it is about every suite."""

    paths: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    command: str | None = None
    """Only read, to learn which suite and tests are meant. It is never run."""
    topic: str | None = None
    """Words such as "parser", "Rust" or "integration"."""
    which: Which = "all"

    @property
    def is_whole(self) -> bool:
        return not (self.paths or self.names or self.command or self.topic) and self.which == "all"


def runs_tests(command: str) -> bool:
    return bool(_RUNS_TESTS.search(command)) and not _ONLY_LOOKS_AT_TESTS.match(command)


def named_commands(statement: Statement, shape: str | None = None) -> list[str]:
    return list(filter(runs_tests, statement.mentioned("COMMAND", shape)))


def named_files(statement: Statement, shape: str | None = None) -> list[str]:
    return list(filter(roles.belongs_to_tests, statement.mentioned("PATH", shape)))


def named_tests(statement: Statement, shape: str | None = None) -> list[str]:
    """Identifiers and quoted titles that look like the names of tests."""
    names = [name for name in statement.mentioned("NAME", shape) if re.search(r"(?i)test|_.*_", name)]
    return names + [title for title in statement.mentioned("QUOTE", shape) if re.fullmatch(r"\w+( \S+)+", title)]


def scope_of_output(output: Statement) -> Scope:
    """Pasted output tells its command by its prompt line, or by the words above it."""
    typed = [command.strip() for command in _TYPED_COMMAND.findall(output.quote) if runs_tests(command)]
    if commands := typed or named_commands(output, output.lead_in)[::-1]:
        return Scope(command=commands[0])
    return Scope(which="some" if output.report.says(RAN_ONLY_SOME) else "all")


def scope_of(statement: Statement, shape: str) -> Scope:
    """`shape` is the part of the statement that says which tests pass, fail or are counted."""
    shape = _ELABORATION.sub("", _UNRELATED_OPENING.sub("", shape))
    subject = re.split(rf"\b{EXCEPT}\b", shape)[0]
    located, named = _IN_FILES.search(subject), _BY_NAME.match(subject)
    paths = named_files(statement, located[0]) if located else []
    if located and not paths and re.search(rf"{TESTS} in {PATH}", subject):
        paths = statement.mentioned("PATH", located[0])  # Rust keeps tests in source files.
    scope = Scope(
        paths=tuple(paths),
        names=tuple(named_tests(statement, named[0])) if named else (),
        command=next(iter(named_commands(statement, shape) or named_commands(statement)), None),
        topic=statement.spell(_topic(re.split(r"(?:pass\w*|green)[,:]", subject)[0])) or None,
        which=next((which for which, pattern in _WHICH.items() if pattern.search(shape)), "all"),
    )
    if scope.names or (scope.paths and scope.which == "some"):
        return replace(scope, which="all", topic=None)
    if scope.command or scope.paths or _EVERYTHING.search(shape):
        return scope
    return _from_what_precedes(statement, shape, scope) or _from_the_report(statement, scope)


def _topic(subject: str) -> str:
    """The words that qualify "tests": "parser" in "all the parser tests"."""
    if _SEVERAL_TOPICS.search(subject):
        return ""
    phrase = _TOPIC.search(subject)
    if phrase is None:
        label = _LABELLED_TOPIC.match(subject)
        return label[1] if label else ""
    topic = [word for word in (phrase["prefix"], phrase["after"]) if word]
    for word in reversed(phrase["before"].split()):
        if _NOT_A_TOPIC.fullmatch(word):
            break
        topic.insert(0, word)
    return " ".join(topic)


def _from_what_precedes(statement: Statement, shape: str, scope: Scope) -> Scope | None:
    """For "I ran X. All 6 pass", and "added two tests; both pass"."""
    has_no_subject = not re.search(TESTS, shape) or _IN_THAT_FILE.search(shape)
    for earlier in statement.preceding(3):
        in_the_sentence = earlier.quote == statement.quote
        is_next_to_it = earlier.index == statement.index - 1 and earlier.form is statement.form is Form.PROSE
        if not (in_the_sentence or is_next_to_it) or not earlier.asserted or re.search(r"n't|\bnot\b", earlier.shape):
            return None
        was_run, commands, files = _RAN.search(earlier.shape), named_commands(earlier), named_files(earlier)
        if commands and (was_run or in_the_sentence):
            return replace(scope, command=commands[0]) if len(commands) == 1 else replace(scope, which="some")
        if files and (was_run or _IN_THAT_FILE.search(shape)):
            return replace(scope, paths=tuple(files))
        if has_no_subject and scope.is_whole and re.search(TESTS, earlier.shape):
            if was_run or not re.search(rf"\b(?:{DID}|new|fail\w+)\b", earlier.shape):
                return scope_of(earlier, earlier.shape)
            if _ONLY_A_PRONOUN.match(shape):
                return Scope(which="new" if re.search(r"\b(?:added|wrote|new)\b", earlier.shape) else "some")
    return None


def _from_the_report(statement: Statement, scope: Scope) -> Scope:
    if commands := named_commands(statement, statement.lead_in):
        return replace(scope, command=commands[-1])
    return Scope(which="some") if scope.is_whole and statement.report.says(RAN_ONLY_SOME) else scope
