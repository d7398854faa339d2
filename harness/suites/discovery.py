"""Find a project's test suites, without running any of its code."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from hmas.harness.git.tree import Tree
from hmas.harness.suites.layout import holds, is_under, join, suite_name
from hmas.harness.suites.model import Suite
from hmas.harness.suites.recipes import roles
from hmas.harness.suites.recipes.book import Recipe, RecipeBook
from hmas.harness.suites.recipes.shell import Step, read_command, script, split_line, unquote, without
from hmas.harness.suites.runner import runners
from hmas.harness.suites.settings import SuiteSettings

_JAVASCRIPT = frozenset({"node", "jest", "vitest"})
_PYTHON = frozenset({"pytest", "unittest"})
COSMETIC = r"-[qvsx]+|-r\w+|--(?:quiet|verbose|cov\S*|tb=\S+|color\S*|durations=\S+|offline|locked)|discover|run|\./?"


def find_suites(tree: Tree, *, settings: Mapping[str, SuiteSettings] | None = None) -> list[Suite]:
    """The configured suites, those that the project's test recipes run, then those that convention implies."""
    settings = settings or {}
    book = RecipeBook(tree)
    recipes = {recipe: list(_suites_of(book.steps(recipe), tree)) for recipe in book}
    detected: list[Suite] = []
    for recipe in _test_recipes(recipes):
        earlier = [] if recipe.name in {"test", "tests"} else list(detected)
        for suite in recipes[recipe]:
            if all(_identity(suite) != _identity(other) for other in detected):
                detected += [] if any(_overlap(suite, other, tree) for other in earlier) else [suite]
    implied = [suite for runner in runners().values() for suite in runner.find(tree)]
    detected += [suite for suite in implied if not any(_displaces(own, suite, tree) for own in detected)]

    configured = [_configured(name, own, tree) for name, own in settings.items() if own.command]
    replaced = {_identity(suite) for suite in configured}
    others = [
        suite
        for suite in _named_apart(detected)
        if _identity(suite) not in replaced and not settings.get(suite.name, SuiteSettings()).command
    ]
    suites = [suite for suite in (*configured, *others) if settings.get(suite.name, SuiteSettings()).enabled]
    return [replace(suite, aliases=_aliases(suite, recipes)) for suite in suites]


def _test_recipes(recipes: Mapping[Recipe, list[Suite]]) -> list[Recipe]:
    """`test` comes first, so that `test-fast` is seen to be a part of it. `check` is GNU's name for it."""
    tests = [recipe for recipe in recipes if roles.is_test_name(recipe.name)]
    served = {recipe.folder for recipe in tests}
    tests += [
        recipe
        for recipe, suites in recipes.items()
        if recipe.name == "check"
        and recipe.folder not in served
        and any(suite.runner != "command" or re.search("test|spec", suite.command) for suite in suites)
    ]
    return sorted(tests, key=lambda recipe: recipe.name not in {"test", "tests"})


def _suites_of(steps: list[Step], tree: Tree) -> Iterator[Suite]:
    steps = [step for step in steps if not roles.is_aside(step)]
    native = {step: name for step in steps if (name := _adopter(step, tree))}
    preparation: dict[Step, list[Step]] = {}
    for index, step in reversed(list(enumerate(steps))):
        served = [
            later
            for later in steps[index + 1 :]
            if step not in native and later in preparation
            if roles.prepares(step, later, later_is_native=later in native)
        ]
        for later in served:
            preparation[later].insert(0, step)
        if not served:
            preparation[step] = []
    others: dict[tuple[str, ...], list[Step]] = {}
    for step in (step for step in steps if step in preparation):
        if step in native:
            yield _native(native[step], step, preparation[step])
        else:
            others.setdefault((*step.via, step.folder if step.via[-1][:4] != "make" else ""), []).append(step)
    for group in others.values():
        if not all(map(roles.is_housekeeping, group)):
            yield _scripted(group, preparation[group[0]])


def _adopter(step: Step, tree: Tree) -> str | None:
    return next((name for name, runner in runners().items() if step.words and runner.adopts(step, tree)), None)


def _native(runner: str, step: Step, preparation: list[Step]) -> Suite:
    words = step.words
    if runner in _JAVASCRIPT and "/" not in words[0] and step.program != "node":
        words = ("npx", *words)
    elif step.text.startswith(("uv run", "poetry run", "pdm run", "pipenv run")) and not re.search("[>|]", step.text):
        words = (step.text,)
    name = suite_name("npm" if runner in _JAVASCRIPT else runner, step.folder)
    options = _remembered([step], preparation, step.folder)
    return Suite(name, runner, " ".join((*step.env, *words)), step.folder, options=options)


def _scripted(steps: list[Step], preparation: list[Step]) -> Suite:
    folder, origin = steps[0].folder, steps[0].via[-1].split()
    stem = suite_name("make" if origin[0] == "make" else "npm", folder)
    name = stem if origin[0] != "make" and origin[-1] == "test" else f"{stem}:{origin[-1]}"
    return Suite(name, "command", script(steps, folder), folder, options=_remembered(steps, preparation, folder))


def _remembered(steps: list[Step], preparation: list[Step], folder: str) -> dict[str, str]:
    options = {
        "origin": "".join(steps[0].via[-1:]),
        "prepare": script(preparation, folder),
        "makefile": next((step.makefile for step in (*steps, *preparation) if step.makefile), ""),
    }
    return {name: value for name, value in options.items() if value}


def _configured(name: str, settings: SuiteSettings, tree: Tree) -> Suite:
    command, folder = settings.command or "", join("", settings.folder)
    if settings.junit:
        return Suite(name, "command", command, folder, options={"junit": settings.junit})
    steps = split_line(command, folder)
    if len(steps) == 1 and (runner := _adopter(steps[0], tree)):
        return replace(_native(runner, steps[0], []), name=name)
    return Suite(name, "command", command, folder)


def _identity(suite: Suite) -> tuple[object, ...]:
    """Equal for commands that run the same tests."""
    if suite.runner == "command":
        return suite.runner, suite.folder, suite.command
    arguments = without(read_command(suite.command, suite.folder).arguments, COSMETIC)
    return suite.runner, suite.folder, *(unquote(word).rstrip("/") for word in arguments)


def named_paths(suite: Suite, tree: Tree) -> list[str]:
    """The files, folders and globs that a suite's command names."""
    words = without(read_command(suite.command, suite.folder).arguments, "-.*", valued="--ignore|--deselect|-t|--cov")
    paths = (join(suite.folder, unquote(word).partition("::")[0].removesuffix("...")) for word in words)
    return [path for path in paths if holds(tree, path)]


def _overlap(suite: Suite, other: Suite, tree: Tree) -> bool:
    if suite.runner == "command" or (suite.runner, suite.folder) != (other.runner, other.folder):
        return False
    ours, theirs = (named_paths(each, tree) or [each.folder] for each in (suite, other))
    return any(holds([a], b) or holds([b], a) for a in ours for b in theirs)


def _displaces(own: Suite, implied: Suite, tree: Tree) -> bool:
    """Whether the project's own command makes a conventional one needless."""
    if own.runner == "command":
        runs_python = re.search(r"\bpython[\d.]* \S*test\S*\.py|test\S*\.py.*\bpython", own.command)
        return bool("guessed" in implied.options and runs_python and is_under(implied.folder, own.folder))
    if own.runner != implied.runner and not {own.runner, implied.runner} <= _PYTHON:
        return False
    if own.folder == implied.folder or any(is_under(path, implied.folder) for path in named_paths(own, tree)):
        return is_under(implied.folder, own.folder)
    return own.runner in _PYTHON and own.folder in {join(implied.folder, name) for name in ("src", "test", "tests")}


def _named_apart(suites: list[Suite]) -> Iterator[Suite]:
    taken: set[str] = set()
    for suite in suites:
        origin = suite.options.get("origin", "").rpartition(" ")[2]
        numbered = (f"{suite.name}:{number}" for number in range(2, len(suites) + 2))
        name = next(name for name in (suite.name, f"{suite.name}:{origin or 2}", *numbered) if name not in taken)
        taken.add(name)
        yield replace(suite, name=name)


def _aliases(suite: Suite, recipes: Mapping[Recipe, list[Suite]]) -> tuple[str, ...]:
    identity = _identity(suite)
    running = (recipe for recipe, suites in recipes.items() if identity in map(_identity, suites))
    return tuple(dict.fromkeys(spelling for recipe in running for spelling in recipe.spellings))
