"""HMAS as users get it: outside this checkout, in a new environment, beside packages that have its folders' names."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support import Project

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PACKAGES = ("batteries", "crucible", "engines", "harness", "healthcheck", "invariants")


def run(*command, cwd, check=True):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The working tree, as a repository of its own."""
    copy = Project(tmp_path_factory.mktemp("source"))
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).stdout.split("\0"):
        if (ROOT / name).is_file():
            (copy.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy.root / name)
    copy.git("add", "-A")
    copy.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Release")
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    """`build` makes it from the sdist."""
    run(
        sys.executable,
        "-m",
        "build",
        "--no-isolation",
        "--outdir",
        dist := tmp_path_factory.mktemp("dist"),
        cwd=source.root,
    )
    return next(dist.glob("*.whl"))


def test_the_wheel_has_every_file_of_the_packages_and_no_other_name(source, wheel):
    shipped = set(zipfile.ZipFile(wheel).namelist())
    assert {f"hmas/{name}" for name in source.git("ls-files", *PACKAGES).splitlines()} == {
        name for name in shipped if ".dist-info/" not in name
    }
    assert {f"hmas/{package}/py.typed" for package in PACKAGES} <= shipped
    assert any(name.endswith("licenses/LICENSE") for name in shipped)


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_the_base_install_works_beside_packages_of_the_same_names(source, wheel, way, project, tmp_path, monkeypatch):
    run(sys.executable, "-m", "venv", environment := tmp_path / "environment", cwd=tmp_path)
    run(
        environment / "bin/pip",
        "install",
        "--quiet",
        wheel if way == "wheel" else f"git+{source.root.as_uri()}",
        cwd=tmp_path,
    )
    project.write({f"{name}/__init__.py": "raise SystemExit('the wrong package')" for name in PACKAGES}).commit()
    monkeypatch.setenv("PYTHONPATH", str(project.root))

    def hmas(*arguments):
        return run(environment / "bin/hmas", *arguments, cwd=project.root, check=False)

    assert ("REFUTED" in (demo := hmas("demo")).stdout, "VERIFIED" in demo.stdout, demo.returncode) == (True, True, 0)
    hmas("beat", "nightly")
    assert json.loads(hmas("dashboard", "--export", tmp_path / "site", "--json").stdout)["problems"] == []
    assert "unreadable" not in hmas("health", "--json").stdout
    for engine in ("desk", "events", "factors", "gauntlet", "hermes", "market", "research"):
        assert (hmas(engine, "--help").returncode, "needs the `quant` extra" in hmas(engine, "demo").stderr) == (
            0,
            True,
        )
    assert "`models` extra" in hmas("crucible", "demo").stderr
