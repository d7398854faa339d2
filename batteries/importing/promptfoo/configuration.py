"""A promptfoo configuration, or a file of its tests, as tasks: one for each test with each prompt."""

import functools
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, NoReturn

from hmas.batteries.importing.model import Entry, Options, TaskKeys, Untranslatable
from hmas.batteries.importing.promptfoo.cases import combinations, task_of, with_defaults
from hmas.batteries.importing.promptfoo.documents import STRUCTURED, Folder, read_document
from hmas.batteries.importing.promptfoo.prompts import templates_of
from hmas.batteries.importing.promptfoo.sheets import as_test
from hmas.harness.errors import InputError
from hmas.harness.tables import read_rows

_RUN_CODE = ("extensions", "nunjucksFilters")


def read(source: Path, options: Options) -> Iterator[Entry]:
    folder = Folder(source.parent)
    document = read_document(source) if source.suffix.lower() in STRUCTURED else None
    config = document if isinstance(document, dict) else {}
    if hooks := next((key for key in _RUN_CODE if config.get(key)), None):
        raise InputError(f"{source}: its `{hooks}` are code that may change any test, and is not run. Take them out.")
    if options.prompts:
        templates = yield from _templates("--prompt", list(options.prompts), Folder(Path()))
    elif prompts := config.get("prompts"):
        templates = yield from _templates(f"{source.name}, prompt", prompts, folder)
    else:
        raise InputError(f"{source} has no prompts. Give one, such as --prompt 'Translate: {{{{text}}}}'.")
    defaults = _defaults(source, config.get("defaultTest") or {}, folder)
    listed = config.get("tests") or ([] if config.get("scenarios") else [{}])
    tests = _tests(source.name, listed, folder) if config else _tests_in(source)
    for number, (place, test) in enumerate(tests, 1):
        try:
            if isinstance(test, Untranslatable):
                raise test
            yield from _entries(place, f"test-{number}", with_defaults(test, defaults, folder), templates, folder)
        except Untranslatable as error:
            yield _refused(place, error)
    if config.get("scenarios"):
        yield _refused(f"{source.name}, scenarios", Untranslatable("scenarios are not read"))


def _templates(place: str, prompts: Any, folder: Folder) -> Generator[Entry, None, list[str]]:
    templates = []
    for number, prompt in enumerate(prompts if isinstance(prompts, list | dict) else [prompts], 1):
        try:
            templates += templates_of(prompt, folder)
        except Untranslatable as error:
            yield _refused(f"{place} {number}", error)
    return templates


def _defaults(source: Path, defaults: object, folder: Folder) -> object:
    try:
        return folder.documents(defaults)[0] if isinstance(defaults, str) else defaults
    except Untranslatable as error:
        raise InputError(f"{source}: defaultTest: {error}.") from None


def _tests(name: str, tests: Any, folder: Folder) -> Iterator[tuple[str, object]]:
    """Each test with its place, or else why a file of them cannot be read."""
    for number, test in enumerate(tests if isinstance(tests, list) else [tests], 1):
        link = test.get("path") if isinstance(test, dict) else test
        try:
            files = folder.find(link) if isinstance(link, str) else []
        except Untranslatable as error:
            files, test = [], error
        if not files:
            yield f"{name}, test {number}", test
        for file in files:
            yield from _tests_in(file)


def _tests_in(file: Path) -> Iterator[tuple[str, object]]:
    if file.suffix.lower() in STRUCTURED:
        document = read_document(file)
        for number, test in enumerate(document if isinstance(document, list) else [document], 1):
            yield f"{file.name}, test {number}", test
    else:
        for row in read_rows(file, what="table of tests"):
            yield row.place, row.values if ".jsonl" in file.suffixes else as_test(row.values)


def _entries(place: str, name: str, test: dict[str, Any], templates: list[str], folder: Folder) -> Iterator[Entry]:
    variants = [(template, variables) for variables in combinations(test, folder) for template in templates]

    def translate(number: int) -> TaskKeys:
        # One test asked in several ways is one piece of evidence.
        names = {"id": f"{name}.{number + 1}", "cluster": name} if len(variants) > 1 else {"id": name}
        return names | task_of(test, *variants[number], folder)

    return (Entry(place, functools.partial(translate, number)) for number in range(len(variants)))


def _refused(place: str, error: Untranslatable) -> Entry:
    def refuse() -> NoReturn:
        raise error

    return Entry(place, refuse)
