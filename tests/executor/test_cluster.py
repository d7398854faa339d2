import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from hmas.harness.errors import Exit, HmasError, InputError
from hmas.harness.executor.model import Crashed, Done, Lost, Progress
from hmas.harness.executor.opening import open_executor

from support import jobs
from support.cluster import dask_cluster, wait_until
from support.jobs import child_in, events_until, is_gone


def on(cluster):
    return open_executor(jobs=None, scheduler=cluster.address)


def folders(parent, count):
    for number in range(count):
        (parent / str(number)).mkdir()
    return sorted(parent.iterdir())


def states_in_dask(executor):
    return executor._client.run_on_scheduler(lambda dask_scheduler: [t.state for t in dask_scheduler.tasks.values()])


@pytest.fixture
def impatient(monkeypatch):
    for name in ("FIRST_WORKER_SECONDS", "NEXT_WORKER_SECONDS"):
        monkeypatch.setattr(f"hmas.harness.executor.cluster.{name}", 0.2)


@pytest.mark.parametrize("address", ["", "127.0.0.1", ":8786", "http://127.0.0.1:8787/status", "127.0.0.1:99999"])
def test_a_bad_address_is_refused(address):
    with pytest.raises(InputError, match="tcp://HOST:8786"), open_executor(jobs=None, scheduler=address):
        pass


@pytest.mark.parametrize("is_listening", [False, True])
def test_a_port_with_no_scheduler_is_an_error(is_listening, monkeypatch):
    monkeypatch.setattr("hmas.harness.executor.connection.CONNECT_SECONDS", 0.2)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if is_listening:
            port.listen()
        address = f"127.0.0.1:{port.getsockname()[1]}"
        with (
            pytest.raises(HmasError, match=f"No Dask scheduler answers at {address}"),
            open_executor(jobs=None, scheduler=address),
        ):
            pass


@pytest.mark.slow
def test_a_dead_workers_job_is_lost_and_never_run_again(tmp_path, impatient):
    with dask_cluster() as cluster, on(cluster) as executor:
        assert executor.capacity == 2
        executor.submit(10, jobs.count_from_threads, 20)
        assert events_until(executor, endings=1) == [*(Progress(10, number) for number in range(20)), Done(10, 20)]
        executor.submit(11, jobs.fail, "exit")
        assert events_until(executor, endings=1) == [Progress(11, "trying"), Crashed(11, "SystemExit: 0")]
        executor.submit(12, jobs.give_a_lock, None)
        assert "cannot be sent" in events_until(executor, endings=1)[0].message

        places = folders(tmp_path, 6)
        for key, place in enumerate(places):
            executor.submit(key, jobs.wait_for_leave, place)
        doomed, _ = events_until(executor, progress=2)
        cluster.kill_worker(doomed.value)
        for place in places:
            (place / "go").touch()
        # No event is read yet, so that Dask has the time to try the dead worker's task again.
        wait_until(lambda: states_in_dask(executor) == ["memory"] * 6)
        endings = [event for event in events_until(executor, endings=6) if not isinstance(event, Progress)]
        assert sorted(endings, key=lambda event: event.key) == [
            Lost(key) if key == doomed.key else Done(key, cluster.workers[0].pid) for key in range(6)
        ]
        assert executor.capacity == 1
        wait_until(lambda: states_in_dask(executor) == [])
        assert [(place / "starts").read_text() for place in places] == ["x"] * 6

        cluster.kill_worker()
        executor.submit(13, jobs.process_id, None)
        with pytest.raises(HmasError, match="has had no worker for") as raised:
            events_until(executor, endings=1)
        assert raised.value.exit_status == Exit.UNDECIDED


@pytest.mark.slow
def test_jobs_end_when_stopped_or_when_the_coordinator_or_the_scheduler_dies(tmp_path, capfd):
    stopped, orphaned, cut_off = folders(tmp_path, 3)
    script = """if True:
        import pathlib, sys
        from hmas.harness.executor.opening import open_executor
        from support.jobs import sleep_in_a_child
        with open_executor(jobs=None, scheduler=sys.argv[1]) as executor:
            executor.submit(1, sleep_in_a_child, pathlib.Path(sys.argv[2]))
            executor.events(90)
    """
    with dask_cluster(1) as cluster, on(cluster) as executor:
        executor.submit(1, jobs.sleep_in_a_child, stopped)
        child = child_in(stopped)
        executor.submit(2, jobs.count_from_threads, 1)
        executor.stop()
        assert is_gone(child)
        assert executor.events(0) == [Lost(2), Progress(1, "interrupted"), Lost(1)]

        tests = Path(__file__).parents[1]
        with subprocess.Popen([sys.executable, "-c", script, cluster.address, orphaned], cwd=tests) as coordinator:
            child = child_in(orphaned)
            coordinator.kill()
        wait_until(lambda: is_gone(child))

        executor.submit(3, jobs.sleep_in_a_child, cut_off)
        child = child_in(cut_off)
        cluster.scheduler.kill()
        with pytest.raises(HmasError, match="was lost") as raised:
            events_until(executor, endings=1)
        assert raised.value.exit_status == Exit.UNDECIDED
        executor.stop()
        assert executor.events(0) == [Lost(3)]
        wait_until(lambda: is_gone(child))
    assert capfd.readouterr().err == ""


@pytest.mark.slow
def test_workers_must_be_there_with_the_gpus_and_the_version(tmp_path, impatient):
    with dask_cluster(0) as cluster:
        with pytest.raises(HmasError, match=f"Start one: dask worker {cluster.address}$"), on(cluster):
            pass

        cluster.add_workers(threads=2)
        with on(cluster) as executor:
            with pytest.raises(HmasError, match="--resources GPU=1"):
                executor.submit(0, jobs.process_id, None, gpus=1)
            executor.stop()
            assert executor.events(0) == [Lost(0)]

            [with_card] = cluster.add_workers(gpus=1)
            for key in range(1, 5):
                executor.submit(key, jobs.process_id, None, gpus=1)
            assert {event.value for event in events_until(executor, endings=4)} == {with_card.pid}
            assert executor.capacity == 3

            (tmp_path / "hmas-0.0.1.dist-info").mkdir()
            (tmp_path / "hmas-0.0.1.dist-info" / "METADATA").write_text("Name: hmas\nVersion: 0.0.1\n")
            cluster.add_workers(env={"PYTHONPATH": os.fspath(tmp_path)})
            with pytest.raises(HmasError, match=r"The worker tcp://\S+ has HMAS 0.0.1"):
                executor.events(0)
