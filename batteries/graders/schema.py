"""The `json-schema` grader."""

import json
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

from hmas.batteries.model import STRICT, Submission, Task
from hmas.harness.fences import fences
from hmas.harness.gates import GateResult
from hmas.harness.shapes import Before
from hmas.harness.text import shortened


def _as_table(schema: object) -> object:
    return _parsed(schema) if isinstance(schema, str) else schema


@dataclass(frozen=True, kw_only=True)
class JsonSchema:
    __pydantic_config__: ClassVar = STRICT
    name: ClassVar[str] = "json-schema"

    schema: Annotated[dict[str, Any], Before(_as_table)] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        from jsonschema import SchemaError

        if not isinstance(self.schema.get("$schema", ""), str):
            raise ValueError("the schema is not valid: its `$schema` must be text")
        try:
            self._validator().check_schema(self.schema)
        except SchemaError as error:
            raise ValueError(f"the schema is not valid at {error.json_path}: {shortened(error.message, 200)}") from None
        except (RecursionError, OverflowError):
            raise ValueError("the schema, or a pattern in it, is nested too deeply or too large") from None

    def validate(self, task: Task) -> None:
        for target in task.targets:
            try:
                _parsed(target)
            except ValueError as error:
                raise ValueError(f"the target is {error}") from None

    def check(self, submission: Submission) -> GateResult:
        from jsonschema.exceptions import best_match

        blocks = list(fences(submission.answer))
        try:
            document = _parsed(blocks[0].code if len(blocks) == 1 else submission.answer)
        except ValueError as error:
            return GateResult.failed(f"it is {error}")
        if fault := best_match(self._validator().iter_errors(document)):
            return GateResult.failed(f"{fault.json_path}: {shortened(fault.message, 200)}")
        differences = [_difference(document, _parsed(target), "$") for target in submission.task.targets]
        if differences and all(differences):
            return GateResult.failed(f"it is valid, and differs from the target at {differences[0]}")
        return GateResult.passed("it is valid")

    def _validator(self) -> Any:
        from jsonschema import Draft202012Validator, validators
        from referencing import Registry

        # With a registry of its own, it fetches no `$ref`.
        return validators.validator_for(self.schema, default=Draft202012Validator)(self.schema, registry=Registry())


def _parsed(text: str) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not a JSON value")

    try:
        return json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not JSON: {error}") from None


def _difference(found: object, wanted: object, place: str) -> str | None:
    """Where they first differ. In JSON, 1 is 1.0 and is not true."""
    if isinstance(found, dict) and isinstance(wanted, dict) and found.keys() == wanted.keys():
        parts = (_difference(found[key], wanted[key], f"{place}.{key}") for key in wanted)
    elif isinstance(found, list) and isinstance(wanted, list) and len(found) == len(wanted):
        parts = (_difference(found[index], item, f"{place}[{index}]") for index, item in enumerate(wanted))
    else:
        return None if found == wanted and isinstance(found, bool) == isinstance(wanted, bool) else place
    return next(filter(None, parts), None)
