"""Where a runbook's scripts run: a scratch project with a home and a store of its own, or the real one."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from hmas.batteries.confinement import check_confinement
from hmas.crucible.runbooks.model import Runbook
from hmas.harness.errors import GitError, InputError
from hmas.harness.git.repository import Repository
from hmas.harness.git.snapshot import PLAIN_GIT
from hmas.harness.git.tree import working_tree
from hmas.harness.process import Finished, capture, supervise
from hmas.harness.sandbox import installation
from hmas.harness.sandbox.box import Sandbox
from hmas.harness.store.backups.snapshot import snapshot
from hmas.harness.store.location import DATABASE, store_folder
from hmas.harness.suites.environment import toolchains
from hmas.harness.suites.environment.checkout import Checkout
from hmas.harness.suites.settings import SuiteSettings
from hmas.harness.suites.workspace import OFFLINE, open_workspace

_GIT_SETTINGS = "[user]\nname = Operator\nemail = operator@localhost\n[init]\ndefaultBranch = main\n"
_FIRST_COMMIT = (
    "git init -q -b main && git add -A && { git rev-parse -q --verify HEAD && git diff --cached --quiet"
    " || git -c maintenance.auto=false commit -q --allow-empty -m 'Initial state'; }"
)


@dataclass(frozen=True)
class Place:
    root: Path
    given: Path
    """A folder that its scripts can read and not write: `hmas` is there, and what they are told."""
    env: Mapping[str, str]
    timeout: float
    sandbox: Sandbox | None = None
    """None in the real project."""

    def shell(self, script: str, *, env: Mapping[str, str] | None = None) -> Finished:
        variables = {**self.env, **(env or {}), "PATH": f"{self.given / 'bin'}{os.pathsep}{self.env['PATH']}"}
        if self.sandbox:
            return self.sandbox.shell(script, cwd=self.root, env=variables, timeout=self.timeout)
        shell = shutil.which("bash") or "/bin/sh"
        return supervise([shell, "-c", script], cwd=self.root, env=variables, timeout=self.timeout)


class Scratches:
    """Makes scratch projects for one runbook, which all start alike."""

    def __init__(self, runbook: Runbook, folder: Path, *, sandbox: bool) -> None:
        check_confinement((), waived=not sandbox, for_any_task=True)
        self.runbook, self._confined = runbook, sandbox
        self._repository = None if runbook.settings.project == "own" else Repository.find(folder)
        if runbook.settings.project == "copy" and self._repository is None:
            raise InputError(
                f"{runbook.name} works on a copy of a project, and {folder} is not in a git repository. "
                "Run this in one, or put `project: own` in its front matter."
            )
        self._tree = working_tree(self._repository) if self._repository else None
        blocks = (block for step in runbook.steps for block in (step.command, step.withheld, step.check, step.set_up))
        self._scripts = "\n".join(filter(None, (*blocks, runbook.set_up)))

    @contextlib.contextmanager
    def open(self) -> Iterator[Place]:
        with contextlib.ExitStack() as stack:
            private = stack.enter_context(_private_folder())
            place = self._copy(private, stack) if self._repository else self._empty(private)
            (home := private / "home").mkdir()
            (home / ".gitconfig").write_text(_GIT_SETTINGS)
            (home / "tmp").mkdir()
            (store := home / "store").mkdir()
            if self._repository and (store_folder(self._repository) / DATABASE).exists():
                snapshot(store_folder(self._repository), store)
            if (done := capture(["/bin/sh", "-c", _FIRST_COMMIT], cwd=place.root, env=PLAIN_GIT)).returncode:
                raise GitError(f"A scratch project could not be made: {done.stderr.decode(errors='replace').strip()}")
            assert place.sandbox
            sandbox = replace(
                place.sandbox,
                writable=(*place.sandbox.writable, home),
                readable=(*place.sandbox.readable, place.given, *installation.installed_files()),
                output=Sandbox().output,
                confined=self._confined,
            )
            env = {name: value for name, value in place.env.items() if not name.startswith("XDG_")}
            env |= {"HOME": str(home), "TMPDIR": str(home / "tmp"), "HMAS_HOME": str(store)}
            yield replace(place, sandbox=sandbox, env=OFFLINE | env)

    def _empty(self, private: Path) -> Place:
        (root := private / "project").mkdir()
        env = toolchains.without_secrets(dict(os.environ)) | {"PYTHONDONTWRITEBYTECODE": "1"}
        tools = toolchains.tools_for(self._scripts, env["PATH"], not_under=())
        sandbox = Sandbox(writable=(root,), readable=(*tools, *toolchains.caches()))
        return Place(root, private / "given", env, self.runbook.settings.timeout, sandbox)

    def _copy(self, private: Path, stack: contextlib.ExitStack) -> Place:
        """With the project's dependencies, as a suite has them."""
        assert self._repository and self._tree is not None
        checkout, timeout = (
            Checkout(self._repository, self._tree, sandboxed=self._confined),
            self.runbook.settings.timeout,
        )
        workspace = stack.enter_context(
            open_workspace(checkout, self._tree, "", SuiteSettings(), lock=None, timeout=timeout)
        )
        walls = workspace.confinement
        sandbox = walls.sandbox_for(self._scripts, workspace.env["PATH"]) if walls else Sandbox()
        return Place(workspace.cwd, private / "given", workspace.env, timeout, sandbox)


@contextlib.contextmanager
def real_place(runbook: Runbook, folder: Path) -> Iterator[Place]:
    repository = Repository.find(folder)
    with _private_folder() as private:
        env = {"PATH": os.defpath, **os.environ}
        yield Place(repository.root if repository else folder, private / "given", env, runbook.settings.timeout)


@contextlib.contextmanager
def _private_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hmas-", ignore_cleanup_errors=True) as folder:
        (programs := Path(folder, "given/bin")).mkdir(parents=True)
        installation.write_launcher(programs)
        yield Path(folder).resolve()
