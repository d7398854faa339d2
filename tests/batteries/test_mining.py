import json
import shutil
import sys
import venv

import pytest
from click.testing import CliRunner

from hmas.batteries.cli.mine import mine
from hmas.batteries.grading import Outcome, grade
from hmas.batteries.mining.briefs import brief_of, cleaned
from hmas.batteries.mining.commits import Reason, Split
from hmas.batteries.mining.miner import MiningError, Plan, mine_history
from hmas.batteries.model import Submission
from hmas.batteries.reading import read_battery
from hmas.batteries.worktree import open_worktree
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import Entry
from hmas.harness.sandbox.box import Sandbox

from support.sandbox import needs_sandbox

BROKEN, MENDED = "def total(items):\n    return 0\n", "def total(items):\n    return sum(items)\n"


def case(**checks):
    methods = "".join(f"    def test_{name}(self):\n        assert {check}\n" for name, check in checks.items())
    return f"import unittest\nimport shop\n\nclass Shop(unittest.TestCase):\n{methods}"


def mined(project, *options):
    out = project.root.parent / "battery"
    done = CliRunner().invoke(mine, [str(project.root), "-o", str(out), "--json", *options], catch_exceptions=False)
    result = json.loads(done.stdout)
    assert (done.exit_code, out.exists()) == ((0, True) if result["tasks"] else (1, False))
    skipped = {each["reason"]: each["commits"] for each in result["skipped"]}
    return read_battery(out).tasks if result["tasks"] else (), skipped


def passes(task, files):
    changes = {path: Entry.holding(text.encode()) for path, text in files.items()}
    submission = Submission(task=task, answer="", changes=changes, sandbox=Sandbox(confined=False))
    return grade(submission).outcome is Outcome.PASSED


@pytest.fixture
def shop(project):
    """Its tests are a script, which starts quickly."""
    project.write({"shop.py": BROKEN, "old.py": "", "run.sh": "sh tests/check.sh", "tests/check.sh": "true"}).commit()
    return project


def change(project, message, word):
    """A commit that adds a word, and a test that looks for it."""
    with (project.root / "shop.py").open("a") as file:
        file.write(f"{word} = 1\n")
    return project.write({"tests/check.sh": f"grep -q {word} shop.py"}).commit(message)


@pytest.mark.slow
def test_pytests_results_decide_test_by_test(project):
    steady = {"empty": "shop.total([]) == 0", "never": "False"}
    files = {
        "src/shop/__init__.py": BROKEN,
        "tests/test_shop.py": case(**steady),
        "pytest.ini": "[pytest]\naddopts = -x",
    }
    parent = project.write(files).commit()
    project.write({"src/shop/__init__.py": MENDED, "tests/test_shop.py": case(**steady, sum="shop.total([2]) == 2")})
    project.commit("Sum the items of a basket (#12)")
    (task,), _ = mined(project, "--no-sandbox", "--since", parent)
    assert task.graders[0].must_pass == ("tests.test_shop.Shop::test_empty", "tests.test_shop.Shop::test_sum")
    assert (list(task.hidden), list(task.solution)) == (["tests/test_shop.py"], ["src/shop/__init__.py"])
    assert task.files.text("src/shop/__init__.py") == BROKEN
    assert task.input.endswith("Sum the items of a basket\n")


@needs_sandbox
def test_an_installed_copy_and_the_history_are_out_of_reach(project):
    project.write({".gitignore": ".venv\n_version.py", "src/shop/__init__.py": f"from . import _version\n{BROKEN}"})
    project.write({"src/shop/_version.py": "", "tests/test_shop.py": case(empty="shop.total([]) == 0")}).commit()
    project.edit("src/shop/__init__.py", BROKEN, MENDED).write({"tests/test_shop.py": case(a="shop.total([2]) == 2")})
    project.commit("Fix bug")
    venv.create(project.root / ".venv", symlinks=True)
    site = project.root / f".venv/lib/python3.{sys.version_info.minor}/site-packages"
    for copy in ("shop", "tool/_vendor/shop"):
        shutil.copytree(project.root / "src/shop", site / copy)
    (task,), _ = mined(project)
    assert "pass:\n- `test_a` in tests/test_shop.py" in task.input
    with open_worktree(task, task.files, Sandbox()) as worktree:
        script = f"python -c 'import shop; print(shop.total([2]))'; grep -rl 'sum(items)' {project.root}; ls {site}"
        assert worktree.shell(script, timeout=60).output.split() == ["0", "shop", "tool"]


def test_each_commit_that_is_skipped_is_counted_for_its_reason(shop):
    change(shop, "Keep a tax rate", "tax")
    shop.write({"shop.py": BROKEN}).commit("Take it out")
    shop.write({"tests/check.sh": "true"}).commit("Test less")
    change(shop, "Keep the tax rate after all", "tax")
    change(shop, "Fix tests, address review comments", "fee")
    shop.write({"shop.py": "fee = 2", "tests/check.sh": "true"}).commit("Raise the fee")
    shop.write({"shop.py": "fee = 3", "tests/check.sh": "false"}).commit("Raise the fee further")
    (shop.root / "old.py").unlink()
    change(shop, "Offer a discount", "discount")
    tasks, skipped = mined(shop, "--no-sandbox", "--command", "sh {tests}")
    assert [(task.id[:-9], task.removes) for task in tasks] == [
        ("fix-tests-address-review-comments", ()),
        ("keep-the-tax-rate-after", ()),
        ("offer-a-discount", ("old.py",)),
    ]
    reasons = "REPEATED NO_TESTS NO_CODE PASS_BEFORE FAIL_AFTER NO_PARENT"
    assert skipped == {Reason[name]: 1 for name in reasons.split()}


def test_a_candidate_cannot_pass_by_editing_the_helpers_of_the_tests(shop):
    shop.write({"tests/has.sh": "grep -q $1 shop.py"}).commit()
    shop.write({"shop.py": "tax = 1", "tests/check.sh": "sh tests/has.sh tax"}).commit("Keep a tax rate")
    (task,), _ = mined(shop, "--no-sandbox", "--command", "sh run.sh")
    assert (passes(task, {"shop.py": "tax = 2"}), passes(task, {"tests/has.sh": "true"})) == (True, False)


def test_a_test_that_passes_only_once_makes_no_task(shop, tmp_path):
    change(shop, "Keep a tax rate", "tax")
    tasks, skipped = mined(shop, "--no-sandbox", "--command", f"sh run.sh && mkdir {tmp_path}/once")
    assert (tasks, skipped[Reason.UNSTEADY]) == ((), 1)


def test_an_interruption_keeps_the_tasks_found(shop, tmp_path):
    change(shop, "Keep a tax rate", "tax")
    newest = change(shop, "Offer a discount", "discount")

    def interrupt(so_far, commit):
        if so_far.tasks:
            raise KeyboardInterrupt

    plan = Plan(limit=9, command="sh run.sh", confined=False)
    result = mine_history(Repository.require(shop.root), tmp_path / "out", plan, show=interrupt)
    assert (result.interrupted, list(result.tasks.values())) == (True, [newest])
    assert len(read_battery(tmp_path / "out").tasks) == 1
    assert sorted(each.name for each in tmp_path.iterdir()) == ["out", "project"]


def test_so_does_a_full_disk(shop, tmp_path):
    change(shop, "Offer a discount", "discount")

    def fail(so_far, commit):
        if so_far.tasks:
            raise OSError(28, "No space left on device")

    plan = Plan(limit=9, command="sh run.sh", confined=False)
    with pytest.raises(MiningError, match=r"No space left on device\. .*out has the 1 task"):
        mine_history(Repository.require(shop.root), tmp_path / "out", plan, show=fail)
    assert len(read_battery(tmp_path / "out").tasks) == 1


@pytest.mark.skipif(not shutil.which("node", path="/usr/local/bin:/usr/bin"), reason="the system has no node")
def test_nodes_tests_decide_by_their_exit_status(project):
    project.write({"package.json": '{"scripts": {"test": "node --test"}}', "shop.js": "exports.tax = 0"}).commit()
    test = "require('node:test')('tax', () => require('assert')(require('./shop').tax))"
    project.write({"shop.js": "exports.tax = 1", "shop.test.js": test}).commit("Charge sales tax")
    (task,), _ = mined(project, "--no-sandbox")
    assert (task.graders[0].command, task.graders[0].protected) == ("node --test", ("/package.json",))


def test_a_brief_names_what_the_tests_need_and_none_of_its_code(project):
    project.write({"shop.py": f"{BROKEN}\ndef count(items):\n    return 0\n"}).commit()
    code = """
        def total(
            items, *, rounded=False,
        ):
            return _secret(items)
        def count(items):
            return len(items)
        def _secret(items): ...
        class Basket:
            def __init__(self, owner: str) -> None:
                self.secret = owner
    """
    tests = case(a="shop.total([], rounded=True) == shop.count([])", b="shop.Basket('me')")
    project.write({"shop.py": code, "test_shop.py": tests}).commit("Round the totals of baskets")
    repository = Repository.require(project.root)
    assert brief_of(Split.of(repository, repository.log("-1")[0])).partition("these:\n")[2].splitlines() == [
        "- `total(items, *, rounded=False)` in shop.py",
        "- `Basket` in shop.py",
        "- `__init__(self, owner: str) -> None` in `Basket`, in shop.py",
    ]


@pytest.mark.parametrize(
    ("message", "brief"),
    [
        ("Issue #12: Trim names (#13)\n\nFixes #1, #2 and a/b#3.\nSigned-off-by: A <a@example.com>", "Trim names"),
        (
            "Trim names\n\nBroken since 1a2b3c4d, as https://example.com/1 shows.",
            "Trim names\n\nBroken since […], as […] shows.",
        ),
        (
            "Parse `https://example.com` and '#123' as 1234567 does",
            "Parse `https://example.com` and '#123' as 1234567 does",
        ),
        ("--quiet hides the bar", "--quiet hides the bar"),
    ],
)
def test_a_message_loses_what_would_lead_to_the_commit(message, brief):
    assert cleaned(message) == brief
