"""Which commands judge a change that edits them: the base's, with the few exceptions that cannot hide a failure."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from hmas.harness.git.change import Change
from hmas.harness.git.tree import Tree
from hmas.harness.suites.discovery import find_suites, named_paths
from hmas.harness.suites.layout import holds, join
from hmas.harness.suites.model import Suite
from hmas.harness.suites.recipes.shell import unquote
from hmas.harness.suites.settings import SuiteSettings


@dataclass
class Lineup:
    suites: list[Suite]
    notes: list[str] = field(default_factory=list)
    successors: dict[str, Suite] = field(default_factory=dict)
    """By name, the new form of a suite whose command differs only in which files it lists."""

    def form_for(self, suite: Suite, tree: Tree) -> Suite:
        """The command that fits `tree`: a list of files has to follow their renaming, and may grow."""
        successor = self.successors.get(suite.name)
        return successor if successor and _follows_files(suite, successor, tree) else suite


def line_up(change: Change, settings: Mapping[str, SuiteSettings]) -> Lineup:
    old = {suite.name: suite for suite in find_suites(change.before, settings=settings)}
    lineup = Lineup(list(old.values()))
    for new in find_suites(change.after, settings=settings) if change.files else ():
        former = old.get(new.name)
        if any(_text(suite) == _text(new) and suite.folder == new.folder for suite in old.values()):
            continue
        # With no base's version to hold it to, a new suite runs by the new Makefile.
        new = replace(new, options={name: value for name, value in new.options.items() if name != "makefile"})
        if former is None:
            lineup.suites.append(new)
            lineup.notes.append(f"The base has no suite {new.name}; the change's `{new.command}` was used.")
        elif _lists_files(former, change.before) and _follows_files(former, new, change.after):
            lineup.successors[new.name] = new
        else:
            lineup.notes.append(f"The change alters the command of {new.name}; the base's `{former.command}` was used.")
            if new.runner == "command" and _words(new) - _words(former):
                lineup.suites.append(replace(new, name=f"{new.name}:new"))
    known = {suite.name for suite in lineup.suites}
    unknown = (name for name, own in settings.items() if own.enabled and name not in known)
    lineup.notes += (f"[suites.{name}] has no command, and no suite of that name was found." for name in unknown)
    return lineup


def _lists_files(suite: Suite, tree: Tree) -> bool:
    """Naming a file widens a command that already names some, and narrows one that names none."""
    return suite.runner == "command" or any(path != suite.folder for path in named_paths(suite, tree))


def _follows_files(old: Suite, new: Suite, tree: Tree) -> bool:
    dropped, added = _words(old) - _words(new), _words(new) - _words(old)
    if (old.runner, old.folder) != (new.runner, new.folder) or not all(holds(tree, join(old.folder, w)) for w in added):
        return False
    paths = [word for word in dropped if re.fullmatch(r"[\w.*][\w./*-]*", word) and re.search(r"[./]|test", word)]
    return len(paths) == len(dropped) and not any(holds(tree, join(old.folder, path)) for path in paths)


def _text(suite: Suite) -> str:
    return f"{suite.options.get('prepare', '')} {suite.command}"


def _words(suite: Suite) -> set[str]:
    return {unquote(word) for word in _text(suite).split() if word != "&&"}
