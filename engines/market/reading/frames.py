"""Tables from pandas, Parquet and Excel, whose cells have types."""

import datetime
import io
import itertools
import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.compute as pc  # type: ignore[import-untyped]

from hmas.engines.market.reading.layout import tables_in
from hmas.engines.market.reading.limits import MOST_CELLS_OF_A_SHEET, check_bytes, check_size
from hmas.engines.market.reading.table import Cells, Column, Table
from hmas.harness.errors import InputError

_LAST_ROW_OF_A_SHEET = 2**20


def frame_table(source: str, frame: pd.DataFrame) -> Table:
    """The index comes first, unless it only counts the rows, and not years."""
    index = frame.index
    is_count = isinstance(index, pd.RangeIndex) and not 1870 <= index.start <= index.stop <= 2050
    levels = [] if is_count else [index.get_level_values(level) for level in range(index.nlevels)]
    named: list[tuple[Any, Any]] = [*((level.name, level.to_series()) for level in levels), *frame.items()]
    columns = [Column(_labels(name), cells_of(values), number) for number, (name, values) in enumerate(named, 1)]
    return Table(source=source, columns=columns, lines=np.arange(1, len(frame) + 1))


def parquet_table(source: str, data: bytes) -> Table:
    import pyarrow.parquet  # type: ignore[import-untyped]

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    check_size(source, file.metadata.num_rows, file.metadata.num_columns)
    groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
    check_bytes(source, sum(group.total_byte_size for group in groups))
    # Parquet holds a text once, however many rows have it, and a table holds it for each.
    texts = [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]
    coded = pyarrow.parquet.ParquetFile(pa.BufferReader(data), read_dictionary=texts).read(texts)
    chunks = (chunk for column in coded.columns if pa.types.is_dictionary(column.type) for chunk in column.chunks)
    check_bytes(source, sum(pc.sum(pc.binary_length(c.dictionary).take(c.indices)).as_py() or 0 for c in chunks))
    return frame_table(source, pd.read_parquet(io.BytesIO(data)))


def workbook_tables(source: str, data: bytes) -> list[Table]:
    import openpyxl  # type: ignore[import-untyped]

    tables: list[Table] = []
    with warnings.catch_warnings(action="ignore"):
        for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                # Some writers state a wrong size, and the rows beyond it would be lost.
                sheet.reset_dimensions()
                tables += grid_tables(source, list(_rows_of(source, sheet)), sheet.title)
    return tables


def _rows_of(source: str, sheet: Any) -> Iterator[list[str]]:
    """A small file can name a far cell, and all before it then count."""
    width = 1
    for number, row in enumerate(sheet.rows, 1):
        width = max(width, len(row))
        if number > _LAST_ROW_OF_A_SHEET or number * width > MOST_CELLS_OF_A_SHEET:
            raise InputError(
                f"{source}: by row {number:,}, the sheet {sheet.title!r} is over the limit of "
                f"{_LAST_ROW_OF_A_SHEET:,} rows or {MOST_CELLS_OF_A_SHEET:,} cells. Clear any stray cell far "
                "from the table, or save it as CSV."
            )
        yield ["" if cell.value is None else _shown(cell) for cell in row]


def grid_tables(source: str, rows: list[list[str]], title: str) -> Iterator[Table]:
    check_size(source, len(rows), max(map(len, rows), default=0))
    grid = [pa.array(cells, pa.string()) for cells in itertools.zip_longest(*rows, fillvalue="")]
    return tables_in(grid, None, Table(source=source, columns=[], lines=np.empty(0), title=title))


def cells_of(values: "pd.Series[Any]") -> Cells:
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object)
    values = values.infer_objects()
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    if pd.api.types.is_datetime64_any_dtype(values):
        return pa.array(pd.DatetimeIndex(values).as_unit("us"))
    if pd.api.types.is_any_real_numeric_dtype(values) or pd.api.types.is_bool_dtype(values):
        return pa.array(values.to_numpy(float, na_value=np.nan), from_pandas=True)
    return pa.array([text_of(value) for value in values.astype(object).where(values.notna(), "")], pa.string())


def text_of(value: object) -> str:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return "" if value is None else str(value).strip().encode(errors="replace").decode()


def _labels(name: object) -> tuple[str, ...]:
    return tuple(text for part in (name if isinstance(name, tuple) else (name,)) if (text := text_of(part)))


def _shown(cell: Any) -> str:
    """A cell that is formatted as a percentage holds a fraction, which leaves no doubt about its unit."""
    is_number = isinstance(cell.value, int | float)
    if is_number and "%" in cell.number_format:
        is_scaled = "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format)
        return f"{cell.value * (100 if is_scaled else 1)!r}%"
    return text_of(cell.value)
