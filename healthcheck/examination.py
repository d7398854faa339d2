"""Ask every source for its facts."""

import contextlib
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hmas.harness.config import Config, config_on_disk
from hmas.harness.errors import Exit, NewerStoreError, StoreError, exit_as_crash
from hmas.harness.git.repository import Repository
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.plugins import Registration, registered
from hmas.harness.store.chain import Clock, utc_now
from hmas.harness.store.config import NO_CAP
from hmas.harness.store.location import is_read_only, store_folder

_KEYS = ("kind", "subject", "severity", "text", "command")

UNREADABLE = "unreadable"
"""The kind of fact that stands for a source that could not be asked. What it would have said is not known."""


@dataclass(frozen=True)
class Health:
    at: str
    facts: tuple[Fact, ...]
    """Worst first."""
    looked_at: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @property
    def exit_status(self) -> Exit:
        return Exit.FAILED if any(fact.severity is Severity.ERROR for fact in self.facts) else Exit.HOLDS

    def to_json(self) -> dict[str, Any]:
        facts = [{key: getattr(fact, key) for key in _KEYS} for fact in self.facts]
        return {"at": self.at, "facts": facts, "looked_at": list(self.looked_at), "notes": list(self.notes)}


def health(
    folder: Path | None = None, *, refresh: bool = False, config: Path | None = None, clock: Clock = utc_now
) -> Health:
    """The facts about the project at `folder`. `config` is a personal file. A bad configuration raises an HmasError."""
    return examine(begin(folder, config=config, clock=clock), refresh=registered("health_facts") if refresh else ())


def begin(folder: Path | None = None, *, config: Path | None = None, clock: Clock = utc_now) -> Checkup:
    site = without_rules(folder, clock=clock)
    return replace(site, config=config_on_disk(site.folder, personal=config))


def without_rules(folder: Path | None = None, *, clock: Clock = utc_now) -> Checkup:
    folder = (folder or Path.cwd()).resolve()
    repository = Repository.find(folder)
    root = repository.root if repository else folder
    return Checkup(root, repository, Config({"store": NO_CAP}), store_folder(repository), clock)


def examine(site: Checkup, *, refresh: Collection[str] = (), progress: Callable[[str], None] | None = None) -> Health:
    """`refresh` names the sources to refresh first. `site` is left as it is, and can be examined again."""
    sources = registered("health_facts")
    facts, notes, looked_at = list[Fact](), list[str](), list[str]()
    notes += filter(None, [outside_a_repository(site)])
    with contextlib.ExitStack() as stack:
        recording = site
        if refresh and (problem := _why_unwritable(site)):
            import tempfile

            recording = replace(site, store_folder=Path(stack.enter_context(tempfile.TemporaryDirectory())))
            notes.append(f"Nothing was recorded. {problem}")
        elif is_read_only(site.store_folder):
            notes.append(f"Nothing was recorded: {site.store_folder} is read-only, so what is done here will not show.")
        refreshed = set()
        for name in refresh:
            with _noting_failure(sources[name], facts), replace(recording) as checkup:
                if run := _source(sources[name]).refresh:
                    (progress or (lambda _: None))(f"Refreshing the {name}")
                    refreshed.add(name)
                    run(checkup)
        stored, fresh = (stack.enter_context(replace(each, looked_at=looked_at)) for each in (site, recording))
        for name, entry in sources.items():
            with _noting_failure(entry, facts):
                for fact in _source(entry).read(fresh if name in refreshed else stored):
                    facts.append(replace(fact, severity=Severity(fact.severity)))
        return Health(stored.now.isoformat(timespec="seconds"), _tidied(facts, site), tuple(looked_at), tuple(notes))


def outside_a_repository(site: Checkup) -> str | None:
    """Otherwise the wrong folder would pass for a healthy project."""
    if site.repository:
        return None
    return (
        f"{site.folder} is not in a git repository, so this shows the store in {site.store_folder}, and no invariants."
    )


def _source(entry: Registration) -> FactSource:
    source: FactSource = entry.load()
    return source


def _why_unwritable(site: Checkup) -> StoreError | None:
    try:
        with site.monitor():
            return None
    except NewerStoreError:
        raise
    except StoreError as error:
        return error


@contextlib.contextmanager
def _noting_failure(entry: Registration, facts: list[Fact]) -> Iterator[None]:
    """A source that breaks must neither hide the others nor pass for healthy."""
    try:
        # Whatever it prints would spoil the JSON.
        with exit_as_crash(), contextlib.redirect_stdout(sys.stderr):
            yield
    except NewerStoreError:
        raise
    except StoreError as error:
        facts.append(Fact(UNREADABLE, "store", Severity.ERROR, str(error), "hmas store verify"))
    except Exception as error:
        text = f"The {entry.name} could not be looked at: {type(error).__name__}: {error}"
        facts.append(Fact(UNREADABLE, entry.name, Severity.ERROR, text, "hmas plugins"))


def _tidied(facts: list[Fact], site: Checkup) -> tuple[Fact, ...]:
    if not facts:
        return ()
    from hmas.harness.redaction import Redactor

    redact = Redactor(site.folder).text
    distinct: dict[tuple[str, str], Fact] = {}
    for fact in sorted(facts, key=lambda fact: fact.severity is Severity.WARNING):
        distinct.setdefault((fact.kind, fact.subject), fact)
    return tuple(
        replace(fact, text=" ".join(redact(fact.text).split()), command=redact(fact.command))
        for fact in distinct.values()
    )
