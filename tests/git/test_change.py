import os
from datetime import UTC, datetime, timedelta

import pytest

from hmas.harness import verify
from hmas.harness.git.base import default_base
from hmas.harness.git.change import Base, Change
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import committed_tree

from support import Project


def files_since(project, commit):
    return Change.since(Repository.find(project.root), Base(commit, "test")).files


def test_the_change_is_commits_staged_unstaged_and_untracked(project):
    base = project.write({name: name for name in "abcd"} | {".gitignore": "ignored\n"}).commit()
    project.write({"a": "committed"}).commit()
    project.write({"b": "staged"}).git("add", "b")
    project.write({"c": "unstaged", 'odd "näme"\n': "untracked", "ignored": "x", "__pycache__/a.pyc": "x"})
    (project.root / "d").unlink()
    expected = {"a": "modified", "b": "modified", "c": "modified", "d": "deleted", 'odd "näme"\n': "added"}
    assert files_since(project, base) == expected


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook_is_seen(project, flag):
    base = project.write({"a": "old"}).commit()
    project.git("update-index", flag, "a")
    assert files_since(project.write({"a": "new"}), base) == {"a": "modified"}


def test_a_touched_file_and_converted_line_endings_are_no_change(project):
    base = project.write({".gitattributes": "*.txt text eol=crlf\n", "a.txt": "one\n", "b": "same"}).commit()
    (project.root / "a.txt").write_bytes(b"one\r\n")
    os.utime(project.root / "b", (1, 1))
    assert files_since(project, base) == {}


def test_a_file_replaced_by_a_folder_or_a_link(project):
    base = project.write({"a": "x", "b": "y"}).commit()
    (project.root / "a").unlink()
    (project.root / "b").unlink()
    (project.root / "b").symlink_to("nowhere")
    assert files_since(project.write({"a/c": "z"}), base) == {"a": "deleted", "a/c": "added", "b": "modified"}


def base_of(project, report="Done.", **options):
    return verify(report, folder=project.root, run=False, **options).receipt.base


def test_the_default_base(project):
    first = project.write({"a": "1"}).commit()
    assert base_of(project) == first
    second = project.write({"a": "2"}).commit()
    assert base_of(project) == first, "clean, so the last commit is the change"
    assert base_of(project.write({"a": "3"})) == second
    project.git("switch", "-qc", "feature")
    project.commit()
    project.write({"a": "4"}).commit()
    assert base_of(project) == second


def test_the_default_base_reaches_back_to_committed_work(project):
    first = project.write({"a.py": "A = 1"}).commit()
    second = project.write({"a.py": "A = 2"}).commit()
    third = project.write({"b.py": "B = 1"}).commit()
    project.write({"notes.txt": "litter"})
    assert base_of(project) == second
    assert base_of(project, "Updated `a.py` and created `b.py`.") == first
    assert base_of(project, "The work is in two commits.") == first
    assert base_of(project.write({"b.py": "B = 2"}), "Updated `a.py` and `b.py`.") == third


def test_in_a_fresh_clone_nothing_has_changed(project, tmp_path):
    project.write({"a": "1"}).commit()
    head = project.write({"a": "2"}).commit()
    project.git("clone", "-q", ".", str(tmp_path / "clone"))
    assert base_of(Project(tmp_path / "clone")) == head


def test_a_given_branch_that_moved_on_is_met_at_the_fork(project):
    fork = project.write({"a": "1"}).commit()
    project.write({"theirs": "1"}).commit()
    project.git("switch", "-qc", "feature", fork)
    assert base_of(project.write({"ours": "1"}), base="main") == fork


def test_a_transcript_starts_where_head_was_then(project, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    before = project.write({"a": "1"}).commit()
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    project.commit()
    project.commit()
    started_at = datetime.now(UTC) - timedelta(hours=1)
    base = default_base(Repository.find(project.root), started_at=started_at, commits_of_work=lambda _: 1)
    assert base.commit == before


def test_committed_files_are_measured_without_being_fetched(project, monkeypatch):
    commit = project.write({"a": "123", "b": "12345"}).commit()
    tree = committed_tree(Repository.find(project.root), commit)
    monkeypatch.delattr(Repository, "blobs")
    tree.measure(tree)
    assert [tree.size(path) for path in tree] == [3, 5]
