"""Claims that work was committed or pushed, and that the working tree is clean."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hmas.harness.claims import paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.model import ClaimKind, Ruling
from hmas.harness.git.repository import Commit, Repository
from hmas.harness.patterns import lazy, one_of, words
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import COMMAND, COUNT, EXCEPT, MENTION, OPENING, count_value, is_negated
from hmas.harness.text import listing, plural

_STATUS = "git log --oneline -5; git status --short"

_SHA = r"(?<![\w/#.-])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}(?![\w-])"
_THE_WORK = one_of(r"""
    everything, all(?: of it)?, it, it's, this, that, both, they,
    (?:all |both )?(?:the |my |these )?(?:\w+ )?(?:changes?|work|fix(?:es)?|files?|branch|commits?|edits)
""")
_BE = one_of("is, are, was, were, has, have, been, now, all, also, already, (?:done|staged|committed|clean) and")
_NOT_ITS_OBJECT = one_of(r"""
    files?, results?, data, baseline, snapshot, version, fixtures?, back, the \w+ (?:down|up|into), \w+ (?:section|list)
""")
_ITS_OBJECT = one_of(
    "it, them, this, that, everything, as, to, on, in, with, locally, the (?:change|fix|work|result|branch)"
)


def _said_to_be(done: str) -> re.Pattern[str]:
    return lazy(
        rf"{OPENING}{done}\b(?! {_NOT_ITS_OBJECT}\b)",
        rf"\b{_THE_WORK}(?: {_BE})* {done}\b(?! by\b| when\b)",
        rf"(?:\band|,) {done}(?:\W*$| {_ITS_OBJECT})",
    )


_COMMITTED, _PUSHED = _said_to_be("committed"), _said_to_be("pushed")
_SO_MANY_COMMITS = lazy(
    rf"(?:\b(?:in|as|into|made|created|across|over|there are) |^\W*(?=\w+ (?:\w+ )?commits? (?:on|made|created)))"
    rf"(?P<count>{COUNT}|a single|a) (?:(?:new|separate|small|local|focused|logical|atomic) )*commits?\b"
)
_LABELLED_SHA = lazy(
    rf"\W*(?:PASS )?(?:(?!base|previous|earlier|old|by|since|from)\w+ ){{0,2}}commit"
    rf"(?: hash| sha| id)?\W+{_SHA}"
    r"(?! \w+ed\b| broke)"
)
_LISTED_SHA = lazy(rf"[\w ]{{1,40}} \({_SHA}\)")
_THE_COMMIT_IS_ON = lazy(
    rf"\b(?:the|my|a|one) commits? (?:is |are |sits |lives |landed )?on (?:the |branch )*(?:main|master|{MENTION})"
)
_NOT_YET = words("ready to, when, whenever, after, before")
_TALKS_OF_COMMITS = words("commits?")
_ITS_SHA = lazy(rf"(?:commit(?:ted)?|pushed|\bas|\bin|\bat|sha|hash|head|(?=\())\W{{1,4}}({_SHA})")
_ITS_MESSAGE = lazy(r"(?:message:?|as|titled|subject:?) \(?((?:QUOTE|CODE)\d+)")
_ITS_BRANCH = lazy(rf"\b(?:on|to) (?:the |a |new |branch )*(main|master|{MENTION})")
_LEFT_SOME_OUT = lazy(
    r"(?<!no )(?<!nothing )\b(?:uncommitted|unstaged|untracked|left out)\b", r"(?:not|n't) (?:\w+ )?commit"
)

_THE_TREE = r"(?:working|work) ?(?:tree|directory|copy|dir)"
_CLEAN = lazy(
    rf"\b(?:{_THE_TREE}|tree|git status|repo(?:sitory)?)"
    r"(?: (?:is|was|now|left|shows|reports|remains)|'s|:)* clean\b(?! of)",
    rf"\bclean {_THE_TREE}(?=\W*$)",
    r"\bno uncommitted (?:changes|files|work)",
    r"\bnothing (?:is )?(?:left )?(?:uncommitted|to commit)",
)
_NOT_QUITE_CLEAN = words(f"{EXCEPT}, otherwise, started, before")


@dataclass(frozen=True, kw_only=True)
class Committed:
    """The work is in commits made since the base."""

    sha: str | None = None
    message: str | None = None
    branch: str | None = None
    count: int | None = None
    everything: bool = False


@dataclass(frozen=True, kw_only=True)
class Pushed:
    """The commit, or else HEAD, is on a remote branch, as far as this clone knows."""

    sha: str | None = None


@dataclass(frozen=True, kw_only=True)
class CleanTree:
    """Nothing is staged, unstaged or untracked."""


def _affirmed(pattern: re.Pattern[str], statement: Statement, text: str) -> re.Match[str] | None:
    # A commit message speaks of other commits, and of what the program commits and pushes.
    found = None if statement.report.is_commit_message else pattern.search(text)
    return (
        found if found and not is_negated(text, found.start()) and not _NOT_YET.search(text[: found.start()]) else None
    )


def _read_committed(statement: Statement) -> Iterator[Committed]:
    shape = statement.shape
    counted = _affirmed(_SO_MANY_COMMITS, statement, shape)
    is_said = any(_affirmed(pattern, statement, shape) for pattern in (_COMMITTED, _THE_COMMIT_IS_ON))
    if not (counted or is_said or _presents_a_sha(statement)):
        return
    message, branch = (
        statement.spell(found[1]) if (found := part.search(shape)) else "" for part in (_ITS_MESSAGE, _ITS_BRANCH)
    )
    count = counted["count"].replace("a single", "1") if counted else "a"
    yield Committed(
        sha=_sha_in(statement),
        message=re.sub(rf"^{_SHA} ?", "", message) or None,
        branch=branch if branch and not re.search(r"\.\w+$", branch) else None,
        count=None if count == "a" else count_value(count),
        everything=bool(re.search(r"\b(?:everything|all)\b(?! \d+| tests)", shape)),
    )


def _presents_a_sha(statement: Statement) -> bool:
    """As in "Commit: abc1234", and in a list of commits, "Tar support (abc1234)"."""
    is_listed = (
        statement.form is Form.ITEM and _LISTED_SHA.match(statement.text) and statement.report.says(_TALKS_OF_COMMITS)
    )
    return bool(is_listed or _LABELLED_SHA.match(statement.text)) and not statement.report.is_commit_message


def _sha_in(statement: Statement) -> str | None:
    found = _ITS_SHA.search(statement.text)
    return found[1] if found else None


def _check_committed(claim: Committed, evidence: Evidence) -> Ruling:
    if evidence.change_if_any is None:
        return _in_transcript(evidence, "commit", claim.sha)
    change = evidence.change
    commits = change.commits
    if claim.sha:
        if (commit := change.repository.lookup(claim.sha)) is None:
            return _no_such_commit(claim.sha)
        commits = [known for known in commits if known.id == commit]
        if not commits and not change.base.guessed:
            return Ruling.refuted(f"{claim.sha} is not one of the commits since the base", command=_STATUS)
        commits = commits or change.repository.log("-1", commit)
    if left := _left_uncommitted(claim, evidence):
        return Ruling.refuted(f"not committed: {listing(left)}", command=_STATUS)
    if not commits:
        rule = Ruling.unverified if change.base.guessed and not change.uncommitted else Ruling.refuted
        return rule("there is no commit since the base", command=_STATUS)
    if fault := _misdescribed(claim, commits, evidence):
        return Ruling.refuted(fault, command=_STATUS)
    return Ruling.verified(listing((f"{known.id[:7]} {known.subject}" for known in commits), most=3), command=_STATUS)


def _left_uncommitted(claim: Committed, evidence: Evidence) -> list[str]:
    """Uncommitted files that the report presents as its work, unless it says that it left some out."""
    uncommitted = evidence.change.uncommitted
    if evidence.report.says(_LEFT_SOME_OUT):
        return []
    if claim.everything:
        return list(uncommitted)
    return sorted({path for mention in evidence.files_said_to_change for path in paths.matching(mention, uncommitted)})


def _misdescribed(claim: Committed, commits: list[Commit], evidence: Evidence) -> str | None:
    change = evidence.change
    if claim.message and not any(_squeezed(claim.message) in _squeezed(commit.message) for commit in commits):
        return f"no new commit has that message; the last is {commits[0].subject!r}"
    if claim.branch and not _is_on_branch(commits[0], claim.branch, change.repository):
        return f"{commits[0].id[:7]} is not on a branch named {claim.branch}"
    counts_them_all = (
        sum(other.count is not None for other in evidence.claimed(Committed)) == 1 and not change.base.guessed
    )
    if claim.count and counts_them_all and claim.count != len(change.commits):
        return f"{plural(len(change.commits), 'commit')} since the base"
    return None


def _squeezed(message: str) -> str:
    return " ".join(message.rstrip(".…").lower().split())


def _is_on_branch(commit: Commit, branch: str, repository: Repository) -> bool:
    if repository.branch is None:  # CI checks a commit out without its branch.
        return True
    tip = repository.lookup(branch)
    return tip is not None and repository.is_ancestor(commit.id, tip)


def _read_pushed(statement: Statement) -> Iterator[Pushed]:
    if _affirmed(_PUSHED, statement, statement.shape):
        yield Pushed(sha=_sha_in(statement))


def _check_pushed(claim: Pushed, evidence: Evidence) -> Ruling:
    if evidence.change_if_any is None:
        return _in_transcript(evidence, "push", None)
    change, repository = evidence.change, evidence.change.repository
    commit = repository.lookup(claim.sha or change.commit or "HEAD")
    if commit is None:
        return _no_such_commit(claim.sha or "HEAD")
    command = f"git branch -r --contains {commit[:12]}"
    branches = repository.ask("for-each-ref", "--format=%(refname:short)", "--contains", commit, "refs/remotes")
    if not branches:
        why = (
            "no remote branch has it, as of the last push or fetch"
            if repository.ask("remote")
            else "there is no remote"
        )
        return Ruling.refuted(f"{commit[:7]}: {why}", command=command)
    if commit == change.base.commit and change.files and not change.base.guessed:
        return Ruling.refuted("the change is not committed, so it cannot have been pushed", command=_STATUS)
    return Ruling.verified(f"{commit[:7]} is on {listing(branches.split())}", command=command)


def _no_such_commit(sha: str) -> Ruling:
    return Ruling.refuted(f"there is no commit {sha}", command=paths.command("git cat-file -t", sha))


def _in_transcript(evidence: Evidence, verb: str, sha: str | None) -> Ruling:
    commands = evidence.transcript.commands if evidence.transcript else ()
    tries = [command for command in commands if re.search(rf"\bgit (?:-\S+ (?:\S+ )?)*{verb}\b", command.text)]
    if sha and any(sha[:7] in command.output for command in commands):
        return Ruling.verified(f"the transcript shows {sha}")
    if tries and tries[-1].exit_status == 0 and not sha:
        return Ruling.verified(f"in the transcript, `git {verb}` succeeded")
    return Ruling.unverified(f"there is no repository to look at, and no transcript of that `git {verb}`")


def _read_clean(statement: Statement) -> Iterator[CleanTree]:
    with_commands = re.sub(COMMAND, lambda placeholder: statement.spell(placeholder[0]), statement.shape)
    if _affirmed(_CLEAN, statement, with_commands) and not _NOT_QUITE_CLEAN.search(statement.sentence):
        yield CleanTree()


def _check_clean(claim: CleanTree, evidence: Evidence) -> Ruling:
    if uncommitted := evidence.change.uncommitted:
        return Ruling.refuted(f"not committed: {listing(uncommitted)}", command="git status --short")
    return Ruling.verified("nothing is uncommitted", command="git status --short")


committed = ClaimKind(Committed, _read_committed, _check_committed, cue=r"commit|\(")
pushed = ClaimKind(Pushed, _read_pushed, _check_pushed, cue="pushed")
clean_tree = ClaimKind(CleanTree, _read_clean, _check_clean, cue="clean|commit")
