"""A gate that has never been seen to stop anything may be unable to."""

from collections.abc import Iterator
from pathlib import Path

from hmas.harness.errors import exit_as_crash
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.plugins import Registration, registered
from hmas.healthcheck.settings import thresholds

_MOST_COUNTED = 10_000
_REFRESH = "hmas health --refresh"


def _read(checkup: Checkup) -> Iterator[Fact]:
    installed = registered("gates")
    names = {*checkup.distinct("gate_runs", "gate"), *(installed.keys() & checkup.distinct("gate_proofs", "gate"))}
    checkup.count(len(names), "gate")
    for name in sorted(names):
        proof = checkup.latest("gate_proofs", gate=name) if name in installed else None
        if proof is None:
            yield from _idle(checkup, name, is_installed=name in installed)
        elif proof["status"] == "pass":
            text = f"Gate {name} fails open: it passed its planted bad input {checkup.ago(proof['at'])}"
            yield Fact("gate-fails-open", name, Severity.ERROR, f"{text} ({proof['reason']}).", _REFRESH)
        elif proof["status"] == "undecided":
            text = f"Gate {name} could not judge its planted bad input {checkup.ago(proof['at'])}: {proof['reason']}."
            yield Fact("gate-unproven", name, Severity.WARNING, text, _REFRESH)


def _idle(checkup: Checkup, name: str, *, is_installed: bool) -> Iterator[Fact]:
    limits, failure = thresholds(checkup), checkup.latest("gate_runs", gate=name, status="fail")
    most = max(_MOST_COUNTED, limits.idle_gate_runs)
    since = "SELECT id FROM gate_runs WHERE gate = ? AND status IN ('pass', 'undecided') AND id > ? LIMIT ?"
    ((runs, first),) = checkup.rows(
        f"SELECT runs, at FROM (SELECT count(*) AS runs, min(id) AS id FROM ({since})) LEFT JOIN gate_runs USING (id)",
        [name, failure["id"] if failure else 0, most],
    )
    if runs < limits.idle_gate_runs:
        return
    last = (checkup.latest("gate_runs", gate=name, status=status) for status in ("pass", "undecided"))
    if is_installed or any(run and checkup.age(run["at"]) < limits.recent for run in last):
        how_many = f"{runs:,}{' or more' * (runs == most)} runs, the first {checkup.ago(first)}"
        text = (
            f"Gate {name} has {'not' if failure else 'never'} fired in {how_many}, and no planted input proves it can."
        )
        carries_one = is_installed and hasattr(registered("gates")[name].load(), "planted")
        yield Fact("gate-never-fired", name, Severity.WARNING, text, _REFRESH if carries_one else f"hmas fleet {name}")


def _refresh(checkup: Checkup) -> None:
    from hmas.harness.parallel import in_parallel
    from hmas.harness.redaction import Redactor

    in_use = checkup.distinct("gate_runs", "gate")
    # HMAS's own run a suite on their planted input, which a project that never uses them is spared.
    gates = (
        each for each in registered("gates").values() if each.name in in_use or not each.plugin.startswith("hmas.")
    )
    due = [entry for entry in gates if hasattr(entry.load(), "planted")]
    outcomes, redact = in_parallel(_try_planted, due), Redactor(checkup.folder).text
    with checkup.monitor() as monitor:
        monitor.store.append_all(
            ("gate_proofs", {"gate": entry.name, "status": status, "reason": redact(reason)[:300]}, {})
            for entry, (status, reason) in zip(due, outcomes, strict=True)
        )


def _try_planted(entry: Registration) -> tuple[str, str]:
    import tempfile

    from hmas.harness.gates import GateResult, run_gate

    gate = entry.load()
    with tempfile.TemporaryDirectory(prefix="hmas-planted-") as scratch:
        try:
            with exit_as_crash():
                subject = gate.planted(Path(scratch).resolve())
        except Exception as error:
            return "undecided", f"the input could not be made: {type(error).__name__}: {error}"
        result = run_gate(gate, subject) or GateResult.passed("it did not apply")
    return result.status.value, result.reason


source = FactSource(_read, _refresh)
