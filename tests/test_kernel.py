import dataclasses
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

import hmas.harness
from hmas.harness import Component
from hmas.harness.durations import parse_duration, span
from hmas.harness.gates import GateResult, GateStatus, conjunction, run_gate
from hmas.harness.process import GIT_LOCAL_VARIABLES, project_environment, supervise
from hmas.harness.redaction import Redactor
from hmas.harness.shapes import build_exactly
from hmas.harness.store.config import StoreConfig
from hmas.harness.suites.settings import SuiteSettings
from hmas.healthcheck.hooks.directives.settings import Directives
from hmas.healthcheck.settings import HookSettings, Signal
from hmas.invariants.model import Terms


@given(st.lists(st.sampled_from(GateStatus)))
def test_a_conjunction_passes_only_if_something_passed_and_nothing_else_happened(statuses):
    status = conjunction(GateResult(status, "why") for status in statuses).status
    assert (status == "pass") == (set(statuses) == {"pass"})
    assert (status == "fail") == ("fail" in statuses)


@pytest.mark.parametrize("check", [lambda self, subject: 1 / 0, lambda self, subject: True])
def test_a_gate_that_misbehaves_is_undecided(check):
    assert run_gate(type("Odd", (), {"name": "odd", "check": check})(), None).status == "undecided"


def test_every_public_name_resolves():
    assert all(getattr(hmas.harness, name).__name__ == name for name in hmas.harness.__all__)


def test_a_project_gets_no_keys_and_no_hook_variables(monkeypatch, project):
    withheld = ("ANTHROPIC_API_KEY", "HMAS_HOME", "SSH_AUTH_SOCK", "GIT_INDEX_FILE")
    assert set(project.git("rev-parse", "--local-env-vars").split()) <= GIT_LOCAL_VARIABLES
    for name in (*withheld, "DATABASE_URL"):
        monkeypatch.setenv(name, "x")
    assert not set(withheld) & project_environment().keys()
    assert "DATABASE_URL" in project_environment()


@pytest.mark.skipif(sys.platform != "linux", reason="a daemon can be found only through /proc")
def test_a_daemon_does_not_outlive_its_command(tmp_path):
    program = "import subprocess; print(subprocess.Popen(['sleep', '600'], start_new_session=True).pid)"
    finished = supervise([sys.executable, "-c", program], cwd=tmp_path, env=project_environment(), timeout=60)
    environ = Path(f"/proc/{int(finished.output)}/environ")
    assert finished.exit_status == 0
    for _ in range(100_000):
        try:
            if not environ.read_bytes():
                return
        except OSError:
            return
    pytest.fail("the daemon is still running")


def test_a_missing_program_is_a_problem_and_no_exit_status(tmp_path):
    finished = supervise(["no-such-program"], cwd=tmp_path, env=project_environment(), timeout=5)
    assert (finished.exit_status, "could not be started" in finished.problem) == (None, True)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("postgres://app:{}@db/x", "s3cr3t"),
        ("key {} here", "sk-ant-" + "a1B2" * 8),
        ("{}", "ghp_" + "a1" * 18),
        ("export API_TOKEN={}", "plainletters"),
        ('"password": "{}"', "abc12345xyz"),
        ("Authorization: Bearer {}", "abc123def456ghi"),
        ("{}\nafter", "-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----"),
    ],
)
def test_secrets_by_shape(template, secret):
    assert Redactor().text(template.format(secret)) == template.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "token: expired",
        "token = read_token()",
        "see https://host:8080/a@b",
        "sk-learn-compatible-estimators",
        "d8e8fca2" * 5,
    ],
)
def test_ordinary_text_stays(text):
    assert Redactor().text(text) == text


VALUES = st.recursive(
    st.one_of(st.booleans(), st.integers(-2, 300), st.floats(), st.sampled_from(["", "1h", "5", "a", "0 3 * * *"])),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "b c"]), inner, max_size=2),
    max_leaves=3,
)


@pytest.mark.parametrize("shape", [SuiteSettings, StoreConfig, Component, Signal, HookSettings, Terms, Directives])
@given(data=st.data())
def test_what_is_built_without_pydantic_is_what_pydantic_builds(shape, data):
    keys = st.sampled_from([*(field.name for field in dataclasses.fields(shape)), "typo"])
    values = data.draw(st.dictionaries(keys, VALUES, max_size=2)) | ({"kind": "sql"} if shape is Terms else {})
    try:
        built = build_exactly(shape, values)
    except (TypeError, ValueError):
        return
    assert repr(built) == repr(TypeAdapter(shape).validate_python(values))


@pytest.mark.parametrize(
    ("written", "read"), [("90s", "1 min 30 s"), ("1h30m", "1 h 30 min"), ("1.5 Days", "1 d 12 h"), ("2w", "14 d")]
)
def test_lengths_of_time(written, read):
    assert span(parse_duration(written)) == read
