import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from hmas.harness.errors import InputError
from hmas.harness.git.repository import Repository
from hmas.harness.suites.environment.python import find_interpreter
from hmas.harness.text import write_whole
from hmas.invariants.setup import ci, marker, source

from support import HMAS, Project

ROOT = Path(__file__).parents[2]
URL = "git+https://example.com/team/hmas.git@0123abc"
FILES = {"github": ci.GITHUB_FILE, "gitlab": ci.GITLAB_FILE}
LABEL = "hmas-allow-loosening"
TEST = "import pytest\n\n@pytest.mark.invariant('a')\n{}def test_a():\n    assert True\n"
EVERYTHING = {
    "pyproject.toml": "[project.optional-dependencies]\ntest = []\ndocs = []\n[dependency-groups]\ndev = []\n",
    "requirements.txt": "",
    "package-lock.json": "{}",
}


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project.root)


def apply(step, project, **options):
    edits = list(step.plan(Repository.require(project.root), **options))
    for edit in edits:
        write_whole(project.root / edit.path, edit.text)
    return edits


def workflow(project, service, **options):
    apply(ci.step, project, ci=service, **options)
    return yaml.safe_load((project.root / FILES[service]).read_text())


def run(*command, cwd, **env):
    return subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True)


def action_steps():
    return yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]


def scripts(project, service):
    """Those that install HMAS, install the dependencies and run the gate."""
    if service == "gitlab":
        job = workflow(project, service)["hmas"]
        return [*job["before_script"], *job["script"]]
    steps = action_steps() if service == "action" else workflow(project, service)["jobs"]["hmas"]["steps"]
    return [step["run"] for step in steps if "run" in step]


@pytest.mark.parametrize("files", [{}, EVERYTHING])
@pytest.mark.parametrize(("service", "schema"), [("github", "github-workflows"), ("gitlab", "gitlab-ci")])
def test_a_workflow_fits_the_schema_of_its_service(project, service, schema, files):
    workflow(project.write(files), service, hmas_source=URL if files else None)
    done = run("check-jsonschema", "--builtin-schema", f"vendor.{schema}", FILES[service], cwd=project.root)
    assert done.returncode == 0, done.stdout


def test_the_action_and_the_hook_fit_their_schemas():
    assert run("check-jsonschema", "--builtin-schema", "vendor.github-actions", "action.yml", cwd=ROOT).returncode == 0
    assert run("pre-commit", "validate-manifest", ".pre-commit-hooks.yaml", cwd=ROOT).returncode == 0


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
@pytest.mark.parametrize("files", [{}, EVERYTHING])
def test_the_workflow_and_the_action_pass_actionlint(project, files):
    workflow(project.write(files), "github", hmas_source=URL if files else None)
    action = (ROOT / "action.yml").read_text()
    # actionlint reads only an action's metadata, so its steps are also given as a workflow's.
    inputs = {name: {"type": "string"} for name in yaml.safe_load(action)["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": [{"uses": "./", "with": {"sarif": "a"}}, *action_steps()]}
    user = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"use": job}}
    project.write({"action.yml": action, ".github/workflows/use.yml": yaml.safe_dump(user)})
    done = run("actionlint", cwd=project.root)
    assert done.returncode == 0, done.stdout


def test_the_github_workflow_can_write_nothing(project):
    document = workflow(project, "github")
    job, events = document["jobs"]["hmas"], document[True]
    assert document["permissions"] == {"contents": "read"}
    assert events.keys() == {"pull_request", "merge_group", "push"}
    assert {"labeled", "unlabeled", "edited"} < set(events["pull_request"]["types"])
    assert job["steps"][0]["with"] == {"fetch-depth": 0, "persist-credentials": False}
    assert "if" not in job
    assert "secrets" not in json.dumps(job)


@pytest.mark.parametrize("service", ["github", "gitlab", "action"])
def test_scripts_name_the_gate_and_hold_no_expression_or_path_of_this_machine(project, service):
    text = "".join(scripts(project, service))
    assert "hmas check" in text
    assert not any(words in text for words in ("${{", str(ROOT), str(project.root)))


def test_pushes_are_checked_on_the_default_branch(project):
    project.commit()
    project.git("branch", "-m", "master")
    project.git("switch", "-c", "feature")
    assert workflow(project, "github")[True]["push"] == {"branches": ["master"]}
    (project.root / ci.GITHUB_FILE).unlink()
    project.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/c++")
    assert workflow(project, "github")[True]["push"] == {"branches": [r"c\+\+"]}


@pytest.mark.parametrize("service", FILES)
def test_a_second_run_changes_nothing_and_a_different_workflow_is_kept(project, service):
    (edit,) = apply(ci.step, project, ci=service)
    assert "HMAS_SOURCE" in edit.advice[0]
    assert apply(ci.step, project, ci=service) == []
    project.edit(FILES[service], "3.12", "3.13")
    with pytest.raises(InputError, match="a different"):
        apply(ci.step, project, ci=service)


@pytest.mark.parametrize(
    ("before", "stage"),
    [
        ("# Ours\r\nlint:\r\n  script: [!reference [.a, script]]", "test"),
        ("spec:\n  inputs: {}\n---\nstages: [.pre, verify, ship]\n", "verify"),
        ("stages: [build, test]\ninclude: other.yml\n", "test"),
    ],
)
def test_an_existing_gitlab_file_is_kept_whole(project, before, stage):
    (project.root / ci.GITLAB_FILE).write_bytes(before.encode())
    (edit,) = apply(ci.step, project, ci="gitlab")
    assert edit.text.startswith(before)
    assert edit.text.count("\r\n") in {0, edit.text.count("\n")}
    assert yaml.safe_load(edit.text.removeprefix(before))["hmas"]["stage"] == stage
    assert "workflow: rules" in edit.advice[-2]
    assert apply(ci.step, project, ci="gitlab") == []


@pytest.mark.parametrize("before", [b"a: [", b"{a: b}", b"- a\n", b"a: \xff"])
def test_a_gitlab_file_that_cannot_be_extended_is_refused(project, before):
    (project.root / ci.GITLAB_FILE).write_bytes(before)
    with pytest.raises(InputError, match=r"^\.gitlab-ci\.yml: "):
        apply(ci.step, project, ci="gitlab")


def test_nothing_is_written_through_a_link_out_of_the_repository(project, tmp_path):
    (project.root / ".github").symlink_to(tmp_path)
    with pytest.raises(InputError, match="out of the repository"):
        apply(ci.step, project, ci="github")


@pytest.mark.parametrize(
    ("given", "written"),
    [
        (URL, URL),
        (f"hmas @ {URL}", URL),
        ("https://example.com/hmas.git", "git+https://example.com/hmas.git"),
        ("git+ssh://git@example.com/hmas.git", "git+ssh://git@example.com/hmas.git"),
        ("tools/hmas", "./tools/hmas"),
        (".", "."),
    ],
)
def test_the_source_is_a_url_or_a_path_in_the_repository(project, given, written):
    project.write({"tools/hmas/pyproject.toml": "", "pyproject.toml": ""})
    assert workflow(project, "gitlab", hmas_source=given)["hmas"]["variables"]["HMAS_SOURCE"] == written


@pytest.mark.parametrize(
    "given",
    ["hmas", "hmas==0.1", "", str(ROOT), "git+https://me:hunter2@example.com/a", URL + "${{ a }}", "git+file:///a"],
)
def test_any_other_source_is_refused(project, given):
    with pytest.raises(InputError, match="--hmas-source") as refusal:
        apply(ci.step, project, ci="github", hmas_source=given)
    assert "hunter2" not in str(refusal.value)


def test_a_source_needs_a_service(project):
    assert apply(ci.step, project, ci=None, hmas_source=None) == []
    with pytest.raises(InputError, match="Add --ci"):
        apply(ci.step, project, ci=None, hmas_source=URL)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://me:hunter2@example.com/team/hmas.git", URL),
        ("ssh://git@example.com/hmas.git", None),
        ("https://localhost/hmas.git", None),
        ("https://git.internal/hmas.git", None),
        ("file:///home/me/hmas", None),
    ],
)
def test_the_default_source_is_the_public_commit_that_was_installed(monkeypatch, url, expected):
    record = json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "0123abc"}})
    monkeypatch.setattr(source, "distribution", lambda _: SimpleNamespace(read_text=lambda _: record))
    assert source.own_source() == expected


@pytest.mark.parametrize("service", FILES)
def test_without_a_source_the_job_says_so(project, service):
    done = run("bash", "-e", "-c", scripts(project, service)[0], cwd=project.root, HMAS_SOURCE="")
    assert (done.returncode, "variable HMAS_SOURCE" in done.stdout) == (2, True)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (EVERYTHING, "pip install -r requirements.txt -e '.[test]' --group dev\nnpm ci"),
        (EVERYTHING | {"uv.lock": ""}, "uv sync --locked --extra test --group dev\n"),
        ({"poetry.lock": ""}, "poetry install"),
        ({"requirements-dev.txt": "", "requirements-docs.txt": ""}, "pip install -r requirements-dev.txt\n"),
        ({"test_a.py": TEST.format(""), "pyproject.toml": "[tool.ruff]\n"}, "pip install pytest\n"),
        ({}, "No dependencies"),
    ],
)
def test_dependencies_are_installed_by_what_the_repository_has(project, files, command):
    assert command in scripts(project.write(files), "github")[1]


@pytest.fixture
def gate(tmp_path, project):
    """Run a service's own script on a clone of the project, whose checked-out branch is the change."""
    (tmp_path / "hmas/bin").mkdir(parents=True)
    (tmp_path / "hmas/bin/hmas").symlink_to(HMAS)

    def gate(service, script, *, request=True, labelled=False):
        clone = tmp_path / "clone"
        shutil.rmtree(clone, ignore_errors=True)
        project.git("clone", "-q", ".", str(clone))
        github = {
            "RUNNER_TEMP": str(tmp_path),
            "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
            "GITHUB_BASE_REF": "main" if request else "",
            "LABELLED": json.dumps(labelled),
        }
        gitlab = {
            "tools": str(tmp_path / "hmas"),
            "CI_PIPELINE_SOURCE": "merge_request_event" if request else "push",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": project.git("merge-base", "main", "HEAD"),
            "CI_MERGE_REQUEST_LABELS": f"bug,{LABEL}" if labelled else f"not-{LABEL}",
        }
        return run("bash", "-eo", "pipefail", "-c", script, cwd=clone, **(gitlab if service == "gitlab" else github))

    return gate


@pytest.mark.slow
@pytest.mark.parametrize("service", ["github", "gitlab", "action"])
def test_the_script_stops_a_fault_and_a_loosening_without_the_label(project, gate, service):
    script = scripts(project, service)[-1]
    project.write({"app.py": "a = 1\n"}).commit()
    for name in ("print", "eval"):
        added = project.hmas("invariant", "add", f"no-{name}", "--forbid", name, "--in", "*.py", "--reason", "Unsafe")
        assert added.returncode == 0, added.stderr
    project.commit()
    assert gate(service, script, request=False).returncode == 0

    project.git("switch", "-c", "change")
    project.write({"app.py": "print(1)\n"}).commit()
    faulty = gate(service, script, labelled=True)
    assert faulty.returncode == 1
    assert service == "gitlab" or "::error file=app.py,line=1," in faulty.stdout

    project.git("rm", ".hmas/invariants/no-print.toml")
    project.commit()
    assert gate(service, script).returncode == 1
    assert gate(service, script, labelled=True).returncode == 0


def test_the_action_refuses_a_shallow_clone(project, tmp_path):
    project.commit()
    project.commit()
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), str(tmp_path / "shallow"))
    done = run("bash", "-e", "-c", action_steps()[-1]["run"], cwd=tmp_path / "shallow", GITHUB_BASE_REF="main")
    assert (done.returncode, "fetch-depth: 0" in done.stdout) == (2, True)


def test_the_environment_of_a_pre_commit_hook_is_not_the_projects(tmp_path, monkeypatch):
    hook, own = tmp_path / "hook", tmp_path / "own"
    for venv in (hook, own):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
        monkeypatch.setenv("PATH", str(venv / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("PATH", str(hook / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("VIRTUAL_ENV", str(hook))
    assert find_interpreter([], tmp_path).venv == hook
    (hook / ".install_state_v2").touch()
    assert find_interpreter([], tmp_path).venv == own


INI = "[pytest]\nmarkers = slow\n"
SETTINGS = [
    ("pytest.ini", {}),
    ("pytest.ini", {"pytest.ini": "", "tox.ini": INI}),
    (".pytest.ini", {".pytest.ini": "[pytest] ; ours\nmarkers: slow"}),
    ("pytest.ini", {"pytest.ini": "[pytest]\r\nmarkers =\r\n\tinvariants\r\n\r\n# why\r\n\tslow\r\naddopts = -q\r\n"}),
    ("pytest.toml", {"pytest.toml": "", "pytest.ini": INI}),
    ("pytest.toml", {"pytest.toml": '[pytest]\nmarkers = ["slow"]  # why\n'}),
    ("pyproject.toml", {"pyproject.toml": "[tool.ruff]\nfix = true\n[project]\nname = 'a'"}),
    ("pyproject.toml", {"pyproject.toml": "[tool.pytest]\naddopts = ['-q']\n\n[tool.ruff]\n", "tox.ini": INI}),
    ("pyproject.toml", {"pyproject.toml": "[tool.pytest.ini_options]\r\nmarkers = [\r\n  'slow',  # why\r\n]\r\n"}),
    ("pyproject.toml", {"pyproject.toml": "[tool.pytest.ini_options]\nmarkers = [\n  'slow'  # why\n]\n"}),
    ("pyproject.toml", {"pyproject.toml": '[tool.pytest.ini_options]\nmarkers = """\nslow\n"""\n'}),
    ("pyproject.toml", {"pyproject.toml": "[tool]\npytest.ini_options.addopts = '-q'\n"}),
    ("pyproject.toml", {"pyproject.toml": "[tool.pytest]\nini_options = { addopts = '-q' }\n"}),
    ("tox.ini", {"tox.ini": "[pytest]\naddopts =\n  -q\n\n# next\n[tox]\nmarkers = a\n", "pyproject.toml": ""}),
    ("setup.cfg", {"setup.cfg": "[tool:pytest]\nmarkers =\n  slow\n[flake8]\n", "tox.ini": "[tox]\n"}),
    ("tests/pytest.ini", {"tests/pytest.ini": INI}),
]


@pytest.mark.parametrize(("chosen", "files"), SETTINGS)
def test_the_marker_goes_where_pytest_reads_it(project, chosen, files):
    before = files.get(chosen, "")
    project.write({"tests/test_a.py": TEST.format("@pytest.mark.slow\n" if "slow" in before else "")})
    for name, text in files.items():
        (project.root / name).write_bytes(text.encode())
    strict = (sys.executable, "-m", "pytest", "--strict-markers", "-p", "no:hmas", "tests")
    assert "'invariant' not found" in run(*strict, cwd=project.root, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1").stdout

    (edit,) = apply(marker.step, project)
    assert edit.path == chosen
    done = run(*strict, cwd=project.root, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert done.returncode == 0, edit.text + done.stdout + done.stderr
    remaining = iter(edit.text)
    assert all(sign in remaining for sign in before), edit.text
    assert edit.text.count("\r\n") == (edit.text.count("\n") if "\r" in before else 0)
    assert apply(marker.step, project) == []


def test_each_python_project_gets_the_marker_and_a_named_file_wins(tmp_path):
    project = Project(tmp_path / "several").write(
        {
            "api/pyproject.toml": "",
            "api/test_a.py": TEST.format(""),
            "web/Makefile": "test:\n\tpytest -c ci.ini\n",
            "web/pytest.ini": "",
            "web/ci.ini": INI,
            "web/test_b.py": TEST.format(""),
        }
    )
    assert {edit.path for edit in apply(marker.step, project)} == {"api/pyproject.toml", "web/ci.ini"}
    settings = tomllib.loads((project.root / "api/pyproject.toml").read_text())
    assert settings["tool"]["pytest"]["ini_options"] == {"markers": [marker.MARKER]}


def test_a_project_without_pytest_gets_no_marker(project):
    project.write({"test_a.py": "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): ...\n"})
    assert apply(marker.step, project) == []


@pytest.mark.parametrize("text", ["[tool.pytest", "[tool.pytest]\nmarkers = 1\n", "tool = { a = 1 }\n"])
def test_settings_that_cannot_take_the_marker_are_named(project, text):
    project.write({"test_a.py": TEST.format(""), "pyproject.toml": text})
    with pytest.raises(InputError, match=r"^pyproject\.toml: "):
        apply(marker.step, project)


def test_init_says_why_it_edits_the_settings_and_what_to_commit(project):
    project.write({"pyproject.toml": "[tool.pytest.ini_options]\n", "test_a.py": "def test_a(): ...\n"})
    said = project.hmas("init").stdout
    assert ("a pytest that lacks HMAS" in said, "Next: commit hmas.toml, pyproject.toml," in said) == (True, True)
