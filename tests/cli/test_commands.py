import json
import subprocess
import sys

import pytest

from support import hmas
from support.sample import calculator

pytestmark = pytest.mark.cold


def test_the_demo_refutes_one_report_and_verifies_the_other(tmp_path):
    done = hmas("demo", cwd=tmp_path)
    assert done.returncode == 0
    assert done.stdout.index("verdict refuted") < done.stdout.index("verdict verified")
    assert not list(tmp_path.iterdir())


def test_init_writes_a_valid_file_once(project):
    calculator(project)
    first = json.loads(project.hmas("init", "--json").stdout)
    assert (first["created"], [suite["name"] for suite in first["suites"]]) == (True, ["unittest"])
    project.edit("hmas.toml", "# timeout = 600", "timeout = 5")
    assert not json.loads(project.hmas("init", "--json").stdout)["created"]
    assert "timeout = 5" in (project.root / "hmas.toml").read_text()
    assert project.verify("All 3 tests pass.")["verdict"] == "verified"


def test_every_configuration_problem_is_reported_at_once(project, tmp_path):
    (tmp_path / "mine.toml").write_text("[stor]\n")
    project.write({"hmas.toml": '[suites.a]\ncomand = "x"\ntimeout = "soon"\n'}).commit()
    done = project.hmas("--config", tmp_path / "mine.toml", "verify", "-", stdin="Done")
    assert done.returncode == 2
    assert all(
        place in done.stderr for place in ("stor: unknown section", "suites.a.comand: unknown key", "suites.a.timeout")
    )


def test_an_empty_log_says_what_to_run_and_creates_nothing(project):
    assert "hmas verify" in project.hmas("log").stdout
    assert not (project.root / ".git/hmas").exists()


def test_quick_commands_load_no_heavy_library(project):
    calculator(project).verify("Done", "--no-run")
    program = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); import hmas.harness.__main__"
    for arguments in (["--help"], ["verify", "-", "--no-run"]):
        done = subprocess.run(
            [sys.executable, "-c", program, *arguments], cwd=project.root, input="Hello", capture_output=True, text=True
        )
        loaded = set(done.stdout.split())
        assert "click" in loaded
        assert not loaded & {"pydantic", "rich", "sqlite_utils", "junitparser", "tomlkit"}


@pytest.mark.parametrize(
    ("content", "cause"), [(b"#" * 2**21, "over the limit"), (b"[verify]\0", "is binary")], ids=["large", "binary"]
)
def test_unusable_rules_at_the_base_are_not_taken_for_none(project, content, cause):
    (project.root / "hmas.toml").write_bytes(content)
    project.commit()
    for done in (project.hmas("verify", "-", stdin="Done."), project.hmas("spend")):
        assert (done.returncode, cause in done.stderr) == (2, True)


def test_an_error_cannot_drive_the_terminal(project):
    hostile = "\x1b]0;title\x07\r\u202e"
    project.write({"hmas.toml": f"[{json.dumps(hostile)}]"})
    for arguments in (["spend"], ["verify", hostile], ["store", "path", hostile]):
        done = project.hmas(*arguments)
        assert (done.returncode, "title" in done.stderr, set(done.stderr) & set("\x1b\x07\u202e")) == (2, True, set())


@pytest.mark.parametrize("key", ["hermes.volatility", "budget.day", "agents.a.price_in", "store.max_artifacts_mb"])
def test_true_is_no_number(project, key):
    done = project.write({"hmas.toml": f'agents.a.kind = "hf"\nagents.a.model = "m"\n{key} = true'}).hmas("spend")
    assert (done.returncode, f"{key}: " in done.stderr) == (2, True)
