"""A pytest plugin. It sees which mutants each test reaches, then runs those tests against each until one fails."""

import json
import os
import signal
import time
from collections import Counter, defaultdict
from pathlib import Path

from _pytest.runner import runtestprotocol

HANGS_AFTER = 120


def pytest_runtestloop(session):
    mutants = json.loads(Path("mutants.json").read_text())
    signal.signal(signal.SIGALRM, hang)
    reaching, seconds, killers = defaultdict(list), {}, defaultdict(Counter)
    for number, item in enumerate(session.items):
        log, started = Path(f"reached-{number}").absolute(), time.monotonic()
        log.touch()
        if not passes(item, MUTANTS_REACHED=str(log)):
            raise SystemExit(f"{item.nodeid} fails with no mutant.")
        seconds[item] = time.monotonic() - started
        for name in set(log.read_text().split()):
            reaching[name].append(item)
    breadth = Counter(item for items in reaching.values() for item in items)
    for name, description in mutants.items():
        # The likeliest first: those that killed a neighbour, and the quick.
        kills, outcome = killers[description.split(":")[0]], "survived"
        for item in sorted(reaching[name], key=lambda item: seconds[item] * breadth[item] ** 0.5 / (1 + kills[item])):
            if not passes(item, MUTANT=name):
                kills[item] += 1
                outcome = "killed"
                break
        with Path("outcomes.jsonl").open("a") as file:
            file.write(json.dumps([description, outcome if reaching[name] else "not reached"]) + "\n")
    return True


def passes(item, **variables):
    os.environ.update(variables)
    signal.alarm(HANGS_AFTER)
    try:
        return not any(report.failed for report in runtestprotocol(item, log=False))
    finally:
        signal.alarm(0)
        for name in variables:
            del os.environ[name]


def hang(*_):
    raise TimeoutError
