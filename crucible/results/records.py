"""What the readers of other tools' logs share: checking a record, and picking its score."""

import math
import re
from collections.abc import Collection
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from hmas.crucible.results.model import LARGEST_AMOUNT, as_text
from hmas.harness.errors import InputError
from hmas.harness.text import listing, shortened

Shape = TypeVar("Shape", bound=BaseModel)


def checked(shape: type[Shape], record: object, *, place: str | Path, tool: str) -> Shape:
    try:
        return shape.model_validate(record)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"])) or "the record"
        cause = f"{key}: {problem['msg'].lower()}"
        raise InputError(f"{place}: not as {tool} writes it ({cause}). Give the log as it was written.") from None


def chosen_metric(path: Path, metrics: Collection[str], wanted: str | None) -> str:
    """`wanted` may be one half of a name such as `acc,none` or `style/polite`."""
    if wanted in metrics:
        return str(wanted)
    fitting = [metric for metric in metrics if wanted is None or wanted in re.split("[,/]", metric)]
    if len(fitting) == 1:
        return fitting[0]
    choices = listing(map(repr, fitting or metrics), most=20)
    if fitting:
        raise InputError(f"{path}: it has several scores: {choices}. Choose one with --metric.")
    mend = f"Give --metric one of {choices}." if metrics else "Leave out --metric."
    raise InputError(f"{path}: it has no score called {wanted!r}. {mend}")


def amount(value: float | None) -> float | None:
    """A cost or a time. One that cannot be, such as NaN, is not known."""
    return value if value is not None and 0 <= value <= LARGEST_AMOUNT else None


def share(value: object, *, place: str, metric: str) -> float | None:
    """None where the tool recorded no score."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, int | float) and -1e-9 <= value <= 1 + 1e-9:
        return min(max(float(value), 0.0), 1.0)
    raise InputError(
        f"{place}: its {metric} is {shortened(as_text(value), 60)}, and a score must be a number from 0 to 1. "
        "Choose another with --metric, or make a table of task,model,passed."
    )
