"""What one check is run on."""

import shlex
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING

from hmas.harness.git.tree import Tree
from hmas.harness.suites.causes import Causes
from hmas.harness.suites.settings import DEFAULT_TIMEOUT, SuiteSettings
from hmas.harness.text import MEGABYTE, wide_or_marked_encoding
from hmas.invariants.checks import Examples
from hmas.invariants.project import Project

if TYPE_CHECKING:
    from hmas.harness.suites.workspace import Workspace

_LARGEST_OUTPUT = 256 * MEGABYTE


@dataclass(frozen=True)
class Ran:
    """`problem` says why a command has no result that counts: it timed out, or a tool is missing."""

    exit_status: int | None
    stdout: str
    stderr: str
    problem: str | None = None

    @property
    def output(self) -> str:
        return "\n".join(part.rstrip("\n") for part in (self.stdout, self.stderr) if part.strip())


@dataclass(frozen=True, eq=False)
class Subject:
    """`tree` is the code: today's, a revision's, or either with a fault planted in it."""

    project: Project
    tree: Tree
    _: KW_ONLY
    timeout: float | None = None
    copy: tuple[str, ...] = ()
    examples: Examples = field(default_factory=dict)
    planted_sql: str | None = None
    is_trusted: bool = True
    """False for what an agent supplied. `run` then uses the sandbox, and nothing outside the project may be read."""

    def run(self, command: str, *, reading: str | None = None) -> Ran:
        """Run a shell command in a fresh snapshot. `reading` is a file that it writes, to stand for its stdout."""
        with self.workspace(SuiteSettings(copy=self.copy), timeout=self.timeout or DEFAULT_TIMEOUT) as workspace:
            stdout = workspace.scratch / "stdout"
            result = workspace.cwd / reading if reading else stdout
            if reading and workspace.snapshot.root in result.resolve().parents:
                result.unlink(missing_ok=True)
            finished = workspace.shell(command if reading else f"exec >{shlex.quote(str(stdout))}; {command}")
            size = result.stat().st_size if result.is_file() else 0
            content = result.read_bytes() if 0 < size <= _LARGEST_OUTPUT else b""
            text = content.decode(wide_or_marked_encoding(content) or "utf-8", errors="replace")
            # `! tool` and `tool | wc -l` exit 0 where there is no tool.
            problem = finished.problem or self.causes().missing_tool(finished.output)
            if size > _LARGEST_OUTPUT:
                problem = f"it wrote more than {_LARGEST_OUTPUT // MEGABYTE} MB"
            return Ran(finished.exit_status, workspace.tidy(text), finished.output, problem)

    def workspace(
        self, settings: SuiteSettings, *, timeout: float, folder: str = "", lock: str | None = None
    ) -> "AbstractContextManager[Workspace]":
        from hmas.harness.suites.workspace import open_workspace

        if self.project.without_models:
            settings = replace(settings, env={**settings.env, "HMAS_NO_MODELS": "1"})
        return open_workspace(self.project.checkout, self.tree, folder, settings, lock=lock, timeout=timeout)

    def causes(self, folder: str = "") -> Causes:
        change = self.project.change
        return Causes((self.tree, change.before, change.after), self.project.checkout.ignored, folder)
