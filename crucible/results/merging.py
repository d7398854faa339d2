"""Join logs, so that no run counts twice, no two runs blur into one, and only the same task is paired."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hmas.crucible.results.model import Log, Result, Results
from hmas.harness.text import listing, plural

_Names = dict[str, dict[str, str]]
"""By run, the name here of each name in its log."""


class _Part(NamedTuple):
    """One model's share of a log."""

    log: Log
    tasks: set[str]

    @property
    def origin(self) -> Path:
        return Path(os.path.normpath((self.log.summary or self.log.path).absolute()))


def merged(every_log: Sequence[Log]) -> Results:
    runs: dict[str, Log] = {}
    for log in every_log:
        runs[log.run] = max(runs.get(log.run, log), log, key=lambda each: each.recency)
    logs = [log for log in every_log if runs[log.run] is log]
    notes = [note for log in logs for note in log.notes] + [
        f"{log.path} is the same run as {runs[log.run].path}, and is left out."
        for log in every_log
        if runs[log.run] is not log
    ]
    notes += _mixed_metrics(logs)
    models = _model_names(logs, notes)
    tasks = _task_names(logs, models, notes)
    return Results(
        results=[_renamed(result, models[log.run], tasks[log.run]) for log in logs for result in log.results],
        notes=notes,
        models=_aliases(logs, models),
        files=_files(every_log, models),
    )


def _renamed(result: Result, models: dict[str, str], tasks: dict[str, str]) -> Result:
    model, task = models[result.model], tasks[result.task]
    return result if (model, task) == (result.model, result.task) else replace(result, model=model, task=task)


def _aliases(logs: Sequence[Log], models: _Names) -> dict[str, frozenset[str]]:
    return {
        name: frozenset({logged, *log.aliases.get(logged, ())})
        for log in logs
        for logged, name in models[log.run].items()
    }


def _files(logs: Sequence[Log], models: _Names) -> dict[Path, frozenset[str]]:
    files: dict[Path, frozenset[str]] = defaultdict(frozenset)
    for log in logs:
        for path in filter(None, (log.path, log.summary)):
            files[path.absolute()] |= {*models[log.run].values()}
    return dict(files)


def _mixed_metrics(logs: Sequence[Log]) -> Iterator[str]:
    metrics = defaultdict(set)
    for log in logs:
        if log.metric:
            metrics[log.suite].add(log.metric)
    for suite, names in metrics.items():
        if len(names) > 1:
            yield f"The logs of {suite} were scored in different ways: {listing(sorted(names))}."


def _model_names(logs: Sequence[Log], notes: list[str]) -> _Names:
    names: _Names = defaultdict(dict)
    pooled = []
    for model, parts in _parts_by_model(logs).items():
        groups = [(model, parts)]
        if _overlap(parts) and all(part.log.is_pooled for part in parts):
            pooled.append(model)
        elif _overlap(parts):
            root = Path(os.path.commonpath([part.origin.parent for part in parts]))
            groups = [(f"{model} ({path.relative_to(root)})", group) for path, group in _apart(parts, root)]
        if len(groups) > 1:
            notes.append(f"Runs of {model} on the same tasks are kept apart: {listing(name for name, _ in groups)}.")
        for name, group in groups:
            for part in group:
                names[part.log.run][model] = name if len(groups) > 1 else model
    if pooled:
        notes.append(f"Several tables have the same tasks for {listing(pooled)}. They count as repeats.")
    return names


def _parts_by_model(logs: Sequence[Log]) -> dict[str, list[_Part]]:
    parts = defaultdict(list)
    for log in logs:
        tasks = defaultdict(set)
        for result in log.results:
            tasks[result.model].add(result.task)
        for model, its_tasks in tasks.items():
            parts[model].append(_Part(log, its_tasks))
    return parts


def _overlap(parts: Sequence[_Part]) -> bool:
    """Whether two have a task in common: by its suite and id, or by its id and what it asks."""
    seen: set[tuple[str, str]] = set()
    for log, tasks in parts:
        marks = {(task, mark) for task in tasks for mark in (log.suite, log.contents.get(task, log.suite))}
        if marks & seen:
            return True
        seen |= marks
    return False


def _apart(parts: list[_Part], path: Path) -> Iterator[tuple[Path, list[_Part]]]:
    """The largest folders, or else the files, within which no task comes twice."""
    if parts[0].origin == path or not _overlap(parts):
        yield path, parts
        return
    children = defaultdict(list)
    for part in parts:
        children[path / part.origin.relative_to(path).parts[0]].append(part)
    for child, group in children.items():
        yield from _apart(group, child)


def _task_names(logs: Sequence[Log], models: _Names, notes: list[str]) -> _Names:
    """Ids stay bare, so that they pair with another tool's, unless a model ran several suites."""
    suites = defaultdict(set)
    for log in logs:
        for model in models[log.run].values():
            suites[model].add(log.suite)
    are_mixed = any(len(each) > 1 for each in suites.values())
    names = {
        log.run: {
            each.task: f"{log.suite}/{each.task}" if are_mixed and log.suite else each.task for each in log.results
        }
        for log in logs
    }
    _pair_by_content(logs, names, notes)
    return names


def _pair_by_content(logs: Sequence[Log], names: _Names, notes: list[str]) -> None:
    """Ids are often positions, which a shuffle or a new row moves. Rename the tasks that share an id with another."""
    contents, first_names = defaultdict(set), dict[str, str]()
    for log in logs:
        for task, content in log.contents.items():
            contents[names[log.run][task]].add(content)
            first_names.setdefault(content, names[log.run][task])
    clashes = [name for name, each in contents.items() if len(each) > 1]
    renamed = {content: f"{first_names[content]} #{content[:8]}" for name in clashes for content in contents[name]}
    for log in logs:
        names[log.run] |= {task: renamed[content] for task, content in log.contents.items() if content in renamed}
    if clashes:
        notes.append(
            f"The logs have different inputs or targets under {plural(len(clashes), 'task id')} ({listing(clashes)}). "
            "Those tasks are paired by their content, and not by id."
        )
