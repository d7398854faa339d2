"""A project's make targets and npm scripts, each followed down to the commands that it runs."""

import fnmatch
import itertools
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from hmas.harness.git.tree import Tree
from hmas.harness.suites.layout import document, folders_with, is_under, join, outwards
from hmas.harness.suites.recipes import makefile
from hmas.harness.suites.recipes.makefile import Makefile, UnreadableError
from hmas.harness.suites.recipes.shell import Step, split_line, unquote

_MANAGERS = {"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm"}
_FOLDER_OPTIONS = frozenset({"--prefix", "-C", "--dir", "--cwd", "--directory"})
_PACKAGE_OPTIONS = frozenset({"--workspace", "-w", "--filter", "-F", "workspace"})
_EVERY_PACKAGE = frozenset({"--workspaces", "-ws", "-r", "--recursive", "workspaces", "foreach", "turbo", "lerna"})
_INSTALLS = re.compile(
    r"(?:pip3?|uv pip|poetry|pdm|pipenv|npm|pnpm|yarn|go|cargo|pre-commit) (?:-\S+ )*(?:install|i|ci|add)(?: .*)?"
    r"|(?:uv (?:sync|venv|lock)|venv|virtualenv|go mod (?:download|tidy)|cargo fetch|rustup)(?: .*)?"
    r"|yarn(?: --\S+)*|(?:\.|source) \S*/activate"
)
_ENVIRONMENT = re.compile(
    r"(?:^|/)(?:\.?v?env|node_modules)(?:/|$)|^(?:install(?:[-_].*)?|dev|develop|deps|sync|bootstrap|requirements)$"
)
_DEEPEST = 8
_MOST_CALLS = 2000
_MOST_STEPS = 100


class _TangledError(Exception):
    """Recipes that each call several others have more paths through them than can be followed."""


@dataclass(frozen=True)
class Recipe:
    """A make target or an npm script."""

    tool: str
    name: str
    folder: str

    @property
    def command(self) -> str:
        return self.spellings[0]

    @property
    def spellings(self) -> tuple[str, ...]:
        if self.tool == "make":
            return (f"make {self.name}", *([f"make -C {self.folder} {self.name}"] if self.folder else []))
        forms = (f"{self.tool} {self.name}", f"{self.tool} run {self.name}")
        return forms[1:] if self.tool == "npm" and self.name != "test" else forms


class RecipeBook:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._calls = 0
        self._makefiles = {
            folder: Makefile(tree, next(path for name in makefile.NAMES if (path := join(folder, name)) in tree))
            for folder in folders_with(tree, "|".join(makefile.NAMES))
        }
        self._packages = {
            folder: document(tree, join(folder, "package.json")) for folder in folders_with(tree, r"package\.json")
        }

    def __iter__(self) -> Iterator[Recipe]:
        for folder, file in self._makefiles.items():
            named = (target for target in file.rules if re.fullmatch(r"\w[\w:-]*", target))
            yield from (Recipe("make", target, folder) for target in named if file.is_phony(target))
        for folder in self._packages:
            yield from (Recipe(self._manager(folder), name, folder) for name in self._scripts(folder))

    def steps(self, recipe: Recipe) -> list[Step]:
        """Its commands in order, without those that only print or install dependencies."""
        caller, self._calls = Step("", recipe.folder), 0
        file = self._makefiles[recipe.folder] if recipe.tool == "make" else None
        try:
            found = (
                self._target(file, recipe.name, caller, {})
                if file
                else self._script(recipe.folder, recipe.name, caller)
            )
            # Each step is later held against every other.
            if len(steps := list(itertools.islice(found, _MOST_STEPS + 1))) > _MOST_STEPS:
                raise _TangledError
            return steps
        except _TangledError:
            command, path = recipe.command, file.path if file else None
            return [Step(command, recipe.folder, words=tuple(command.split()), via=(command,), makefile=path)]

    def steps_of(self, line: str) -> list[Step]:
        """The same for a command line at the root, which may call recipes."""
        self._calls = 0
        try:
            return list(self._line(line, Step("")))
        except _TangledError:
            return split_line(line, "")

    def _may_follow(self, caller: Step) -> bool:
        self._calls += 1
        if self._calls > _MOST_CALLS:
            raise _TangledError
        return len(caller.via) <= _DEEPEST

    def _line(self, line: str, caller: Step) -> Iterator[Step]:
        for step in (replace(step, via=caller.via) for step in split_line(line, caller.folder, caller.env)):
            if step.program == "make":
                yield from self._make_call(step)
            elif (called := self._script_call(step)) is not None:
                yield from called
            elif not _is_idle(step):
                yield step

    def _target(self, file: Makefile, target: str, caller: Step, overrides: dict[str, str]) -> Iterator[Step]:
        if not self._may_follow(caller):
            return
        here = Step("", file.folder, caller.env, via=(*caller.via, f"make {target}"))
        try:
            needed, lines = file.prerequisites(target), file.recipe(target, overrides)
            env = tuple(dict.fromkeys((*caller.env, *file.environment(target, overrides))))
        except UnreadableError:
            yield replace(here, text=f"make {target}", words=("make", target), makefile=file.path)
            return
        for name in needed:
            if _ENVIRONMENT.search(name) or f"make {name}" in here.via:
                continue
            if file.is_phony(name):
                yield from self._target(file, name, here, file.rules[target].variables | overrides)
            elif not self._needs_no_making(file, name):
                # How a file is built is part of the work, so that is left to the Makefile being judged.
                yield replace(here, text=f"make {name}", words=("make", name), via=(*here.via, "make build"))
        for line in lines:
            yield from self._line(line, replace(here, env=env))

    def _needs_no_making(self, file: Makefile, name: str) -> bool:
        if name not in file.rules:
            return join(file.folder, name) in self._tree
        return bool(re.search(r"\b(?:install|sync|npm ci|venv)\b", " ".join(file.rules[name].recipe)))

    def _make_call(self, step: Step) -> Iterator[Step]:
        folder, targets, overrides = step.folder, [], {}
        words = iter(map(unquote, step.arguments))
        for word in words:
            if word in _FOLDER_OPTIONS:
                folder = join(folder, next(words, ""))
            elif re.match(r"\w+=", word):
                overrides[word.partition("=")[0]] = word.partition("=")[2].replace("$", "$$")
            elif not word.startswith("-"):
                targets.append(word)
        file = self._makefiles.get(folder)
        if file and targets and all(map(file.is_phony, targets)):
            for target in targets:
                yield from self._target(file, target, step, overrides)
        else:
            yield step

    def _script(self, folder: str, name: str, caller: Step, extra: str = "") -> Iterator[Step]:
        if not self._may_follow(caller):
            return
        scripts, manager = self._scripts(folder), self._manager(folder)
        via = (*caller.via, Recipe(manager, name, folder).command)
        for stage in (f"pre{name}", name, f"post{name}"):
            if stage in scripts and "no test specified" not in scripts[stage]:
                line = f"{scripts[stage]} {extra}" if stage == name else scripts[stage]
                yield from self._line(line, Step("", folder, caller.env, via=via))

    def _script_call(self, step: Step) -> list[Step] | None:
        """The steps of the scripts that this command calls; None if it is not such a call."""
        if step.program in {"run-s", "run-p", "npm-run-all"}:
            patterns = [unquote(word) for word in step.arguments]
            names = [name for pattern in patterns for name in fnmatch.filter(self._scripts(step.folder), pattern)]
            return [inner for name in names for inner in self._script(step.folder, name, step)]
        if step.program not in {"npm", "pnpm", "yarn", "turbo", "lerna"} or _is_idle(step):
            return None
        folders, name, extra = self._read_script_call(step)
        if having := [folder for folder in folders if name in self._scripts(folder)]:
            return [inner for folder in having for inner in self._script(folder, name, step, " ".join(extra))]
        if step.program in {"pnpm", "yarn"} and step.arguments[:1] in {("jest",), ("vitest",)}:
            return [replace(step, words=step.arguments)]
        return None

    def _read_script_call(self, step: Step) -> tuple[list[str], str, list[str]]:
        folder, name, wanted = step.folder, "", []
        extra: list[str] = []
        every = step.program in _EVERY_PACKAGE
        words = iter(step.arguments)
        for word in words:
            option, _, value = unquote(word).partition("=")
            if word == "--":
                extra += words
            elif name and step.program in {"pnpm", "yarn"}:
                extra.append(word)
            elif option in _FOLDER_OPTIONS:
                folder = join(folder, value or unquote(next(words, "")))
            elif option in _PACKAGE_OPTIONS:
                wanted.append(value or unquote(next(words, "")))
            elif option in _EVERY_PACKAGE:
                every = True
            elif name and not word.startswith("-"):
                extra.append(word)
            elif not word.startswith("-") and word not in {"run", "run-script"}:
                name = "test" if word == "t" else unquote(word)
        if not every and not wanted:
            return [next((outer for outer in outwards(folder) if outer in self._packages), folder)], name, extra
        members = [member for member in self._packages if member != folder and is_under(member, folder)]
        return [member for member in members if not wanted or self._is_among(member, wanted, folder)], name, extra

    def _is_among(self, member: str, patterns: list[str], root: str) -> bool:
        name = str(self._packages[member].get("name"))
        return any(fnmatch.fnmatch(name, each) or fnmatch.fnmatch(member, join(root, each)) for each in patterns)

    def _scripts(self, folder: str) -> dict[str, str]:
        scripts = self._packages.get(folder, {}).get("scripts")
        entries = scripts.items() if isinstance(scripts, dict) else ()
        return {name: line for name, line in entries if isinstance(line, str) and shlex.quote(name) == name}

    def _manager(self, folder: str) -> str:
        locks = ((join(outer, name), manager) for outer in outwards(folder) for name, manager in _MANAGERS.items())
        return next((manager for path, manager in locks if path in self._tree), "npm")


def _is_idle(step: Step) -> bool:
    prints = step.program in {"echo", "printf", "true", ":"} and ">" not in step.text
    return prints or bool(_INSTALLS.fullmatch(" ".join((step.program, *step.arguments))))
