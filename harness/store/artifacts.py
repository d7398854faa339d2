"""Payloads: files named by their SHA-256, which can be removed without breaking the chain.

The table `artifacts` lists those that are held. A file is written before its row commits and deleted after its removal
commits, both under the write lock. So a crash can leave a stray file, but never a row without its file.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from hmas.harness.errors import StoreError
from hmas.harness.store import chain
from hmas.harness.store.database import Database
from hmas.harness.store.failures import DAMAGED, explained, failure

_DIGEST = re.compile(r"[0-9a-f]{64}")
_DRAFT = ".incoming"


@dataclass(frozen=True)
class Artifacts:
    """`put`, `remove` and `make_room` belong inside a write transaction; `discard` and `sweep` come after it."""

    folder: Path
    database: Database

    def path(self, digest: str) -> Path:
        if not _DIGEST.fullmatch(str(digest)):
            raise failure(self.database.path, DAMAGED, f"{digest!r} is listed as an artifact, and is no SHA-256")
        return self.folder / digest

    def holds(self, digest: str) -> bool:
        return bool(self.database.run("SELECT 1 FROM artifacts WHERE digest = ?", [digest]))

    def total_size(self) -> int:
        return sum(size for (size,) in self.database.run("SELECT size FROM artifacts_total"))

    def on_disk(self, digest: str) -> bytes | None:
        """Whatever is in the file, unchecked."""
        with explained(self.path(digest)):
            try:
                return self.path(digest).read_bytes()
            except FileNotFoundError:
                return None

    def get(self, digest: str) -> bytes | None:
        if not self.holds(digest):
            return None
        content = self.on_disk(digest)
        if content is not None and digest_of(content) == digest:
            return content
        # Another process may have pruned it just now.
        if not self.holds(digest):
            return None
        what = "is missing, and no removal is recorded" if content is None else "was altered"
        raise StoreError(f"{self.path(digest)}: the artifact {what}. Restore it, or run `hmas store purge {digest}`.")

    def put(self, contents: Mapping[str, bytes]) -> None:
        """By their digests."""
        with explained(self.folder):
            self.folder.mkdir(mode=0o700, exist_ok=True)
            for digest, content in contents.items():
                self._write(digest, content)
            sync(self.folder)
        now = chain.timestamp(datetime.now(UTC))
        for digest, content in contents.items():
            self.database.run(
                "INSERT INTO artifacts VALUES (?, ?, ?) ON CONFLICT (digest) DO UPDATE SET stored_at = ?",
                [digest, len(content), now, now],
            )

    def _write(self, digest: str, content: bytes) -> None:
        draft = self.folder / _DRAFT
        try:
            descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
            try:
                rest = memoryview(content)
                while rest:
                    rest = rest[os.write(descriptor, rest) :]
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
            draft.replace(self.path(digest))
        except BaseException:
            draft.unlink(missing_ok=True)
            raise

    def oldest(self, *, over: int | None = None, before: str = "") -> dict[str, int]:
        """The sizes, by digest, of those stored before a time, and of enough more to leave at most `over` bytes."""
        excess = 0 if over is None else self.total_size() - over
        chosen: dict[str, int] = {}
        if excess <= 0 and not before:
            return chosen
        for digest, size, stored_at in self.database.each("SELECT * FROM artifacts ORDER BY stored_at"):
            if excess <= 0 and stored_at >= before:
                break
            chosen[digest] = size
            excess -= size
        return chosen

    def remove(self, sizes: dict[str, int], *, reason: str) -> None:
        for digest, size in sizes.items():
            chain.extend(self.database, "removals", {"digest": digest, "size": size, "reason": reason})
            self.database.run("DELETE FROM artifacts WHERE digest = ?", [digest])

    def make_room(self, new: dict[str, int], *, cap: int) -> list[str]:
        """Get back under the cap. A new artifact that could never fit goes first, so that it costs no other."""
        too_large = {digest: size for digest, size in new.items() if size > cap}
        self.remove(too_large, reason="cap")
        oldest = self.oldest(over=cap)
        self.remove(oldest, reason="cap")
        return [*too_large, *oldest]

    def discard(self, digests: Iterable[str]) -> None:
        """Delete these files, except any that has been stored again meanwhile."""
        with explained(self.folder), self.database.transaction(write=True):
            (self.folder / _DRAFT).unlink(missing_ok=True)
            for digest in digests:
                if not self.holds(digest):
                    self.path(digest).unlink(missing_ok=True)

    def sweep(self) -> None:
        """Delete the files of all removed artifacts, and any that a killed writer left."""
        with explained(self.folder):
            files = {path.name for path in self.folder.glob("*") if _DIGEST.fullmatch(path.name)}
        self.discard(files - {digest for (digest,) in self.database.each("SELECT digest FROM artifacts")})


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
