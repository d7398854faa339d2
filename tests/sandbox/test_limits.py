import fcntl
import os
import shutil
import signal
import subprocess
import sys
import threading

import pytest

from hmas.harness.process import INTERRUPTION
from hmas.harness.sandbox import interior
from hmas.harness.sandbox.box import Sandbox

from support.sandbox import needs_sandbox

pytestmark = needs_sandbox

MB = 1024 * 1024
# A daemon that holds a lock for as long as it lives.
DAEMON = "setsid flock lock sh -c 'touch held; sleep 60' & until [ -e held ]; do sleep 0.01; done"


@pytest.fixture
def sh(tmp_path):
    def sh(script, timeout=30, **options):
        return Sandbox(writable=(tmp_path,), **options).run(["sh", "-c", script], cwd=tmp_path, timeout=timeout)

    return sh


def take_the_lock(folder, *, wait=False):
    with (folder / "lock").open() as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


def holding(megabytes):
    return f"python -ISc 'import time; held = b\"x\" * ({megabytes} << 20); time.sleep(20)'"


@pytest.mark.parametrize("confined", [True, False])
def test_time_and_output(sh, confined):
    late = sh("sleep 60", timeout=0.1, confined=confined)
    assert (late.exit_status, late.problem) == (None, "timed out after 0.1 s")
    loud = sh("head -c 3000 /dev/zero >&2", output=2048, confined=confined)
    assert (loud.exit_status, loud.problem) == (None, "stopped after printing more than 2 KB")


@pytest.mark.parametrize(
    "script",
    [
        f"{holding(30)} & setsid {holding(30)} & {holding(30)}",
        "head -c 40M /dev/zero > /tmp/a; head -c 40M /dev/zero > /dev/shm/a; sleep 20",
    ],
    ids=["processes", "files in memory"],
)
def test_memory_is_summed(sh, script):
    done = sh(script, memory=64 * MB)
    assert (done.exit_status, done.problem) == (None, "stopped after using more than 64 MB of memory")


def test_memory_that_is_shared_or_only_reserved_is_not_held_against_a_command(sh, tmp_path):
    (tmp_path / "forks.py").write_text(
        "import mmap, os, time\n"
        "reserved, held = mmap.mmap(-1, 1 << 30, mmap.MAP_PRIVATE), b'x' * (30 << 20)\n"
        "os.fork(), os.fork(), time.sleep(0.2)\n"
    )
    assert sh("python -IS forks.py", memory=64 * MB).exit_status == 0


@pytest.mark.skipif(not shutil.which("node", path=os.defpath), reason="the system has no node")
def test_node_starts_in_little_memory(sh):
    assert sh("node -p 'new WebAssembly.Memory({initial: 1}).buffer.byteLength'", memory=128 * MB).output == "65536\n"


def test_processes_and_the_size_of_a_file(sh, monkeypatch, tmp_path):
    monkeypatch.setattr(interior, "MOST_TASKS", 20)
    monkeypatch.setattr(interior, "LARGEST_FILE", MB)
    assert "more than 20 processes" in sh("for each in $(seq 25); do sleep 20 & done; wait").problem
    assert sh("head -c 3M /dev/zero > large").problem == "stopped after writing a file of more than 1 MB"
    assert (tmp_path / "large").stat().st_size == MB


def test_no_process_outlives_the_command(sh, tmp_path):
    assert sh(DAEMON).exit_status == 0
    take_the_lock(tmp_path)


def test_an_interruption_leaves_no_process(sh, tmp_path):
    class OnceItRuns(threading.Event):
        def is_set(self):
            return (tmp_path / "held").exists()

    token = INTERRUPTION.set(OnceItRuns())
    with pytest.raises(KeyboardInterrupt):
        sh(f"{DAEMON}; sleep 60")
    INTERRUPTION.reset(token)
    take_the_lock(tmp_path)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_sandbox_ends_with_us(tmp_path, number):
    os.mkfifo(tmp_path / "ready")
    script = f"{DAEMON.replace('sleep 60', 'sleep 60; touch survived')}; echo > ready; sleep 60"
    program = (
        "from pathlib import Path; from hmas.harness.sandbox.box import Sandbox;"
        f"Sandbox(writable=(Path.cwd(),)).run(['sh', '-c', {script!r}], cwd=Path.cwd(), timeout=90)"
    )
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, stderr=subprocess.DEVNULL) as hmas:
        (tmp_path / "ready").read_text()
        hmas.send_signal(number)
    take_the_lock(tmp_path, wait=True)
    assert not (tmp_path / "survived").exists()
