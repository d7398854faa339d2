import os
import shutil
import subprocess

import pytest

from hmas.harness.git import snapshot as snapshots
from hmas.harness.git.repository import Repository
from hmas.harness.git.snapshot import Snapshot
from hmas.harness.git.tree import SYMLINK, Entry, Tree, committed_tree, working_tree


@pytest.fixture
def take(project, tmp_path):
    def take(tree=None, *, committed=False):
        repository = Repository.find(project.root)
        tree = tree or (committed_tree(repository, repository.head) if committed else working_tree(repository))
        return Snapshot(repository, tree, tmp_path.resolve() / "snapshot")

    return take


@pytest.mark.parametrize("committed", [False, True])
def test_files_and_modes(project, take, committed):
    project.write({"a/b c.txt": "old", "run": "", ".gitignore": "*.log", "x.log": ""})
    (project.root / "run").chmod(0o755)
    project.commit()
    project.write({"a/b c.txt": "new"})
    root = take(committed=committed).root
    assert (root / "a/b c.txt").read_text() == ("old" if committed else "new")
    assert os.access(root / "run", os.X_OK)
    assert not (root / "x.log").exists()


def test_links_never_lead_back_into_the_checkout(project, take, tmp_path):
    project.write({"file": "mine"})
    targets = {"near": "file", "absolute": project.root / "file", "around": "../project/file", "away": "../elsewhere"}
    for name, target in targets.items():
        (project.root / name).symlink_to(target)
    root = take().root
    assert {(root / name).resolve() for name in ("near", "absolute", "around")} == {root / "file"}
    assert (root / "away").resolve() == tmp_path.resolve() / "elsewhere"


def test_nothing_is_written_outside(take, tmp_path):
    (tmp_path / "outside").mkdir()
    link, file = Entry.holding(os.fsencode(tmp_path / "outside"), mode=SYMLINK), Entry.holding(b"x")
    snapshot = take(Tree({"a": link, "a/file": file, "b": link, "../outside/file": file}))
    (tmp_path / "extra").touch()
    snapshot.copy_in(tmp_path / "extra", snapshot.root / "b/extra")
    assert not list((tmp_path / "outside").iterdir())


@pytest.mark.parametrize("most", [0, 1000], ids=["large", "small"])
def test_it_is_a_repository_of_its_own(project, take, monkeypatch, most):
    monkeypatch.setattr(snapshots, "_MOST_FILES_COMMITTED", most)
    project.write({"a": ""}).commit()
    root = take().root
    assert Repository.find(root).common_dir == root / ".git"
    assert Repository.find(root).head
    assert subprocess.check_output(["git", "ls-files"], cwd=root) == b"a\n"


def test_rewritten_files(project, take):
    project.write({"same": "1", "edited": "1", "deleted": "1"})
    snapshot = take()
    (snapshot.root / "same").write_text("1")
    (snapshot.root / "edited").write_text("22")
    (snapshot.root / "deleted").unlink()
    assert sorted(snapshot.rewritten()) == ["deleted", "edited"]


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
@pytest.mark.parametrize("committed", [False, True])
def test_lfs_content_comes_from_the_local_store(project, take, committed):
    project.git("lfs", "install", "--local")
    project.git("lfs", "track", "*.bin")
    project.write({"a.bin": "old"}).commit()
    project.write({"a.bin": "new"})
    assert "git-lfs" in project.git("show", "HEAD:a.bin")
    stored = set((project.root / ".git/lfs/objects").rglob("*"))
    assert (take(committed=committed).root / "a.bin").read_text() == ("old" if committed else "new")
    assert set((project.root / ".git/lfs/objects").rglob("*")) == stored
