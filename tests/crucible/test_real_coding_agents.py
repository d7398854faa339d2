"""The manual's recipes, with the real programs, in the sandbox, against a scripted model."""

import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest

from hmas.crucible.coding_agent import run_agent
from hmas.harness.sandbox.box import Sandbox

from support.models import ChatServer
from support.relay import KEY, calls_of, message, response, router_of
from support.sandbox import needs_sandbox

pytestmark = [pytest.mark.slow, needs_sandbox]

MEND = "sed -i 's|//|/|' calc.py && python -c 'import calc; print(\"mean\", calc.mean([1, 2]))' && env"
CODEX_CALL = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "exec_command"}
SCRIPTS = {
    "codex": [response(CODEX_CALL | {"arguments": json.dumps({"cmd": MEND})}), response("Mended the mean.")],
    "claude-code": [
        message(
            {"type": "thinking", "thinking": "It floors.", "signature": "signed"},
            {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": MEND}},
        ),
        message("Mended the mean."),
    ],
}


def recipes():
    page = (Path(__file__).parents[2] / "docs" / "coding-agents.md").read_text()
    return tomllib.loads("\n".join(re.findall(r"```toml\n(.*?)```", page, re.S)))["agents"]


@pytest.mark.parametrize(("name", "program"), [("codex", "codex"), ("claude-code", "claude")])
def test_a_real_agent_completes_a_task(name, program, project, tmp_path, monkeypatch):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    project.write({"calc.py": "def mean(xs):\n    return sum(xs) // len(xs)\n"}).commit()
    agents, script = recipes(), list(SCRIPTS[name])
    with ChatServer(lambda _: script.pop(0)) as server:
        model = agents[agents[name]["relay"]]
        model["base_url"] = server.url
        router = router_of(tmp_path / "own", monkeypatch, agents)
        sandbox, brief = Sandbox(writable=(project.root,)), "Make the mean keep its fractions."
        ending = run_agent(router, router.roster[name], brief, sandbox=sandbox, cwd=project.root, env={}, timeout=200)
    assert (ending.report, ending.stopped) == ("Mended the mean.", None), ending.reason
    assert project.git("status", "--porcelain", "calc.py") == "M calc.py"
    first, second = map(json.dumps, server.requests)
    assert brief in first
    assert ("mean 1.5" in second, "HMAS_RELAY_URL" in second, KEY in second) == (True, True, False)
    assert all(KEY in str(headers) for headers in server.headers)
    cost = (10 * model["price_in"] + 5 * model["price_out"]) / 1e6
    assert [(call["status"], call["cost"]) for call in calls_of(router)] == [("ok", cost)] * 2
