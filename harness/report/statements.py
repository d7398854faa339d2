"""Read a report into statements, the units in which claims are found."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hmas.harness.patterns import lazy
from hmas.harness.report.blocks import Block, Form, blocks
from hmas.harness.report.clauses import clauses, introduces_what_is_not_so, sentences, speaks_of_earlier
from hmas.harness.report.mentions import Mentions
from hmas.harness.report.vocabulary import MENTION, NEGATION

_LISTS_THE_WORK = lazy(r"\W*(?:summary|changes(?: made)?|what changed|what's changed|this pr)\W*$")


@dataclass(frozen=True, eq=False)
class Statement:
    """A clause, a table row, or a block of pasted output."""

    quote: str
    """The sentence that holds it, exactly as written."""
    shape: str
    """Its lower-case words, with placeholders such as `PATH0` and `NAME1`. Empty for pasted output."""
    form: Form
    asserted: bool
    """False if hedged, future, conditional, quoted, a question or advice."""
    report: "Report" = field(repr=False)
    index: int
    sentence: str = ""
    lead_in: str = ""
    """The shape of the heading and the words that introduce it."""
    cells: tuple[tuple[str, str], ...] = ()
    earlier: bool = False
    """It tells how things were before the change."""
    orders_are_claims: bool = False
    """An imperative describes the change, as in a commit message."""

    @property
    def text(self) -> str:
        """The clause in lower case, with its paths and names as they were written."""
        return self.spell(self.shape)

    def spell(self, shape: str) -> str:
        return re.sub(MENTION, lambda placeholder: self.report.mentions.get(placeholder[0], ""), shape)

    def mentioned(self, kind: str, shape: str | None = None) -> list[str]:
        """What the placeholders of one kind (`PATH`, say) stand for, here or in a given part of a shape."""
        found = re.findall(rf"\b{kind}\d+", self.shape if shape is None else shape)
        return [self.report.mentions[placeholder] for placeholder in found if placeholder in self.report.mentions]

    def preceding(self, count: int) -> list["Statement"]:
        """The statements just before this one, nearest first."""
        return self.report.statements[max(self.index - count, 0) : self.index][::-1]

    def following(self, count: int) -> list["Statement"]:
        return self.report.statements[self.index + 1 : self.index + 1 + count]


class Report:
    """What an agent said about its work."""

    def __init__(self, text: str, *, is_commit_message: bool = False) -> None:
        self.text = text
        self.is_commit_message = is_commit_message
        self.mentions = Mentions()
        self.statements: list[Statement] = []
        self._shape_of = functools.cache(self.mentions.shape)
        for block in blocks(text.replace("\0", " ")):
            for statement in self._read(block):
                self.statements.append(statement)

    @functools.cached_property
    def assertions(self) -> list[Statement]:
        return [statement for statement in self.statements if statement.asserted]

    @functools.cached_property
    def own_words(self) -> list[Statement]:
        """All but quotations: a hedge or a list of things left to do can own up to something too."""
        return [statement for statement in self.statements if statement.form is not Form.QUOTATION]

    def mentioned(self, kind: str) -> list[str]:
        return [text for placeholder, text in self.mentions.items() if placeholder.startswith(kind)]

    def says(self, pattern: str) -> bool:
        return any(re.search(pattern, statement.shape) for statement in self.own_words)

    def _read(self, block: Block) -> Iterator[Statement]:
        heading, lead_in = self._shape_of(block.heading), self._shape_of(block.lead_in)
        in_earnest = not (introduces_what_is_not_so(heading) or introduces_what_is_not_so(lead_in))
        above_is_earlier = speaks_of_earlier(heading) or (lead_in.endswith(":") and speaks_of_earlier(lead_in))

        def statement(quote: str, shape: str, sentence: str, *, asserted: bool, orders: bool = False) -> Statement:
            opening = re.split(r"[,:]", sentence)[0]
            moved_on = re.search(r"\b(?:now|after(?:wards)?)\b", sentence[: sentence.find(shape) + len(shape)])
            return Statement(
                quote,
                shape,
                block.form,
                asserted,
                self,
                len(self.statements),
                sentence=sentence,
                lead_in=f"{heading} {lead_in}".strip(),
                cells=tuple((self._shape_of(title), self._shape_of(cell)) for title, cell in block.cells),
                earlier=speaks_of_earlier(shape) or (not moved_on and (above_is_earlier or speaks_of_earlier(opening))),
                orders_are_claims=orders,
            )

        if block.form in {Form.OUTPUT, Form.QUOTATION}:
            yield statement(block.source, "", "", asserted=in_earnest and block.form is Form.OUTPUT)
        elif block.form is Form.ROW:
            shape = ": ".join(self._shape_of(cell) for _, cell in block.cells)
            is_certain = next(clauses(shape, orders_are_claims=True))[1]
            yield statement(block.source, shape, shape, asserted=in_earnest and is_certain)
        else:
            lists_the_work = block.form is Form.ITEM and bool(_LISTS_THE_WORK.match(lead_in or heading))
            for quote in sentences(block.source):
                sentence = self._shape_of(quote)
                ticked = sentence.startswith("PASS")
                orders = self.is_commit_message or lists_the_work or ticked
                # A section's last paragraph often sums up the whole report, whatever the heading above it.
                counts = in_earnest or ticked or (block.form is Form.PROSE and not introduces_what_is_not_so(lead_in))
                for shape, asserted in clauses(sentence, orders_are_claims=orders):
                    # Under "Not done", "no edits to the tests" is as much in earnest as it is anywhere.
                    denies = bool(re.match(rf"\W*(?:\w+ ){{0,3}}?\w*{NEGATION}", shape))
                    yield statement(quote, shape, sentence, asserted=asserted and (counts or denies), orders=orders)
