"""Numbers that a report works out from its figures: totals, averages, differences and ratios."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence

from hmas.harness.claims.numbers import quantities
from hmas.harness.claims.numbers.figures import Figure
from hmas.harness.claims.numbers.reading import Number

MOST_COMPARED = 24


def aggregates(figures: Sequence[Figure]) -> Iterator[Figure]:
    """For each file, the sum, the mean and the median of its figures."""
    import statistics

    for file in dict.fromkeys(figure.file for figure in figures):
        own = [figure for figure in figures if figure.file == file and not math.isnan(figure.value)]
        values = [figure.value for figure in own]
        for name, work_out in (
            (("sum", sum), ("mean", statistics.fmean), ("median", statistics.median)) if own[1:] else ()
        ):
            yield own[0]._replace(value=work_out(values), owner=(f"the {name} of {len(own)}",))


def pair_that_differs_so(claim: Number, figures: Sequence[Figure]) -> tuple[Figure, Figure] | None:
    """Two figures that differ by the claimed amount, share or factor."""
    claimed = abs(float(claim.value))
    # The author may have worked from rounded figures.
    slack = max(quantities.last_digit(claim.value, roughly=claim.roughly), 0.02 * claimed)
    # From 16 to 10.5 is 34% down, though the other way it is 52% up.
    falls = re.search(
        r"\b(?:down|lower|less|fewer|smaller|f[ae]ll|drop|reduc|decreas|cut)", claim.context.split("|")[0]
    )
    for first, second in itertools.permutations(figures, 2):
        goes_the_wrong_way = falls and abs(second.value) > abs(first.value) and claim.unit == "%"
        if not goes_the_wrong_way and any(
            math.isclose(difference, claimed, abs_tol=slack) for difference in _differences(claim, first, second)
        ):
            return first, second
    return None


def _differences(claim: Number, first: Figure, second: Figure) -> Iterator[float]:
    if claim.unit == "x":
        yield second.value / first.value if first.value else math.inf
        return
    if claim.unit in {"%", "percent"} and first.value:
        yield abs(second.value / first.value - 1) * 100
    for unit in ("%", "") if claim.unit == "points" else (claim.unit,):
        yield from (
            abs(a - b) for a, b in zip(quantities.in_unit(first, unit), quantities.in_unit(second, unit), strict=False)
        )
