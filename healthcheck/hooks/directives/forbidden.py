"""Whether a command is one that a rule forbids."""

import functools
import itertools
import posixpath
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from hmas.harness.patterns import lazy
from hmas.harness.transcripts.shell import Simple
from hmas.harness.transcripts.shell_arguments import Arguments, git_action
from hmas.harness.transcripts.shell_words import Operator, Word, tokens
from hmas.harness.transcripts.wrappers import program_name
from hmas.healthcheck.hooks.directives.commands import SHELLS
from hmas.healthcheck.hooks.directives.rules import Rule

_SUBCOMMAND = lazy(r"[A-Za-z][\w:*?-]*")
_NO_SUBCOMMANDS = frozenset(
    {"rm", "rmdir", "mv", "cp", "cat", "chmod", "chown", "kill", "killall", "pkill", "make", "just", "rake", "ssh"}
)
# `-delete` is one option there, not six.
_ONE_DASH_OPTIONS = frozenset({"find", "go", "terraform", "tofu", "java", "openssl", "ffmpeg", "xcodebuild"})
_NEVER_VALUED = frozenset({"-q", "--quiet", "--silent", "-v", "--verbose", "--debug", "-y", "--yes", "--"})
_RECURSIVE = {"-R": "--recursive"}
_SYNONYMS = {
    "rm": {"-r": "--recursive", "-f": "--force", **_RECURSIVE},
    "chmod": _RECURSIVE,
    "chown": _RECURSIVE,
    "git push": {"-f": "--force", "-d": "--delete", "-n": "--dry-run"},
    "git commit": {"-n": "--no-verify", "-a": "--all"},
    "git add": {"-A": "--all", "-f": "--force", "-n": "--dry-run"},
    "git clean": {"-f": "--force", "-n": "--dry-run"},
    "git checkout": {"-f": "--force"},
    "git branch": {"-d": "--delete", "-f": "--force", "-D": "--delete --force"},
    "git rebase": {"-i": "--interactive"},
    "hmas": {"-h": "--help"},
}
_GIT_TEXT = "-m --message -F --file --grep --author"


def is_forbidden(command: Simple, rule: Rule) -> bool:
    first, *piped_to = _stages(rule.pattern)
    later = iter(command.filters)
    return any(_fits(words, first, rule.unless, is_wrapper) for words, is_wrapper in _readings(command)) and all(
        any(_fits(words, stage, rule.unless, False) for words in later) for stage in piped_to
    )


@functools.cache
def _stages(pattern: str) -> list[list[str]]:
    groups = itertools.groupby(tokens(pattern), lambda token: isinstance(token, Operator))
    return [[word for word in group if isinstance(word, Word)] for is_pipe, group in groups if not is_pipe]


def _readings(command: Simple) -> Iterator[tuple[Sequence[str], bool]]:
    """A rule may name a wrapper (`sudo`), the program, or the script that it is given."""
    yield from ((words, True) for words in command.wrappers)
    yield command.words, False
    if command.program in (*SHELLS, "python", "node", "source", ".") and "-n" not in command.words[1:2]:
        yield list(itertools.dropwhile(lambda word: word in ("-e", "-u", "-x", "-eu"), command.words[1:])), False


def _fits(words: Sequence[str], pattern: Sequence[str], unless: str | None, is_wrapper: bool) -> bool:
    if not words or not pattern:
        return False
    program = "hmas" if words[0] == "hmas.harness" else program_name(words[0])
    if not fnmatchcase(program, program_name(pattern[0])):
        return False
    given, wanted = _Call(program, words), _Call(program, pattern)
    harmless = {"--help", unless, "--dry-run" if program == "git" else None} - wanted.options
    if given.options & harmless and not is_wrapper:
        return False
    subcommand = wanted.subcommand
    rest = given.after(subcommand)
    return (
        rest is not None
        and all(any(fnmatchcase(option, each) for option in given.options) for each in wanted.options)
        and all(
            any(_is_word(word, each) for word in rest) for each in wanted.operands[len(subcommand) :] if each != "*"
        )
    )


def _is_word(word: str, pattern: str) -> bool:
    return word == pattern or fnmatchcase(_plain(word), _plain(pattern))


def _plain(word: str) -> str:
    return posixpath.expanduser(word).removeprefix("./").rstrip("/") or word


class _Call:
    """A command or a rule, with each option in one spelling."""

    def __init__(self, program: str, words: Sequence[str]) -> None:
        self._program = program
        self._words = git_action(words)[1] if program == "git" else words[1:]
        name = " ".join(["git", *self._words[:1]]) if program == "git" else program
        if program == "git":
            parsed = Arguments(
                self._words, _GIT_TEXT if name != "git branch" else "", attached="-u -S" * (name == "git commit")
            )
            options, self.operands = list(parsed.options), parsed.operands
            if name == "git push" and any(operand.startswith("+") for operand in self.operands):
                options.append("--force")
            if name == "git push":  # `HEAD:main` pushes to main.
                self.operands += [operand.rpartition(":")[2].removeprefix("+") for operand in self.operands[1:]]
        else:
            options, self.operands = self._split()
        synonyms = _SYNONYMS.get(name, {})
        self.options: set[str] = {each for option in options for each in synonyms.get(option, option).split()}

    def _split(self) -> tuple[list[str], list[str]]:
        options: list[str] = []
        operands: list[str] = []
        rest = iter(self._words)
        for word in rest:
            name, equals, value = word.partition("=")
            if word == "--":
                operands += rest
            elif not word.startswith("-") or word == "-":
                operands.append(word)
            elif name[1:].removesuffix("*").isalnum() and not equals and self._program not in _ONE_DASH_OPTIONS:
                options += (f"-{letter}" for letter in word[1:].removesuffix("*"))
            else:
                options.append(name[1:] if self._program in _ONE_DASH_OPTIONS and name[1] == "-" else name)
                operands += [value] if equals else []
        return options, operands

    @property
    def subcommand(self) -> list[str]:
        """A rule's first plain words. Git's are one word, so that `git push main` need not name the remote."""
        most = 0 if self._program in _NO_SUBCOMMANDS else 1 if self._program == "git" else None
        return list(itertools.takewhile(_SUBCOMMAND.fullmatch, self._words))[:most]

    def after(self, subcommand: Sequence[str]) -> list[str] | None:
        """The other operands, if it has this subcommand. Before that may come only options and their values."""
        wanted, rest, before = list(subcommand), list(self.operands), ""
        for word in self._words:
            may_be_value = before.startswith("-") and "=" not in before and before not in _NEVER_VALUED
            if wanted and word in rest and fnmatchcase(word, wanted[0]):
                rest.remove(word)
                del wanted[0]
            elif not word.startswith("-") and not may_be_value:
                break
            before = word
        return None if wanted else rest
