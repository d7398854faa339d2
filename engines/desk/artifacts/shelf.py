"""The folder of artifacts. Each is checked against its schema and written whole, and the one it replaces is kept."""

import functools
import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from pydantic import TypeAdapter, ValidationError

from hmas.engines.desk.artifacts.base import FORMAT, Artifact
from hmas.engines.desk.artifacts.chains import Chain, Exposure, Ladder
from hmas.engines.desk.artifacts.plans import Comparison, Plan
from hmas.engines.desk.artifacts.studies import Backtest, Simulation
from hmas.harness.errors import InputError, StoreError
from hmas.harness.locks import first_free
from hmas.harness.store.chain import Clock
from hmas.harness.text import write_whole

Saved = TypeVar("Saved", bound=Artifact)

KINDS = {each.kind: each for each in (Chain, Ladder, Exposure, Plan, Comparison, Simulation, Backtest)}


adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)


def document(result: object) -> Any:
    """As JSON has it."""
    return adapter(type(result)).dump_python(result, mode="json")


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Shelf:
    folder: Path
    clock: Clock

    def folder_of(self, underlying: str) -> Path:
        return self.folder / quote(underlying, safe="=").replace(".", "%2E")

    def path(self, kind: type[Artifact], underlying: str, expiry: date | None = None, name: str | None = None) -> Path:
        return self.folder_of(underlying) / f"{'-'.join(str(part) for part in (kind.kind, expiry, name) if part)}.json"

    def save(self, artifact: Saved) -> Saved:
        kind = type(artifact)
        stamped = replace(artifact, schema=_schema(kind), written_at=self.clock(), degraded=bool(artifact.degradation))
        text = adapter(kind).dump_json(stamped).decode()
        adapter(kind).validate_json(text)
        path = self.path(kind, artifact.underlying, artifact.expiry, getattr(artifact, "structure", None))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with first_free([self.folder / "lock"], timeout=60, what="the desk's artifacts"):
                if path.exists():
                    _archive(path, text)
                write_whole(path, text)
        except (OSError, InputError) as error:
            cause = f"{path}: cannot write it: {error.strerror or error}." if isinstance(error, OSError) else error
            raise StoreError(f"{cause} Mend that, or set `folder` in [desk] to another place.") from error
        return stamped

    def load(
        self, kind: type[Saved], underlying: str, expiry: date | None = None, name: str | None = None
    ) -> Saved | None:
        path = self.path(kind, underlying, expiry, name)
        return _read(kind, path) if path.exists() else None

    def current(self, kind: type[Saved], chain: Chain, expiry: date | None) -> Saved | None:
        """None if it was worked out from another chain."""
        found = self.load(kind, chain.underlying, expiry)
        return found if found and found.chain == chain.chain else None

    def every(self, kind: type[Saved], underlying: str) -> list[Saved]:
        """The newest first."""
        found = (_read(kind, path) for path in self.folder_of(underlying).glob(f"{kind.kind}-*.json"))
        return sorted(found, key=lambda each: each.written_at or each.as_of, reverse=True)

    def underlyings(self) -> list[str]:
        """Those that have a chain, the last to be loaded first."""
        paths = sorted(self.folder.glob("*/chain.json"), key=lambda path: -path.stat().st_mtime_ns)
        return [unquote(path.parent.name) for path in paths]

    def chains(self, underlying: str) -> Iterator[Chain]:
        """Replaced ones too, the latest quotes first. Each is read only when it is reached."""
        current = self.load(Chain, underlying)
        for path in sorted((self.folder_of(underlying) / "replaced").glob("chain.2*.json"), reverse=True):
            earlier = _read(Chain, path)
            if current and current.as_of >= earlier.as_of:
                yield current
                current = None
            yield earlier
        if current:
            yield current


def _schema(kind: type[Artifact]) -> str:
    return f"hmas.desk.{kind.kind}/{FORMAT}"


def _archive(path: Path, successor: str) -> None:
    old = path.read_bytes().decode(errors="replace")
    try:
        content = json.loads(old) | {"written_at": None}
        name = f"{adapter(datetime).validate_python(content['as_of']).astimezone(UTC):%Y%m%dT%H%M%S}.{digest(content)}"
    except (ValueError, TypeError, KeyError):
        content, name = None, f"damaged.{digest(old)}"
    if content != json.loads(successor) | {"written_at": None}:
        write_whole(path.parent / "replaced" / f"{path.stem}.{name}.json", old)


def _read(kind: type[Saved], path: Path) -> Saved:
    try:
        found: Saved = adapter(kind).validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.errors()[0]["msg"]
        raise InputError(
            f"{path} is not a {kind.kind} that can be read ({cause}). Make it again, or remove it."
        ) from None
    if found.schema != _schema(kind):
        raise InputError(f"{path} has the format {found.schema}, and this HMAS reads {_schema(kind)}. Upgrade HMAS.")
    return found
