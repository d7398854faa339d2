"""The gates that judge every change, whatever its report says."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")

_GATES = (
    ("substance", "substance", "change", "Work that is claimed is more than nothing, comments or a stub."),
    ("phantoms", "phantoms", "change", "The files and functions that the report presents exist."),
    ("regression", "regression", "report", "The change breaks no test that the report keeps quiet about."),
    ("tampering", "tampering.gate", "change", "No test was bent to pass without the report saying so."),
    ("artifacts", "artifacts", "report", "Not every artifact is empty."),
)


@hookimpl
def register_gates(register: Any) -> None:
    for name, module, subject, help in _GATES:
        register(name, f"hmas.harness.ladder.{module}:gate", help=help, subject=subject)


@hookimpl
def register_pages(register: Any) -> None:
    register("reports", "hmas.harness.ladder.dashboard:page", help="Reports")
