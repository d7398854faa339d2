"""The tool `prove_invariant`. It cannot forget a recorded fault, which would loosen the invariant."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from hmas.harness.errors import InputError
from hmas.harness.tools import Tool, ToolCall
from hmas.healthcheck.mcp.tools.shared import Id, Revision, open_runner, turn_to_write
from hmas.invariants.layout import INVARIANTS
from hmas.invariants.proof.patches import LARGEST_PATCH
from hmas.invariants.proof.proving import Attempt, prove


@dataclass(frozen=True, kw_only=True)
class Arguments:
    id: Annotated[Id, Field(description="The invariant's id.")]
    bad: Annotated[
        Revision | None, Field(description="A git revision that has the fault: HEAD, if your fix is not committed.")
    ] = None
    patch: Annotated[
        str | None,
        Field(
            max_length=LARGEST_PATCH,
            description="A unified diff that puts the fault into today's code. For a query, SQL that adds bad rows.",
        ),
    ] = None
    patch_file: Annotated[Path | None, Field(description="A file that holds the patch.")] = None

    def __post_init__(self) -> None:
        if sum(each is not None for each in (self.bad, self.patch, self.patch_file)) > 1:
            raise ValueError("give only one of bad, patch and patch_file")


def _run(arguments: Arguments, call: ToolCall) -> Attempt:
    patch = arguments.patch_file or arguments.patch
    with turn_to_write(call, INVARIANTS, arguments.id):
        runner = open_runner(call, fresh=True, inputs=filter(None, [arguments.patch_file]))
        invariant = runner.project.invariant(arguments.id)
        if not (arguments.bad or patch or invariant.faults or runner.history.work_behind(invariant)):
            raise InputError(f"Say where the fault of {arguments.id} is: give `bad` (a git revision) or `patch`.")
        return prove(runner, arguments.id, bad=arguments.bad, bad_patch=patch)


tool = Tool(
    description=(
        "Prove that an invariant catches its fault: it must fail with the fault, and pass on today's code. Mend the "
        'fault first. Then give `bad` or `patch`, such as {"id": "mean-is-exact", "bad": "HEAD"}. With neither, the '
        "recorded faults are tried again. `status` is pass (proven, and written to its file), fail or undecided, and "
        "`found` says why; where it names --bad-patch, use `patch`. Your files are not changed by the patch."
    ),
    arguments=Arguments,
    result=Attempt,
    run=_run,
    open_world=True,
    for_more="`hmas invariant show ID --json` prints the whole proof.",
)
