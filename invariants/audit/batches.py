"""Choose what the auditor reads, and cut it into batches."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.patterns import lazy, one_of
from hmas.harness.source import roles
from hmas.invariants.audit.corpus import Corpus

SECRET, NOT_TEXT, GENERATED, OVER_LIMIT = "may hold secrets", "not plain text", "generated", "over --max-size"
LONG_LINE = "a line is too long for --batch-size"

_SECRET_NAMES = r"""
    \.env(?:rc|[._-].*)?, .*\.env, \.(?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg), kubeconfig,
    id_(?:rsa|dsa|ecdsa|ed25519)\w*, .*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|tfvars|tfstate(?:\.\w+)?),
    (?:.*[._-])?(?:secrets?|credentials?|passwords?|service[-_]account)(?:[._-].*)?
"""
_SECRET = lazy(rf"(?:^|/){one_of(_SECRET_NAMES)}$", r"(?:^|/)(?:\.ssh|\.aws|\.gnupg|\.kube|\.?secrets)/", flags=re.I)
_DOTENV = lazy(r"(?:^|/)\.env[^/]*$")
_GENERATED = lazy(r"[.-]lock(?:\.json|\.yaml)?$", r"(?:^|/)go\.sum$", r"\.min\.(?:js|css)$", r"\.(?:map|svg)$")
# The fence around each part of a file.
_FRAME = 64


@dataclass(frozen=True)
class Part:
    path: str
    exhibit: Exhibit

    @property
    def size(self) -> int:
        return _size(self.exhibit.text) + _size(self.exhibit.source) + _FRAME


def may_hold_secrets(path: str) -> bool:
    """`secrets.py` is code that handles them."""
    return bool(_DOTENV.search(path) or (_SECRET.search(path) and not roles.is_code(path)))


def choose(corpus: Corpus, paths: Iterable[str], *, limit: int) -> tuple[dict[str, str], dict[str, str]]:
    """The texts to read, in order and up to `limit` bytes, and why each of the others is not read. Both by path."""
    texts, unread = {}, {}
    for path in sorted(paths, key=_priority):
        if why_not := _barred(path):
            unread[path] = why_not
        elif (text := corpus.text(path)) is None:
            unread[path] = NOT_TEXT
        elif _size(text) > limit:
            unread[path] = OVER_LIMIT
        elif text.strip():
            texts[path] = text
            limit -= _size(text)
    return texts, unread


def batched(files: Mapping[str, Exhibit], *, room: int) -> tuple[list[list[Part]], dict[str, str]]:
    """Batches of up to `room` bytes, and why a file is in none. A large file is cut between lines."""
    batches: list[list[Part]] = []
    unread, free = {}, 0
    for path, whole in files.items():
        parts = _parts(path, whole, room)
        if any(part.size > room for part in parts):
            unread[path] = LONG_LINE
            continue
        for part in parts:
            if part.size > free:
                batches.append([])
                free = room
            batches[-1].append(part)
            free -= part.size
    return batches, unread


def file_list(paths: Sequence[str], *, room: int) -> str:
    """As many as fit, and how many do not."""
    listed = []
    for path in paths:
        if (room := room - _size(path) - 1) < 0:
            break
        listed.append(path)
    return "\n".join(listed + [f"(and {len(paths) - len(listed)} more, not listed)"] * (len(listed) < len(paths)))


def _barred(path: str) -> str | None:
    return SECRET if may_hold_secrets(path) else GENERATED if _GENERATED.search(path) else None


def _priority(path: str) -> tuple[bool, bool, bool, bool, str]:
    """The limit should cut off data and prose before settings, tests and the product."""
    is_data = roles.suffix(path) in roles.DATA_SUFFIXES and not roles.configures_tests(path)
    return not roles.is_product_code(path), not roles.is_code(path), is_data, roles.is_prose(path), path


def _parts(path: str, whole: Exhibit, room: int) -> list[Part]:
    def part(number: int, total: int, text: str) -> Part:
        return Part(path, Exhibit(f"{whole.source} (part {number} of {total})", text))

    if Part(path, whole).size <= room:
        return [Part(path, whole)]
    pieces = list(_pieces(whole.text, room - part(99999, 99999, "").size))
    return [part(number, len(pieces), piece) for number, piece in enumerate(pieces, 1)]


def _pieces(text: str, room: int) -> Iterator[str]:
    lines: list[str] = []
    used = 0
    for line in text.splitlines(keepends=True):
        if lines and used + _size(line) > room:
            yield "".join(lines)
            lines, used = [], 0
        lines.append(line)
        used += _size(line)
    yield "".join(lines)


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
