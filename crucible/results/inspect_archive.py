"""The zip archive that Inspect calls `.eval`."""

import copy
import json
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import zstandard

from hmas.crucible.results.model import LARGEST_LOG
from hmas.harness.errors import InputError
from hmas.harness.sizes import size_text
from hmas.harness.tables.json_stream import LARGEST_VALUE
from hmas.harness.text import MEGABYTE

# The second is all that a run has written until it ends.
HEADERS = ("header.json", "_journal/start.json")

_ZSTANDARD = 93
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error, zstandard.ZstdError)


def is_inspect_archive(path: Path) -> bool:
    with _opened(path) as archive:
        return not {*HEADERS}.isdisjoint(archive.namelist())


def archive_records(path: Path) -> Iterator[tuple[str, Any]]:
    """The header, then each sample, with their places. Of a sample that is in there twice, the last holds."""
    with _opened(path) as archive:
        members = {member.filename: member for member in archive.infolist()}
        samples = [name for name in members if name.startswith("samples/") and name.endswith(".json")]
        if sum(members[name].file_size for name in samples) > LARGEST_LOG:
            raise InputError(f"{path}: unpacked, the log is over the limit of {size_text(LARGEST_LOG)}.")
        for name in (next(name for name in HEADERS if name in members), *samples):
            place = f"{path}, {name}"
            if members[name].file_size > LARGEST_VALUE:
                raise InputError(f"{place}: one record is over the limit of {LARGEST_VALUE // MEGABYTE} MB.")
            try:
                yield place, json.loads(_unpacked(archive, members[name]))
            except _DAMAGE as error:
                raise _damaged(place, error) from None


def _opened(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except _DAMAGE as error:
        raise _damaged(str(path), error) from None


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # zipfile unpacks the others whole, whatever size they are said to have.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, _ZSTANDARD):
        raise zipfile.BadZipFile("it is packed in a way that Inspect does not use")
    if member.compress_type != _ZSTANDARD:
        with archive.open(member) as file:
            return file.read(member.file_size)
    # Before Python 3.14 zipfile has no zstd, but it hands over the bytes of a member that is said to be stored.
    stored = copy.copy(member)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, member.compress_size
    del stored.CRC
    with archive.open(stored) as file:
        data = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True).read(member.file_size)
    if zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile("the checksum is wrong")
    return data


def _damaged(place: str, error: Exception) -> InputError:
    return InputError(f"{place}: the archive is cut off or damaged ({error}). Copy it again, once its run has ended.")
