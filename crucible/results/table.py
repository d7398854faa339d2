"""A table of `task,model,passed`."""

import math
import re
import sys
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from hmas.crucible.results.model import LARGEST_AMOUNT, Log, Result, as_text, digest, outcome_of
from hmas.harness.errors import InputError
from hmas.harness.patterns import lazy
from hmas.harness.tables import Row, read_rows
from hmas.harness.text import shortened

COLUMNS = ("task", "model", "passed")
MOST_ROWS = 5_000_000

_WORDS = {
    **dict.fromkeys(("1", "true", "pass", "passed", "yes", "y"), 1.0),
    **dict.fromkeys(("0", "false", "fail", "failed", "no", "n"), 0.0),
}
_ABSENT = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"}
_FAULTS = {"error", "missing"}
_OWN_FAILURES = {"timeout": "timed_out", "timed_out": "timed_out", "timed out": "timed_out", "truncated": "truncated"}
_NUMBER = lazy(r"\+?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[-+]?[0-9]+)?")
_GROUPED = lazy(r"[0-9]{1,3}([,. \u00a0\u202f])[0-9]{3}(?:\1[0-9]{3})*(?!\1)[.,][0-9]+")
"""With a decimal mark too, so that the other mark can only part thousands."""
_MAYBE_THOUSANDS = lazy(r"[1-9][0-9]{0,2},[0-9]{3}")


def read_table(path: Path) -> Log:
    results, contents = list[Result](), {}
    for row in read_rows(path, what="table of results", required=COLUMNS):
        if not results:
            _check_columns(row)
        if len(results) >= MOST_ROWS:
            raise InputError(f"{path}: the table of results is over the limit of {MOST_ROWS:,} rows.")
        result = _result(row)
        results.append(result)
        if result.input.strip():
            contents[result.task] = digest(result.input.strip())
    run = str(sum(map(hash, results)))  # The same for a copy that was sorted, or saved in another form.
    has_several_models = len({result.model for result in results}) > 1
    notes = [f"{path}: {note}" for note in _near_namesakes(results)]
    return Log(path=path, run=run, results=results, contents=contents, is_pooled=has_several_models, notes=notes)


def _check_columns(row: Row) -> None:
    """To pass over one of these would promote a challenger that it should have stopped."""
    for column in row.values:
        meant = re.fullmatch(r"(hard)[-_ ]?fail(?:s|ed|ures?)?|cluster(?:s|[-_ ]?id)?", column)
        if meant and (proper := "hard_fail" if meant[1] else "cluster") not in row.values:
            raise InputError(f"{row.place}: the column {column!r} would be ignored. Name it `{proper}`, or remove it.")


def _near_namesakes(results: list[Result]) -> Iterator[str]:
    """The first in each column: they may well be meant to differ, so they are not joined."""
    for column in ("task", "model", "cluster"):
        seen: dict[str, str] = {}
        for name in filter(None, dict.fromkeys(getattr(result, column) for result in results)):
            other = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
            if other != name:
                yield f"{other!r} and {name!r} count as two {column}s. If they are one, spell them alike."
                break


def _result(row: Row) -> Result:
    score, outcome = (0.0, "hard_fail") if _is_hard_fail(row) else _score(row)
    return Result(
        task=_name(row, "task"),
        model=_name(row, "model"),
        score=score,
        outcome=outcome,
        reason=as_text(row.values.get("reason")),
        cluster=None if _word(row, "cluster") in _ABSENT else _name(row, "cluster"),
        cost=_amount(row, "cost"),
        seconds=_amount(row, "seconds"),
        input=as_text(row.values.get("input")),
        answer=as_text(row.values.get("answer")),
    )


def _word(row: Row, column: str) -> str:
    value = row.values.get(column)
    return "" if value is None else str(value).strip().lower()


def _name(row: Row, column: str) -> str:
    value = row.values[column]
    if isinstance(value, list | dict) or not _word(row, column):
        raise _refusal(row, column, f"Give every row the name of its {column}.")
    return sys.intern(unicodedata.normalize("NFC", str(value).strip()).encode(errors="backslashreplace").decode())


def _score(row: Row) -> tuple[float | None, str]:
    word = _word(row, "passed")
    if word in _ABSENT or word in _FAULTS:
        return None, "missing"
    if word in _OWN_FAILURES:
        return 0.0, _OWN_FAILURES[word]
    score = _share(word)
    if score is None:
        mend = "Give 1 or 0, true or false, pass or fail, or a share between 0 and 1. Leave missing data blank."
        raise _refusal(row, "passed", mend)
    return score, outcome_of(score)


def _is_hard_fail(row: Row) -> bool:
    word = _word(row, "hard_fail")
    flag = 0.0 if word in _ABSENT else _share(word)
    if flag not in (0, 1):
        raise _refusal(row, "hard_fail", "Give 1 or 0, true or false, or leave it blank.")
    return flag == 1


def _share(word: str) -> float | None:
    if word in _WORDS:
        return _WORDS[word]
    number = _number(word.removesuffix("%").rstrip())
    if number is not None and word.endswith("%"):
        number /= 100
    return number if number is not None and number <= 1 else None


def _amount(row: Row, column: str) -> float | None:
    word = _word(row, column)
    if word in _ABSENT:
        return None
    word = re.sub(r"^\$\s*|\s*\$$" if column == "cost" else r"\s*s$", "", word)
    if grouped := _GROUPED.fullmatch(word):
        word = word.replace(grouped[1], "")
    amount = None if _MAYBE_THOUSANDS.fullmatch(word) else _number(word)
    if amount is None or amount > LARGEST_AMOUNT:
        raise _refusal(row, column, "Give a number of 0 or more, such as 1234.5, or leave it blank.")
    return amount


def _number(word: str) -> float | None:
    number = float(word.replace(",", ".")) if _NUMBER.fullmatch(word) else math.nan
    return number if math.isfinite(number) else None


def _refusal(row: Row, column: str, mend: str) -> InputError:
    found = shortened(as_text(row.values[column]), 60)
    return InputError(f"{row.place}: `{column}` is {repr(found) if found else 'empty'}. {mend}")
