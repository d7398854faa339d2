import subprocess
import sys

from hmas.harness.config import load_config
from hmas.harness.git.base import merge_base
from hmas.harness.git.change import Change
from hmas.harness.git.repository import Repository
from hmas.harness.panel.state_changes import state_change

from support.models import configure
from support.rules import add, branch, gate, new_key, ok

PANEL = {"state_changing": ["migrations/", "!*.md", "*.toml"]}


def look(project):
    repository = Repository.require(project.root)
    change = Change.since(repository, merge_base(repository, "main"))
    return state_change(change, load_config(change)), change


def test_the_key_survives_edits_elsewhere_and_no_edit_of_these_paths(project):
    branch(configure(project.write({"migrations/0.sql": "a"}), panel=PANEL))
    assert look(project.write({"a.py": "", "migrations/README.md": "b"}))[0] is None
    first, _ = look(project.write({"migrations/1.sql": "c"}))
    assert first.paths == ("migrations/1.sql",)
    project.write({"a.py": "x = 1"}).commit()
    assert look(project)[0] == first

    keys = [first.key, look(project.write({"migrations/1.sql": "d"}))[0].key]
    (project.root / "migrations/1.sql").chmod(0o755)
    keys.append(look(project)[0].key)
    (project.root / "migrations/0.sql").unlink()
    assert len({*keys, look(project)[0].key}) == 4


def test_a_change_cannot_take_its_paths_off_the_list(project):
    branch(configure(project, panel={"state_changing": "./migrations"}))
    assert look(project.write({"hmas.toml": "", "migrations/1.sql": "a"}))[0].paths == ("migrations/1.sql",)


def test_a_signed_approval_travels_in_git_and_the_ratchet_is_content(project, tmp_path):
    add(project.write({"a.py": "x = 1\n"}), "no-eval", "--forbid", "eval", "--in", "*.py")
    branch(configure(project, panel=PANEL, signers={"alice": new_key(tmp_path / "key")}))
    found, change = look(project.write({"migrations/1.sql": "a"}))
    assert found.approver(change) is None
    assert "state-change: it changes migrations/1.sql" in ok(project, "sign", "--key", tmp_path / "key").stderr
    project.write({"a.py": "x = 2\n"}).commit()
    found, change = look(project)
    assert found.approver(change) == "alice"
    report = gate(project, "--base", "main")
    assert (report["verdict"], report["loosenings"]) == ("pass", [])
    found, change = look(project.write({"migrations/1.sql": "b"}))
    assert found.approver(change) is None


def test_what_every_verification_imports_is_light():
    modules = ", ".join(f"hmas.harness.panel.{name}" for name in ("state_changes", "queue", "facts"))
    heavy = "{'pathspec', 'pydantic', 'hmas.harness.agents.router'}"
    code = f"import sys, {modules}; print(*{heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
