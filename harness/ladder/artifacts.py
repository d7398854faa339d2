"""The gate against success that produced nothing: a backup, an export or a result of no bytes."""

from pathlib import Path

from hmas.harness.claims import admissions
from hmas.harness.claims.evidence import Evidence
from hmas.harness.gates import GateResult
from hmas.harness.text import listing


class ArtifactGate:
    name = "artifacts"

    def applies_to(self, evidence: Evidence) -> bool:
        return bool(evidence.artifacts) and admissions.claims_success(evidence)

    def check(self, evidence: Evidence) -> GateResult:
        # One empty artifact among others may well be a log of errors.
        if any(map(_holds_something, evidence.artifacts)) or evidence.report.says(r"\b(?:empty|no output|0 bytes)\b"):
            return GateResult.passed("the artifacts are as the report leads one to expect")
        names = listing(map(str, evidence.artifacts))
        return GateResult.failed(f"success is claimed, and {names} is empty", command=f"ls -l {evidence.artifacts[0]}")


def _holds_something(artifact: Path) -> bool:
    return any(
        file.is_file() and file.stat().st_size for file in (artifact.rglob("*") if artifact.is_dir() else [artifact])
    )


gate = ArtifactGate()
