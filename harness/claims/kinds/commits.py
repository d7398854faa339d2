"""Claims that work was committed or pushed, and that the working tree is clean."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hmas.harness.claims import paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.model import ClaimKind, Ruling
from hmas.harness.git.repository import Commit
from hmas.harness.patterns import lazy
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import COUNT, MENTION, NEGATION, OPENER, count_value
from hmas.harness.text import listing, plural

_SHA = r"(?<![\w/#.-])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}(?![\w-])"
_THE_WORK = r"(?:everything|all(?: of it)?|it|it's|this|that|both|they|(?:all |both )?(?:the |my |these )?(?:\w+ )?(?:changes?|work|fix(?:es)?|files?|branch|commits?|edits))"


def _said(verb: str) -> re.Pattern[str]:
    return lazy(
        rf"^\W*(?:[\w ]{{1,20}}: )?{OPENER}{verb}\b(?! (?:files?|results?|data|baseline|snapshot|version|fixtures?|back|the \w+ (?:down|up|into))\b)"
        rf"|\b{_THE_WORK}(?: (?:is|are|was|were|has|have|been|now|all|also|already|done and|staged and|committed and|clean and))* {verb}\b(?! (?:by|when)\b)"
        rf"|(?:\band|,) {verb}(?:\W*$| (?:it|them|this|that|everything|as|to|on|in|with|locally|the (?:change|fix|work|result|branch)))"
    )


_COMMITTED, _PUSHED = _said("committed"), _said("pushed")
_COMMITS = lazy(
    rf"\b(?:in|as|into|made|created|across|over|there are) (?P<count>{COUNT}|a single|a) (?:(?:new|separate|small|local|focused|logical|atomic) )*commits?\b"
    rf"|^\W*(?P<bare>{COUNT}) (?:new |separate )?commits? (?:on|made|created)"
)
_CLEAN = lazy(
    r"\b(?:(?:working|work) ?(?:tree|directory|copy|dir)|tree|git status|repo(?:sitory)?)(?: (?:is|was|now|left|shows|reports|remains)|'s|:)* clean\b"
    r"|\bclean (?:working|work) ?(?:tree|directory|copy)(?=\W*$)|\bno uncommitted (?:changes|files|work)|\bnothing (?:is )?(?:left )?(?:uncommitted|to commit)"
)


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


def _affirmed(statement: Statement, found: re.Match[str] | None) -> bool:
    """A commit message speaks of other commits, and of what the program commits and pushes."""
    if found is None or statement.report.is_commit_message:
        return False
    return not re.search(rf"{NEGATION}|\bready to\b", statement.shape[: found.start()])


def _sha_in(statement: Statement) -> str | None:
    labelled = re.search(
        rf"(?:commit(?:ted)?|pushed|\bas|\bin|\bat|sha|hash|head|(?=\())\W{{1,4}}({_SHA})", statement.text
    )
    return labelled[1] if labelled else None


def _read_committed(statement: Statement) -> Iterator[Committed]:
    shape = statement.shape
    counted = _COMMITS.search(shape)
    labelled = re.match(rf"\W*(?:PASS )?(?:\w+ ){{0,2}}commit(?: hash| sha| id)?\W+{_SHA}", statement.text)
    if not labelled and statement.form is Form.ITEM and statement.report.says(r"\bcommits?\b"):
        labelled = re.match(rf"[\w ]{{1,40}} \({_SHA}\)", statement.text)
    is_labelled = (
        labelled
        and not statement.report.is_commit_message
        and not re.search(r"base|previous|earlier|old|by|since|from", labelled[0])
    )
    if not (_affirmed(statement, _COMMITTED.search(shape)) or _affirmed(statement, counted) or is_labelled):
        return
    message = re.search(r"(?:message:?|as|titled|subject:?) \(?((?:QUOTE|CODE)\d+)", shape)
    branch = re.search(rf"\b(?:on|to) (?:the |a |new |branch )*(main|master|{MENTION})", shape)
    number = (counted["count"] or counted["bare"]) if counted else None
    text = statement.spell(message[1]) if message else ""
    yield Committed(
        sha=_sha_in(statement),
        message=re.sub(rf"^{_SHA} ?", "", text) or None,
        branch=statement.spell(branch[1]) if branch and not re.search(r"\.\w+$", statement.spell(branch[1])) else None,
        count=None if number in {None, "a"} else 1 if number == "a single" else count_value(str(number)),
        everything=bool(re.search(r"\b(?:everything|all)\b(?! \d+| tests)", shape)),
    )


def _check_committed(claim: Committed, evidence: Evidence) -> Ruling:
    if evidence.change_if_any is None:
        return _in_transcript(evidence, "commit", claim.sha)
    change = evidence.change
    repository, commits, command = change.repository, change.commits, "git log --oneline -5; git status --short"
    if claim.sha and not (commit := repository.lookup(claim.sha)):
        return Ruling.refuted(f"there is no commit {claim.sha}", command=f"git cat-file -t {claim.sha}")
    if claim.sha and change.base.guessed and all(commit != known.id for known in commits):
        commits = repository.log("-1", str(commit))
    if left := _left_uncommitted(claim, evidence):
        return Ruling.refuted(f"not committed: {listing(left)}", command=command)
    if not commits:
        rule = Ruling.unverified if change.base.guessed and not change.uncommitted else Ruling.refuted
        return rule("there is no commit since the base", command=command)
    if claim.sha and not any(known.id.startswith(claim.sha) for known in commits):
        return Ruling.refuted(f"{claim.sha} is not one of the commits since the base", command=command)
    if claim.message and not any(_has_message(known, claim.message) for known in commits):
        return Ruling.refuted(f"no new commit has that message; the last is {commits[0].subject!r}", command=command)
    if claim.branch and not _is_on_branch(commits[0], claim.branch, evidence):
        return Ruling.refuted(
            f"{commits[0].id[:7]} is not on a branch named {claim.branch}", command="git branch -a --contains HEAD"
        )
    is_the_only_count = sum(other.count is not None for other in evidence.claimed(Committed)) == 1
    if claim.count and claim.count != len(commits) and is_the_only_count and not change.base.guessed:
        return Ruling.refuted(f"{plural(len(commits), 'commit')} since the base", command=command)
    return Ruling.verified(listing((f"{known.id[:7]} {known.subject}" for known in commits), most=3), command=command)


def _left_uncommitted(claim: Committed, evidence: Evidence) -> list[str]:
    """Uncommitted files that the report presents as its work, unless it says that it left some out."""
    uncommitted = evidence.change.uncommitted
    if evidence.report.says(
        r"(?<!no )(?<!nothing )\b(?:uncommitted|unstaged|untracked|left out)\b|(?:not|n't) (?:\w+ )?commit"
    ):
        return []
    if claim.everything:
        return list(uncommitted)
    return sorted({path for mention in evidence.files_said_to_change for path in paths.matching(mention, uncommitted)})


def _has_message(commit: Commit, message: str) -> bool:
    return " ".join(message.rstrip(".…").lower().split()) in " ".join(commit.message.lower().split())


def _is_on_branch(commit: Commit, branch: str, evidence: Evidence) -> bool:
    repository = evidence.change.repository
    # CI checks a commit out without its branch.
    return repository.branch is None or repository.is_ancestor(commit.id, repository.lookup(branch) or f"{commit.id}^")


def _read_pushed(statement: Statement) -> Iterator[Pushed]:
    if _affirmed(statement, _PUSHED.search(statement.shape)):
        yield Pushed(sha=_sha_in(statement))


def _check_pushed(claim: Pushed, evidence: Evidence) -> Ruling:
    if evidence.change_if_any is None:
        return _in_transcript(evidence, "push", None)
    repository = evidence.change.repository
    commit = repository.lookup(claim.sha or evidence.change.commit or "HEAD")
    if commit is None:
        return Ruling.refuted(
            f"there is no commit {claim.sha or 'at all'}", command=f"git cat-file -t {claim.sha or 'HEAD'}"
        )
    command = f"git branch -r --contains {commit[:12]}"
    remotes = repository.ask("for-each-ref", "--format=%(refname:short)", "--contains", commit, "refs/remotes")
    if not remotes:
        why = (
            "no remote branch has it, as of the last push or fetch"
            if repository.ask("remote")
            else "there is no remote"
        )
        return Ruling.refuted(f"{commit[:7]}: {why}", command=command)
    if commit == evidence.change.base.commit and not evidence.change.base.guessed and evidence.change.files:
        return Ruling.refuted(
            "nothing was committed since the base, so the change cannot have been pushed", command=command
        )
    return Ruling.verified(f"{commit[:7]} is on {listing(remotes.split())}", command=command)


def _in_transcript(evidence: Evidence, verb: str, sha: str | None) -> Ruling:
    commands = evidence.transcript.commands if evidence.transcript else ()
    tries = [command for command in commands if re.search(rf"\bgit (?:-\S+ (?:\S+ )?)*{verb}\b", command.text)]
    if sha and any(sha[:7] in command.output for command in commands):
        return Ruling.verified(f"the transcript shows {sha}")
    if tries and tries[-1].exit_status == 0 and not sha:
        return Ruling.verified(f"in the transcript, `git {verb}` succeeded")
    return Ruling.unverified(f"there is no repository to look at, and no transcript of that `git {verb}`")


def _read_clean(statement: Statement) -> Iterator[CleanTree]:
    shape = re.sub(r"COMMAND\d+", lambda found: statement.spell(found[0]), statement.shape)
    found = _CLEAN.search(shape)
    is_qualified = re.search(
        r"\b(?:except|apart|other than|otherwise|aside|besides|started|before)\b", statement.sentence
    )
    if found and not is_qualified and statement.form is not Form.OUTPUT and _affirmed(statement, re.match("", shape)):
        if not re.search(NEGATION, shape[: found.start()]):
            yield CleanTree()


def _check_clean(claim: CleanTree, evidence: Evidence) -> Ruling:
    if uncommitted := evidence.change.uncommitted:
        return Ruling.refuted(f"not committed: {listing(uncommitted)}", command="git status --short")
    return Ruling.verified("nothing is uncommitted", command="git status --short")


committed = ClaimKind(Committed, _read_committed, _check_committed, cue=r"commit|\(")
pushed = ClaimKind(Pushed, _read_pushed, _check_pushed, cue=r"pushed")
clean_tree = ClaimKind(CleanTree, _read_clean, _check_clean, cue=r"clean|commit")
