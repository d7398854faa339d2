"""A log of Inspect, as `.eval` or as JSON."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from hmas.crucible.results.formats import open_log
from hmas.crucible.results.inspect_archive import archive_records
from hmas.crucible.results.inspect_records import Evaluation, Header, Sample, Score
from hmas.crucible.results.model import Log, Result, as_text, digest, outcome_of
from hmas.crucible.results.records import amount, checked, chosen_metric, share
from hmas.harness.text import listing, plural, shortened

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_SCORERS_FAULTS = {"grader_failed", "scoring_failed", "excluded"}
_OUTCOME_AT_LIMIT = {"time": "timed_out", "working": "timed_out", "token": "truncated", "context": "truncated"}


class _Attempt(NamedTuple):
    """`result` has its outcome already if no scorer has a say in it."""

    result: Result
    grades: dict[str, tuple[object, str]]
    is_cut_off: bool


def read_inspect_archive(path: Path, metric: str | None) -> Log:
    return _log(path, archive_records(path), metric)


def read_inspect_json(path: Path, metric: str | None) -> Log:
    return _log(path, _json_records(path), metric)


def _json_records(path: Path) -> Iterator[tuple[str, Any]]:
    """The header, then each sample, with their places."""
    header = {}
    with open_log(path) as stream:
        for key in stream.members():
            if key in {"eval", "status"}:
                header[key] = stream.value()
            else:
                stream.skip()
            if len(header) == 2:
                break
    yield str(path), header
    with open_log(path) as stream:
        for key in stream.members():
            if key == "samples" and stream.peek() == "[":
                yield from ((stream.place, stream.value()) for _ in stream.items())
            else:
                stream.skip()


def _log(path: Path, records: Iterator[tuple[str, Any]], wanted: str | None) -> Log:
    place, record = next(records)
    header = checked(Header, record, place=place, tool="Inspect")
    evaluation, cluster_key = header.eval, _cluster_key(header.eval)
    attempts, contents = [], {}
    for place, record in records:
        sample = checked(Sample, record, place=place, tool="Inspect")
        attempts.append(_attempt(sample, evaluation.model, cluster_key))
        # Shuffling the choices changes the letter of the target, and not the question.
        contents[str(sample.id)] = digest(_question(sample), sorted(sample.choices or ()) or sample.target)
    metrics = _metrics(attempts)
    metric = chosen_metric(path, metrics, wanted) if metrics else ""
    return Log(
        path=path,
        run=digest(evaluation.task_id or evaluation.run_id, evaluation.task, evaluation.model),
        results=[_scored(path, attempt, metric) for attempt in attempts],
        contents=contents,
        metric=metric,
        suite=evaluation.task,
        recency=f"{header.status == 'success'} {evaluation.created} {len(attempts):012}",
        notes=[f"{path}: {note}" for note in _notes(header, attempts, metric)],
    )


def _cluster_key(evaluation: Evaluation) -> str:
    """The key of the samples' metadata that `stderr(cluster=...)` names."""
    for metrics in (evaluation.metrics, *(scorer.metrics for scorer in evaluation.scorers or ())):
        for metric in metrics if isinstance(metrics, list) else ():
            match metric:
                case {"options": {"cluster": str(key)}}:
                    return key
    return "cluster"


def _question(sample: Sample) -> str:
    return sample.input if isinstance(sample.input, str) else "\n\n".join(message.text for message in sample.input)


def _attempt(sample: Sample, model: str, cluster_key: str) -> _Attempt:
    score, outcome, reason = _ending(sample)
    choice = next(iter(sample.output.choices), None)
    result = Result(
        task=str(sample.id),
        model=model,
        score=score,
        outcome=outcome,
        reason=reason,
        cluster=as_text((sample.metadata or {}).get(cluster_key)) or None,
        cost=amount(usage.total_cost) if (usage := sample.model_usage.get(model)) else None,
        seconds=amount(sample.total_time if sample.working_time is None else sample.working_time),
        input=as_text("\n".join([_question(sample), *(sample.choices or ())])),
        answer=as_text(choice and choice.message.text),
    )
    grades = dict(grade for scorer, score in (sample.scores or {}).items() for grade in _grades(scorer, score))
    return _Attempt(result, grades, choice is not None and choice.stop_reason in {"max_tokens", "model_length"})


def _ending(sample: Sample) -> tuple[float | None, str, str]:
    """The score, outcome and reason of a sample that did not run its course."""
    limit = sample.limit
    if sample.invalidation:
        return None, "missing", "it was marked invalid"
    if limit and limit.type == "operator":
        return None, "missing", "an operator stopped it"
    if limit and limit.type == "time" and _mostly_waited(sample):
        return None, "missing", "most of its time limit went on retries and other waits"
    if limit:
        return 0.0, _OUTCOME_AT_LIMIT.get(limit.type, "failed"), limit.reason or f"it reached its {limit.type} limit"
    if sample.error:
        return None, "missing", _cause(sample.error.message)
    return None, "", ""


def _cause(message: str) -> str:
    """A failed call is logged as the repr of an error that quotes the whole request, and then gives the cause."""
    if message.startswith("ModelGenerateError("):
        message = message.rpartition(r"\n\n")[2].replace(r"\'", "'").removesuffix("')")
    return shortened(message, 300)


def _mostly_waited(sample: Sample) -> bool:
    return sample.working_time is not None and sample.working_time < (sample.total_time or 0) / 2


def _grades(scorer: str, score: Score) -> Iterator[tuple[str, tuple[object, str]]]:
    explanation = shortened(score.explanation or score.reason or "", 300)
    # Earlier releases book a grader's unreadable reply as a wrong answer.
    is_faulty = score.reason in _SCORERS_FAULTS or explanation.startswith("Grade not found in model output")
    values = (
        {f"/{key}": each for key, each in score.value.items()} if isinstance(score.value, dict) else {"": score.value}
    )
    for key, value in values.items():
        yield scorer + key, (None if is_faulty else _as_number(value), explanation)


def _metrics(attempts: list[_Attempt]) -> list[str]:
    """A scorer of several values leaves one in their place when it fails, which is no score of its own."""
    names = dict.fromkeys(name for attempt in attempts for name in attempt.grades)
    return [name for name in names if not any(other.startswith(f"{name}/") for other in names)]


def _as_number(value: object) -> object:
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            return float(value)
        return _GRADES.get(value, _WORDS.get(value.lower(), value))
    return value


def _scored(path: Path, attempt: _Attempt, metric: str) -> Result:
    if attempt.result.outcome:
        return attempt.result
    value, explanation = attempt.grades.get(metric, (None, "its scorer gave no score"))
    score = share(value, place=f"{path}, sample {attempt.result.task}", metric=metric)
    outcome = outcome_of(score, is_cut_off=attempt.is_cut_off)
    return replace(attempt.result, score=score, outcome=outcome, reason="" if score == 1 else explanation)


def _notes(header: Header, attempts: list[_Attempt], metric: str) -> Iterator[str]:
    if not attempts:
        yield "it holds no samples. The run stopped at its start, or was given --no-log-samples."
    elif header.status != "success":
        yield f"the run did not finish (its status is {header.status!r}), so it may lack its slowest samples."
    elif not metric:
        yield "no sample has a score. Add them with `inspect score`."
    if reducers := [name for name in header.eval.config.epochs_reducer or () if name != "mean"]:
        yield f"epochs are averaged here, where Inspect took {listing(reducers)}."
    if credited := sum(_is_credited_at_limit(attempt, metric) for attempt in attempts):
        yield f"{plural(credited, 'sample')} that Inspect gave credit reached a limit, which is a failure here."


def _is_credited_at_limit(attempt: _Attempt, metric: str) -> bool:
    value, _ = attempt.grades.get(metric, (None, ""))
    return attempt.result.score == 0 and isinstance(value, int | float) and value > 0
