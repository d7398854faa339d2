"""A backup's file: a .tar.gz of `manifest.json`, `hmas.db` and `artifacts/`, sealed with the SHA-256 of it all."""

import contextlib
import gzip
import hashlib
import io
import json
import os
import re
import shutil
import tarfile
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

from hmas.harness.errors import Exit, HmasError, NewerStoreError
from hmas.harness.shapes import build_exactly
from hmas.harness.store.location import ARTIFACTS, DATABASE
from hmas.harness.text import MEGABYTE

FORMAT = 1

_MANIFEST = "manifest.json"
_MEMBER = re.compile(rf"{re.escape(DATABASE)}|{ARTIFACTS}/[0-9a-f]{{64}}")
# The seal is the comment of a last, empty gzip member, which tar and gzip pass over. gzip's own check leaves out its
# header, and a checksum inside the archive could not cover the archive.
_SEAL_START = b"\x1f\x8b\x08\x10\x00\x00\x00\x00\x00\xffhmas sha256 "
_SEAL_END = b"\x00\x03\x00" + bytes(8)
_SEAL_SIZE = len(_SEAL_START) + 64 + len(_SEAL_END)


class DamageError(HmasError):
    """A backup, or the store that was to be backed up, is not whole."""

    exit_status = Exit.FAILED


@dataclass(frozen=True, kw_only=True)
class Manifest:
    format: int = FORMAT
    made_at: str
    store: str
    """The folder that was backed up."""
    origin: str
    """The chain's first hash, which tells a store from a later one in the same folder."""
    head: str
    records: int
    artifacts: int
    database_sha256: str
    """An artifact's checksum is its name."""

    def __post_init__(self) -> None:
        if datetime.fromisoformat(self.made_at).tzinfo is None:
            raise ValueError("made_at has no time zone")


def pack(folder: Path, manifest: Manifest, file: IO[bytes]) -> None:
    """`file` is empty, and open for reading too."""
    members = [DATABASE, *sorted(f"{ARTIFACTS}/{path.name}" for path in (folder / ARTIFACTS).iterdir())]
    text = json.dumps(asdict(manifest), indent=2).encode()
    made = int(datetime.fromisoformat(manifest.made_at).timestamp())

    def add(name: str, size: int, content: IO[bytes]) -> None:
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = size, 0o600, made
        archive.addfile(member, content)

    # Half of a store is hashes, on which the higher levels gain little.
    with tarfile.open("", "w:gz", file, compresslevel=1) as archive:
        add(_MANIFEST, len(text), io.BytesIO(text))
        for name in members:
            with (folder / name).open("rb") as content:
                add(name, (folder / name).stat().st_size, content)
    file.write(_seal_of(file, file.tell()))


def unpack(backup: Path, folder: Path) -> Manifest:
    """Write its files into an empty folder. Raises DamageError."""
    with backup.open("rb") as file:
        _check_seal(file)
        with _opened(file) as archive:
            manifest = _manifest(archive, backup)
            (folder / ARTIFACTS).mkdir(mode=0o700)
            while member := archive.next():
                if not _MEMBER.fullmatch(member.name):
                    raise DamageError(f"It holds {member.name[:100]!r}, which is no part of a store.")
                (folder / member.name).touch(mode=0o600)
                with (folder / member.name).open("wb") as copy:
                    shutil.copyfileobj(_content(archive, member), copy)
    if not (folder / DATABASE).exists():
        raise DamageError(f"It holds no {DATABASE}.")
    if checksum(folder / DATABASE) != manifest.database_sha256:
        raise DamageError(f"Its {DATABASE} does not match the checksum in its manifest.")
    return manifest


def peek(path: Path) -> Manifest | None:
    """The manifest, with nothing checked. None for whatever is not a backup that this version can read."""
    if path.is_file():
        with contextlib.suppress(HmasError, OSError), path.open("rb") as file, _opened(file) as archive:
            return _manifest(archive, path)
    return None


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _seal_of(file: IO[bytes], size: int) -> bytes:
    digest = hashlib.sha256()
    file.seek(0)
    while block := file.read(min(MEGABYTE, size - file.tell())):
        digest.update(block)
    return _SEAL_START + digest.hexdigest().encode() + _SEAL_END


def _check_seal(file: IO[bytes]) -> None:
    size = file.seek(0, os.SEEK_END)
    sealed = file.seek(max(size - _SEAL_SIZE, 0))
    seal = file.read()
    if not seal.startswith(_SEAL_START):
        raise DamageError(f"Its {size:,} bytes do not end in a checksum: it was cut short, or is no backup of a store.")
    if seal != _seal_of(file, sealed):
        raise DamageError("Its bytes do not match its checksum: it was altered after it was made.")


@contextlib.contextmanager
def _opened(file: IO[bytes]) -> Iterator[tarfile.TarFile]:
    file.seek(0)
    try:
        with tarfile.open(fileobj=file, mode="r:gz") as archive:
            yield archive
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise DamageError(f"It cannot be unpacked: {error}.") from error


def _content(archive: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    if member.isreg() and (content := archive.extractfile(member)):
        return content
    raise DamageError(f"Its {member.name} is not a plain file.")


def _manifest(archive: tarfile.TarFile, backup: Path) -> Manifest:
    member = archive.next()
    if member is None or member.name != _MANIFEST:
        raise DamageError(f"It does not begin with a {_MANIFEST}.")
    try:
        values = json.loads(_content(archive, member).read(MEGABYTE))
        if values["format"] > FORMAT:
            raise NewerStoreError(
                f"{backup}: the backup is from a newer version (format {values['format']}; this one knows {FORMAT}). "
                "Upgrade hmas."
            )
        manifest: Manifest = build_exactly(Manifest, values)
    except (ValueError, TypeError, KeyError) as error:
        raise DamageError(f"Its {_MANIFEST} cannot be read.") from error
    return manifest
