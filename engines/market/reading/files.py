"""Tell a file's format by its content, and choose one of its tables."""

import contextlib
import gzip
import io
import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from hmas.engines.market.options import ReadOptions
from hmas.engines.market.reading.delimited import delimited_tables
from hmas.engines.market.reading.documents import json_tables
from hmas.engines.market.reading.frames import parquet_table, workbook_tables
from hmas.engines.market.reading.headings import words
from hmas.engines.market.reading.limits import check_bytes
from hmas.engines.market.reading.reshaping import upright
from hmas.engines.market.reading.table import Table
from hmas.engines.market.reading.timeline import date_columns
from hmas.harness.errors import InputError
from hmas.harness.tables.model import quoted
from hmas.harness.text import MEGABYTE, decode, listing, shortened

_GZIP, _ZIP, _PARQUET, _OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"


def load(path: Path | str, options: ReadOptions, *, whole: bool = False) -> Table:
    """The table that the options name, or else the first that has dates. With `whole`, none may look like its rest."""
    tables = [upright(table) for table in tables_in(str(path), contents(path))]
    table = _named(tables, options.table) if options.table else _default(tables, options.column)
    names = [column.name for column in table.columns]
    twins = [each for each in tables if each is not table and [column.name for column in each.columns] == names]
    if whole and twins and not options.table:
        raise twins[0].error("a second table with the same columns begins. Join the two, or remove one.", 0)
    if len(tables) > 1:
        title = f" ({shortened(table.title, 60)})" if table.title else ""
        table.note(f"Read table {tables.index(table) + 1} of {len(tables)}{title}. --table picks another.")
    return table


def contents(path: Path | str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            check_bytes(str(path), os.fstat(file.fileno()).st_size)
            return _limited(str(path), file)
    except OSError as error:
        raise InputError(f"{path}: cannot read the file: {error.strerror}.") from error


def tables_in(source: str, data: bytes) -> list[Table]:
    """At least one."""
    if not (tables := [table for table in _tables(source, data) if len(table) and table.columns]):
        raise InputError(f"{source}: the file has no rows of data. Is it the right file?")
    return tables


def _limited(source: str, stream: IO[bytes] | gzip.GzipFile) -> bytes:
    """A block at a time, since the size of a pipe or of packed data is not known beforehand."""
    data = io.BytesIO()
    while block := stream.read(MEGABYTE):
        check_bytes(source, data.tell() + len(block))
        data.write(block)
    return data.getvalue()


def unpacked(source: str, data: bytes) -> bytes:
    """A workbook stays as it is."""
    with _damage_explained(source):
        if data.startswith(_GZIP):
            data = _limited(source, gzip.GzipFile(fileobj=io.BytesIO(data)))
        return _unzipped(source, data) if data.startswith(_ZIP) else data


@contextlib.contextmanager
def _damage_explained(source: str) -> Iterator[None]:
    try:
        yield
    except (InputError, ImportError, MemoryError):
        raise
    except Exception as error:  # Each library has errors of its own, and of its parsers, for a damaged file.
        raise InputError(f"{source}: the file is cut off or damaged ({error}). Save it again.") from error


def _tables(source: str, data: bytes) -> list[Table]:
    data = unpacked(source, data)
    with _damage_explained(source):
        if data.startswith(_ZIP):
            return workbook_tables(source, data)
        if data.startswith(_PARQUET):
            return [parquet_table(source, data)]
    text = None if data.startswith((_OLD_EXCEL, b"%PDF")) else decode(data)
    if text is None or re.match(r"(?i)\s*<(!doctype|html|\?xml|table)", text):
        kind = "a web page or XML" if text else "an old or locked workbook" if data.startswith(_OLD_EXCEL) else "binary"
        raise InputError(f"{source}: the file is {kind}. Save it as CSV, .xlsx, Parquet or JSON.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if re.match(r'\s*(\{|\[\s*([-\d\[\]{"]|null|NaN))', text):
        try:
            return json_tables(source, text)
        except UnicodeEncodeError:
            raise InputError(
                f"{source}: a text has half of a character, such as \\ud800. Save the file again."
            ) from None
    return list(delimited_tables(source, text)) if text.strip() else []


def _unzipped(source: str, data: bytes) -> bytes:
    """A workbook as it is, or the one file in an archive."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_bytes(source, sum(member.file_size for member in archive.infolist()))
    if "[Content_Types].xml" in archive.namelist():
        return data
    names = [name for name in archive.namelist() if not re.search(r"^__MACOSX/|(^|/)\.|/$", name)]
    # freqtrade packs its result, under the archive's name, with the strategy and its settings.
    names = [name for name in names if Path(name).stem == Path(source).stem and name.endswith(".json")] or names
    if len(names) != 1:
        raise InputError(f"{source}: the archive holds {quoted(names) or 'nothing'}. Unpack the one file to read.")
    return _limited(source, archive.open(names[0]))


def _default(tables: list[Table], column: str | None) -> Table:
    if len(tables) == 1:
        return tables[0]
    headed = [each for each in tables if column and words(column) in _headings(each)]
    headed = headed or [each for each in tables if each.title == column]
    # MetaTrader's report lists its orders above its deals.
    tables = [each for each in tables if not {"order", "state"} <= _headings(each)] or tables
    dated = [each for each in headed or tables if len(each.columns) > 1 and date_columns(each)]
    # A block of settings above the data may hold a date or two.
    longest = max(map(len, dated or headed or tables))
    return next(each for each in dated or headed or tables if len(each) > 3 or len(each) == longest)


def _headings(table: Table) -> set[str]:
    return {words(column.name) for column in table.columns}


def _named(tables: list[Table], name: str) -> Table:
    found = (
        [table for table in tables if words(table.title) == words(name)]
        or [table for number, table in enumerate(tables, 1) if str(number) == name]
        or [table for table in tables if words(name) in words(table.title)]
    )
    if len(found) != 1:
        titles = listing((f"{n} {shortened(each.title, 60)!r}" for n, each in enumerate(tables, 1)), most=12)
        cause = f"{'more than one' if found else 'no'} table is named {name!r}"
        raise tables[0].error(f"{cause}. Give --table one of these numbers: {titles}.")
    return found[0]
