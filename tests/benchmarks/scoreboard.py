"""The scoreboard on a large store and a long history, in seconds of CPU.

    python tests/benchmarks/scoreboard.py

There are 100,000 receipts, each with a skeptic's forecast, and 2,000 outcomes. Of 50,000 commits, each hundredth
reverts the one before it, which a receipt judged. The rows are written in bulk, without their links in the chain.
"""

import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import committed_tree
from hmas.harness.scoreboard.calibration import confidence_standing, skeptic_standing
from hmas.harness.store.store import Store

RECEIPTS, OUTCOMES, COMMITS = 100_000, 2_000, 50_000


def make_history(root):
    """Returns the commits that are reverted, each with its parent."""
    subprocess.run(["git", "init", "-q", "-b", "main", root], check=True)
    reverted = []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=root, **pipes) as git:
        for number in range(1, COMMITS + 1):
            message = "Work"
            if number % 100 == 0:
                print(f"get-mark :{number - 1}\nget-mark :{number - 2}", file=git.stdin, flush=True)
                reverted.append((git.stdout.readline().strip(), git.stdout.readline().strip()))
                message = f"Revert\n\nThis reverts commit {reverted[-1][0]}."
            git.stdin.write(
                f"commit refs/heads/main\nmark :{number}\ncommitter A <a@example.com> {10**9 + number} +0000\n"
                f"data <<END\n{message}\nEND\nM 100644 inline file{number % 100}\ndata <<END\n{number}\nEND\n\n"
            )
    return reverted


def fill(store, judged):
    chance = random.Random(0)
    with store.database.transaction(write=True):
        for id in range(1, RECEIPTS + 1):
            tree, base = judged.pop() if judged else (f"{id:064}", f"{id:040}")
            about = {"at": "", "subject": f"receipt:{id}"}
            report = {"author": f"agent {id % 5}", "task": f"task {id % 1000}", "confidence": chance.random()}
            store.database.insert("verifications", {"at": "", "tree": tree, "base": base, **report})
            skeptic = {"role": "skeptic", "forecaster": "local", "model": "small", "p": chance.random()}
            store.database.insert("forecasts", about | skeptic)
            if id > RECEIPTS - OUTCOMES:
                result = chance.choice(["held", "failed"])
                store.database.insert("outcomes", about | {"result": result, "source": "person"})


def cpu():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def show(name, run):
    start = cpu()
    run()
    print(f"{name:32}{cpu() - start:6.3f}")


def main(scratch):
    os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
    os.environ["HMAS_HOME"] = str(scratch / "store")
    reverted = make_history(scratch / "project")
    repository = Repository.require(scratch / "project")
    with Store.open(scratch / "store") as store:
        fill(store, [(committed_tree(repository, commit).digest, parent) for commit, parent in reverted])
        command = [Path(sys.executable).with_name("hmas"), "scoreboard"]
        for name in ("hmas scoreboard, the first time", "hmas scoreboard"):
            show(name, lambda: subprocess.run(command, cwd=repository.root, check=True, stdout=subprocess.DEVNULL))
        show("A skeptic's standing", lambda: skeptic_standing(store, "small"))
        show("A confidence's standing", lambda: confidence_standing(store, "agent 1", 0.9))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
