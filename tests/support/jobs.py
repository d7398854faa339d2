"""Work for executors. It is here so that Dask's workers can import it."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from hmas.harness.errors import InputError
from hmas.harness.executor.model import Progress
from hmas.harness.process import supervise

from support.cluster import wait_until


def count_from_threads(count, report):
    for number in range(count):
        with ThreadPoolExecutor(1) as helper:
            helper.submit(report, number).result()
    return count


def fail(how, report):
    report("trying")
    if how == "exit":
        sys.exit(0)
    raise InputError("No such task.") if how == "expected" else ValueError("bad key sk-" + "A1" * 12)


def give_a_lock(_, report):
    return threading.Lock()


def process_id(_, report):
    return os.getpid()


def wait_for_leave(folder, report):
    """Leaves a mark for each time that it is started, and ends once there is a file `go`."""
    with (folder / "starts").open("a") as starts:
        starts.write("x")
    report(os.getpid())
    wait_until((folder / "go").exists)
    return os.getpid()


def sleep_in_a_child(folder, report):
    """Passes off an interruption as a result, as an HTTP call that is cut off does."""
    try:
        supervise(["sh", "-c", "echo $$ > pid.new; mv pid.new pid; exec sleep 600"], cwd=folder, env={}, timeout=600)
    except KeyboardInterrupt:
        report("interrupted")
    return "timed out"


def child_in(folder):
    wait_until((folder / "pid").exists)
    return int((folder / "pid").read_text())


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def events_until(executor, *, endings=0, progress=0):
    events = []

    def has_enough():
        events.extend(executor.events(0.2))
        reports = sum(isinstance(event, Progress) for event in events)
        return reports >= progress and len(events) - reports >= endings

    wait_until(has_enough)
    return events
