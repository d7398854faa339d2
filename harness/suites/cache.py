"""Keep passes between runs of HMAS."""

import hashlib
import json
from dataclasses import asdict
from typing import Protocol

from hmas.harness.redaction import Redactor
from hmas.harness.suites.model import Outcome, RunStatus, Suite, SuiteRun, TestResult

# Raise this when the same run would be judged or recorded differently.
_FORMAT = 1
_OUTPUT_KEPT = 4000


class RunCache(Protocol):
    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, value: bytes) -> None: ...


def cache_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps([_FORMAT, *parts], default=repr).encode()).hexdigest()


def remember(cache: RunCache, key: str, run: SuiteRun, redactor: Redactor) -> None:
    """Only a clean pass is kept: anything else has to be seen again before it counts."""
    if run.status is RunStatus.PASSED and not run.having(Outcome.FLAKY):
        tests = [asdict(test) | {"message": test.message and redactor.text(test.message)} for test in run.tests]
        output = redactor.text(run.output[-4 * _OUTPUT_KEPT :])[-_OUTPUT_KEPT:]
        record = {"summary": run.summary, "tests": tests, "output": output, "seconds": run.seconds}
        cache.put(key, json.dumps(record).encode())


def recall(cache: RunCache, key: str, suite: Suite, command: str) -> SuiteRun | None:
    try:
        record = json.loads(cache.get(key) or b"")
        tests = tuple(TestResult(**test | {"outcome": Outcome(test["outcome"])}) for test in record.pop("tests"))
        return SuiteRun(suite, RunStatus.PASSED, command=command, tests=tests, cached=True, **record)
    except (ValueError, TypeError, KeyError, AttributeError):
        return None
