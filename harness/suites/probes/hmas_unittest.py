"""Run `-m unittest ...`, or a script that uses unittest, and write one line of JSON for each result."""

from __future__ import annotations

import json
import os
import runpy
import sys
import traceback
import unittest
from pathlib import Path
from typing import Any

_OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


class _Recorder:
    """Watches only the outermost run, since tests may run tests of their own."""

    def __init__(self) -> None:
        self._file = Path(os.environ.pop("HMAS_RESULTS")).open("a", buffering=1)  # noqa: SIM115
        self._wanted = set(json.loads(Path(os.environ.pop("HMAS_FILES")).read_text()))
        self._dumps = json.dumps
        self._running = False

    def run(self, suite: Any, result: Any, proceed: Any) -> Any:
        if self._running:
            return proceed(suite, result)
        self._running = True
        self._write(outcome="begin")
        originals = {method: getattr(result, method) for method in _OUTCOMES}
        for method, original in originals.items():
            setattr(result, method, self._watching(method, original))
        result.failfast = False
        self._narrow(suite)
        proceed(suite, result)
        vars(result).update(originals)
        self._running = False
        if not result.shouldStop:
            self._write(outcome="end")
        return result

    def _narrow(self, suite: Any) -> None:
        for test in list(suite) if self._wanted else ():
            if isinstance(test, unittest.TestSuite):
                self._narrow(test)
            elif _place(test)[0] not in self._wanted:
                suite._tests = [other for other in suite._tests if other is not test]

    def _watching(self, method: str, original: Any) -> Any:
        def watcher(test: Any, *details: Any) -> Any:
            detail = details[-1] if details else ""
            is_part = hasattr(test, "test_case")
            if detail is not None and not (is_part and method == "addSkip"):
                if isinstance(detail, tuple):
                    detail = "".join(traceback.format_exception_only(detail[0], detail[1]))
                file, name = _place(test)
                outcome = "unloadable" if type(test).__name__ == "_FailedTest" else _OUTCOMES[method]
                self._write(file=file, test=name, outcome=outcome, message=str(detail)[-4000:])
            elif is_part:
                file, name = _place(test.test_case)
                self._write(file=file, test=name, outcome="skipped", message=str(detail))
            return original(test, *details)

        return watcher

    def _write(self, **record: str) -> None:
        self._file.write(self._dumps(record) + "\n")


def _place(test: Any) -> tuple[str, str]:
    """A test's file, and its name there."""
    kind = type(test)
    if kind.__module__ == "unittest.loader":  # It stands for a module that failed to load, or skipped itself.
        return _file_of(test._testMethodName), ""
    if kind.__name__ == "_ErrorHolder":  # "setUpClass (module.Class)"
        hook, _, owner = test.description.rstrip(")").partition(" (")
        module, _, name = (owner, "", "") if owner in sys.modules else owner.rpartition(".")
        return _file_of(module), "::".join(filter(None, (name, hook)))
    if kind.__module__ in ("doctest", "unittest.case"):
        return "", test.id()
    return _file_of(kind.__module__), f"{kind.__qualname__}::{test.id().rpartition(kind.__qualname__ + '.')[2]}"


def _file_of(module: str) -> str:
    file = getattr(sys.modules.get(module), "__file__", None)
    stem = module.replace(".", "/")
    candidates = (Path(folder, stem + ending) for folder in sys.path for ending in (".py", "/__init__.py"))
    found = file or next((path for path in candidates if path.is_file()), None)
    return os.path.realpath(found) if found else module


def main() -> None:
    recorder, proceed = _Recorder(), unittest.TestSuite.__call__

    def recorded(suite: Any, result: Any) -> Any:
        return recorder.run(suite, result, proceed)

    unittest.TestSuite.__call__ = recorded  # type: ignore[assignment,method-assign]
    del sys.argv[0]
    if sys.argv[0] == "-m":
        del sys.argv[0]
        sys.path[0] = str(Path.cwd())
        runpy.run_module("unittest", run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
        runpy.run_path(str(Path(sys.argv[0]).resolve()), run_name="__main__")


if __name__ == "__main__":
    main()
