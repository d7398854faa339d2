"""The command for batteries, and the built-in graders."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")

_GRADERS = (
    ("exact", "text:Exact", "The trimmed answer is the target."),
    ("pattern", "text:Pattern", "Regular expressions are found in the answer, or are not."),
    ("number", "text:Number", "The answer's last number is the target."),
    ("json-schema", "schema:JsonSchema", "The answer is JSON that fits a schema."),
    ("tests", "tests:HiddenTests", "Hidden tests pass in the sandbox."),
    ("judge", "judge:Judge", "The blind panel does not refute the work."),
)


@hookimpl
def register_commands(register: Any) -> None:
    register("battery", "hmas.batteries.cli.battery:battery", help="List, make and check sets of tasks for bake-offs.")


@hookimpl
def register_graders(register: Any) -> None:
    for name, reference, help in _GRADERS:
        register(name, f"hmas.batteries.graders.{reference}", help=help)
