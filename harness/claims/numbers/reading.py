"""Read the measured numbers in a report, each with the words that label it."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from hmas.harness.claims.numbers.figures import NUMBER
from hmas.harness.claims.numbers.quantities import UNITS
from hmas.harness.patterns import lazy, one_of, words
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Report, Statement
from hmas.harness.report.vocabulary import NEGATION, without_asides
from hmas.harness.source import roles

Relation = Literal["equals", "above", "below", "differs by"]

FILES_CHANGED = "files changed"

_UNIT = "|".join(sorted(map(re.escape, UNITS), key=len, reverse=True))
_WRITTEN = lazy(
    rf"(?<![\w.#/:=-])(?P<currency>[$€£])?(?P<value>{NUMBER})(?![./:-]\d)(?: ?(?P<unit>{_UNIT}))?(?![\w/]|-\w)"
)
_MEASURES = lazy(
    one_of("""
        coverage, speed-?up, faster, accuracy, sharpe, latency, throughput, time, took, loss, return, drawdown, score,
        rate, error, mean, median, precision, recall, f1, auc, rmse, mae
    """)
)
_A_SETTING = one_of(r"""
    within, up to, target, threshold, goal, limit, budget, tolerance, expect\w*, version, v, python, node, lines?, step,
    section, default, top, first, last, every, per, not, instead of, cap, level, floor, ceiling
""")
_SOME_WORDS = r"(?: (?:of|is|was|the|a|about|around|your|roughly|only|just|nearly|almost))*[ ~(]{0,3}$"
_NO_MEASUREMENT_FOLLOWS = lazy(rf"\b{_A_SETTING}:?{_SOME_WORDS}", r"± ?$", r"\btests?:? $")
_NO_MEASUREMENT_PRECEDES = lazy(
    r" ?(?:target|threshold|goal|limit|budget|confidence|ci\b|passed|failed|skipped|passing|new\b|decimal|run\b)",
    r" (?:\w+ )?tests?\b",
)
_A_CHANGE = one_of("drop, gain, increase, decrease, improvement, reduction, difference, delta, gap, margin, speed-?up")
_RELATION_AHEAD: dict[Relation, re.Pattern[str]] = {
    "differs by": lazy(
        rf"\b(?:by|up|down|fell|rose|dropped|gained|lost|improved|{_A_CHANGE} (?:of|is))"
        rf"{_SOME_WORDS}",
        r"\+$",
    ),
    "above": lazy(rf"(?:\b(?:above|over|(?:more|higher|greater) than|at least|exceeds)|[>≥]){_SOME_WORDS}"),
    "below": lazy(rf"(?:\b(?:below|under|(?:less|lower|fewer) than|at most)|[<≤]){_SOME_WORDS}"),
}
_A_DIFFERENCE_PRECEDES = lazy(
    r" (?:\w+ )?(?:fast|slow|high|low|bett|small|larg|few|cheap|quick)er\b",
    rf" (?:\w+ )?(?:more|less|worse|ahead|behind|{_A_CHANGE})\b",
)
_POINTS = lazy(r" ?(?:(?:percentage )?points?|pp|pts)\b")
_A_LABEL_ENDS = lazy(r"(?::|=| is| was| of| to| ->|ed) ?$")
_A_RESULT_FOLLOWS = lazy(r"[a-z](?::| is| was| were| (?:came|comes) (?:out )?(?:to|at)| stands at| reached) (?:now )?$")
_NOT_A_NOUN = r"(?!(?:to|and|for|on|in|with|at|from|vs|over|after|when|which|but)\b)"
_NOUN = lazy(rf"(?: (?:was|were|got|are|is))? ({_NOT_A_NOUN}[a-z][\w-]*(?: (?:was |were )?{_NOT_A_NOUN}[a-z][\w-]*)?)")
#: What stands between two values of one measure, as in "from 0.88 to 0.91".
_SAME_MEASURE = lazy(r"\W*(?:(?:to|and|was|now|is|up|down|from|vs|versus|previously|before|after|about)\W*)+|\W*->\W*")
_FORMER = one_of(
    r"from, was, were, previously, before, old, vs\.?, versus, against, compared (?:to|with), baseline, originally"
)
_A_FORMER_VALUE_FOLLOWS = lazy(rf"\b{_FORMER}\b[^,;]{{0,24}}$")
_ROUGHLY = lazy(r"(?:[~≈]|\b(?:about|around|roughly|approx\w*\.?|nearly|almost|some)) ?$")

_COLUMN_OF_NO_MEASUREMENT = lazy("pass|fail|skip|test|change|delta|diff|Δ|δ|target|goal|improve|gain|lines")
_COLUMN_OF_FORMER_VALUES = words(r"before, old, previous\w*, was, base\w*, main, original")
_SO_MANY_FILES = lazy(r"\b([0-9]{1,9}) files? changed", r"^\W*(?:i )?(?:changed|modified|touched) ([0-9]{1,9}) files\b")
_SHOWN_FILE = lazy(r"\$ (?:cat|tail|head|jq)\b.{0,1000} (\S+)$", flags=re.M)


@dataclass(frozen=True, kw_only=True)
class Number:
    """The figure called `label` has this value, to the digits given."""

    label: str
    """In a label read from prose, `#` marks where the number stood."""
    value: str
    unit: str = ""
    path: str | None = None
    """The file that it comes from. Without one, the artifacts and the project's result files are searched."""
    context: str = ""
    """Words that pick a row, such as a model's name. `|` sets the nearer ones apart from the farther."""
    relation: Relation = "equals"
    """With "differs by", two figures of this label differ by the value: an amount, a percentage or a factor."""
    roughly: bool = False
    before: bool = False
    """The value is that at the base."""

    @property
    def has_exact_label(self) -> bool:
        """True for a key that a program or a pasted file gave, and False for the words around a number."""
        return "#" not in self.label

    def __post_init__(self) -> None:
        if not re.fullmatch(NUMBER, self.value) or "," in self.value:
            raise ValueError(f"value must be a number as it was written, such as '2.70', not {self.value!r}")


def read_numbers(statement: Statement) -> Iterator[Number]:
    if changed := _SO_MANY_FILES.search(statement.shape):
        yield Number(label=FILES_CHANGED, value=changed[1] or changed[2])
    elif statement.form is Form.ROW:
        yield from _read_row(statement)
    elif statement.form is Form.OUTPUT:
        yield from _read_pasted(statement)
    else:
        yield from _read_prose(statement)


def _read_prose(statement: Statement) -> Iterator[Number]:
    text, report = _spelled(statement, statement.shape), statement.report
    gaps = _WRITTEN.sub("\0", text).split("\0")
    label, noun = "", None
    for number, ahead, behind in zip(_WRITTEN.finditer(text), gaps, gaps[1:], strict=False):
        if noun and re.search(r"[,;(]| and ", ahead):
            ahead = re.split(r"[,;(]| and ", ahead, maxsplit=1)[1]  # The words before that are the last number's.
        relation, points = _relation(number, ahead, behind), _POINTS.match(behind)
        goes_on = _SAME_MEASURE.fullmatch(ahead) or (relation == "differs by" and len(ahead.split()) < 4)
        label = label if label and goes_on else " ".join(ahead.split()[-8:])
        noun = _NOUN.match(behind[points.end() if points else 0 :])
        unit = "points" if points else number["unit"] or number["currency"] or ""
        is_measured = "." in number["value"] or bool(unit)
        is_labelled = is_measured or (relation == "equals" and (noun or _A_LABEL_ENDS.search(ahead)))
        is_stated_as_a_result = _MEASURES.search(text.lower()) or _A_RESULT_FOLLOWS.search(ahead)
        is_plausible = _cites_results(report) or (is_measured and is_stated_as_a_result)
        is_something_else = _NO_MEASUREMENT_FOLLOWS.search(ahead) or _NO_MEASUREMENT_PRECEDES.match(behind)
        is_a_rule = relation in {"above", "below"} and (noun or re.search(f"{NEGATION}|{_A_SETTING}\\b", text))
        is_former = _A_FORMER_VALUE_FOLLOWS.search(ahead) or behind.startswith((" ->", " before", " previously"))
        if is_plausible and is_labelled and not is_something_else and not is_a_rule:
            yield Number(
                label=f"{label} # {noun[1] if noun else ''}".strip(),
                value=number["value"].replace(",", ""),
                unit=unit,
                path=_cited_file(statement),
                context=_spelled(statement, f"{statement.shape} | {statement.sentence} | {statement.lead_in}"),
                relation=relation,
                roughly=bool(_ROUGHLY.search(ahead)),
                before=statement.earlier or bool(is_former),
            )


def _relation(number: re.Match[str], ahead: str, behind: str) -> Relation:
    if _POINTS.match(behind) or _A_DIFFERENCE_PRECEDES.match(behind) or number["value"].startswith("+"):
        return "differs by"
    return next((relation for relation, pattern in _RELATION_AHEAD.items() if pattern.search(ahead)), "equals")


@functools.lru_cache(maxsize=2)
def _cites_results(report: Report) -> bool:
    return not report.is_commit_message and any(map(roles.may_hold_results, report.mentioned("PATH")))


def _read_row(statement: Statement) -> Iterator[Number]:
    (first_title, first), *others = (
        (_spelled(statement, title), _spelled(statement, cell)) for title, cell in statement.cells
    )
    parameters = [cell for _, cell in others[:1] if cell.isdigit()]
    row_name = " ".join([first, *parameters, *(cell for _, cell in others if cell.isalpha())])
    # In "Hits per seed", above a column for each policy, only the caption names the measure.
    caption = " ".join(word for word in _spelled(statement, statement.lead_in).split()[-10:] if word != first_title)
    for title, cell in others:
        if _COLUMN_OF_NO_MEASUREMENT.search(title) or re.search("pass|fail|skip|test", cell):
            continue
        written = list(_WRITTEN.finditer(cell))
        unit_in_the_title = next(iter(re.findall(rf"\(({_UNIT})\)", f"{title} {row_name}")), "")
        for number in written if "->" in cell else written[:1]:
            is_former = _COLUMN_OF_FORMER_VALUES.search(f"{title} {first}") or cell[number.end() :].startswith(" ->")
            if len(cell) - len(number[0]) < 16:  # A longer cell is a remark that happens to hold a number.
                yield Number(
                    label=f"{caption} {first} # {without_asides(title)}".strip(),
                    value=number["value"].replace(",", ""),
                    unit=number["unit"] or number["currency"] or unit_in_the_title,
                    path=_cited_file(statement),
                    context=f"{row_name} {title} | {_spelled(statement, statement.lead_in)}",
                    roughly="~" in cell,
                    before=bool(is_former),
                )


def _read_pasted(output: Statement) -> Iterator[Number]:
    path = next(iter(_SHOWN_FILE.findall(output.quote)), None) or _cited_file(output)
    for line in output.quote.splitlines()[:200] if path else ():
        for key, value in re.findall(rf"\b([A-Za-z]\w*)\"? ?[:=] ?({NUMBER})(?![\w.:-])", line[:1000]):
            yield Number(label=key, value=value.replace(",", ""), path=path, context=line, before=output.earlier)


def _spelled(statement: Statement, shape: str) -> str:
    """Code spans hold numbers and the names of metrics. Paths and commands hold neither."""
    spelled = re.sub(r"(?:NAME|CODE)\d+", lambda found: statement.spell(found[0]).replace("=", " = "), shape)
    return re.sub(r"(?:PATH|COMMAND|QUOTE)\d+", "…", spelled)


def _cited_file(statement: Statement) -> str | None:
    for shape in (statement.sentence, statement.lead_in):
        if files := list(filter(roles.may_hold_results, statement.mentioned("PATH", shape))):
            return files[0] if len(files) == 1 else None
    return None
