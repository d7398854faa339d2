"""Claims about what a file holds: some quoted text, or a checksum."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from hmas.harness.claims import paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.model import ClaimKind, Ruling
from hmas.harness.patterns import lazy, one_of
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import PATH, is_negated
from hmas.harness.text import MEGABYTE, decode

LARGEST_TEXT = 64 * MEGABYTE

Algorithm = Literal["md5", "sha1", "sha256", "sha512"]

_TEXT = r"(?P<text>(?:QUOTE|CODE)\d+)"
_PIECE = one_of("line, text, entry, sentence, heading, note, string")
_HOLD = one_of("says, reads, contains, includes, states, ends with, starts with, has")
_HOLDS = (
    lazy(rf"(?P<path>{PATH})(?: file)?(?: now| also)* {_HOLD}(?: the {_PIECE})?:? {_TEXT}"),
    lazy(
        rf"\b(?:added|appended|wrote|inserted) (?:the|an?) {_PIECE} {_TEXT} "
        rf"(?:to|in|into|at the \w+ of) (?:the )?(?P<path>{PATH})"
    ),
)
_LENGTHS: dict[int, Algorithm] = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}


@dataclass(frozen=True, kw_only=True)
class FileContains:
    """The file holds this text, spacing aside. An ellipsis stands for anything."""

    path: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Checksum:
    """The file's digest is, or starts with, these hexadecimal digits."""

    path: str
    digest: str
    algorithm: Algorithm = "sha256"


def _read_contains(statement: Statement) -> Iterator[FileContains]:
    for found in filter(None, (pattern.search(statement.shape) for pattern in _HOLDS)):
        is_a_modifier = re.match(r" (?!and|in|under|at|as|for|so|which|to|on)[a-z]", statement.shape[found.end() :])
        if not (statement.earlier or is_a_modifier or is_negated(statement.shape, found.start())):
            yield FileContains(path=statement.spell(found["path"]), text=statement.spell(found["text"]))


def _check_contains(claim: FileContains, evidence: Evidence) -> Ruling:
    found = paths.content(claim.path, evidence, limit=LARGEST_TEXT)
    if found is None:
        return Ruling.unverified(f"{claim.path} is not there to be read")
    name, text = found[0], _squeezed(decode(found[1]) or "")
    if all(_squeezed(piece) in text for piece in re.split(r"\.\.\.|…|<\w+>", claim.text.rstrip(".,"))):
        return Ruling.verified(f"{name} holds that text")
    return Ruling.refuted(f"{name} does not hold that text", command=paths.command("cat", name))


def _squeezed(text: str) -> str:
    return re.sub(r"[\s`*'\"’“”]+", "", text).casefold()


def _read_checksum(statement: Statement) -> Iterator[Checksum]:
    for digest, path in re.findall(r"^ *([0-9a-f]{32,128}) [ *](\S+)\r?$", statement.quote, re.M):
        if len(digest) in _LENGTHS:
            yield Checksum(path=path, digest=digest, algorithm=_LENGTHS[len(digest)])
    titles = " ".join(title for title, _ in statement.cells)
    named = re.search(
        r"\b(md5|sha-?(?:1|256|512))|\bchecksum", f"{statement.spell(statement.sentence)} {titles}".lower()
    )
    digits = re.search(r"(?<![\w/])(?=[a-f]*\d)[0-9a-f]{8,128}\b", statement.text.lower())
    files = next(filter(None, (at.mentioned("PATH") for at in (statement, *statement.preceding(2)))), [])
    if named and digits and files and not statement.earlier:
        stated = next((name for name in _LENGTHS.values() if name == (named[1] or "").replace("-", "")), None)
        yield Checksum(path=files[-1], digest=digits[0], algorithm=stated or _LENGTHS.get(len(digits[0]), "sha256"))


def _check_checksum(claim: Checksum, evidence: Evidence) -> Ruling:
    file = paths.on_disk(claim.path, evidence)
    if file and paths.readable(file, evidence):
        with file.open("rb") as stream:
            digest = hashlib.file_digest(stream, claim.algorithm).hexdigest()
    elif found := paths.content(claim.path, evidence, limit=1024 * MEGABYTE):
        digest = hashlib.new(claim.algorithm, found[1]).hexdigest()
    else:
        return Ruling.unverified(f"{claim.path} is not there to be read")
    rule = Ruling.verified if claim.digest and digest.startswith(claim.digest.lower()) else Ruling.refuted
    command = paths.command(f"{claim.algorithm}sum", claim.path)
    return rule(f"the {claim.algorithm} of {claim.path} is {digest}", command=command)


file_contains = ClaimKind(FileContains, _read_contains, _check_contains, cue=r"QUOTE|CODE")
checksum = ClaimKind(Checksum, _read_checksum, _check_checksum)
