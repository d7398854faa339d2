"""Install each extra alone, the lowest declared versions, and on other Pythons; and use each installation.

    python tests/releases/installs.py [--python PYTHON]... [CASE]...

It takes several minutes and gigabytes, so it is run before a release, and not by CI.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
ENGINES = ("market", "gauntlet", "desk", "events", "factors", "research", "hermes")
BASE = (
    ["hmas", "demo"],
    ["hmas", "beat", "job"],
    ["hmas", "dashboard", "--export", "site"],
    ["hmas", "battery", "list"],
)


def importing(*modules):
    return ["python", "-c", f"import {', '.join(f'hmas.{module}' for module in modules)}"]


USES = {
    "base": BASE,
    "crucible": [importing("harness.agents.kinds.openai", "harness.agents.kinds.anthropic", "crucible.running")],
    "farm": [importing("harness.executor.cluster")],
    "models": [["hmas", "agent", "ask", "hf:HuggingFaceTB/SmolLM2-135M-Instruct", "Hi", "--max-tokens", "3"]],
    "quant": [["hmas", engine, "demo"] for engine in ENGINES],
    "serve": [["hmas", "mcp"], importing("harness.serving.server", "healthcheck.alerts.delivery")],
}


def tried(python, extra, *, lowest):
    with tempfile.TemporaryDirectory() as folder:
        programs, uv = Path(folder, "environment/bin"), [sys.executable, "-m", "uv", "--quiet"]
        wanted = f"hmas{'' if extra == 'base' else f'[{extra}]'} @ {ROOT.as_uri()}"
        # pip takes a CPU build of torch where there is one. uv can take the lowest of what a file declares.
        declared = [
            "--resolution",
            "lowest-direct",
            "-r",
            ROOT / "pyproject.toml",
            *["--extra", extra] * (extra != "base"),
        ]
        steps = [
            [*uv, "venv", "--seed", "--python", python, programs.parent],
            *[[programs / "pip", "install", "--quiet", "torch==2.13.0"]] * (extra == "models"),
            [*uv, "pip", "install", "--python", programs / "python", *declared * lowest, wanted],
            *([programs / program, *arguments] for program, *arguments in USES[extra]),
        ]
        for step in steps:
            if (done := subprocess.run(step, cwd=folder, input="", capture_output=True, text=True)).returncode:
                return f"FAILED: {' '.join(map(str, step))}\n{done.stderr[-1500:]}"
    return "works"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=list(USES), help="An extra or `base`, perhaps with `:lowest`.")
    parser.add_argument("--python", action="append")
    arguments, results = parser.parse_args(), []
    for python in arguments.python or [sys.executable]:
        for case in arguments.cases:
            results.append(tried(python, case.partition(":")[0], lowest=case.endswith(":lowest")))
            print(f"{case} on {python}: {results[-1]}", flush=True)
    return set(results) != {"works"}


if __name__ == "__main__":
    raise SystemExit(main())
