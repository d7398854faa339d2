"""Tell a file's format by its content."""

import contextlib
from collections.abc import Iterator
from enum import Enum, auto
from pathlib import Path

from hmas.crucible.results.model import LARGEST_LOG
from hmas.crucible.results.table import COLUMNS
from hmas.harness.errors import InputError
from hmas.harness.patterns import lazy
from hmas.harness.tables.json_stream import JsonStream
from hmas.harness.tables.model import key_for
from hmas.harness.tables.source import open_text

LM_EVAL_SAMPLES = lazy(r"samples_(?P<task>.+)_(?P<stamp>\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl(?:\.gz)?")


class Format(Enum):
    TABLE = auto()
    INSPECT_ARCHIVE = auto()
    INSPECT_JSON = auto()
    PROMPTFOO_JSON = auto()
    PROMPTFOO_LINES = auto()
    LM_EVAL_SAMPLES = auto()
    LM_EVAL_SUMMARY = auto()
    OTHER_JSON = auto()


_BY_KEYS = {
    Format.TABLE: {*COLUMNS},
    Format.PROMPTFOO_LINES: {"provider", "testcase", "success"},
    Format.LM_EVAL_SAMPLES: {"doc_id", "resps"},
    Format.LM_EVAL_SUMMARY: {"results", "configs", "n-shot"},
}


@contextlib.contextmanager
def open_log(path: Path) -> Iterator[JsonStream]:
    with open_text(path, what="file of results", limit=LARGEST_LOG) as file:
        yield JsonStream(path, file)


def format_of(path: Path) -> Format:
    """A pipe can be read only once, so it is taken for a table. So is whatever the table reader can best refuse."""
    if not path.is_file():
        return Format.TABLE
    if _is_zip(path):
        from hmas.crucible.results.inspect_archive import is_inspect_archive

        return Format.INSPECT_ARCHIVE if is_inspect_archive(path) else Format.TABLE
    with open_log(path) as stream:
        return _format_of_object(stream) if stream.peek() == "{" else Format.TABLE


def _is_zip(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(4) == b"PK\x03\x04"
    except OSError as error:
        raise InputError(f"{path}: cannot read the file of results: {error.strerror}.") from error


def _format_of_object(stream: JsonStream) -> Format:
    """A whole log may be this one object, so it is read only as far as it takes."""
    keys = set()
    for key in stream.members():
        keys.add(key_for(key))
        if key == "eval":
            match stream.value():
                case {"task": _, "model": _, "created": _}:
                    return Format.INSPECT_JSON
        elif key == "results" and stream.peek() == "{":
            if _reaches_rows(stream):
                return Format.PROMPTFOO_JSON
        else:
            stream.skip()
    return next((found for found, marks in _BY_KEYS.items() if marks <= keys), Format.OTHER_JSON)


def _reaches_rows(stream: JsonStream) -> bool:
    for key in stream.members():
        if key == "results" and stream.peek() == "[":
            return True
        stream.skip()
    return False
