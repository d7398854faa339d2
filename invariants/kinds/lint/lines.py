"""Read violations from the text that linters and compilers print. It comes in four shapes:

app.py:3:5: message      message              app.js                In run.sh line 3:
app.ts(3,5): message      --> app.rs:3:5        3:5  message        cd $1
                                                                       ^-- message
"""

import re
from collections.abc import Collection, Iterator
from itertools import takewhile

from hmas.harness.patterns import lazy
from hmas.invariants.kinds.lint.paths import ProjectPaths
from hmas.invariants.kinds.lint.wording import Wording, take_apart
from hmas.invariants.results import Violation

_ESCAPE = lazy(r"\x1b\[[\d;?]*[A-Za-z]", r"\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)", r"\x1b\(B", r"\A\ufeff")
# A progress bar ends in a bare carriage return, and the first violation follows it.
_LINE_END = lazy(r"\r*+\n|\r++")
_POSITION = r"(?P<cell>cell \d+:)?(?P<line>\d{1,9})(?P<column>(?:[:,.-]\d{1,9}){0,3})"
_PLACE = lazy(rf"(?:vet: )?(?P<path>.+?)(?::|(?P<bracket>\()){_POSITION}(?(bracket)\) ?(?=:))(?P<gap>:| - | )")
_ARROW = lazy(rf" *--> (?P<path>.+?)(?::{_POSITION})?$")
_ROW = lazy(rf" +{_POSITION} +(?=\S)")
_MATCHED_ROW = lazy(r"(\d{1,9}):")
_CAPTION = lazy(r"In (.+) line (\d{1,9}):")
_POINTER = lazy(r"\s*\^-*\^? (?=SC\d)")
_UNDERLINE = lazy(r"\s*~*\^[~^]*")
_TEMPLATE_CONTEXT = lazy(r" {3}(?:(?:recursively )?required (?:from|by|for) |in .{1,12} expansion of |in requirements)")
_CLIPPY_LINK = lazy(r" += help: .*/rust-clippy/.*#(\w+)")


def read_lines(text: str, *, files: Collection[str], folder: str = "") -> list[Violation]:
    """Only what is said of one of `files` counts."""
    lines = [line.rstrip() for line in _LINE_END.split(_ESCAPE.sub("", text))]
    return list(_Reader(lines, ProjectPaths(files, folder)).violations())


class _Reader:
    def __init__(self, lines: list[str], paths: ProjectPaths) -> None:
        self.lines = lines
        self.paths = paths
        self.next = 0
        self.seen: set[str] = set()

    def violations(self) -> Iterator[Violation]:
        heading: str | None = None
        headline = ""
        while self.next < len(self.lines):
            line = self._take()
            if not line:
                heading, headline = None, ""
            elif heading and (row := _ROW.match(line)):
                yield _violation(take_apart(line[row.end() :]), heading, row)
            elif heading and (row := _MATCHED_ROW.match(line)):
                yield Violation(line[row.end() :].strip(), heading, int(row[1]))
            elif arrow := _ARROW.match(line):
                yield from self._under_headline(headline, arrow)
                headline = ""
            elif caption := _CAPTION.fullmatch(line):
                yield from self._under_caption(caption)
            elif line == "Did you mean:":
                self._take_paragraph()
            elif place := self._place(line):
                yield from self._on_one_line(line, *place)
            elif not line[0].isspace():
                heading, headline = self.paths.find(line.removesuffix(":")) or heading, line

    def _peek(self, ahead: int = 0) -> str:
        return self.lines[self.next + ahead] if self.next + ahead < len(self.lines) else ""

    def _take(self) -> str:
        self.next += 1
        return self.lines[self.next - 1]

    def _ahead(self) -> Iterator[str]:
        """The rest of the paragraph."""
        return takewhile(bool, (self.lines[index] for index in range(self.next, len(self.lines))))

    def _take_paragraph(self) -> list[str]:
        lines = list(takewhile(lambda line: not _CAPTION.fullmatch(line), self._ahead()))
        self.next += len(lines)
        return lines

    def _place(self, line: str) -> tuple[str, re.Match[str]] | None:
        match = _PLACE.match(line.lstrip())
        # Pyright alone indents its places. Any other is quoted source, a traceback, or a pointer to something related.
        if not match or (line[0].isspace() and match["gap"] != " - "):
            return None
        path = self.paths.find(match["path"])
        return (path, match) if path else None

    def _on_one_line(self, line: str, path: str, place: re.Match[str]) -> Iterator[Violation]:
        said = place.string[place.end() :]
        if place["gap"] != ":":
            wording = take_apart(said)
            if not (wording.level or wording.rule):
                return
        elif place["column"] and _TEMPLATE_CONTEXT.match(said):
            return
        elif said.startswith(" ") and not said[1].isspace():
            wording = take_apart(said)
        else:
            # A linter leaves one space before its message, so this is source text, from the likes of grep.
            yield _violation(Wording(said.strip()), path, place)
            return
        if wording.level:
            wording = take_apart(" ".join([said, *self._continuation(indented=line[0].isspace())]))
        if _UNDERLINE.fullmatch(self._peek(1)):
            self.next += 2
        # A compiler repeats what it finds in a header for each file that includes it.
        if not wording.is_aside and not (place["column"] and line in self.seen):
            self.seen.add(line)
            yield _violation(wording, path, place)

    def _continuation(self, *, indented: bool) -> list[str]:
        """The rest of a message that runs over several lines, as mypy's and Pyright's do, with the rule at its end."""
        lines = list(takewhile(lambda line: line[0].isspace() == indented and not _PLACE.match(line), self._ahead()))
        if not indented and not _UNDERLINE.fullmatch(self._peek(len(lines) + 1)):
            return []
        self.next += len(lines)
        return [line.strip() for line in lines]

    def _under_headline(self, headline: str, arrow: re.Match[str]) -> Iterator[Violation]:
        wording, path = take_apart(headline), self.paths.find(arrow["path"])
        if not path or not headline or wording.is_aside:
            return
        # rustc names a lint only the first time that it fires, which a baseline can't rely on. Clippy always links.
        if wording.level and not wording.rule:
            next_headline = ("warning", "error", wording.level, f"[{wording.level}]")
            body = takewhile(lambda line: not line.startswith(next_headline), self._ahead())
            link = next(filter(None, map(_CLIPPY_LINK.fullmatch, body)), None)
            wording = wording._replace(rule=f"clippy::{link[1]}" if link else "")
        yield _violation(wording, path, arrow)

    def _under_caption(self, caption: re.Match[str]) -> Iterator[Violation]:
        path = self.paths.find(caption[1])
        # The line of source, which may be blank.
        self.next += 1
        for line in self._take_paragraph():
            if path and (pointer := _POINTER.match(line)):
                wording = take_apart(line[pointer.end() :])
                yield Violation(wording.message, path, int(caption[2]), wording.rule)


def _violation(wording: Wording, path: str, position: re.Match[str]) -> Violation:
    # A line of a notebook's cell is not a line of the file.
    line = 0 if position["cell"] else int(position["line"] or 0)
    return Violation(wording.message, path, line or None, wording.rule)
