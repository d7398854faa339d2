"""Compute an observation's evidence on the whole tree. Each kind gives a measurement, or raises Rejection."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from hmas.harness.globs import matching
from hmas.harness.source.outline import Definition, Outline, outline
from hmas.harness.source.roles import belongs_to_tests
from hmas.harness.text import listing, plural
from hmas.invariants.audit.corpus import Corpus
from hmas.invariants.audit.observations import Observation, Rejection

_SHORTEST_QUOTE = 6
_LIKE_A_PATTERN = re.compile(r"\\[.()\[bsSwd]|[^\s|]\|[^\s|]|\.[*+?]|\(\?|^\^|\[\w-\w|\][*+]")
_ANY_WILL_DO = {"", ".md", ".rst", ".txt", ".yml", ".yaml"}
_CALLED_BY_THE_LANGUAGE = re.compile(r"__\w+__|main|init|constructor|TestMain|pytest_\w+|pytestmark")


@dataclass(frozen=True)
class Measurement:
    number: int
    found: str
    """In code's own words."""
    command: str
    files: tuple[str, ...] = ()
    """Those that the number was counted in."""


def anchor_line(corpus: Corpus, seen: Observation) -> int:
    """Where the quote is. Only spaces and line breaks may differ."""
    text = corpus.text(seen.file) or ""
    if len(seen.quote.replace(" ", "")) < _SHORTEST_QUOTE:
        raise Rejection("its quote is too short to anchor it")
    flat = " ".join(text.split())
    if (position := flat.find(seen.quote)) < 0:
        raise Rejection(f"its quote is not in {seen.file}")
    words_before = flat.count(" ", 0, position)
    return text.count("\n", 0, len(text) - len(text.split(maxsplit=words_before)[-1])) + 1


def measure(corpus: Corpus, seen: Observation) -> Measurement:
    measured = _KINDS[seen.evidence.kind](corpus, seen, seen.evidence.text or "", seen.evidence.glob or "*")
    if seen.stated not in (None, "{n}", measured.number, str(measured.number)):
        raise Rejection(f"the number in its evidence is wrong: {measured.found}")
    return measured


def _count(corpus: Corpus, seen: Observation, text: str, glob: str) -> Measurement:
    counts = {path: count for path, content in corpus.texts(glob) if (count := content.count(text))}
    if not counts:
        raise Rejection(f"`{text}` does not occur in {glob}")
    if seen.file not in counts or " ".join(text.split()) not in seen.quote:
        raise Rejection("its quote is not one of the occurrences that it counts")
    number = sum(counts.values())
    found = f"`{text}` occurs {plural(number, 'time')} in {_where(glob, list(counts))}"
    return Measurement(number, found, corpus.grep_command("-nIF", text, glob), tuple(counts))


def _files(corpus: Corpus, seen: Observation, _: str, glob: str) -> Measurement:
    paths = _some(corpus.matching(glob), glob)
    _require_anchor_in(paths, seen)
    return Measurement(len(paths), f"{glob} matches {plural(len(paths), 'file')}", corpus.list_command(glob), paths)


def _lines(corpus: Corpus, seen: Observation, _: str, glob: str) -> Measurement:
    counts = {path: text.count("\n") + (text[-1:] not in {"", "\n"}) for path, text in corpus.texts(glob)}
    paths = _some(counts, glob)
    _require_anchor_in(paths, seen)
    number = sum(counts.values())
    found = f"{plural(number, 'line')} in {_where(glob, list(paths))}"
    return Measurement(number, found, corpus.grep_command("-cI", "", glob), paths)


def _no_text(corpus: Corpus, _: Observation, text: str, glob: str) -> Measurement:
    if _LIKE_A_PATTERN.search(text):
        raise Rejection(f"`{text}` reads as a regular expression, whose letters are absent from any file")
    searched = []
    for path, content in corpus.texts(glob):
        if line := _first_line(content.lower(), text.strip().lower()):
            raise Rejection(f"`{text}` is there, at {path}:{line}")
        searched += [path] * bool(content.strip())
    if not searched:
        raise Rejection(f"{glob} matches no file with text in it, so nothing could be there")
    found = f"`{text}` does not occur in {_where(glob, searched)}"
    return Measurement(0, found, corpus.grep_command("-niIF", text, glob), tuple(searched))


def _no_file(corpus: Corpus, _: Observation, __: str, glob: str) -> Measurement:
    paths = {path.lower(): path for path in corpus.every_path}
    if there := matching([glob.lower()], paths):
        raise Rejection(f"{glob} does match {listing((paths[path] for path in sorted(there)), most=3)}")
    if near := _near_misses(glob.lower(), paths):
        raise Rejection(f"no file matches {glob}, but there is {paths[min(near)]}")
    return Measurement(0, f"no file matches {glob}", corpus.list_command(glob, in_any_case=True))


def _near_misses(glob: str, paths: Collection[str]) -> set[str]:
    """A README is not missing for being README.rst, nor are the tests for being outside tests/."""
    folder, name = posixpath.split(glob)
    stem, suffix = posixpath.splitext(glob)
    near = matching([stem, f"{stem}.*"], paths) if name and suffix in _ANY_WILL_DO else set()
    is_telling = not re.fullmatch(r"\**(?:\.\w+)?", name)
    if folder and is_telling and not matching([f"/{folder.removesuffix('/**')}/"], paths):
        near |= matching([name], paths)
    if (words := set(re.findall("[a-z]+", stem))) and words <= {"test", "tests", "spec", "specs"}:
        near |= set(filter(belongs_to_tests, paths))
    return near


def _unused(corpus: Corpus, seen: Observation, name: str, glob: str) -> Measurement:
    source = outline(seen.file, (corpus.text(seen.file) or "").encode(errors="replace"))
    if source is None:
        raise Rejection(f"code cannot read the definitions in {seen.file}")
    if not source.named(name) or name not in seen.quote:
        raise Rejection(f"its quote is not a definition of `{name}`")
    definition = source.named(name)[0]
    if _may_be_used_unnamed(definition, source):
        raise Rejection(f"`{name}` may be called without being named, by a framework or the language")
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    for path, content in corpus.texts(glob):
        if name in content and len(word.findall(content)) > (path == seen.file):
            raise Rejection(f"`{name}` is named again, in {path}")
    found = f"`{name}` is defined at {seen.file}:{definition.line}, and named nowhere else"
    return Measurement(0, found, corpus.grep_command("-nwIF", name, glob), (seen.file,))


def _may_be_used_unnamed(definition: Definition, source: Outline) -> bool:
    """A test, a decorated function, or a member that may override another or implement a trait."""
    headers = [each.tokens[: len(each.tokens) - len(each.body)] for each in source.named(definition.parent)]
    inherits = any({"(", "extends", "implements", "@"} & set(header) for header in headers)
    implements = "self" in definition.tokens and not definition.parent and "impl" in source.loose
    is_marked = definition.kind == "test" or definition.tokens[0] in {"@", "#"}
    return inherits or implements or is_marked or bool(_CALLED_BY_THE_LANGUAGE.fullmatch(definition.name))


def _some(paths: Iterable[str], glob: str) -> tuple[str, ...]:
    if not (found := tuple(paths)):
        raise Rejection(f"{glob} matches nothing to count")
    return found


def _require_anchor_in(paths: tuple[str, ...], seen: Observation) -> None:
    if seen.file not in paths:
        raise Rejection("its quote is not from a file that it counts")


def _first_line(content: str, text: str) -> int | None:
    position = content.find(text)
    return None if position < 0 else content.count("\n", 0, position) + 1


def _where(glob: str, paths: list[str]) -> str:
    if paths == [glob]:
        return glob
    return f"{paths[0] if len(paths) == 1 else plural(len(paths), 'file')} (of {glob})"


_KINDS: dict[str, Callable[[Corpus, Observation, str, str], Measurement]] = {
    "count": _count,
    "files": _files,
    "lines": _lines,
    "no_text": _no_text,
    "no_file": _no_file,
    "unused": _unused,
}
