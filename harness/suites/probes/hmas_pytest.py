"""A pytest plugin that writes one line of JSON for each result. It must work with old versions of both."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any


def pytest_configure(config: Any) -> None:
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    files = json.loads(Path(os.environ["HMAS_FILES"]).read_text())
    if files:
        config.pluginmanager.register(_Narrower(files))
        coverage = config.pluginmanager.getplugin("_cov")
        if coverage:
            coverage.options.cov_fail_under = 0
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Recorder(config))


class _Narrower:
    def __init__(self, files: list[str]) -> None:
        self._files = set(files)

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if str(getattr(item, "path", None) or item.fspath) in self._files]

    def pytest_make_collect_report(self, collector: Any) -> Any:
        import pytest
        from _pytest.reports import CollectReport

        is_file = isinstance(collector, pytest.Module) and not isinstance(collector, pytest.Package)
        if is_file and str(getattr(collector, "path", None) or collector.fspath) not in self._files:
            return CollectReport(collector.nodeid, "passed", None, [])
        return None


class _Recorder:
    def __init__(self, config: Any) -> None:
        self._root = Path(str(getattr(config, "rootpath", None) or config.rootdir))
        # Opened now, since tests may patch `open` or clear the environment.
        self._file = Path(os.environ["HMAS_RESULTS"]).open("a", buffering=1)  # noqa: SIM115
        self._dumps = json.dumps
        self._unfinished: set[str] = set()
        self._only_collects = config.option.collectonly

    def pytest_collection_finish(self, session: Any) -> None:
        self._unfinished = set() if self._only_collects else {item.nodeid for item in session.items}

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._record(report, "unloadable", str(report.longrepr))
        elif report.skipped:
            self._record(report, "skipped", _message(report))

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "teardown":
            self._unfinished.discard(report.nodeid)
        if report.failed:
            self._record(report, "failed", _message(report))
        elif hasattr(report, "context"):
            return  # A subtest counts only by failing its parent.
        elif hasattr(report, "wasxfail"):
            self._record(report, "skipped", "xpassed" if report.passed else "xfailed")
        elif report.skipped or (report.when == "call" and report.passed):
            self._record(report, report.outcome, _message(report))

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if not self._unfinished and exitstatus in (0, 1, 5):
            self._file.write(self._dumps({"outcome": "end"}) + "\n")
        self._file.close()

    def _record(self, report: Any, outcome: str, message: str) -> None:
        file, _, test = report.nodeid.partition("::")
        record = {"file": str(self._root / file), "test": test, "outcome": outcome, "message": message[-4000:]}
        self._file.write(self._dumps(record) + "\n")


def _message(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[-1])
    crash = getattr(report.longrepr, "reprcrash", None)
    return str(crash.message)[:4000] if crash else str(report.longrepr or "")
