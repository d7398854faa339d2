"""Gather the figures of every file that a report's numbers could come from."""

import functools
from dataclasses import dataclass, field

from hmas.harness.claims import paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.numbers.figures import Figure, figures_in
from hmas.harness.claims.numbers.reading import Number
from hmas.harness.source import roles
from hmas.harness.text import MEGABYTE, decode

LARGEST_FILE = 16 * MEGABYTE
MOST_FILES = 30


@dataclass
class Sources:
    now: list[Figure] = field(default_factory=list)
    at_base: list[Figure] = field(default_factory=list)
    files: set[str] = field(default_factory=set)
    given: set[str] = field(default_factory=set)
    """Those of the files that are artifacts."""

    def add(self, name: str, content: bytes, *, at_base: str = "") -> None:
        if name not in self.files:
            self.files.add(name)
            self.now += figures_in(name, decode(content) or "")
            self.at_base += figures_in(name, at_base) if at_base else ()


@functools.lru_cache(maxsize=1)
def sources_of(evidence: Evidence) -> Sources:
    """The artifacts, the data files that the report names, and the project's result files, the changed ones first."""
    sources = Sources()
    for file in paths.artifact_files(evidence)[:MOST_FILES]:
        if file.stat().st_size <= LARGEST_FILE:
            sources.add(str(file), file.read_bytes())
            sources.given.add(str(file))
    mentions = list(filter(roles.may_hold_results, evidence.report.mentioned("PATH")))
    mentions += (number.path for number in evidence.claimed(Number) if number.path)
    if change := evidence.change_if_any:
        results = filter(roles.is_named_like_results, change.after)
        mentions += sorted(results, key=lambda path: path not in change.files)[:MOST_FILES]
    for mention in dict.fromkeys(mentions):
        if found := paths.content(mention, evidence, limit=LARGEST_FILE):
            name, content = found
            sources.add(name, content, at_base=change.before.text(name) if change else "")
    return sources
