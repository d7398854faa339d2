"""`[signers]` in the configuration."""

import re
from typing import Annotated

from hmas.harness.shapes import Before, one_or_many

_PUBLIC_KEY = re.compile(r"((?:sk-)?(?:ssh|ecdsa)-[\w@.-]+)\s+(AAAA[A-Za-z0-9+/]{40,}=*)(?:\s.*)?")


def _without_comment(key: object) -> str:
    if found := _PUBLIC_KEY.fullmatch(str(key).strip()):
        return f"{found[1]} {found[2]}"
    raise ValueError("not a public key. Give the line in a .pub file, such as `ssh-ed25519 AAAA...`")


Keys = Annotated[tuple[Annotated[str, Before(_without_comment)], ...], one_or_many]
Section = dict[str, Keys]
