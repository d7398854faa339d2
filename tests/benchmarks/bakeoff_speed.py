"""CPU time and memory for each sample of a bake-off, against Inspect's, on a model that answers at once.

    python tests/benchmarks/bakeoff_speed.py PATH/TO/inspect

A sample is one attempt, so HMAS's two candidates each get half as many tasks as Inspect's one model. The figures are
those of the whole command, with its start. Inspect needs the openai package beside it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tomlkit

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import HMAS
from support.bakeoffs import number_in, numbered
from support.models import ChatServer, completion

INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import exact
from inspect_ai.solver import generate

@task
def numbers():
    return Task(dataset=json_dataset("tasks.jsonl"), solver=generate(), scorer=exact())
"""


def at_once(request):
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    return completion(str(number_in(request))) | {"usage": usage}


def measured(name, command, folder, server, samples, **variables):
    homes = {f"XDG_{kind}_HOME": str(folder / kind) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    server.requests.clear()
    server.headers.clear()
    started = time.monotonic()
    with (folder / "output").open("w") as output:
        child = subprocess.Popen(command, cwd=folder, env=os.environ | homes | variables, stdout=output, stderr=output)
        _, _, usage = os.wait4(child.pid, 0)
    assert len(server.requests) == samples, (folder / "output").read_text()
    each, megabytes = (usage.ru_utime + usage.ru_stime) / samples * 1000, usage.ru_maxrss / 1024
    wall = time.monotonic() - started
    print(f"{name}, {samples:,} samples: {each:.2f} ms of CPU each, {megabytes:.0f} MB, {wall:.0f} s", flush=True)
    return each, megabytes


def of_hmas(server, samples, **prices):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "tasks.jsonl").write_text(numbered(samples // 2))
        agents = {name: server.agent(model=name, **prices) for name in ("old", "new")}
        (folder / "hmas.toml").write_text(tomlkit.dumps({"agents": agents}))
        command = [HMAS, "crucible", "run", "tasks.jsonl", "--incumbent=old", "--challenger=new", "--all-tasks"]
        return measured(f"HMAS{' with prices' * bool(prices)}", command, folder, server, samples)


def of_inspect(program, server, samples):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "tasks.jsonl").write_text(numbered(samples))
        (folder / "numbers_task.py").write_text(INSPECT_TASK)
        command = [program, "eval", "numbers_task.py", "--model=openai-api/local/new", "--display=none"]
        return measured("Inspect", command, folder, server, samples, LOCAL_BASE_URL=server.url, LOCAL_API_KEY="none")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inspect", type=Path)
    parser.add_argument("--samples", type=int, default=2000)
    arguments = parser.parse_args()
    with ChatServer(at_once) as server:
        cpu, memory = of_hmas(server, arguments.samples)
        paid_cpu, _ = of_hmas(server, arguments.samples, price_in=1, price_out=1)
        peers_cpu, peers_memory = of_inspect(arguments.inspect.absolute(), server, arguments.samples)
        _, grown = of_hmas(server, 10 * arguments.samples)
    print(f"CPU: {cpu / peers_cpu:.3f} of Inspect's, and {paid_cpu / peers_cpu:.3f} with prices (limit 0.2)")
    print(f"Memory: {memory / peers_memory:.2f} of Inspect's (limit 0.5)")
    print(f"Memory for ten times the samples: {grown / memory:.2f}x (limit 1.5)")


if __name__ == "__main__":
    main()
