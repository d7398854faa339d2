"""The built-in test runners, and the `[suites]` section."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")

_RUNNERS = {
    "pytest": "Python tests run by pytest.",
    "unittest": "Python tests run by unittest, directly or through a script.",
    "node": "JavaScript tests run by `node --test`.",
    "jest": "JavaScript tests run by Jest.",
    "vitest": "JavaScript tests run by Vitest.",
    "cargo": "Rust unit, integration and documentation tests.",
    "go": "Go tests.",
    "command": "Any other make target, npm script or configured command: exit status, TAP or JUnit XML.",
}


@hookimpl
def register_test_runners(register: Any) -> None:
    for name, help in _RUNNERS.items():
        register(name, f"hmas.harness.suites.runners.{name}:runner", help=help)


@hookimpl
def register_config_sections(register: Any) -> None:
    register("suites", "hmas.harness.suites.settings:Section", help="Name, tune or switch off test suites.")
