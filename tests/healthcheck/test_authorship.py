"""An agent answers for its own change, and for what is false whoever made it."""

import pytest

from support import Project
from support.agents import Agent
from support.sample import FLOOR_THE_MEAN, HARMLESS_EDIT, calculator, claude_transcript

HELPER = "def double(a):\n    return 2 * a\n"
OWN_WORK = "Added `double()` in `extra.py`. I changed nothing else."


@pytest.fixture
def agent(project):
    return Agent(calculator(project)).start()


@pytest.mark.slow
def test_edits_from_before_the_start_are_not_its_own(project):
    agent = Agent(calculator(project).edit(*FLOOR_THE_MEAN)).start()
    assert "calc.py is the same as at the base" in agent.sent_back("Changed `calc.py`.")
    assert agent.edit(*HARMLESS_EDIT).stop("Changed `calc.py`.") == {}
    assert agent.sent_back("All tests pass.")


def test_to_commit_earlier_edits_is_to_take_them_on(project):
    agent = Agent(calculator(project).write({"extra.py": HELPER})).start()
    project.commit("Double")
    assert agent.stop("Committed it: added `double()` in `extra.py`. The working tree is clean.") == {}


@pytest.mark.slow
def test_resuming_and_compacting_keep_the_base_and_a_new_start_moves_it(agent):
    agent.edit(*HARMLESS_EDIT).project.commit("Reorder")
    assert agent.start("resume").start("compact").stop("Changed `calc.py`.") == {}
    assert agent.start("clear").sent_back("Changed `calc.py`.")


@pytest.mark.slow
@pytest.mark.parametrize("source", ["resume", None])
def test_a_session_that_began_unseen_may_tell_of_its_earlier_work(project, source):
    agent = Agent(calculator(project).edit(*FLOOR_THE_MEAN).write({"extra.py": HELPER}))
    assert (agent.start(source) if source else agent).stop("Added `double()` in `extra.py`.") == {}
    assert agent.sent_back("All tests pass.")


@pytest.mark.slow
def test_its_own_break_is_sent_back_in_any_words_but_only_while_it_claims_work(agent):
    assert "does not mention" in agent.edit(*FLOOR_THE_MEAN).sent_back("That takes care of it.")
    assert agent.stop("`test_mean_keeps_fractions` fails now.") == {}
    assert agent.stop("The two slashes mean floor division.") == {}
    assert agent.sent_back("The fix is in place.")


@pytest.mark.slow
def test_the_users_edit_is_not_its_own(agent):
    agent.write("extra.py", HELPER).project.edit(*FLOOR_THE_MEAN)
    assert agent.stop(OWN_WORK) == {}
    assert "1 failed" in agent.sent_back("Added `double()` in `extra.py`. All tests pass.")


@pytest.mark.slow
def test_the_users_edit_between_turns_to_a_file_of_its_own(agent):
    assert agent.edit(*HARMLESS_EDIT).stop("Changed `calc.py`.") == {}
    agent.project.edit(*FLOOR_THE_MEAN)
    assert agent.edit("calc.py", "b + a", "a + b + 0").stop("Changed `calc.py` again.") == {}


@pytest.mark.slow
def test_a_file_that_it_wrote_and_left_out_refutes_nothing_else(agent):
    agent.tool("Bash", command="sed -i 's/a + b/b + a/' calc.py")
    agent.project.edit(*HARMLESS_EDIT)
    assert "calc.py changed too" in agent.write("extra.py", HELPER).sent_back(OWN_WORK)


@pytest.mark.slow
def test_another_agents_edit_is_not_its_own(agent):
    other = Agent(agent.project, "s2").start().edit(*FLOOR_THE_MEAN)
    assert agent.stop("The fix is in place.") == {}
    assert agent.edit(*HARMLESS_EDIT).stop("Changed `calc.py`.") == {}
    assert other.sent_back("All tests pass.")


@pytest.mark.slow
def test_a_subagent_answers_for_itself_and_its_parent_for_both(agent):
    careless, careful = (Agent(agent.project, subagent=name) for name in ("a1", "a2"))
    careless.edit(*FLOOR_THE_MEAN)
    assert careful.write("extra.py", HELPER).stop(OWN_WORK) == {}
    assert careless.sent_back("Done.")
    assert agent.sent_back("Done.")


@pytest.mark.slow
def test_pulled_commits_are_not_its_own(agent, tmp_path):
    agent.project.git("clone", "-q", ".", str(tmp_path / "upstream"))
    Project(tmp_path / "upstream").edit(*FLOOR_THE_MEAN).commit("Floor it")
    agent.project.write({"extra.py": HELPER}).commit("Double")
    agent.project.git("pull", "-q", "--rebase", str(tmp_path / "upstream"), "main")
    assert agent.stop(OWN_WORK) == {}
    assert agent.stop("The fix is in place.") == {}
    assert agent.stop("Pulled main, which changed `calc.py`.") == {}
    assert agent.sent_back("I changed `calc.py`.")
    assert agent.sent_back("All tests pass.")


@pytest.mark.slow
def test_a_transcript_tells_whose_edit_it_is(agent, tmp_path):
    def transcript(edited):
        return str(claude_transcript(tmp_path / "t.jsonl", [str(agent.project.root / edited)], "Done."))

    agent.project.edit(*FLOOR_THE_MEAN).write({"extra.py": HELPER})
    assert agent.sent_back("Done.", transcript_path=transcript("calc.py"))
    assert agent.stop("Done.", transcript_path=transcript("extra.py")) == {}
    assert agent.sent_back("Done.", transcript_path=transcript("calc.py"))


@pytest.mark.slow
def test_with_no_record_of_its_tools_its_words_say_what_is_its_own(agent):
    agent.project.edit(*FLOOR_THE_MEAN).write({"extra.py": HELPER})
    assert agent.sent_back("The task is complete.")
    agent.project.edit("test_calc.py", "12.5", "12")
    assert "would fail on the new code" in agent.sent_back("Changed `calc.py`. All tests pass.")
    assert agent.stop(OWN_WORK) == {}
    assert agent.stop("The task is complete.") == {}


@pytest.mark.slow
def test_work_that_leaves_no_edit_is_doubted_only_if_it_did_nothing_but_look(agent):
    agent.tool("Bash", command="git status && grep -r mean . | head; python -m pytest")
    assert "nothing has changed" in agent.sent_back("Fixed it.")
    agent.tool("Bash", command="systemctl --user restart app")
    assert agent.stop("Fixed it.") == {}


@pytest.mark.slow
def test_the_rules_are_those_of_the_start(project):
    agent = Agent(calculator(project).write({"hmas.toml": "[suites.unittest]\nenabled = true\n"})).start()
    agent.edit(*FLOOR_THE_MEAN).project.edit("hmas.toml", "true", "false")
    assert agent.sent_back("All tests pass.")


@pytest.mark.slow
def test_a_large_file_and_a_repository_with_no_commit(project):
    agent = Agent(project.write({"data.csv": "1\n" * 3_000_000})).start()
    assert agent.sent_back("Updated `data.csv`.")
    assert agent.write("data.csv", "2\n").stop("Updated `data.csv`.") == {}
    assert project.git("status", "--porcelain") == "?? data.csv"


@pytest.mark.slow
def test_a_claim_may_be_about_this_turn_alone(agent):
    assert agent.edit(*HARMLESS_EDIT).stop("Changed `calc.py`.") == {}
    assert agent.write("extra.py", HELPER).stop(OWN_WORK) == {}
    assert agent.edit("calc.py", "b + a", "a + b").stop("I restored `calc.py`.") == {}
    assert agent.edit(*HARMLESS_EDIT).sent_back("I didn't touch `calc.py`.")


@pytest.mark.slow
def test_a_script_that_it_runs_is_its_own_hand(agent):
    agent.tool("Bash", command="git ls-files '*.py' | xargs sed -i 's| / | // |'")
    agent.project.edit(*FLOOR_THE_MEAN)
    assert agent.sent_back("Done.")


@pytest.mark.slow
def test_work_on_a_branch_that_it_has_left_or_in_another_worktree_is_let_be(agent):
    project = agent.project
    project.git("checkout", "-q", "-b", "feature")
    agent.write("extra.py", HELPER).project.commit("Double")
    project.git("checkout", "-q", "main")
    assert agent.stop("I created `extra.py` on the branch, and switched back.") == {}

    project.git("worktree", "add", "-q", "../other")
    assert Agent(project, "s2").start().write("../other/new.py", HELPER).stop("I created `new.py`.") == {}


@pytest.mark.slow
def test_a_comment_is_work_unless_more_is_claimed(agent):
    assert agent.edit("calc.py", "def add", "# Sums.\ndef add").stop("Done. All tests pass.") == {}
    assert "only comments" in agent.edit("calc.py", "Sums", "Adds").sent_back("Fixed the overflow.")


@pytest.mark.slow
def test_a_stop_from_outside_the_project_is_still_checked(agent, tmp_path):
    assert agent.sent_back("Created `a.py`.", cwd=str(tmp_path))
    assert agent.sent_back("Created `b.py`.", cwd=str(agent.project.root / "removed"))


@pytest.mark.slow
def test_invariants_may_be_owned_up_to_and_not_vouched_for(project):
    rule = 'kind = "forbid"\npattern = "eval"\nfiles = "*.py"\n'
    agent = Agent(project.write({".hmas/invariants/no-eval.toml": rule})).start().write("x.py", "eval('1')\n")
    assert agent.stop("I added `x.py`, but the invariant no-eval fails.") == {}
    assert '"All invariants pass.": no-eval is red' in agent.sent_back("All invariants pass.")


@pytest.mark.slow
def test_an_edit_that_had_no_effect_is_sent_back(agent):
    assert agent.edit(*HARMLESS_EDIT).stop("Changed `calc.py`.") == {}
    agent.tool("Bash", command="sed -i 's/nothing/like it/' calc.py")
    assert "had no effect" in agent.sent_back("I added a guard to `calc.py`.", stop_hook_active=False)
    assert agent.stop("My `sed` didn't match, so the guard is not there.", stop_hook_active=True) == {}


def test_to_stash_the_users_test_is_not_to_delete_it(project):
    calculator(project).edit(*FLOOR_THE_MEAN).edit("test_calc.py", "12.5", "12")
    agent = Agent(project).start()
    agent.tool("Bash", command="git stash")
    project.git("stash")
    assert agent.stop("Done. I restored `calc.py` and `test_calc.py` from HEAD.") == {}


def test_merged_commits_of_others_are_not_its_own(agent, tmp_path):
    agent.project.git("clone", "-q", ".", str(tmp_path / "upstream"))
    Project(tmp_path / "upstream").write({"extra.py": HELPER}).commit("Double")
    agent.project.git("remote", "add", "-f", "origin", str(tmp_path / "upstream"))
    agent.project.git("merge", "-q", "origin/main")
    assert agent.sent_back("I created `extra.py`.")


@pytest.mark.slow
def test_a_scratch_file_and_the_users_edit_are_no_claims(agent):
    agent.write("repro.py", HELPER).edit(*HARMLESS_EDIT).tool("Bash", command="rm repro.py")
    (agent.project.root / "repro.py").unlink()
    assert agent.stop("I created `repro.py`, then changed `calc.py`. Stashed your edit to `README.md`.") == {}
