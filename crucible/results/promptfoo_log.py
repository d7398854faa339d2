"""What `promptfoo eval --output` writes, as JSON or JSON Lines."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from hmas.crucible.results.formats import open_log
from hmas.crucible.results.model import Log, Result, as_text, digest, outcome_of
from hmas.crucible.results.records import amount, checked, chosen_metric, share
from hmas.harness.tables.json_stream import JsonStream
from hmas.harness.text import plural, shortened

_ERROR = 2
_OWN_TIME_OUT = "Evaluation timed out after"


class _Record(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Provider(_Record):
    id: str
    label: str | None = None


class _Prompt(_Record):
    raw: str = ""
    label: str = ""


class _Response(_Record):
    output: Any = None
    finish_reason: str | None = None
    cached: bool | None = None


class _Grading(_Record):
    model_config = ConfigDict(alias_generator=lambda name: "pass" if name == "passed" else to_camel(name))

    passed: bool = False
    reason: str | None = None
    metadata: dict[str, Any] | None = None
    component_results: "list[_Grading] | None" = None

    @property
    def is_faulty(self) -> bool:
        is_marked = bool((self.metadata or {}).get("graderError"))
        return is_marked or any(part.is_faulty for part in self.component_results or ())


class _Assertion(_Record):
    model_config = ConfigDict(alias_generator=lambda name: "assert" if name == "assertions" else name)

    type: str = ""
    value: Any = None
    threshold: float | None = None
    assertions: "list[_Assertion] | None" = None


class _Test(_Assertion):
    description: str | None = None
    vars: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None


class _Row(_Record):
    id: str | None = None
    prompt_idx: int = 0
    provider: _Provider
    prompt: _Prompt
    test_case: _Test
    response: _Response | None = None
    grading_result: _Grading | None = None
    success: bool
    named_scores: dict[str, Any] | None = None
    error: str | None = None
    failure_reason: int | None = None
    cost: float | None = None
    latency_ms: float | None = None


class _Column(NamedTuple):
    """One provider with one prompt."""

    position: int
    name: str
    provider: str
    prompt: str


class _Attempt(NamedTuple):
    column: _Column
    result: Result
    named_scores: dict[str, Any]
    is_graded: bool


def read_promptfoo_json(path: Path, metric: str | None) -> Log:
    with open_log(path) as stream:
        return _log(path, _nested_rows(stream), metric)


def read_promptfoo_lines(path: Path, metric: str | None) -> Log:
    with open_log(path) as stream:
        return _log(path, (_row(stream) for _ in iter(stream.peek, "")), metric)


def _nested_rows(stream: JsonStream, depth: int = 2) -> Iterator[_Row]:
    for key in stream.members():
        if key == "results" and stream.peek() == "[":
            yield from (_row(stream) for _ in stream.items())
        elif key == "results" and stream.peek() == "{" and depth > 1:
            yield from _nested_rows(stream, depth - 1)
        else:
            stream.skip()


def _row(stream: JsonStream) -> _Row:
    place = stream.place
    return checked(_Row, stream.value(), place=place, tool="promptfoo")


def _log(path: Path, rows: Iterator[_Row], wanted: str | None) -> Log:
    attempts, marks, unchecked = [], [], set()
    for row in rows:
        attempt = _attempt(row)
        attempts.append(attempt)
        marks.append(digest(row.id, attempt.column, attempt.result.task, row.success, row.latency_ms))
        if not row.test_case.assertions:
            unchecked.add(attempt.result.task)
    if wanted is not None:
        metric = chosen_metric(path, dict.fromkeys(name for each in attempts for name in each.named_scores), wanted)
        attempts = _by_metric(path, attempts, metric)
    names = _names({attempt.column for attempt in attempts})
    return Log(
        path=path,
        run=digest(sorted(marks)),
        results=[replace(attempt.result, model=names[attempt.column]) for attempt in attempts],
        aliases={name: {column.name, column.provider, column.prompt} for column, name in names.items()},
        notes=[f"{path}: no assertion checks {plural(len(unchecked), 'test')}, where any answer passes."]
        if unchecked and wanted is None
        else [],
    )


def _attempt(row: _Row) -> _Attempt:
    response, test = row.response or _Response(), row.test_case
    score, outcome = _score(row, is_cut_off=response.finish_reason == "length")
    is_measured = row.response is not None and not response.cached
    result = Result(
        task=_task(test),
        model="",
        score=score,
        outcome=outcome,
        reason="" if row.success else shortened(row.error or "", 300),
        cluster=as_text((test.metadata or {}).get("cluster")) or None,
        # Zero is what it writes for a model with no known price.
        cost=amount(row.cost or None) if is_measured else None,
        seconds=None if row.latency_ms is None or response.cached else amount(row.latency_ms / 1000),
        input=as_text(row.prompt.raw if row.response else test.vars),
        answer=as_text(response.output),
    )
    column = _Column(row.prompt_idx, row.provider.label or row.provider.id, row.provider.id, row.prompt.label)
    grading = row.grading_result
    return _Attempt(column, result, row.named_scores or {}, grading is not None and not grading.is_faulty)


def _task(test: _Test) -> str:
    """By content: repeats get positions of their own, and a test from a CSV file is described by its row's number."""
    subject = test.vars or {"": test.description or ""}
    content = digest(subject, [each.model_dump() for each in test.assertions or ()], test.threshold)
    return f"{shortened(' '.join(as_text(subject[key]) for key in sorted(subject)), 50)} #{content[:12]}".strip()


def _score(row: _Row, *, is_cut_off: bool) -> tuple[float | None, str]:
    grading = row.grading_result
    if row.success:
        return 1.0, "passed"
    if (row.error or "").startswith(_OWN_TIME_OUT):
        return 0.0, "timed_out"
    if (
        grading is None
        or row.failure_reason == _ERROR
        or (grading.is_faulty and not _fails_anyway(row.test_case, grading))
    ):
        return None, "missing"
    return 0.0, outcome_of(0.0, is_cut_off=is_cut_off)


def _fails_anyway(test: _Test, grading: _Grading) -> bool:
    """Whether the test fails whatever its broken grader would have said. Under a threshold, that is not known."""
    sets = [test, *(each for each in test.assertions or () if each.assertions)]
    needs_all = all(each.threshold is None for each in sets)
    return needs_all and any(not part.passed and not part.is_faulty for part in grading.component_results or ())


def _by_metric(path: Path, attempts: list[_Attempt], metric: str) -> list[_Attempt]:
    """Only the tests that have the metric."""
    tasks = {attempt.result.task for attempt in attempts if metric in attempt.named_scores}
    return [_rescored(path, attempt, metric) for attempt in attempts if attempt.result.task in tasks]


def _rescored(path: Path, attempt: _Attempt, metric: str) -> _Attempt:
    result = attempt.result
    if result.outcome == "timed_out":
        return attempt
    value = attempt.named_scores.get(metric)
    # A broken grader scores 0, so full marks stand.
    score = share(value if attempt.is_graded or value == 1 else None, place=f"{path}, {result.task}", metric=metric)
    outcome = outcome_of(score, is_cut_off=result.outcome == "truncated")
    return attempt._replace(result=replace(result, score=score, outcome=outcome))


def _names(columns: Collection[_Column]) -> dict[_Column, str]:
    """A provider's label or id, with its prompt if it had several, and with a number if that is not enough."""
    prompts = Counter(name for name, _ in {(column.name, column.prompt) for column in columns})
    names = {
        column: column.name if prompts[column.name] == 1 else f"{column.name} [{shortened(column.prompt, 40)}]"
        for column in sorted(columns)
    }
    shared = Counter(names.values())
    return {column: name if shared[name] == 1 else f"{name} #{column.position + 1}" for column, name in names.items()}
