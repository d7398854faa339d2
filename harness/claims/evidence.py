"""Everything that a claim or a gate on a change may look at."""

import functools
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from hmas.harness.claims.model import Claim, files_said_to_change
from hmas.harness.claims.runs import Runs
from hmas.harness.config import Config
from hmas.harness.errors import HmasError
from hmas.harness.git.change import Change
from hmas.harness.report.statements import Report
from hmas.harness.source.diff import SourceDiff
from hmas.harness.suites.model import SuiteRun
from hmas.harness.transcripts.model import Transcript

if TYPE_CHECKING:
    from hmas.harness.suites.bench import Bench

Details = TypeVar("Details")


class MissingEvidence(HmasError):
    """A check asked for something that this verification does not have. Its claim is unverified."""


class NoRepository(MissingEvidence):
    """A check asked for the change, outside a repository."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """The costly parts are gathered when they are first asked for, and once."""

    report: Report
    claims: Sequence[Claim]
    folder: Path
    change_if_any: Change | None = None
    _: KW_ONLY
    bench: "Bench | None" = None
    """None if none of the project's code may run."""
    transcript: Transcript | None = None
    artifacts: Sequence[Path] = ()
    config: Config = field(default_factory=Config)
    store: Path | None = None
    """The folder that this verification is recorded in."""

    @property
    def change(self) -> Change:
        if self.change_if_any is None:
            raise NoRepository("there is no repository to look at")
        return self.change_if_any

    @functools.cached_property
    def source(self) -> SourceDiff:
        return SourceDiff(self.change)

    @property
    def why_nothing_runs(self) -> str | None:
        """None if the project's tests can be run."""
        if self.change_if_any is None:
            return "there is no repository to run anything in"
        if self.bench is None:
            return "nothing was run (--no-run)"
        return None if self.bench.suites else "no test suite was found; name one in hmas.toml"

    @functools.cached_property
    def runs(self) -> Runs:
        if self.bench is None or self.why_nothing_runs:
            raise MissingEvidence(self.why_nothing_runs)
        return Runs(self.bench, self.source)

    @property
    def runs_made(self) -> list[SuiteRun]:
        """The runs on the changed code that the checks so far have asked for."""
        return [] if self.why_nothing_runs else list(self.runs.made.values())

    @property
    def files_said_to_change(self) -> list[str]:
        return files_said_to_change(self.claims)

    def claimed(self, details: type[Details]) -> list[Details]:
        return [claim.details for claim in self.claims if isinstance(claim.details, details)]
