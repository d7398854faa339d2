"""Start-up and overhead, as ratios within one run.

    python tests/benchmarks/speed.py

The commands take turns, so that a busy machine slows them alike, and the median of each is used.
"""

import argparse
import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import hmas.harness

BIN = Path(sys.executable).parent
ENVIRONMENT = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
REPORT = "Added `double()` to `calc.py`, with a test in `test_calc.py`."


def seconds(command, cwd, stdin=""):
    started = time.perf_counter()
    subprocess.run(command, cwd=cwd, env=ENVIRONMENT, input=stdin, text=True, capture_output=True, check=True)
    return time.perf_counter() - started


def build(project, suite_seconds):
    (project / "calc.py").write_text("def add(a, b):\n    return a + b\n")
    tests = "import time\n\nimport calc\n\n\n"
    tests += f"def test_add():\n    time.sleep({suite_seconds})\n    assert calc.add(1, 2) == 3\n"
    (project / "test_calc.py").write_text(tests)
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Add"]):
        seconds(["git", *arguments], project)
    with (project / "calc.py").open("a") as file:
        file.write("\n\ndef double(a):\n    return 2 * a\n")
    (project / "test_calc.py").write_text(tests + "\n\ndef test_double():\n    assert calc.double(2) == 4\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--suite-seconds", type=float, default=30)
    arguments = parser.parse_args()
    # pip compiled pre-commit when it installed it, but does not compile an editable install.
    compileall.compile_dir(Path(hmas.harness.__file__).parent, quiet=1)

    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        build(project, arguments.suite_seconds)
        quick = [["pre-commit", "--version"], ["hmas", "--help"], ["hmas", "verify", "-", "--no-run"]]
        rounds = [[seconds(command, project, REPORT) for command in quick] for _ in range(arguments.rounds)]
        peer, help_page, no_run = map(statistics.median, zip(*rounds, strict=True))
        suite = seconds(["python", "-m", "pytest", "-q"], project)
        full = seconds(["hmas", "verify", "-"], project, f"{REPORT} All 2 tests pass.")

    results = [
        ("hmas --help", help_page, "pre-commit --version", peer, 1.0),
        ("hmas verify --no-run", no_run, "pre-commit --version", peer, 2.5),
        ("hmas verify", full, "the suite alone", suite, 1.1),
    ]
    for name, own, baseline_name, baseline, most in results:
        print(f"{name}: {own:.3f} s, {own / baseline:.2f} x {baseline_name} ({baseline:.3f} s); at most {most} x")
    return any(own > most * baseline for _, own, _, baseline, most in results)


if __name__ == "__main__":
    raise SystemExit(main())
