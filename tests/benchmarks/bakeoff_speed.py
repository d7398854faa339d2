"""CPU time and memory for each sample of a bake-off, against Inspect's, on a model that answers at once.

    python tests/benchmarks/bakeoff_speed.py PATH/TO/inspect

A sample is one attempt, so HMAS's two candidates each get half as many tasks as Inspect's one model. The figures are
those of the whole command, with its start. The commands take turns, so that a busy machine slows them alike, and the
median of each is used. Inspect needs the openai package beside it.
"""

import argparse
import os
import statistics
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


def one_round(program, server, samples):
    cpu, memory = of_hmas(server, samples)
    paid_cpu, paid_memory = of_hmas(server, samples, price_in=1, price_out=1)
    return cpu, paid_cpu, max(memory, paid_memory), *of_inspect(program, server, samples)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inspect", type=Path)
    parser.add_argument("--samples", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with ChatServer(at_once) as server:
        rounds = [one_round(arguments.inspect.absolute(), server, arguments.samples) for _ in range(arguments.rounds)]
        _, grown = of_hmas(server, 10 * arguments.samples)
    cpu, paid_cpu, memory, peers_cpu, peers_memory = map(statistics.median, zip(*rounds, strict=True))
    ratios = [
        ("CPU, against Inspect's", cpu / peers_cpu, 0.2),
        ("CPU with prices, against Inspect's", paid_cpu / peers_cpu, 0.2),
        ("Memory, against Inspect's", memory / peers_memory, 0.5),
        ("Memory for ten times the samples", grown / memory, 1.5),
    ]
    for name, ratio, most in ratios:
        print(f"{name}: {ratio:.3f} x; at most {most} x")
    return any(ratio > most for _, ratio, most in ratios)


if __name__ == "__main__":
    raise SystemExit(main())
