"""HumanEval: a function to complete, and a `check` function that tests it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from hmas.batteries.importing.model import Entry, Options, TaskKeys, Untranslatable, entries_of
from hmas.harness.folders import label
from hmas.harness.tables import read_rows

FIELDS = ("prompt", "test", "entry_point")

_BRIEF = "Complete this Python function. Reply with the whole function, in one code block.\n\n```python\n{stub}\n```"
# Some checks call the helpers that the stub defines.
_SCRIPT = """\
from solution import *
from solution import {function}

{test}

check({function})
print("\\n{last_line}")
"""


def read(source: Path, options: Options) -> Iterator[Entry]:
    return entries_of(read_rows(source, what="HumanEval data set", required=FIELDS), _task)


def _task(problem: Mapping[str, Any], number: int) -> TaskKeys:
    for name in FIELDS:
        if not isinstance(problem.get(name), str) or not problem[name].strip():
            raise Untranslatable(f"it has no `{name}`")
    stub, test, function = (problem[name] for name in FIELDS)
    if not function.isidentifier() or "def check(" not in test:
        raise Untranslatable("its test is not a Python `check` of one function")
    last_line = f"Checks ended {label(test)}"
    return {
        "id": str(problem.get("task_id", number)),
        "input": _BRIEF.format(stub=stub.strip("\n")),
        "reference": problem.get("canonical_solution") or None,
        "hidden": {"checks.py": _SCRIPT.format(function=function, test=test.strip("\n"), last_line=last_line)},
        "grader": {
            "kind": "tests",
            "command": "python checks.py",
            "answer_file": "solution.py",
            "prefix": stub if stub.endswith("\n") else f"{stub}\n",
            "expect": last_line,
            "timeout": "30s",
        },
    }
