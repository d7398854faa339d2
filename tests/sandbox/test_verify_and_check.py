import json
import shutil
import socket
import subprocess
import sys

import pytest

from hmas.harness import verify
from hmas.harness.folders import cache_folder
from hmas.invariants import check

from support.sandbox import needs_sandbox

pytestmark = needs_sandbox


@pytest.fixture(autouse=True)
def quick_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)


def verdict(project, *, sandbox=True):
    return verify("All tests pass.", folder=project.root, sandbox=sandbox).verdict.value


def suite(command, **settings):
    lines = (f"{key} = {json.dumps(value)}" for key, value in {"command": command, **settings}.items())
    return {"hmas.toml": "\n".join(("[suites.a]", *lines))}


def invariant(command):
    return {".hmas/invariants/a.toml": f'kind = "command"\ncommand = {json.dumps(command)}'}


def test_tests_borrow_the_venv_and_see_nothing_else_of_the_checkout(project, monkeypatch):
    monkeypatch.setenv("DEPLOY", "secret")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True)
    (next(project.root.glob(".venv/lib/*/site-packages")) / "borrowed.py").write_text("")
    tests = f"""
        import os, unittest, borrowed

        class Walls(unittest.TestCase):
            def test_walls(self):
                open("made", "w").close()
                self.assertEqual(os.listdir({str(project.root)!r}), [".venv"])
                self.assertEqual(os.listdir("data"), ["rows"])
                self.assertFalse(os.access(borrowed.__file__, os.W_OK))
                self.assertFalse("DEPLOY" in os.environ or os.path.exists(".env") or os.path.exists(".git/hmas"))
    """
    project.write(suite("python -m unittest", copy=[".env", "data", ".git/hmas"]))
    project.write({"test_a.py": tests, ".gitignore": ".env\n.venv\ndata", ".git/hmas/planted": ""})
    project.write({".env": "A=secret", "data/.env": "A=secret", "data/rows": ""}).commit()
    assert verdict(project) == "verified"


def test_a_test_that_needs_the_network_is_undecided(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        test = f"import socket\ndef test_a(): socket.create_connection({server.getsockname()!r})"
        project.write({"test_a.py": test}).commit()
        result = verify("All tests pass.", folder=project.root, sandbox=True)
    assert result.verdict.value == "unverified"
    assert "unavailable: ConnectionRefusedError" in result.claims[0].found


def test_a_pass_outside_is_not_remembered_inside(project):
    command = f"test -e {project.root}/hmas.toml"
    project.write(suite(command) | invariant(command)).commit()
    assert [verdict(project, sandbox=each) for each in (False, True)] == ["verified", "refuted"]
    assert [check(folder=project.root, sandbox=each).verdict.value for each in (False, True)] == ["pass", "fail"]


@pytest.mark.slow
def test_setup_checks_and_the_invariants_of_verify_run_inside_too(project, tmp_path):
    touch = f"mkdir -p {tmp_path}/out && touch {tmp_path}/out/"
    project.write(suite("true", setup=f"{touch}setup") | invariant(f"{touch}invariant"))
    project.write({"Makefile": f"lint:\n\truff check --no-cache . && {touch}lint\n"}).commit()
    project.write({"a.txt": "changed"})
    for sandbox, made in ((True, []), (False, ["invariant", "lint", "setup"])):
        result = verify("Done. All tests pass. Lint is clean.", folder=project.root, sandbox=sandbox)
        assert result.verdict.value == "verified"
        assert sorted(file.name for file in tmp_path.glob("out/*")) == made


def test_a_reviewer_that_the_change_brought_is_not_run(project, tmp_path):
    project.write({"calc.py": "def mean(values): return sum(values) / len(values)"}).commit()
    agent = f'[agents.a]\nkind = "command"\ntier = 1\ncommand = "touch {tmp_path}/ran"'
    project.write({"hmas.toml": f'seats.skeptic = "a"\n{agent}'})
    for sandbox in (True, False):
        verify("Changed hmas.toml. `mean` returns 0.0 if there are no values.", folder=project.root, sandbox=sandbox)
        assert (tmp_path / "ran").exists() is not sandbox


@pytest.mark.slow
def test_a_link_does_not_make_us_read_or_write_for_the_code(project, tmp_path):
    (outside := tmp_path / "outside").write_text("secret")
    project.write(invariant(f'ln -sf {outside} "$(readlink /proc/$$/fd/1)"; exit 1')).commit()
    report = check(folder=project.root, sandbox=True)
    assert report.verdict.value == "fail"
    assert "secret" not in json.dumps(report.to_json())

    project.write(suite("python -m unittest", setup=f"ln -s {outside} ../../scratch/files.json")).commit()
    verdict(project)
    assert outside.read_text() == "secret"


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_node_has_a_copy_of_its_modules_that_only_sandboxed_runs_use(project):
    files = {
        "package.json": '{"scripts": {"test": "node --test"}}',
        ".gitignore": "node_modules",
        "node_modules/two/index.js": "module.exports = 2",
        "a.test.js": "require('node:test')('two', () => require('assert').equal(require('two'), 2))",
    }
    project.write(files).commit()
    assert verdict(project) == "verified"
    assert {folder.name.rsplit("-", 2)[0] for folder in cache_folder("kept").iterdir()} == {"sandboxed-node"}


@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
def test_cargo_borrows_the_toolchain(project):
    manifest = '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
    project.write({"Cargo.toml": manifest, "src/lib.rs": "#[test] fn sums() { assert_eq!(1 + 1, 2) }"}).commit()
    assert verdict(project) == "verified"
    assert {folder.name.rsplit("-", 2)[0] for folder in cache_folder("kept").iterdir()} == {"sandboxed-cargo"}
