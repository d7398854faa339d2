"""From what a model sent to a tool's typed arguments, or to one message that names every mistake."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hmas.harness.errors import InputError
from hmas.harness.git.repository import Repository
from hmas.harness.text import listing
from hmas.harness.tools import ArgumentsError, ToolCall, checked_arguments
from hmas.healthcheck.mcp.catalogue import Offer

_MOST_PROBLEMS = 30


def read_arguments(offer: Offer, given: Mapping[str, Any], call: ToolCall) -> Any:
    def find_file(path: Path) -> Path:
        require_repository(call)
        return call.file(path)

    try:
        return checked_arguments(offer.tool.arguments, given, find_file)
    except ArgumentsError as error:
        problems = error.problems
    more = [f"and {len(problems) - _MOST_PROBLEMS} more"] * (len(problems) > _MOST_PROBLEMS)
    lines = "\n  ".join([*problems[:_MOST_PROBLEMS], *more])
    raise InputError(f"{offer.name} was not run. Mend this, and call it again:\n  {lines}\n{_usage(offer)}")


def require_repository(call: ToolCall) -> None:
    """A client may start its servers in the home folder, which is nobody's project."""
    if Repository.find(call.folder) is None:
        raise InputError(
            f"{call.folder} is not in a git repository. Run `git init` there, or have the user start the server with "
            "`hmas mcp --project FOLDER`."
        )


def _usage(offer: Offer) -> str:
    required = offer.input_schema.get("required", ())
    names = [name + " (required)" * (name in required) for name in offer.input_schema["properties"]]
    return f"Its arguments: {listing(names, most=50)}." if names else "It takes no arguments."
