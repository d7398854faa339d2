"""Write a new battery: whole or not at all, and never over something that exists."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from hmas.harness.documents import toml_text
from hmas.harness.errors import InputError


@contextlib.contextmanager
def drafting(destination: Path) -> Iterator[Path]:
    """Yields a free path. The file or folder that is made there becomes `destination`, unless the block raises."""
    if os.path.lexists(destination):
        raise _taken(destination)
    home = next(folder for folder in destination.absolute().parents if folder.exists())
    try:
        with tempfile.TemporaryDirectory(prefix=".hmas-draft-", dir=home) as scratch:
            draft = Path(scratch, "battery")
            yield draft
            _publish(draft, destination)
    except OSError as error:
        raise InputError(f"{destination}: cannot write the battery: {error.strerror}.") from error


def write_toml(path: Path, values: Mapping[str, object]) -> None:
    write_file(path, toml_text(values).encode())


def write_file(path: Path, content: bytes, *, executable: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    if executable:
        path.chmod(0o755)


def _publish(draft: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    # A rename replaces what it finds, so the name is first taken in a way that fails if somebody else has it.
    try:
        destination.mkdir() if draft.is_dir() else destination.touch(exist_ok=False)
    except FileExistsError:
        raise _taken(destination) from None
    draft.replace(destination)


def _taken(destination: Path) -> InputError:
    return InputError(f"{destination} exists already. Give another name, or remove it first.")
