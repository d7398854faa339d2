"""Read a report into statements, the units in which claims are found."""

import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from hmas.harness.errors import InputError
from hmas.harness.patterns import lazy
from hmas.harness.report import mood
from hmas.harness.report.blocks import Block, Form, blocks
from hmas.harness.report.clauses import clauses, sentences
from hmas.harness.report.mentions import Mentions
from hmas.harness.report.vocabulary import MENTION, NEGATION
from hmas.harness.text import without_colours

LONGEST_PROSE = 200_000

_LISTS_THE_WORK = lazy(r"\W*(?:summary|changes(?: made)?|what changed|what's (?:changed|in \w+)|this pr)\W*$")
_CONVENTIONAL_SUBJECT = lazy(r"(?:# )?(?:feat|fix|docs|refactor|perf|test|chore)(?:\([^()]*\))?!?: ")
# Under "Not done", "no edits to the tests" is as much in earnest as it is anywhere.
_STARTS_WITH_A_DENIAL = lazy(rf"\W*(?:\w+ ){{0,3}}?\w*{NEGATION}")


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

    @property
    def other_clauses(self) -> list["Statement"]:
        """The rest of its sentence."""
        return [other for other in (*self.preceding(4), *self.following(4)) if other.quote == self.quote]

    def following(self, count: int) -> list["Statement"]:
        return self.report.statements[self.index + 1 : self.index + 1 + count]


class Report:
    """What an agent said about its work."""

    def __init__(self, text: str, *, is_commit_message: bool = False) -> None:
        self.text = text
        self.is_commit_message = is_commit_message
        self.mentions = Mentions()
        self.statements: list[Statement] = []
        self._said: dict[re.Pattern[str], bool] = {}
        self._shape_of = functools.cache(self.mentions.shape)
        every = blocks(without_colours(text).replace("\0", " "))
        if sum(len(block.source) for block in every if block.form is not Form.OUTPUT) > LONGEST_PROSE:
            raise InputError(f"The report has over {LONGEST_PROSE:,} characters of prose. Put logs in code fences.")
        for block in every:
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

    def says(self, pattern: re.Pattern[str]) -> bool:
        if pattern not in self._said:
            self._said[pattern] = any(pattern.search(statement.shape) for statement in self.own_words)
        return self._said[pattern]

    def _read(self, block: Block) -> Iterator[Statement]:
        heading, lead_in = self._shape_of(block.heading), self._shape_of(block.lead_in)
        # A section's last paragraph often sums up the whole report, whatever the heading above it.
        introductions = [lead_in] if block.form is Form.PROSE else [heading, lead_in]
        in_earnest = not any(map(mood.introduces_what_is_not_so, introductions))
        all_earlier = mood.speaks_of_earlier(heading) or (lead_in.endswith(":") and mood.speaks_of_earlier(lead_in))
        lists_the_work = block.form is Form.ITEM and bool(
            _LISTS_THE_WORK.match(lead_in or heading) or _CONVENTIONAL_SUBJECT.match(self.text)
        )
        cells = tuple((self._shape_of(title), self._shape_of(cell)) for title, cell in block.cells)

        for quote, sentence in self._sentences(block, cells):
            is_ticked = sentence.startswith("PASS")
            orders = block.form is not Form.ROW and (self.is_commit_message or lists_the_work or is_ticked)
            for shape, asserted in _clauses_of(block.form, sentence, orders_are_claims=orders):
                yield Statement(
                    quote=quote,
                    shape=shape,
                    form=block.form,
                    asserted=asserted and (in_earnest or is_ticked or bool(_STARTS_WITH_A_DENIAL.match(shape))),
                    report=self,
                    index=len(self.statements),
                    sentence=sentence,
                    lead_in=f"{heading} {lead_in}".strip(),
                    cells=cells,
                    earlier=_is_earlier(shape, sentence, by_default=all_earlier),
                    orders_are_claims=orders,
                )

    def _sentences(self, block: Block, cells: tuple[tuple[str, str], ...]) -> list[tuple[str, str]]:
        """Each as it was written, and as a shape."""
        if block.form in {Form.OUTPUT, Form.QUOTATION, Form.ROW}:
            return [(block.source, ": ".join(cell for _, cell in cells))]
        return [(quote, self._shape_of(quote)) for quote in sentences(block.source)]


def _clauses_of(form: Form, sentence: str, *, orders_are_claims: bool) -> Iterable[tuple[str, bool]]:
    if form in {Form.OUTPUT, Form.QUOTATION}:
        return [("", form is Form.OUTPUT)]
    if form is Form.ROW:
        _, opens_in_earnest = next(clauses(sentence, orders_are_claims=True))
        return [(sentence, opens_in_earnest)]
    return clauses(sentence, orders_are_claims=orders_are_claims)


def _is_earlier(clause: str, sentence: str, *, by_default: bool) -> bool:
    """The opening of a sentence sets the time, until a "now" or an "after" moves it on."""
    so_far = sentence[: sentence.find(clause) + len(clause)]
    opens_earlier = by_default or mood.speaks_of_earlier(re.split(r"[,:]", sentence)[0])
    return mood.speaks_of_earlier(clause) or (opens_earlier and not re.search(r"\b(?:now|after(?:wards)?)\b", so_far))
