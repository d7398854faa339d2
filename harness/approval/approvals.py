"""An approval is a signature on one exact request. Those of a change travel with it, in git."""

import hashlib
import json
import re
import sqlite3
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import ClassVar, Self

from hmas.harness.approval import keys
from hmas.harness.approval.signers import Signer, Signers, signers_in
from hmas.harness.documents import DocumentError, read_document, toml_text, validated
from hmas.harness.git.change import Change
from hmas.harness.git.tree import Tree

FOLDER = ".hmas/approvals"


@dataclass(frozen=True)
class Request:
    """`digest` stands for all that is being approved; `summary` is what the signer reads."""

    purpose: str
    subject: str
    summary: str
    digest: str


@dataclass(frozen=True)
class Approval:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    purpose: str
    subject: str
    summary: str
    digest: str
    signer: str
    at: str
    signature: str

    @classmethod
    def of(cls, request: Request, signer: Signer) -> Self:
        signed = asdict(request) | {"signer": signer.name, "at": datetime.now(UTC).isoformat(timespec="milliseconds")}
        return cls(**signed, signature=keys.sign(cls(**signed, signature="").statement, signer.key))

    @property
    def statement(self) -> bytes:
        """What is signed. Stored signatures depend on this form: it can never change."""
        fields = ("purpose", "subject", "summary", "digest", "signer", "at")
        return json.dumps({name: getattr(self, name) for name in fields}, sort_keys=True).encode()

    @property
    def path(self) -> str:
        name = re.sub(r"[^\w-]+", "-", self.subject, flags=re.A).strip("-")[-60:]
        return f"{FOLDER}/{name}-{hashlib.sha256(self.statement).hexdigest()[:8]}.toml"

    @property
    def text(self) -> str:
        return toml_text(asdict(self))

    @property
    def columns(self) -> dict[str, str]:
        """For a row of the store, from which `is_signed` reads them."""
        return {"signer": self.signer, "signed_at": self.at, "signature": self.signature}

    def grants(self, request: Request, signers: Signers) -> bool:
        is_for_it = (self.purpose, self.subject, self.digest) == (request.purpose, request.subject, request.digest)
        return is_for_it and keys.verifies(self.statement, self.signature, signers.get(self.signer, ()))


def is_signed(request: Request, row: sqlite3.Row, signers: Signers) -> bool:
    approval = Approval(**vars(request), signer=row["signer"], at=row["signed_at"], signature=row["signature"] or "")
    return approval.grants(request, signers)


def approvals_in(tree: Tree, *, skipping_malformed: bool = False) -> dict[str, Approval]:
    paths = [path for path in tree if path.startswith(f"{FOLDER}/") and path.endswith(".toml")]
    tree.preload(paths)
    found = {}
    for path in paths:
        try:
            found[path] = validated(Approval, read_document(tree, path), origin=path)
        except DocumentError:
            if not skipping_malformed:
                raise
    return found


def approver(request: Request, change: Change) -> str | None:
    """The signer of the base who approved this, in this change. An approval that the base has is spent."""
    signers = signers_in(change.before)
    spent = {approval.statement for approval in approvals_in(change.before, skipping_malformed=True).values()}
    offered = (approval for approval in approvals_in(change.after).values() if approval.statement not in spent)
    return next((approval.signer for approval in offered if approval.grants(request, signers)), None)
