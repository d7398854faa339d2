"""What an auditor says, as checked values. Whether it is true is for `evidence` and `titles`."""

from collections.abc import Mapping
from dataclasses import dataclass

from hmas.harness.patterns import lazy
from hmas.harness.text import shortened
from hmas.invariants.findings.model import Evidence

KEYS = {
    "count": ("text", "glob"),
    "files": ("glob",),
    "lines": ("glob",),
    "no_text": ("text", "glob"),
    "no_file": ("glob",),
    "unused": ("text",),
}
"""What each kind of evidence needs."""

_LONGEST = {"title": 200, "text": 200, "glob": 200, "file": 1000, "quote": 1000}
# A glob becomes a regular expression, whose worst time is a path's length to the power of this.
_MOST_WILDCARDS = 4
_GLOB = lazy(r"[\w.*?/+@ -]+")
_WILDCARD = lazy(r"\*+")


class Rejection(Exception):
    """Why an observation is dropped."""


@dataclass(frozen=True, kw_only=True)
class Observation:
    title: str
    evidence: Evidence
    file: str
    quote: str
    stated: object = None
    """A number that the auditor gave, though it was not asked to."""


def read_observation(values: Mapping[str, object]) -> Observation:
    evidence = values.get("evidence")
    if not isinstance(evidence, Mapping) or not evidence:
        raise Rejection("it has no evidence that code can check")
    if not isinstance(kind := evidence.get("kind"), str) or kind not in KEYS:
        raise Rejection(f"its evidence is of no known kind: {shortened(repr(kind), 40)}")
    needed = {key: _string(evidence, key) for key in KEYS[kind]}
    if not needed.get("text", "").isprintable():
        raise Rejection("its text is not one printable line")
    return Observation(
        title=" ".join(_string(values, "title").split()),
        evidence=Evidence(kind=kind, text=needed.get("text"), glob=needed.get("glob") and plain_glob(needed["glob"])),
        file=_string(values, "file").strip().removeprefix("./"),
        quote=" ".join(_string(values, "quote").split()),
        stated=next((evidence[key] for key in ("count", "number", "n") if key in evidence), None),
    )


def plain_glob(written: str) -> str:
    """In one spelling, and only if it is sure to stay in the tree and to be matched quickly."""
    glob = written.strip().removeprefix("./")
    if glob in {"", ".", "**", "**/", "**/*"}:
        return "*"
    if {"", ".", ".."} & set(glob.removesuffix("/").split("/")):
        raise Rejection("its glob is not a path from the repository's root")
    if not _GLOB.fullmatch(glob) or "***" in glob or len(_WILDCARD.findall(glob)) > _MOST_WILDCARDS:
        raise Rejection(f"its glob is not a plain one, with only ? and up to {_MOST_WILDCARDS} of * and **")
    rest = glob.removeprefix("**/")
    return glob if "/" in rest.rstrip("/") else rest


def _string(values: Mapping[str, object], key: str) -> str:
    if not isinstance(value := values.get(key), str) or not value.strip():
        raise Rejection(f"it gives no {key}")
    if len(value) > _LONGEST[key]:
        raise Rejection(f"its {key} is longer than {_LONGEST[key]} characters")
    return value
