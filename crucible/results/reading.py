"""Find the files of results, and tell their formats by content."""

from collections.abc import Sequence
from pathlib import Path

from hmas.crucible.results.merging import merged
from hmas.crucible.results.model import Results
from hmas.crucible.results.table import read_table


def read_results(paths: Sequence[Path], *, metric: str | None = None) -> Results:
    return merged([read_table(path) for path in paths])
