"""What `lm-eval --log_samples` writes: a file of samples for each task, beside a summary that names the model."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from hmas.crucible.results.formats import LM_EVAL_SAMPLES, open_log
from hmas.crucible.results.model import Log, Result, as_text, digest, outcome_of
from hmas.crucible.results.records import checked, chosen_metric, share
from hmas.harness.errors import InputError


class _Summary(BaseModel):
    model_name: str | None = None
    model_source: str | None = None
    higher_is_better: dict[str, dict[str, bool | None]] = {}


class _Sample(BaseModel):
    """Its scores are under keys of their own. Earlier releases name neither those nor the filter."""

    model_config = ConfigDict(extra="allow")

    doc_id: int
    doc: Any = None
    target: Any = None
    arguments: Any = None
    resps: Any = None
    filtered_resps: Any = None
    filter: str | None = None
    metrics: list[str] | None = None
    doc_hash: str | None = None
    # Named so that they are not taken for scores.
    prompt_hash: str | None = None
    target_hash: str | None = None


def read_lm_eval_samples(path: Path, wanted: str | None) -> Log:
    named = LM_EVAL_SAMPLES.fullmatch(path.name)
    suite, stamp = (named["task"], named["stamp"]) if named else ("", "")
    summary_path = min(path.parent.glob(f"*_{stamp}.json"), default=None) if named else None
    summary = _summary(summary_path) if summary_path else _Summary()
    model = summary.model_name or summary.model_source or (path.absolute().parent.name if named else path.stem)
    attempts, contents = defaultdict(list), {}
    for sample, filter_name in _samples(path):
        result, scores = _unscored(sample, model), sample.model_extra or {}
        contents[result.task] = sample.doc_hash or digest(sample.doc)
        for name in scores if sample.metrics is None else sample.metrics:
            attempts[f"{name},{filter_name}"].append((result, scores.get(name)))
    if not attempts:
        raise InputError(f"{path}: no sample has a score. Run lm-eval without --predict_only.")
    metric = chosen_metric(path, attempts, wanted)
    _check_direction(path, summary, suite, metric)
    results = [_scored(path, result, value, metric) for result, value in attempts[metric]]
    return Log(
        path=path,
        run=digest(model, suite, stamp, [(result.task, result.score) for result in results]),
        results=results,
        contents=contents,
        metric=metric,
        suite=suite,
        summary=summary_path,
        notes=[] if summary_path else [f"{path}: no results_*.json lies beside it, so its model is called {model}."],
    )


def _summary(path: Path) -> _Summary:
    with open_log(path) as stream:
        return checked(_Summary, stream.value(), place=path, tool="lm-eval")


def _samples(path: Path) -> Iterator[tuple[_Sample, str]]:
    """A document comes once for each filter."""
    seen = Counter[int]()
    with open_log(path) as stream:
        while stream.peek():
            place = stream.place
            sample = checked(_Sample, stream.value(), place=place, tool="lm-eval")
            seen[sample.doc_id] += 1
            yield sample, sample.filter or f"filter-{seen[sample.doc_id]}"


def _unscored(sample: _Sample, model: str) -> Result:
    match sample.resps:
        case [[str(generated), *_]]:
            answer = generated
        case _:
            answer = as_text(sample.filtered_resps)
    return Result(
        task=str(sample.doc_id), model=model, score=None, outcome="", input=as_text(sample.doc), answer=as_text(answer)
    )


def _check_direction(path: Path, summary: _Summary, suite: str, metric: str) -> None:
    name = metric.partition(",")[0]
    if summary.higher_is_better.get(suite, {}).get(name) is False or name == "bypass":
        raise InputError(f"{path}: a higher {name} is not better. Choose a score such as acc with --metric.")


def _scored(path: Path, result: Result, value: object, metric: str) -> Result:
    score = share(value, place=f"{path}, document {result.task}", metric=metric)
    return replace(result, score=score, outcome=outcome_of(score))
