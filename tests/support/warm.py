"""Run `hmas` in a fork of a process that has done its imports, which are most of what a short command costs.

Each command still has a process, streams, folder and environment of its own. `pytest --cold` starts each afresh,
and migrates each new store.
"""

import atexit
import contextlib
import gc
import importlib
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

BASE = ("harness", "invariants", "healthcheck", "batteries", "crucible")
ENGINES = {"desk", "events", "factors", "gauntlet", "hermes", "market", "research"}
# These load torch or a server, or are programs for another interpreter.
LEFT_OUT = ("/hf/", "/suites/probes/", "/serving/", "/mcp/", "/executor/", "/__main__", "/pytest_plugin", "/probe")
STREAMS = ("stdin", "stdout", "stderr")


def read_at_start(env):
    return {name: value for name, value in env.items() if name.startswith(("PYTHON", "LANG", "LC_", "TZ", "NUMBA_"))}


class Forker:
    def __init__(self, *packages):
        self.packages = packages
        self.env = dict(os.environ)
        self.busy = threading.Lock()
        self.server = None

    def run(self, command, *, cwd, stdin):
        """As subprocess.run would answer, or None if only a fresh interpreter will do."""
        if read_at_start(os.environ) != read_at_start(self.env) or not self.busy.acquire(blocking=False):
            return None
        try:
            with tempfile.TemporaryDirectory(dir=self.env.get("TMPDIR", "/tmp")) as folder:
                files = [Path(folder, name) for name in STREAMS]
                files[0].write_text(stdin)
                status = self._ask([command, str(Path(cwd or ".").absolute()), dict(os.environ), folder])
                return subprocess.CompletedProcess(command, status, files[1].read_text(), files[2].read_text())
        finally:
            self.busy.release()

    def _ask(self, request):
        if not self.server:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self.server = subprocess.Popen([sys.executable, "-P", __file__, *self.packages], env=self.env, **pipes)
            atexit.register(self.server.communicate)
        self.server.stdin.write(json.dumps(request).encode() + b"\n")
        self.server.stdin.flush()
        return int(self.server.stdout.readline())


FORKERS = {False: Forker(*BASE), True: Forker(*BASE, "engines")}


def run(command, *, cwd, stdin):
    return FORKERS[bool(ENGINES & set(command[1:2]))].run(command, cwd=cwd, stdin=stdin)


def import_all(packages):
    for package in packages:
        root = Path(importlib.import_module(f"hmas.{package}").__file__).parent
        for file in sorted(root.rglob("*.py")):
            name = f"/{package}/{file.relative_to(root).with_suffix('')}".removesuffix("/__init__")
            if not any(part in f"{name}/" for part in LEFT_OUT):
                importlib.import_module("hmas" + name.replace("/", "."))


def quickly(migrate):
    """`migrate`, but an empty store gets the statements that a first one came to, in a tenth of the time."""
    from hmas.harness.plugins import registered
    from hmas.harness.store.database import Database

    def migrations():
        return [list(entry.load()) for entry in registered("migrations").values()]

    with contextlib.closing(sqlite3.connect(":memory:", isolation_level=None)) as first:
        migrate(Database(Path(), first))
        statements, known = list(first.iterdump())[1:-1], migrations()

    def replay(database):
        with database.transaction(write=True):
            if not database.tables() and migrations() == known:
                for statement in statements:
                    database.run(statement)
                return
        migrate(database)

    return replay


def become_hmas(command, cwd, env, folder):
    from hmas.harness.cli.main import main

    for number, name in enumerate(STREAMS):
        with Path(folder, name).open("wb" if number else "rb") as file:
            os.dup2(file.fileno(), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[:] = command
    tempfile.tempdir = None
    main()


def serve(packages):
    from hmas.harness.store import opening

    import_all(packages)
    opening.migrate = quickly(opening.migrate)
    gc.freeze()
    with os.fdopen(os.dup(0)) as requests:
        while (request := requests.readline()) and (child := os.fork()):
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    if request:
        become_hmas(*json.loads(request))


if __name__ == "__main__":
    serve(sys.argv[1:])
