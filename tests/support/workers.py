"""Fork the process for strategies from one that has done its imports, which cost as much as forty calls.

There is one for each order of sets, and it never sees a market. Commands and the sandbox start theirs afresh.
"""

import atexit
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

from hmas.harness.process import Finished

_SERVERS, _BUSY = {}, threading.Lock()


def supervise(command, *, cwd, env, timeout):
    with _BUSY:
        if not (server := _SERVERS.get(env["PYTHONHASHSEED"])):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            server = subprocess.Popen([*command[: command.index("-m")], __file__], env=env, text=True, **pipes)
            _SERVERS[env["PYTHONHASHSEED"]] = server
            atexit.register(server.communicate)
        print(json.dumps([command[-1], str(cwd), env]), file=server.stdin, flush=True)
        return Finished(int(server.stdout.readline()), "", 0)


def serve():
    from hmas.engines.research.strategies import worker

    for line in sys.stdin:
        if not (child := os.fork()):
            folder, cwd, env = json.loads(line)
            os.chdir(cwd)
            os.environ.clear()
            os.environ.update(env)
            worker.main(Path(folder))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    serve()
