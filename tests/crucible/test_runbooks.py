import json
import os
import subprocess
import sys

import pytest

from hmas.crucible import check_runbook, find_runbook, run_runbook
from hmas.crucible.runbooks.strictness import strict
from hmas.harness.errors import InputError

from support.runbooks import runbook_text, step
from support.sandbox import needs_sandbox

PLAIN = runbook_text(step("Make it", "touch a", "test -e a"))


def read(project, text):
    (project.root / "book.md").write_bytes(text if isinstance(text, bytes) else text.encode())
    return find_runbook("book.md", folder=project.root)


def outcomes(rehearsal):
    return [(each.status, each.found) for each in rehearsal.steps]


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace(" ", "\N{NO-BREAK SPACE}"),
        "## 1 Make it\nCommand: `touch a`\nCheck: `test -e a`\n## 2024 plans\n",
        "### Step 1: Make it\n**Command:** `touch a`\n\n**Check:** `test -e a`\n",
        "## 1) Make it\n### Command\n~~~console\n$ touch a\n~~~\n### Check\n\n    test -e a\n",
        "## 1. Make it\n- Command:\n  ```\n  touch a\n  ```\n- Check:\n  ```\n  test -e a\n  ```\n",
    ],
)
def test_it_is_read_as_people_write_it(project, text):
    (only,) = read(project, text).steps
    assert (only.id, only.reference, only.check) == ("make-it", "touch a", "test -e a")


def test_code_and_comments_hold_no_steps_and_no_labels(project):
    prose = "Such as:\n\n```md\n## 2. Not a step\nCheck: `false`\n```\n\n<!-- secret\n## 3. Nor this\n-->"
    (only,) = read(project, runbook_text(step("Make it", "touch a", "test -e a", says=prose))).steps
    assert only.check == "test -e a"
    assert "Not a step" in only.instruction
    assert "secret" not in only.instruction


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("# Notes\n\nNothing.\n", "it has no steps"),
        ("## 1. A\nCommand: `true`\n", "line 1: this step has no check"),
        ("## 1. A\nCheck: `true`\n## 2. A\nCheck: `true`\n", "line 3: give this step a title of its own"),
        ("## 1. A\nCheck: `true`\n## B\nCheck: `true`\n", "line 4: `Check` is outside the steps"),
        ("## 1. A\nCheck:\n```sh\ntrue\n\n## 2. B\n", "line 3: this block of code is never closed"),
        ("## 1. A\nCheck:\n```sh\n```\n", "line 2: the block of `Check` is empty"),
        ("## 1. A\nCheck: `true` and then `false`\n", "line 2: `Check:` takes one span"),
        ("---\ntimout: 1m\n---\n## 1. A\nCheck: `true`\n", "timout"),
        ("---\ntimeout: [&a [1m], *a]\n---\n## 1. A\nCheck: `true`\n", "one value each"),
    ],
)
def test_a_mistake_is_named_with_its_line(project, text, error):
    with pytest.raises(InputError, match=error):
        read(project, text)


def test_a_projects_runbook_is_listed_even_if_it_is_broken(project):
    project.write({".hmas/runbooks/maintenance.md": PLAIN, ".hmas/runbooks/torn.md": "Nothing."})
    listed = {each["name"]: each for each in json.loads(project.hmas("runbook", "list", "--json").stdout)["runbooks"]}
    assert (listed["maintenance"]["shipped"], listed["silent-component"]["shipped"]) == (False, True)
    assert "no steps" in listed["torn"]["problem"]
    with pytest.raises(InputError, match="Did you mean maintenance"):
        find_runbook("maintenace", folder=project.root)


@needs_sandbox
def test_a_new_runbook_is_proven_and_never_overwritten(project):
    assert project.hmas("runbook", "new", "release").returncode == 0
    assert project.hmas("runbook", "check", "release").returncode == 0
    assert "already exists" in project.hmas("runbook", "new", "release").stderr


@needs_sandbox
@pytest.mark.slow
@pytest.mark.parametrize("name", ["maintenance", "silent-component", "regressed-invariant"])
def test_the_shipped_runbooks_are_proven_outside_any_repository(tmp_path, name):
    checked = check_runbook(find_runbook(name), folder=tmp_path)
    assert checked.verdict == "pass", outcomes(checked)


@needs_sandbox
@pytest.mark.parametrize(
    ("flawed", "status", "found"),
    [
        (step("S", "touch a", "true"), "fail", "doing nothing would pass"),
        (step("S", "true", "test -e a || { touch a; false; }"), "fail", "doing nothing would pass"),
        (step("S", "touch b", "test -e a"), "fail", "after its reference command"),
        (step("S", "touch a", "false | test -e a"), "pass", "fails before"),
        (step("S", "touch a", "test -e a", set_up="false\ntrue"), "fail", "set-up of this step failed"),
        (step("S", None, "test -e a"), "undecided", "no reference command"),
        (step("S", "touch a", "sleep 60"), "undecided", "timed out"),
    ],
)
def test_a_check_must_fail_before_its_command_and_pass_after(project, flawed, status, found):
    limit = "0.3s" if "sleep" in flawed else "1m"
    (only,) = check_runbook(read(project, runbook_text(flawed, timeout=limit)), folder=project.root).steps
    assert (only.status, found in only.found) == (status, True), only.found


@pytest.mark.parametrize(
    ("lines", "passes"),
    [
        ("false", False),
        ("! true  # a reason", False),
        ("false && true", False),
        ("true &&\n  true", True),
        ("false && exit 1", True),
        ("! false\nfalse && true || true", True),
        ("if false && true\nthen false; fi", True),
        ("test $(wc -l <<EOF\na && b\nEOF\n) = 1", True),
        ("awk 'BEGIN {\nx = 1 && 1\n}'", True),
    ],
)
def test_every_line_of_a_check_counts(lines, passes):
    assert (subprocess.run(["bash", "-c", strict(f"{lines}\ntrue")]).returncode == 0) is passes


@needs_sandbox
def test_run_stops_at_a_failure_and_only_here_touches_the_project(project):
    steps = step("A", "cp seed a", "test -e a", set_up="touch staged"), step("B", "false", "test -e b")
    book = read(project.write({"seed": "x"}), runbook_text(*steps, step("C", "touch c", "test -e c"), project="copy"))
    for here in (False, True):
        done = run_runbook(book, folder=project.root, here=here)
        assert [each.status for each in done.steps] == ["pass", "fail", "undecided"]
        assert [(project.root / name).exists() for name in ("a", "staged", "c")] == [here, False, False]


@needs_sandbox
def test_hmas_in_the_sandbox_is_the_one_that_runs_whatever_is_on_the_path(project, tmp_path):
    (decoy := tmp_path / "bin/hmas").parent.mkdir()
    decoy.write_text("#!/bin/sh\necho decoy\n")
    decoy.chmod(0o755)
    shadow = "mkdir hmas; echo 'raise SystemExit' | tee click.py hmas/__init__.py"
    read(project, runbook_text(step("Ask", "hmas --version", 'grep -q ^hmas "$OUTPUT"', set_up=shadow)))
    env = os.environ | {"PATH": f"{decoy.parent}:{os.defpath}:{os.environ['PATH']}"}
    start = [sys.executable, "-c", "from hmas.harness.cli.main import main; main()", "runbook", "check", "book.md"]
    done = subprocess.run(start, cwd=project.root, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
