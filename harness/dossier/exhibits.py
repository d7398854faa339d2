"""A piece of evidence that a model can read."""

import functools
from dataclasses import dataclass

from hmas.harness.dossier.terms import terms_in


@dataclass(frozen=True)
class Exhibit:
    source: str
    """Where it is from: `diff of src/app.py`, `output of pytest`, `results/bench.json`."""
    text: str

    @functools.cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms_in(f"{self.source} {self.text}"))
