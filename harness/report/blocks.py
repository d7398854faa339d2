"""Cut Markdown into paragraphs, list items, table rows and pasted output, each with the words that introduce it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from markdown_it import MarkdownIt
from markdown_it.token import Token

from hmas.harness.patterns import lazy
from hmas.harness.text import shortened

# What introduces a block is read again for each statement under it, and a row is one statement however long.
_LONGEST_CONTEXT = 4000
_MOST_COLUMNS = 100

_BULLET = lazy(r"\A\s*(?:(?:[-*+]|\d+[.)]|#+)\s+)+")
_LABEL = lazy(r"\s*(\*\*|__)[^\n]{1,60}(\*\*|__):?\s*")
_TRAILER = lazy(r"([A-Z][\w-]+-[Bb]y|Change-Id|Closes|Refs?):.*|::\w[\w-]*\{.*\}|.{0,3}Generated with .*")
# Whatever these start is a new line of thought, even without a blank line or a full stop before it.
_FRESH_LINE = lazy(r"\s*(?:[•✅✓✔❌✗⚠☑☐]|\[[ xX]\]|\*\*|[A-Z][\w /-]{0,24}: |[`\w./-]+\.\w+`?:\s|[$#=] ?|Ran \d)")
_USES_UP_THE_LEAD_IN = {
    *("blockquote_close", "bullet_list_close", "ordered_list_close", "table_close", "fence", "code_block"),
}


class Form(Enum):
    PROSE = auto()
    ITEM = auto()
    ROW = auto()
    HEADING = auto()
    OUTPUT = auto()
    QUOTATION = auto()


@dataclass(frozen=True)
class Block:
    """`source` is an exact part of the report. `cells` pairs each cell of a row with its column's title."""

    form: Form
    source: str
    heading: str = ""
    lead_in: str = ""
    cells: tuple[tuple[str, str], ...] = ()


def blocks(text: str) -> list[Block]:
    return list(_Cutter(text).blocks())


class _Cutter:
    def __init__(self, text: str) -> None:
        self.lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)
        self.tokens = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline").parse(text)
        self.heading = ""
        self.titles: list[str] = []
        # The last paragraph at each depth of list, which introduces whatever is nested below it.
        self.latest = [""]
        self.quotations = 0

    def blocks(self) -> Iterator[Block]:
        for index, token in enumerate(self.tokens):
            if token.type.startswith("blockquote"):
                self.quotations += token.nesting
            elif token.type == "list_item_open":
                self.latest.append("")
            elif token.type == "list_item_close":
                self.latest.pop()
            elif self.quotations and token.type in {"inline", "fence", "code_block"}:
                yield Block(Form.QUOTATION, token.content)
            elif token.type == "heading_open":
                heading = self._source(token).strip("#=-\r\n ")
                self.heading, self.latest[-1] = _as_context(heading), ""
                yield Block(Form.HEADING, heading)
            elif token.type == "paragraph_open" and not self.quotations:
                yield from self._paragraph(self._source(token))
            elif token.type in {"fence", "code_block"}:
                yield Block(Form.OUTPUT, self._source(token), self.heading, self._lead_in(self.latest))
            elif token.type == "tr_open" and not self.quotations:
                yield from self._row(index)
            if token.type in _USES_UP_THE_LEAD_IN and self.latest[-1].endswith(":"):
                self.latest[-1] = ""

    def _paragraph(self, source: str) -> Iterator[Block]:
        nested = len(self.latest) > 1
        lead_in = self._lead_in(self.latest[:-1]) if nested else self.latest[0] * self.latest[0].endswith(":")
        for part in _lines_of_thought(source):
            if _TRAILER.fullmatch(part):
                continue
            is_item = nested or not (part[:1].isalnum() or part[:1].isascii())
            yield Block(Form.ITEM if is_item else Form.PROSE, part, self.heading, lead_in)
            if _LABEL.fullmatch(part) or (part.endswith(":") and not nested):
                lead_in = _as_context(part)
            self.latest[-1] = _as_context(part)

    def _row(self, index: int) -> Iterator[Block]:
        end = next(at for at in range(index, len(self.tokens)) if self.tokens[at].type == "tr_close")
        cells = [token.content for token in self.tokens[index:end] if token.type == "inline"]
        source = self._source(self.tokens[index])
        if self.tokens[index - 1].type == "thead_open":
            self.titles = cells if len(source) <= _LONGEST_CONTEXT else [""] * len(cells)
        elif len(source) > _LONGEST_CONTEXT:
            yield Block(Form.PROSE, source, self.heading, self._lead_in(self.latest))
        else:
            titled = tuple(zip(self.titles[:_MOST_COLUMNS], cells, strict=False))
            yield Block(Form.ROW, source, self.heading, self._lead_in(self.latest), titled)

    def _lead_in(self, paragraphs: list[str]) -> str:
        return " ".join(re.split(r"(?<=[.!?])\s+(?=[A-Z])", paragraph)[-1] for paragraph in paragraphs).strip()

    def _source(self, token: Token) -> str:
        first, last = token.map or (0, 0)
        source = "".join(self.lines[first:last])
        return source.strip() if token.type in {"fence", "code_block"} else _BULLET.sub("", source).strip()


def _as_context(text: str) -> str:
    return text if len(text) <= _LONGEST_CONTEXT else shortened(text, _LONGEST_CONTEXT)


def _lines_of_thought(paragraph: str) -> Iterator[str]:
    """Wrapped lines belong together; short ones, and ones that start afresh, do not."""
    part = previous = ""
    for line in paragraph.splitlines(keepends=True):
        starts_afresh = len(previous) < 50 and not re.search(r"(,|\b(and|or|the|to|in|of))\s*$", previous)
        if part and (_FRESH_LINE.match(line) or starts_afresh):
            yield part.strip()
            part = ""
        part, previous = part + line, line
    yield part.strip()
