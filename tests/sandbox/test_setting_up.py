import json
import os
import sys

import pytest

from hmas.harness.sandbox import bubblewrap
from hmas.harness.sandbox.box import Sandbox, SandboxError, sandbox_problem
from hmas.harness.sandbox.programs import installation_of

from support.sandbox import needs_sandbox


def program(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)
    return file


@pytest.fixture
def bwrap(tmp_path, monkeypatch):
    """Put a script in the place of bwrap."""

    def forget():
        bubblewrap.installed.cache_clear()
        sandbox_problem.cache_clear()

    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    forget()
    yield lambda script: program(tmp_path / "bin/bwrap", f"#!/bin/sh\n{script}\n")
    forget()


REFUSING = (
    'test "$1" = --help && echo --clearenv || { echo "bwrap: setting up uid map: Permission denied" >&2; exit 1; }'
)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")


@on_linux
def test_without_bubblewrap(bwrap, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    assert "apt install bubblewrap" in sandbox_problem()
    with pytest.raises(SandboxError, match="not on PATH"):
        Sandbox(writable=(tmp_path,)).run(["true"], cwd=tmp_path, timeout=60)


@needs_sandbox
def test_a_sandbox_whose_limits_would_not_hold_is_not_used(bwrap, monkeypatch):
    monkeypatch.setattr("hmas.harness.sandbox.warden.Warden.excess", lambda _: None)
    monkeypatch.setattr("hmas.harness.sandbox.interior.launcher", lambda *_, **__: ["/bin/true"])
    assert "cannot be watched" in sandbox_problem()


def test_on_macos(bwrap, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "needs Linux" in sandbox_problem()


@on_linux
@pytest.mark.parametrize(
    ("script", "said"), [("echo --bind", "0.5 or later"), (REFUSING, "uid map: Permission denied")]
)
def test_a_bubblewrap_that_does_not_work(bwrap, script, said):
    bwrap(script)
    assert said in sandbox_problem()


@pytest.mark.parametrize(
    ("setting", "value", "said"),
    [
        ("kernel/apparmor_restrict_unprivileged_userns", "1", "AppArmor"),
        ("kernel/unprivileged_userns_clone", "0", "unprivileged_userns_clone=1"),
        ("user/max_user_namespaces", "0", "max_user_namespaces=15000"),
        ("user/max_user_namespaces", "9", "Docker"),
    ],
)
def test_the_mend_fits_the_machine(tmp_path, setting, value, said):
    program(tmp_path / setting, f"{value}\n")
    assert said in bubblewrap.mend(tmp_path)


@on_linux
@pytest.mark.parametrize("command", [("verify", "-"), ("check",)])
def test_commands_fail_closed(bwrap, project, tmp_path, command):
    bwrap(REFUSING)
    touch = f'command = "touch {tmp_path}/ran"'
    project.write(
        {"hmas.toml": f"[suites.a]\n{touch}", ".hmas/invariants/a.toml": f'kind = "command"\n{touch}'}
    ).commit()
    done = project.hmas(*command, "--sandbox", stdin="All tests pass.")
    assert (done.returncode, done.stdout, (tmp_path / "ran").exists()) == (3, "", False)
    assert "Permission denied" in done.stderr


@needs_sandbox
def test_an_npm_package_comes_with_its_interpreter_and_dependencies_alone(tmp_path, monkeypatch):
    home = tmp_path / "home"
    modules = home / "lib/node_modules"
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    program(home / "bin/runtime", '#!/bin/sh\nexec sh "$@"\n')
    program(modules / "@a/agent/cli", f"#!/usr/bin/env -S runtime -e\ncat {modules}/*/data {home}/key {home}/bin/other")
    program(modules / "@a/agent/package.json", json.dumps({"optionalDependencies": {"native": "1", "absent": "1"}}))
    program(modules / "native/package.json", json.dumps({"dependencies": {"@a/agent": "1"}}))
    program(modules / "native/data", "needed")
    for private in (modules / "unrelated/data", home / "key", home / "bin/other"):
        program(private, "secret")
    (home / "bin/agent").symlink_to("../lib/node_modules/@a/agent/cli")
    box = Sandbox(readable=installation_of("agent"))
    assert box.run(["agent"], cwd=modules / "native", timeout=60, env={"PATH": str(home / "bin")}).output == "needed"


def test_a_venv_is_lent_without_the_project_or_the_home_that_it_lies_in(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("pyvenv.cfg", "lib/site.py", ".env", "bin/python"):
        program(tmp_path / name, "")
    (tmp_path / "include").symlink_to(tmp_path.parent)
    tool = program(tmp_path / "tool", f"#!/bin/sh\n'''exec' \"{tmp_path}/bin/python\" \"$0\" \"$@\"\n' '''")
    names = {path.relative_to(tmp_path).as_posix() for path in installation_of(str(tool))}
    assert names == {"tool", "bin/python", "bin", "lib", "pyvenv.cfg"}
    assert installation_of("no-such-program") == ()
