"""The gates that judge every change, whatever its report says."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")

_GATES = {
    "substance": ("substance", "Work that is claimed is more than nothing, comments or a stub."),
    "phantoms": ("phantoms", "The files and functions that the report presents exist."),
    "regression": ("regression", "The change breaks no test that the report keeps quiet about."),
    "tampering": ("tampering.gate", "No test was bent to pass without the report saying so."),
}


@hookimpl
def register_gates(register: Any) -> None:
    for name, (module, help) in _GATES.items():
        register(name, f"hmas.harness.ladder.{module}:gate", help=help, subject="change")
    register("artifacts", "hmas.harness.ladder.artifacts:gate", help="Not every artifact is empty.", subject="report")
