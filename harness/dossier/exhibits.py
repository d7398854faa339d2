"""A piece of evidence that a model can read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Exhibit:
    source: str
    """Where it is from: `diff of src/app.py`, `output of pytest`, `results/bench.json`."""
    text: str
