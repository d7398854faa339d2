"""Which commands judge a change that edits them: the base's, with the few exceptions that cannot hide a failure."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from hmas.harness.git.change import Change
from hmas.harness.git.tree import Tree
from hmas.harness.suites.discovery import COSMETIC, find_suites, named_paths
from hmas.harness.suites.layout import holds, join
from hmas.harness.suites.model import Check, Suite
from hmas.harness.suites.recipes.shell import unquote
from hmas.harness.suites.settings import SuiteSettings


@dataclass
class Lineup:
    suites: list[Suite]
    notes: list[str] = field(default_factory=list)
    overruled: set[str] = field(default_factory=set)
    """The suites whose command the change narrows, to no effect here."""
    widened: set[str] = field(default_factory=set)
    """The suites whose new command runs all that the old one did, and more."""
    successors: dict[str, Suite] = field(default_factory=dict)
    """By name, the new form of a suite that only lists other files, or whose files are all gone."""
    named: dict[str, list[str]] = field(default_factory=dict)
    """By name, the files and folders in the base's command."""

    def form_for(self, suite: Suite, tree: Tree) -> Suite:
        """The command that fits `tree`: a list of files has to follow their renaming, and may grow."""
        new = self.successors.get(suite.name)
        if new and suite.name in self.widened:
            return new
        return new if new and (_follows_files(suite, new, tree) or _all_gone(self.named[suite.name], tree)) else suite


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
            continue
        named = lineup.named[new.name] = [path for path in named_paths(former, change.before) if path != former.folder]
        # Naming a file widens a runner's command that already names some, and narrows one that names none.
        if (named or former.runner == "command") and _follows_files(former, new, change.after):
            lineup.successors[new.name] = new
        elif named and _widens(former, new, named, change.after):
            lineup.successors[new.name] = new
            lineup.widened.add(new.name)
            lineup.notes.append(f"The change widens the command of {new.name}; `{new.command}` was used.")
        elif _all_gone(named, change.after):
            lineup.successors[new.name] = new
            lineup.notes.append(f"The files that `{former.command}` ran are gone; `{new.command}` was used.")
        else:
            lineup.overruled.update([new.name] if _narrows(former, new) else [])
            lineup.notes.append(f"The change alters the command of {new.name}; the base's `{former.command}` was used.")
            if new.runner != former.runner or (new.runner == "command" and _words(new) - _words(former)):
                lineup.suites.append(replace(new, name=f"{new.name}:new"))
    known = {suite.name for suite in lineup.suites}
    unknown = (name for name, own in settings.items() if own.enabled and name not in known)
    lineup.notes += (f"[suites.{name}] has no command, and no suite of that name was found." for name in unknown)
    return lineup


def _widens(old: Suite, new: Suite, old_paths: list[str], tree: Tree) -> bool:
    """True if only the paths differ, and the new ones hold the old ones or leave the choice to the runner."""
    if old.runner == "command" or (old.runner, old.folder) != (new.runner, new.folder):
        return False
    only_paths_differ = all(holds(tree, join(old.folder, word)) for word in _words(old) ^ _words(new))
    new_paths = named_paths(new, tree) or [new.folder]
    return only_paths_differ and all(any(holds([path], wider) for wider in new_paths) for path in old_paths)


def _narrows(old: Suite, new: Suite) -> bool:
    """False if it only gained or lost options about what is printed."""
    return not all(re.fullmatch(COSMETIC, word) for word in _words(old) ^ _words(new))


def _all_gone(paths: list[str], tree: Tree) -> bool:
    return bool(paths) and not any(holds(tree, path) for path in paths)


def _follows_files(old: Suite, new: Suite, tree: Tree) -> bool:
    dropped, added = _words(old) - _words(new), _words(new) - _words(old)
    if (old.runner, old.folder) != (new.runner, new.folder) or not all(holds(tree, join(old.folder, w)) for w in added):
        return False
    paths = [word for word in dropped if re.fullmatch(r"[\w.*][\w./*-]*", word) and re.search(r"[./]|test", word)]
    return len(paths) == len(dropped) and not any(holds(tree, join(old.folder, path)) for path in paths)


def check_follows_files(old: Check, new: Check, change: Change) -> bool:
    """Whether the new form differs only by naming files in place of some that the change took away."""
    was, now = (
        {join(old.folder, unquote(word)) for word in each.options.get("script", "").split()} for each in (old, new)
    )
    gone = {path for path in was - now if path in change.before and path not in change.after}
    return bool(gone) and gone == was - now and all(path in change.after for path in now - was)


def _text(suite: Suite) -> str:
    return f"{suite.options.get('prepare', '')} {suite.command}"


def _words(suite: Suite) -> set[str]:
    return {unquote(word) for word in _text(suite).split() if word != "&&"}
