"""How large a file and its table may be. Each check comes before the work that it bounds."""

from hmas.harness.errors import InputError
from hmas.harness.tables.reading import LARGEST_TABLE
from hmas.harness.text import MEGABYTE

MOST_COLUMNS = 50_000
MOST_CELLS = 100_000_000
MOST_CELLS_OF_A_SHEET = 10_000_000
LONGEST_LINE = 8 * MEGABYTE


def check_bytes(source: str, size: int) -> None:
    if size > LARGEST_TABLE:
        raise InputError(f"{source}: the file is over the limit of {LARGEST_TABLE // MEGABYTE} MB, once unpacked.")


def check_size(source: str, rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise InputError(
            f"{source}: a table of {rows:,} rows and {columns:,} columns is over the limit of {MOST_COLUMNS:,} columns "
            f"or {MOST_CELLS:,} cells. Is it the right file?"
        )


def check_lines(source: str, text: str) -> None:
    start = 0
    while len(text) - start > LONGEST_LINE:
        if (end := text.rfind("\n", start, start + LONGEST_LINE + 1)) < 0:
            line = text.count("\n", 0, start) + 1
            raise InputError(
                f"{source}, line {line}: it is over the limit of {LONGEST_LINE // MEGABYTE} MB. Is it the right file?"
            )
        start = end + 1
