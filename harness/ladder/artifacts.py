"""The gate against success that produced nothing: a backup, an export or a result of no bytes."""

from pathlib import Path

from hmas.harness.claims import paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.success import claims_success
from hmas.harness.gates import GateResult
from hmas.harness.patterns import words
from hmas.harness.report.statements import Report
from hmas.harness.text import listing

_SAYS_SO = words("empty, no output, 0 bytes")


class ArtifactGate:
    name = "artifacts"

    def applies_to(self, evidence: Evidence) -> bool:
        return bool(evidence.artifacts) and claims_success(evidence)

    def planted(self, scratch: Path) -> Evidence:
        (scratch / "backup.sql").touch()
        return Evidence(Report("The backup is complete."), (), scratch, artifacts=[scratch / "backup.sql"])

    def check(self, evidence: Evidence) -> GateResult:
        # One empty artifact among others may well be a log of errors.
        if any(file.stat().st_size for file in paths.artifact_files(evidence)) or evidence.report.says(_SAYS_SO):
            return GateResult.passed("the artifacts are as the report leads one to expect")
        names, command = listing(map(str, evidence.artifacts)), paths.command("ls -l", evidence.artifacts[0])
        return GateResult.failed(f"success is claimed, and {names} is empty", command=command)


gate = ArtifactGate()
