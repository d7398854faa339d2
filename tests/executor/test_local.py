import gc
import subprocess
import sys
import threading
import weakref

import pytest

from hmas.harness.errors import InputError
from hmas.harness.executor import local
from hmas.harness.executor.model import Crashed, Done, Lost, Progress
from hmas.harness.executor.opening import open_executor
from hmas.harness.extras import MissingExtraError

from support import jobs
from support.jobs import child_in, events_until, is_gone


def threads(count=None):
    return open_executor(jobs=count, scheduler=None)


def test_progress_comes_in_order_and_before_the_ending():
    with threads() as executor:
        for key in range(20):
            executor.submit(key, jobs.count_from_threads, 5)
        events = events_until(executor, endings=20)
        assert executor.events(0) == []
    for key in range(20):
        expected = [*(Progress(key, number) for number in range(5)), Done(key, 5)]
        assert [event for event in events if event.key == key] == expected


def test_as_many_run_at_once_as_the_capacity():
    barrier = threading.Barrier(4)
    with threads() as executor:
        for key in range(12):
            executor.submit(key, lambda *_: (barrier.wait(30), threading.get_ident())[1], None)
        assert len({event.value for event in events_until(executor, endings=12)}) == executor.capacity == 4


@pytest.mark.parametrize(
    ("how", "message"),
    [("expected", "No such task."), ("bug", "ValueError: bad key [redacted]"), ("exit", "SystemExit: 0")],
)
def test_a_crash_is_an_event_and_the_thread_goes_on(how, message):
    with threads(1) as executor:
        executor.submit(1, jobs.fail, how)
        executor.submit(2, jobs.count_from_threads, 0)
        assert events_until(executor, endings=2) == [Progress(1, "trying"), Crashed(1, message), Done(2, 0)]


def test_stop_ends_commands_and_loses_what_is_unfinished(tmp_path):
    with threads(1) as executor:
        executor.submit(1, jobs.sleep_in_a_child, tmp_path)
        executor.submit(2, jobs.count_from_threads, 1)
        child = child_in(tmp_path)
        executor.stop()
        assert is_gone(child)
        assert executor.events(0) == [Lost(2), Progress(1, "interrupted"), Lost(1)]
        executor.submit(3, jobs.count_from_threads, 0)
        assert events_until(executor, endings=1) == [Done(3, 0)]


def test_a_job_that_is_given_up_ends_once_and_frees_its_place(monkeypatch):
    monkeypatch.setattr(local, "GRACE", 0.01)
    leave = threading.Event()

    def stuck(_, report):
        report(threading.current_thread())
        leave.wait()
        report("late")

    with threads(1) as executor:
        executor.submit(1, stuck, None)
        [started] = events_until(executor, progress=1)
        executor.stop()
        executor.submit(2, jobs.count_from_threads, 0)
        assert events_until(executor, endings=2) == [Lost(1), Done(2, 0)]
        leave.set()
        started.value.join()
        assert executor.events(0) == []


def test_a_stuck_job_lets_the_process_end():
    script = """if True:
        import time
        from hmas.harness.executor import local
        local.GRACE = 0.01
        with local.LocalExecutor() as executor:
            executor.submit(1, lambda _, report: (report(0), time.sleep(600)), None)
            assert executor.events(60)
    """
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_nothing_is_kept_of_a_job_that_has_ended():
    job = threading.Event()
    reference = weakref.ref(job)
    with threads(1) as executor:
        executor.submit(1, lambda job, _: job, job)
        executor.submit(2, jobs.count_from_threads, 0)
        events_until(executor, endings=2)
        del job
        gc.collect()
        assert reference() is None


def test_bad_options_are_named(monkeypatch):
    with pytest.raises(InputError, match="--jobs is 0"):
        threads(0)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(MissingExtraError, match=r"\.\[farm\]"):
        open_executor(jobs=None, scheduler="tcp://127.0.0.1:1")
