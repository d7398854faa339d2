import pytest

from hmas.harness import verify


@pytest.fixture
def base(project):
    return project.write({"base.txt": "base"}).commit()


def work(project, name):
    return project.write({name: name}).commit(name)


def revert(project, *arguments):
    project.git("revert", "--no-edit", *arguments)
    return project.git("rev-parse", "HEAD")


def test_a_revert_is_taken_back_and_made_again(books, project, base):
    commit = work(project, "a.txt")
    verify("Created a.txt.", commit=commit)
    assert books.collected() == []
    for expected in (["failed"], ["failed", "withdrawn"], ["failed", "withdrawn", "failed"]):
        revert(project, "HEAD")
        assert [result for _, result in books.collected()] == expected
    assert len(books.collected()) == 3


def test_a_working_tree_that_was_committed_later(books, project, base):
    project.write({"a.txt": "draft"})
    books.judge(base)
    project.write({"a.txt": "final"})
    verify("Created a.txt.")
    commit = project.commit()
    work(project, "b.txt")
    project.git("-c", "revert.reference=true", "revert", "--no-commit", commit)
    project.git("commit", "--no-edit")
    assert books.collected() == [("receipt:2", "failed")]


def test_only_the_first_report_with_the_commit_is_blamed(books, project, base):
    work(project, "before.txt")
    books.judge(base)
    commit = work(project, "a.txt")
    tip = work(project, "b.txt")
    first = books.judge(base)
    books.judge(tip)
    work(project, "c.txt")
    books.judge(base)
    revert(project, commit)
    assert books.collected() == [(first, "failed")]


def test_a_report_fails_while_any_of_its_commits_stays_reverted(books, project, base):
    commits = work(project, "a.txt"), work(project, "b.txt")
    subject = books.judge(base)
    revert(project, *commits)
    revert(project, "HEAD")
    assert books.collected() == [(subject, "failed")]


def test_a_reverted_merge_takes_its_branch_with_it(books, project, base):
    project.git("checkout", "-q", "-b", "work")
    work(project, "a.txt")
    subject = books.judge(base)
    project.git("checkout", "-q", "main")
    work(project, "b.txt")
    books.judge(base)
    project.git("merge", "--no-edit", "work")
    revert(project, "-m", "1", "HEAD")
    assert books.collected() == [(subject, "failed")]


def test_a_revert_before_the_report_is_part_of_the_work(books, project, base):
    revert(project, work(project, "a.txt"))
    work(project, "b.txt")
    books.judge(base)
    assert books.collected() == []


def test_a_commit_that_was_pulled_is_not_the_reporters(books, project, base):
    pulled = work(project, "a.txt")
    project.write({"b.txt": "b"}).git("add", "-A")
    project.git("commit", "-m", "Mine", "--author", "Ada <ada@example.com>")
    books.judge(base)
    revert(project, pulled)
    assert books.collected() == []


def test_a_revert_on_a_branch_counts_once_it_is_merged(books, project, base):
    commit = work(project, "a.txt")
    subject = books.judge(base)
    project.git("checkout", "-q", "-b", "experiment")
    revert(project, commit)
    assert books.collected() == []
    project.git("branch", "-f", "main")
    assert books.collected() == [(subject, "failed")]


def test_talk_of_a_revert_is_none(books, project, base):
    commit = work(project, "a.txt")
    books.judge(base)
    project.commit(f"Docs\n\nGit writes This reverts commit {commit}.")
    project.commit(f"Part\n\nThis reverts commit {commit} in part.")
    project.commit(f"Squashed\n\nThis reverts commit {commit}.\n\nThis reverts commit {'0' * 40}.")
    assert books.collected() == []
