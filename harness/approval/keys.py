"""Signatures by `ssh-keygen -Y`. It is never told where ssh-agent is, since a coding agent could sign through that."""

import base64
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from hmas.harness.errors import Exit, HmasError, InputError
from hmas.harness.process import attend, capture
from hmas.harness.trust import refuse_in_a_tool_call

_NAMESPACE = "hmas-approval"
_USER_WAS_PRESENT, _USER_WAS_VERIFIED = 0x01, 0x04


class NoSshKeygen(HmasError):
    exit_status = Exit.UNDECIDED


def public_key(private: Path) -> str | None:
    """`TYPE BASE64`. OpenSSH keeps it in the clear, so no passphrase is needed."""
    with tempfile.TemporaryDirectory(prefix="hmas-") as scratch:
        exported = capture([_program(), "-e", "-P", "", "-f", str(private.absolute())], cwd=Path(scratch)).stdout
        Path(scratch, "key").write_bytes(exported)
        words = capture([_program(), "-i", "-f", "key"], cwd=Path(scratch)).stdout.decode().split()
    return " ".join(words[:2]) or None


def throwaway_key(private: Path) -> str:
    """Make one with no passphrase, for a demo. Returns its public key."""
    capture([_program(), "-q", "-t", "ed25519", "-N", "", "-f", str(private.absolute())], cwd=private.parent)
    return str(public_key(private))


def sign(message: bytes, private: Path) -> str:
    """ssh-keygen asks the person for the passphrase or the touch itself."""
    refuse_in_a_tool_call("Signing an approval")
    with tempfile.TemporaryDirectory(prefix="hmas-") as scratch:
        Path(scratch, "approval").write_bytes(message)
        command = [_program(), "-q", "-Y", "sign", "-n", _NAMESPACE, "-f", str(private.absolute()), "approval"]
        if attend(command, cwd=Path(scratch)):
            raise InputError(
                f"{private}: ssh-keygen did not sign. It needs the private key itself, and a terminal to ask for the "
                "passphrase on; ssh-agent is never used."
            )
        return Path(scratch, "approval.sig").read_text()


def verifies(message: bytes, signature: str, keys: Iterable[str]) -> bool:
    with tempfile.TemporaryDirectory(prefix="hmas-") as scratch:
        Path(scratch, "signers").write_text("".join(f"signer {key}\n" for key in keys))
        Path(scratch, "signature").write_text(signature, errors="replace")
        command = [_program(), "-Y", "verify", "-n", _NAMESPACE, "-f", "signers", "-I", "signer", "-s", "signature"]
        return capture(command, cwd=Path(scratch), stdin=message).returncode == 0


def needs_a_person(private: Path, signature: str) -> bool:
    """Whether the key has a passphrase, or is in a device that had to be touched to make this signature."""
    opened = capture([_program(), "-y", "-P", "", "-f", str(private.absolute())], cwd=Path.cwd())
    if opened.returncode:
        return True
    # A security key's signature ends with a byte of flags and a 32-bit counter.
    flags = base64.b64decode("".join(signature.split("-----")[2].split()))[-5]
    return opened.stdout.startswith(b"sk-") and bool(flags & (_USER_WAS_PRESENT | _USER_WAS_VERIFIED))


def _program() -> str:
    if found := shutil.which("ssh-keygen"):
        return found
    raise NoSshKeygen("Approvals cannot be signed or checked without ssh-keygen. Install OpenSSH 8.2 or later.")
