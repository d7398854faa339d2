"""One run's private world: a fresh snapshot, the dependencies lent to it, and its environment."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from hmas.harness.folders import cache_folder, label
from hmas.harness.git.snapshot import Snapshot
from hmas.harness.git.tree import Tree
from hmas.harness.locks import first_free
from hmas.harness.process import Finished, project_environment, supervise
from hmas.harness.suites.environment.cargo import leased_target
from hmas.harness.suites.environment.checkout import Checkout
from hmas.harness.suites.environment.leases import leased
from hmas.harness.suites.environment.node import lent_modules
from hmas.harness.suites.environment.python import make_overlay
from hmas.harness.suites.layout import document, folders_with, join, outwards
from hmas.harness.suites.recipes.shell import Step
from hmas.harness.suites.runners.cargo import workspace_roots
from hmas.harness.suites.settings import SuiteSettings
from hmas.harness.text import without_colours

if TYPE_CHECKING:
    from hmas.harness.suites.environment.confinement import Confinement

_SETTINGS = {
    "NO_COLOR": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "CARGO_TERM_COLOR": "never",
    "CARGO_TERM_QUIET": "false",
    "CARGO_INCREMENTAL": "0",
    "npm_config_update_notifier": "false",
    "pnpm_config_verify_deps_before_run": "false",
}
# A suite's `setup` is the user's own request to fetch and install, so it runs without these.
OFFLINE = {
    "UV_NO_SYNC": "1",
    "UV_OFFLINE": "1",
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "npm_config_offline": "true",
    "COREPACK_ENABLE_NETWORK": "0",
}
# These would tie the run to whatever called us: an outer make or test run, or the user's own folders.
_DROPPED = re.compile(
    r"MAKE(?:FLAGS|LEVEL)|MFLAGS|NODE_TEST_CONTEXT|PYTEST_(?:CURRENT_TEST|XDIST_\w+)|FORCE_COLOR|PY_COLORS|OLDPWD"
    r"|INIT_CWD|npm_config_local_prefix|UV_PROJECT|UV_PYTHON|CARGO_(?:BUILD_)?TARGET_DIR|CARGO_BUILD_BUILD_DIR"
)
_LEAST_ROOM = 64 * 1024


@dataclass(frozen=True)
class Workspace:
    snapshot: Snapshot
    folder: str
    scratch: Path
    """For a runner's own files, outside the snapshot."""
    env: Mapping[str, str]
    timeout: float
    confinement: "Confinement | None" = None

    @property
    def tree(self) -> Tree:
        return self.snapshot.tree

    @property
    def cwd(self) -> Path:
        return self.snapshot.root / self.folder

    def run(self, step: Step, words: Sequence[str], *, env: Mapping[str, str] | None = None) -> Finished:
        """Run `words`, which a shell will read, with the variables that `step` sets."""
        return self.shell("".join(f"export {setting}; " for setting in step.env) + " ".join(words), env=env)

    def shell(self, script: str, *, env: Mapping[str, str] | None = None, online: bool = False) -> Finished:
        environment = {**({} if online else OFFLINE), **self.env, **(env or {})}
        # The environment that a recipe names may never have been made; the one lent to the snapshot is on PATH.
        script = re.sub(r"(?<![^\s(])(?:\./|\$\{PWD\}/)?\.?venv/bin/(?!activate)", "", script)
        shell = shutil.which("bash") or "/bin/sh"
        if self.confinement:
            finished = self.confinement.run(shell, script, cwd=self.cwd, env=environment, timeout=self.timeout)
        else:
            finished = supervise([shell, "-c", script], cwd=self.cwd, env=environment, timeout=self.timeout)
        problem = finished.problem or _full_disk(self.scratch.parent.parent) or _full_disk(Path(tempfile.gettempdir()))
        return Finished(
            None if problem else finished.exit_status, self.tidy(finished.output), finished.seconds, problem
        )

    def tidy(self, text: str) -> str:
        """Text without colour, and with paths from the root, so that it reads the same from every snapshot."""
        root = str(self.snapshot.root)
        return without_colours(text).replace(f"file://{root}/", "").replace(f"{root}/", "").replace(root, ".")


def _full_disk(folder: Path) -> str | None:
    """A command's output and results go to files, so on a full disk it seems to crash without a word."""
    usage = shutil.disk_usage(folder)
    return f"the disk that holds {folder} is full" if usage.total and usage.free < _LEAST_ROOM else None


@contextlib.contextmanager
def open_workspace(
    checkout: Checkout, tree: Tree, folder: str, settings: SuiteSettings, *, lock: str | None, timeout: float
) -> Iterator[Workspace]:
    """Raises OSError if it cannot be made, or a lock does not come free."""
    repository = checkout.repository
    with contextlib.ExitStack() as stack:
        if lock:
            file = cache_folder("locks") / label(repository.common_dir, lock)
            stack.enter_context(first_free([file], timeout=timeout, what=f"the lock {lock!r}"))
        crates = workspace_roots(tree)
        # What sandboxed code has written must never be run outside.
        cargo, node = ("sandboxed-cargo", "sandboxed-node") if checkout.sandboxed else ("cargo", "node")
        target = stack.enter_context(leased_target(repository, timeout=timeout, purpose=cargo)) if crates else None
        kept = stack.enter_context(leased(node, repository, timeout=timeout)) if checkout.node_modules else None
        private = stack.enter_context(_private_folder(kept))
        scratch = private / "scratch"
        scratch.mkdir()
        snapshot = Snapshot(repository, tree, private / "tree" / (repository.root.name or "project"))
        (snapshot.root / folder).mkdir(parents=True, exist_ok=True)
        for place, source in _extras(checkout, snapshot, settings).items():
            snapshot.copy_in(source if source.is_dir() else source.resolve(), snapshot.root / place)
        if kept:
            stack.enter_context(lent_modules(snapshot, checkout.node_modules, kept))

        env = (
            _inherited(snapshot, sandboxed=checkout.sandboxed) | _SETTINGS | {"NUMBA_CACHE_DIR": str(scratch / "numba")}
        )
        env |= _python(checkout, snapshot, folder, scratch) | _npm(tree, folder)
        programs = [snapshot.root / outer / "node_modules/.bin" for outer in outwards(folder)]
        programs += [Path(env["VIRTUAL_ENV"], "bin")] if "VIRTUAL_ENV" in env else []
        env["PATH"] = os.pathsep.join((*map(str, filter(Path.is_dir, programs)), env.get("PATH", os.defpath)))
        if target:
            env["CARGO_TARGET_DIR"] = str(target)
            for link in filter(snapshot.is_free, (snapshot.root / crate / "target" for crate in crates)):
                link.symlink_to(target)
        workspace = Workspace(snapshot, folder, scratch, env | settings.env, timeout)
        yield stack.enter_context(_confined(workspace, checkout, target)) if checkout.sandboxed else workspace


@contextlib.contextmanager
def _confined(workspace: Workspace, checkout: Checkout, target: Path | None) -> Iterator[Workspace]:
    from hmas.harness.suites.environment.confinement import Confinement

    has_go = folders_with(workspace.tree, r"go\.mod")
    lease = leased("sandboxed-go", checkout.repository, timeout=workspace.timeout)
    with lease if has_go else contextlib.nullcontext() as go:
        kept, python = tuple(filter(None, (target, go))), checkout.interpreter(workspace.folder)
        env = {**({"GOCACHE": str(go)} if go else {}), **workspace.env}
        yield replace(workspace, env=env, confinement=Confinement(workspace.snapshot, workspace.scratch, kept, python))


def _extras(checkout: Checkout, snapshot: Snapshot, settings: SuiteSettings) -> dict[str, Path]:
    extras = checkout.extras(settings.copy)
    if not checkout.sandboxed:
        return extras
    from hmas.harness.suites.environment.confinement import harmless_extras

    return harmless_extras(extras, snapshot)


@contextlib.contextmanager
def _private_folder(parent: Path | None) -> Iterator[Path]:
    for left_by_a_killed_run in parent.glob("hmas-*") if parent else ():
        shutil.rmtree(left_by_a_killed_run, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="hmas-", dir=parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


def _inherited(snapshot: Snapshot, *, sandboxed: bool) -> dict[str, str]:
    env = {name: value for name, value in project_environment().items() if not _DROPPED.fullmatch(name)}
    if sandboxed:
        from hmas.harness.suites.environment.toolchains import without_secrets

        env = without_secrets(env)
    for name in env.keys() & {"PATH", "PYTHONPATH", "NODE_PATH", "MYPYPATH"}:
        entries = []
        for entry in env[name].split(os.pathsep):
            own = snapshot.counterpart(Path(entry))
            entries.append(str(own) if own and (own.exists() or name != "PATH") else entry)
        env[name] = os.pathsep.join(entries)
    return env


def _python(checkout: Checkout, snapshot: Snapshot, folder: str, scratch: Path) -> dict[str, str]:
    interpreter = checkout.interpreter(folder)
    if interpreter is None:
        return {}
    usual = snapshot.counterpart(interpreter.venv) if interpreter.venv else None
    overlay = usual if usual and snapshot.is_free(usual) else scratch / "venv"
    make_overlay(interpreter, snapshot, overlay, project=snapshot.root / folder)
    return {"VIRTUAL_ENV": str(overlay), "UV_PROJECT_ENVIRONMENT": str(overlay)}


def _npm(tree: Tree, folder: str) -> dict[str, str]:
    """What npm would have told a script."""
    package = document(tree, join(folder, "package.json"))
    return {f"npm_package_{key}": str(package[key]) for key in ("name", "version") if key in package}
