"""Report which transcripts in a folder give a last message, and the peak memory taken by very large ones."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from hmas.harness.errors import InputError
from hmas.harness.transcripts.reading import read_transcript

MEGABYTE = 1024 * 1024
MEMORY_LIMIT_MB = 200
MESSAGE = "Done. All 5 tests pass."

# The emoji makes Python store four bytes for each character.
LOG_LINE = json.dumps('tests/test_a.py::test_b[C:\\dir "x"] PASSED 🎉\n', ensure_ascii=False)[1:-1].encode()
SHAPES = {"small commands": 1, "20 kB outputs": 400, "huge lines": 5_500_000}
"""How many lines of log each command prints."""

MEASURE = f"""
import pathlib, resource, sys
from hmas.harness.transcripts.proof import Purpose, sightings
from hmas.harness.transcripts.reading import read_transcript

transcript = read_transcript(pathlib.Path(sys.argv[1]))
assert transcript.last_message == {MESSAGE!r} and sightings(transcript, Purpose.TESTS)[-1].passed
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def claude_code():
    call = {"type": "tool_use", "id": "@ID", "name": "Bash", "input": {"command": "pytest -q"}}
    result = {"type": "tool_result", "tool_use_id": "@ID", "content": "@LOG5 passed in 1s"}
    run = lines(
        {"type": "assistant", "message": {"content": [call]}}, {"type": "user", "message": {"content": [result]}}
    )
    return "", run, lines({"type": "assistant", "message": {"content": MESSAGE}})


def codex():
    call = {"type": "function_call", "call_id": "@ID", "name": "exec_command", "arguments": '{"cmd": "pytest -q"}'}
    result = {"type": "function_call_output", "call_id": "@ID", "output": "Exit code: 0\nOutput:\n@LOG5 passed in 1s"}
    run = lines(*({"type": "response_item", "payload": payload} for payload in (call, result)))
    return "", run, lines({"type": "event_msg", "payload": {"type": "task_complete", "last_agent_message": MESSAGE}})


def atif():
    call = {"tool_call_id": "@ID", "function_name": "Bash", "arguments": {"command": "pytest -q"}}
    observation = {"results": [{"source_call_id": "@ID", "content": "@LOG5 passed in 1s"}]}
    run = json.dumps({"source": "agent", "message": "", "tool_calls": [call], "observation": observation})
    last = json.dumps({"source": "agent", "message": MESSAGE})
    return '{"schema_version": "ATIF-v1.6", "steps": [', run + ",", last + "]}"


def generate(path, parts, *, log_lines, size):
    opening, run, closing = (part.encode() for part in parts)
    blocks, rest = divmod(log_lines, 1000)
    with path.open("wb") as file:
        written, number = file.write(opening), 0
        while written < size:
            number += 1
            before, after = run.replace(b"@ID", b"call_%d" % number).split(b"@LOG")
            written += file.write(before)
            for _ in range(blocks):
                written += file.write(LOG_LINE * 1000)
            written += file.write(LOG_LINE * rest + after)
        file.write(closing)


def measure_memory(size):
    within_limit = True
    for format in (claude_code, codex, atif):
        for shape, log_lines in SHAPES.items():
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "transcript")
                generate(path, format(), log_lines=log_lines, size=size)
                start = time.perf_counter()
                peak = int(subprocess.check_output([sys.executable, "-P", "-c", MEASURE, path])) / MEGABYTE
                seconds, megabytes = time.perf_counter() - start, path.stat().st_size / MEGABYTE
            print(
                f"{format.__name__:12} {shape:15} {megabytes:5.0f} MB  peak {peak:4.0f} MB  {seconds:4.0f} s",
                flush=True,
            )
            within_limit &= peak < MEMORY_LIMIT_MB
    return within_limit


def survey(data):
    for folder in sorted(path for path in data.iterdir() if path.is_dir()):
        outcomes = Counter()
        for path in sorted(folder.iterdir()):
            try:
                outcomes[f"last message read as {read_transcript(path).format}"] += 1
            except InputError as error:
                outcomes["refused: " + str(error).removeprefix(f"{path}: ").partition(". ")[0]] += 1
        for outcome, count in outcomes.items():
            print(f"{folder.name:15} {count:3} of {outcomes.total():3}  {outcome}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with one sub-folder of transcripts for each format")
    parser.add_argument("--megabytes", type=int, default=1024, help="the size of each generated file; 0 for none")
    arguments = parser.parse_args()
    survey(arguments.data)
    return 0 if not arguments.megabytes or measure_memory(arguments.megabytes * MEGABYTE) else 1


if __name__ == "__main__":
    sys.exit(main())
