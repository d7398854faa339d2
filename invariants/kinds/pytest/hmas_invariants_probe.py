"""A pytest plugin that runs the wanted tests and writes a line of JSON for each result.

It is copied to wherever the project's Python is, so it imports nothing of HMAS, and must work with old versions.
"""

from __future__ import annotations

import base64
import faulthandler
import functools
import json
import os
import sys
import time
import traceback
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import Any

import pytest

# pytest's own durations go by clocks that freezegun and its like replace.
_now = functools.partial(time.clock_gettime, time.CLOCK_MONOTONIC)


def selects(node: str, id: str) -> bool:
    return id == node or id.startswith((f"{node}::", f"{node}[", f"{node}/"))


def replay_examples(item: Any, kept: Iterable[str]) -> set[bytes]:
    """Have a Hypothesis test try these counter-examples first. The set returned collects those that it finds."""
    found: set[bytes] = set()
    test = getattr(item, "obj", None)
    test = getattr(test, "__func__", test)
    if not getattr(test, "is_hypothesis_test", False):
        return found
    import hypothesis
    from hypothesis.database import ExampleDatabase

    class Examples(ExampleDatabase):
        """Hypothesis would forget an example as soon as it passes, or the test's source changes."""

        def save(self, key: bytes, value: bytes) -> None:
            if not key.endswith((b".secondary", b".unshrunk", b".pareto")):
                found.add(value)

        def fetch(self, key: bytes) -> list[bytes]:
            return [] if key.endswith(b".pareto") else [base64.b64decode(example) for example in kept]

        def delete(self, key: bytes, value: bytes) -> None:
            found.discard(value)

    is_machine = hasattr(test, "_hypothesis_state_machine_class")
    holders = [(item.cls, "settings")] if is_machine else []
    holders += ((test, name) for name in vars(test) if name.endswith(("_use_settings", "_unwrapped_settings")))
    for holder, name in holders:
        old = getattr(holder, name)
        seeded = test._hypothesis_state_machine_class if is_machine else test  # type: ignore[union-attr]
        # A derandomized test may have no database, which a seeded one may.
        if old.derandomize and getattr(seeded, "_hypothesis_internal_use_seed", None) is None:
            seeded._hypothesis_internal_use_seed = 0  # type: ignore[union-attr]
        phases = {*old.phases, hypothesis.Phase.reuse}
        setattr(holder, name, hypothesis.settings(old, derandomize=False, database=Examples(), phases=phases))
    return found


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> None:
    if early_config.pluginmanager.hasplugin("xdist"):
        args += ["-n", "0"]


def pytest_configure(config: Any) -> None:
    config.addinivalue_line("markers", "invariant(id): guards against the return of a fault")
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    config.pluginmanager.register(_Recorder(config, json.loads(Path(os.environ["HMAS_REQUEST"]).read_text())))


class _Recorder:
    def __init__(self, config: Any, request: dict[str, Any]) -> None:
        self._request = request
        self._rootdir = Path(str(getattr(config, "rootpath", None) or config.rootdir))
        # Opened now, since tests may patch `open` or clear the environment.
        self._file = Path(request["results"]).open("a", buffering=1)  # noqa: SIM115
        self._late = Path(request["late"]).open("a")  # noqa: SIM115
        self._dumps = json.dumps
        self._ids: dict[Any, str] = {}
        self._examples: set[bytes] = set()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Generator[None, Any, None]:
        """Whatever `-k`, `-m` or a conftest would leave out is put back."""
        self._ids = {item: self._id(item.nodeid) for item in items}
        yield
        nodes, done = self._request["nodes"], set(self._request["done"])
        items[:] = [
            item for item, id in self._ids.items() if id not in done and any(selects(node, id) for node in nodes)
        ]

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            self._write(self._id(item.nodeid), "collected")

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._write(self._id(report.nodeid), "unloadable" if report.failed else "skipped", message=_text(report))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        id = self._ids[item]
        self._write(id, "started")
        self._examples = replay_examples(item, self._request["examples"].get(id, ()))
        seconds = max(seconds for node, seconds in self._request["nodes"].items() if selects(node, id))
        faulthandler.dump_traceback_later(seconds, exit=True, file=self._late)
        started = _now()
        yield
        faulthandler.cancel_dump_traceback_later()
        self._write(id, "ended", seconds=_now() - started)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        """The exception decides, since a conftest can rewrite the report."""
        report, id = (yield).get_result(), self._ids[item]
        if report.skipped or hasattr(report, "wasxfail"):
            self._write(id, "skipped", message="expected to fail" if hasattr(report, "wasxfail") else _text(report))
        elif call.excinfo or report.failed:
            error = call.excinfo.value if call.excinfo else None
            causes = list(_leaves(error)) if error else []
            frames = traceback.extract_tb(causes[0].__traceback__) if causes else []
            self._write(
                id,
                "failed",
                phase=call.when,
                message=f"{type(causes[0]).__name__}: {_said(causes[0])}"[:4000] if causes else _text(report),
                notes=[str(note)[:2000] for cause in causes[:1] for note in getattr(cause, "__notes__", ())],
                frames=[(frame.filename, frame.lineno) for frame in frames],
                examples=sorted(base64.b64encode(example).decode() for example in self._examples),
            )
        elif call.when == "call":
            self._write(id, "passed")

    def _id(self, nodeid: str) -> str:
        """From the repository's root, wherever pytest's is."""
        file, separator, test = nodeid.partition("::")
        return os.path.relpath(self._rootdir / file, self._request["root"]) + separator + test

    def _write(self, id: str, outcome: str, **details: object) -> None:
        self._file.write(self._dumps({"id": id, "outcome": outcome, **details}) + "\n")


def _leaves(error: BaseException) -> Generator[BaseException, None, None]:
    inner = getattr(error, "exceptions", None) if type(error).__name__.endswith("ExceptionGroup") else None
    for each in inner or ():
        yield from _leaves(each)
    if not inner:
        yield error


def _said(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return repr(sys.exc_info()[1])


def _text(report: Any) -> str:
    return str(report.longrepr[-1] if isinstance(report.longrepr, tuple) else report.longrepr or "")[-4000:]
