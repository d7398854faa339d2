"""Go back through a repository's history, and keep each commit that makes a sound task."""

import contextlib
import re
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from hmas.batteries.mining.briefs import brief_of, cleaned
from hmas.batteries.mining.commands import TestCommand, command_of, given_command, suite_of
from hmas.batteries.mining.commits import Reason, Split, Unfit, history
from hmas.batteries.mining.environments import Lender
from hmas.batteries.mining.trials import Trial
from hmas.batteries.reading import MANIFEST
from hmas.batteries.writing import drafting, write_file, write_toml
from hmas.harness.config import config_on_disk
from hmas.harness.documents import DocumentError
from hmas.harness.errors import Exit, GitError, HmasError, InputError
from hmas.harness.git.repository import Commit, Repository
from hmas.harness.redaction import Redactor
from hmas.harness.sandbox.box import SandboxError
from hmas.harness.suites.settings import SuiteSettings
from hmas.harness.text import plural

# A battery is often kept in the repository, whose own pytest would otherwise collect the hidden tests.
_KEEPS_PYTEST_OUT = b'collect_ignore_glob = ["*"]\n'
_HOPELESS = 15


@dataclass(frozen=True, kw_only=True)
class Plan:
    limit: int
    since: str | None = None
    command: str | None = None
    environment: Path | None = None
    timeout: float = 120.0
    confined: bool = True


@dataclass
class Mined:
    tasks: dict[str, str] = field(default_factory=dict)
    """The commit of each, by its id."""
    skipped: Counter[Reason] = field(default_factory=Counter)
    examples: dict[Reason, str] = field(default_factory=dict)
    interrupted: bool = False

    @property
    def commits(self) -> int:
        return len(self.tasks) + self.skipped.total()

    @property
    def tests_never_pass(self) -> bool:
        return not self.tasks and Reason.FAIL_AFTER in self.skipped

    @property
    def is_hopeless(self) -> bool:
        """The fault is then the environment's or the command's, and older commits will fare no better."""
        return not self.tasks and self.skipped[Reason.FAIL_AFTER] >= _HOPELESS


class MiningError(HmasError):
    """The machine failed, as with a full disk."""

    exit_status = Exit.UNDECIDED


class _NothingFound(Exception):
    pass


def mine_history(
    repository: Repository, destination: Path, plan: Plan, *, show: Callable[[Mined, Commit], None]
) -> Mined:
    """Writes nothing if it finds no task. However it ends, those found so far are kept."""
    if repository.head is None:
        raise InputError(f"{repository.root} has no commits yet.")
    miner = _Miner(repository, plan)
    failure: BaseException | None = None
    with contextlib.suppress(_NothingFound), drafting(destination) as draft:
        write_toml(draft / MANIFEST, {"description": f"Changes from the history of {repository.root.name}"})
        write_file(draft / "conftest.py", _KEEPS_PYTEST_OUT)
        try:
            miner.fill(draft, show)
        except KeyboardInterrupt:
            miner.result.interrupted = True
        except (Exception, SystemExit) as error:
            failure = error
        if not miner.result.tasks:
            raise _NothingFound
    if isinstance(failure, OSError | SandboxError):
        found = len(miner.result.tasks)
        kept = f"{destination} has the {plural(found, 'task')} found so far." if found else "Nothing was written."
        raise MiningError(f"Mining stopped: {str(failure).rstrip('.')}. {kept}") from failure
    if failure:
        raise failure
    return miner.result


class _Miner:
    def __init__(self, repository: Repository, plan: Plan) -> None:
        self.result = Mined()
        self._repository, self._plan = repository, plan
        self._lender = Lender(repository, plan.environment)
        self._redactor = Redactor(repository.root)
        self._suites: dict[str, SuiteSettings] = config_on_disk(repository.root).section("suites", {})
        self._kept: set[str] = set()

    def fill(self, battery: Path, show: Callable[[Mined, Commit], None]) -> None:
        for commit in history(self._repository, self._plan.since):
            if len(self.result.tasks) >= self._plan.limit or self.result.is_hopeless:
                return
            show(self.result, commit)
            try:
                self._add(commit, battery)
            except Unfit as unfit:
                self._skip(commit, unfit)
            except (GitError, DocumentError) as error:
                self._skip(commit, Unfit(Reason.ODD_FILES, str(error)))

    def _add(self, commit: Commit, battery: Path) -> None:
        split = Split.of(self._repository, commit)
        brief = self._redactor.text(brief_of(split))
        if split.fingerprint in self._kept:
            raise Unfit(Reason.REPEATED)
        command, plan = self._command(split), self._plan
        loan, generated = self._lender.loan(split, command.folder), self._lender.version_files(split.change.before)
        name = _name_of(commit, self._redactor)
        with tempfile.TemporaryDirectory(dir=battery.parent) as pending:
            folder = Path(pending, name)
            Trial(split, brief, command, loan, generated, plan.timeout, plan.confined).make(folder)
            folder.rename(battery / name)
            self.result.tasks[name] = commit.id
        self._kept.add(split.fingerprint)

    def _command(self, split: Split) -> TestCommand:
        if self._plan.command:
            return given_command(self._plan.command, split)
        suite = suite_of(split, self._suites)
        return command_of(suite, split, has_pytest=self._lender.has_pytest(suite.folder))

    def _skip(self, commit: Commit, unfit: Unfit) -> None:
        self.result.skipped[unfit.reason] += 1
        if unfit.detail:
            self.result.examples.setdefault(unfit.reason, f"{commit.id[:8]}: {self._redactor.text(unfit.detail)}")


def _name_of(commit: Commit, redactor: Redactor) -> str:
    words = re.findall(r"[a-z0-9]+", redactor.text(cleaned(commit.subject)).lower())
    return "-".join((*(word[:20] for word in words[:5]), commit.id[:8]))
