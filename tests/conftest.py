import os
import signal
import sys
from importlib.metadata import entry_points
from pathlib import Path

import pytest
from hypothesis import settings

from hmas.harness.store import opening

import support
from support import Project, warm

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

# Under nohup or in the background these are ignored, and would be by the commands that tests send them to.
for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)

# Downloaded models are shared by all tests, though each has a cache folder of its own.
os.environ.setdefault("HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "huggingface")))

# Loading the plugins that our own tests need would double the time of each pytest that a project under test starts.
WITHOUT_OUR_PLUGINS = " ".join(
    f"-p no:{entry.name}" for entry in entry_points(group="pytest11") if entry.name != "hmas"
)


def pytest_addoption(parser):
    parser.addoption("--cold", action="store_true", help="start each hmas afresh, and migrate each new store")


@pytest.fixture(autouse=True)
def own_machine(tmp_path_factory, monkeypatch):
    """Keep every test away from the user's configuration, store and git settings."""
    home = tmp_path_factory.mktemp("home")
    for name in ("CONFIG", "DATA", "STATE", "CACHE"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(home / name.lower()))
    for name in [
        name for name in os.environ if name.startswith(("HMAS_", "GIT_", "PYTEST_XDIST", "OPENAI_", "ANTHROPIC_"))
    ]:
        monkeypatch.delenv(name)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # Projects under test take their python, with pytest in it, from PATH.
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTEST_ADDOPTS", WITHOUT_OUR_PLUGINS)


@pytest.fixture(scope="session")
def quick_migration():
    return warm.quickly(opening.migrate)


@pytest.fixture(autouse=True)
def warmth(request, monkeypatch, quick_migration):
    is_cold = request.config.getoption("--cold") or any(map(request.node.get_closest_marker, ("cold", "slow")))
    monkeypatch.setattr(support, "is_cold", is_cold)
    if not is_cold:
        monkeypatch.setattr(opening, "migrate", quick_migration)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def own_home(tmp_path, monkeypatch):
    """Keep a test away from the settings of the user's coding agents."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
