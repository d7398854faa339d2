"""Read text as people's tools save it, and word messages."""

import codecs
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from hmas.harness.errors import InputError

MEGABYTE = 1024 * 1024

# UTF-32 first: its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\r\f\b\x1b"))


def wide_or_marked_encoding(head: bytes) -> str | None:
    """The encoding that the first bytes of a file give away: by a byte-order mark, or by UTF-16's zero bytes."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[:1024:2], head[1:1024:2]
    if odd.count(0) > 0.7 * len(odd) and even.count(0) < 0.1 * len(even):
        return "utf-16-le"
    if even.count(0) > 0.7 * len(even) and odd.count(0) < 0.1 * len(odd):
        return "utf-16-be"
    return None


def decode(data: bytes) -> str | None:
    """The text in `data`, or None if it is binary."""
    if encoding := wide_or_marked_encoding(data):
        text = data.decode(encoding, errors="replace")
        return None if "\0" in text else text
    if b"\0" in data:
        return None
    try:
        return data.decode()
    except UnicodeDecodeError:
        controls = len(data) - len(data.translate(None, _CONTROL_BYTES))
        return None if controls > len(data) / 100 else data.decode("cp1252", errors="replace")


def read_text(path: Path, *, what: str, limit: int) -> str:
    """Read a file that the user named, or standard input for `-`. `what` names it in errors; `limit` is in bytes."""
    place = "standard input" if str(path) == "-" else str(path)
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(limit + 1)
        else:
            with path.open("rb") as file:
                data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{place}: cannot read the {what}: {error.strerror}.") from error
    if len(data) > limit:
        raise InputError(f"{place}: the {what} is over the limit of {limit / MEGABYTE:g} MB. Is it the right file?")
    text = decode(data)
    if text is None:
        raise InputError(f"{place}: the {what} is binary. Give text, in UTF-8 or UTF-16.")
    return text


def write_whole(path: Path, text: str) -> None:
    """Write a file in UTF-8, with the line ends given, so that a crash leaves the old one or the new one."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}.new")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(text.encode(errors="backslashreplace"))
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}.") from error
    finally:
        if draft.exists():
            draft.unlink()


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(items: Iterable[str], *, most: int = 5) -> str:
    """`a, b, c and 4 more`."""
    every = list(items)
    shown = ", ".join(every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most} more"


def shortened(text: str, most: int) -> str:
    """On one line, and cut in the middle if it is too long."""
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[: most // 2]} … {line[-(most // 2 - 3) :]}"


def without_colours(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text)
