"""Write a table whole or not at all."""

import re
import uuid
from pathlib import Path
from typing import Any

import pandas as pd

from hmas.harness.errors import InputError

_ENDINGS = (".csv", ".csv.gz", ".parquet")
# Not a number such as -1.5, nor a symbol such as @ES.
_FORMULA = re.compile(r"^(?=\s*(?:=|[-+@](?![\w.]*$)))")


def check_destination(path: Path) -> None:
    if not path.name.lower().endswith(_ENDINGS):
        raise InputError(f"{path}: the name must end in {', '.join(_ENDINGS[:-1])} or {_ENDINGS[-1]}.")


def save_table(table: pd.DataFrame, path: Path) -> None:
    check_destination(path)
    # pandas takes the compression from the ending.
    draft = path.resolve().with_name(f".{uuid.uuid4().hex}{path.suffix.lower()}")
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            (table.to_parquet if draft.suffix == ".parquet" else _without_formulas(table).to_csv)(draft, index=False)
            draft.replace(path.resolve())
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror or error}.") from error


def _without_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Symbols come from other people's files, and a spreadsheet would run one that is written as a formula."""
    safe = table.copy(deep=False)
    for name, column in table.select_dtypes(["object", "string"]).items():
        if any(_as_text(cell) != cell for cell in column.dropna().unique()):
            safe[name] = column.map(_as_text)
    return safe.rename(columns=_as_text)


def _as_text(cell: Any) -> Any:
    return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell
