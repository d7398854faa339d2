import random
import subprocess
import sys
import time

import pytest

from hmas.harness.store import trim
from hmas.harness.store.audit import audit
from hmas.harness.store.store import Store

pytestmark = pytest.mark.cold

# Prints a line for each acknowledged record. With a fatal call, it kills itself at that call to fsync, which is
# inside a transaction and before or after an artifact's rename.
WRITER = """
import itertools, os, pathlib, signal, sys
from hmas.harness.store.store import Store

name, count, fatal_call = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
calls, fsync = itertools.count(1), os.fsync
os.fsync = lambda file: os.kill(os.getpid(), signal.SIGKILL) if next(calls) == fatal_call else fsync(file)
print("ready", flush=True)
sys.stdin.read()
for number in range(count):
    with Store.open(pathlib.Path(os.environ["HMAS_HOME"])) as store:
        task = f"{name}-{number}"
        appended = store.append("verifications", {"task": task}, artifacts={"payload": task.encode() * 500})
        os.write(1, f"{appended.id} {appended.head} {task}\\n".encode())
"""


def start_together(cwd, plans):
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, f"w{number}", str(count), str(fatal_call)],
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for number, (count, fatal_call) in enumerate(plans)
    ]
    for writer in writers:
        assert writer.stdout.readline() == "ready\n"
    for writer in writers:
        writer.stdin.close()
    return writers


@pytest.mark.slow
def test_eight_writers_some_killed_lose_nothing(folder, tmp_path):
    chance = random.Random(8)
    writers = start_together(tmp_path, [(25, 0)] * 4 + [(25, 8), (25, 11)] + [(10_000, 0)] * 2)
    lines = []
    for writer in writers[6:]:
        lines += [writer.stdout.readline() for _ in range(5)]
        time.sleep(chance.uniform(0, 0.01))
        writer.kill()
    for writer in writers:
        with writer:
            lines += writer.stdout
    assert [writer.returncode for writer in writers] == [0] * 4 + [-9] * 4
    assert len(lines) >= 4 * 25 + 2 * 5

    with Store.open(folder) as store:
        for row_id, head, task in map(str.split, lines):
            (row,) = store.rows("SELECT * FROM verifications WHERE id = ?", [int(row_id)])
            assert (row["task"], store.hash_of("verifications", row["id"])) == (task, head)
            assert store.artifact(row["payload"]) == task.encode() * 500
        found = audit(store)
        assert found.problem is None
        assert trim.prune(store).removed == ()
        assert len(list(folder.glob("artifacts/*"))) == found.artifacts


def test_verifying_beside_writers_and_pruning_raises_no_alarm(folder, tmp_path):
    Store.open(folder).close()
    writers = start_together(tmp_path, [(40, 0)] * 2)
    prune = "from hmas.harness.store.trim import *; import os, pathlib\nfor _ in range(60): "
    prune += "prune(Store.open(pathlib.Path(os.environ['HMAS_HOME'])), max_size=20_000)"
    writers.append(subprocess.Popen([sys.executable, "-c", prune], cwd=tmp_path))
    while any(writer.poll() is None for writer in writers):
        with Store.open_for_reading(folder) as store:
            assert audit(store).problem is None
    for writer in writers:
        with writer:
            assert writer.returncode == 0
