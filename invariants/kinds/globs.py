"""How one list of globs stands to another."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from hmas.harness.git.tree import Tree
from hmas.harness.globs import any_matches, matching, plain_glob
from hmas.harness.text import listing
from hmas.invariants.checks import Comparison, Relation


def compare_globs(old: Sequence[str], new: Sequence[str], before: Tree, after: Tree) -> Comparison:
    """By the files that there are, and by samples of those that there could be."""
    if old == new:
        return Comparison(Relation.AS_TIGHT)
    if lost := matching(old, after) - matching(new, after):
        return Comparison(Relation.LOOSER, f"it no longer looks at {listing(sorted(lost), most=3)}")
    narrowed = [glob for glob in old if not glob.startswith("!") and _lost(glob, old, new)]
    narrowed += [glob for glob in new if glob.startswith("!") and _lost(glob, old, new)]
    if not narrowed:
        return Comparison(Relation.AS_TIGHT)
    if all(_has_moved(glob, new, before, after) for glob in narrowed):
        return Comparison(Relation.RENAMED, f"it looks at {listing(new)} instead of {listing(old)}")
    return Comparison(Relation.LOOSER, f"it no longer looks at all of {listing(old)}")


def _has_moved(glob: str, new: Sequence[str], before: Tree, after: Tree) -> bool:
    """Whether its files went elsewhere, and a new glob with the same wildcards follows them."""
    heirs = [each for each in new if _wildcards(each) == _wildcards(glob) and not each.startswith("!")]
    gone, moved = matching([glob], before), matching(heirs, after) - set(before)
    kept_names = {posixpath.basename(path) for path in gone} & {posixpath.basename(path) for path in moved}
    return not any_matches(glob, after) and bool(kept_names or len(gone) == len(moved) == 1)


def _wildcards(glob: str) -> str:
    return re.sub(r"^[^*?[]*", "", glob)


def _lost(glob: str, old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether some path like `glob` matches `old` and not `new`."""
    samples = set(_samples(glob))
    if glob.startswith("!"):
        # What is left out may lie inside what was looked at, or around it.
        places = [posixpath.split(sample) for each in old for sample in _samples(each)]
        inside = {posixpath.join(folder, sample) for folder, _ in places for sample in samples}
        samples |= inside | {f"{sample}/{name}" for sample in samples | inside for _, name in places}
    return bool(matching(old, samples) - matching(new, samples))


def _samples(glob: str) -> Iterable[str]:
    glob = plain_glob(glob).removeprefix("!")
    name = re.sub(r"\[[!^]?(.)[^]]*\]", r"\1", glob.strip("/")).replace("?", "x").replace("\\", "")
    for depth in ("", "any/where/"):
        path = name.replace("**/", depth).replace("**", f"{depth}any").replace("*", "any")
        path = path if "/" in glob.rstrip("/") else depth + path
        yield f"{path}/any" if glob.endswith("/") else path
