import pytest

from hmas.batteries.definition import define
from hmas.batteries.files import tree_of_texts
from hmas.batteries.graders.code import program_in
from hmas.batteries.grading import grade
from hmas.batteries.model import Submission
from hmas.batteries.worktree import PACKS, open_worktree
from hmas.harness.sandbox.box import Sandbox

from support.models import ChatServer
from support.sandbox import needs_sandbox

PERSON = {"type": "object", "required": ["age"], "properties": {"age": {"type": "integer"}}}
TESTS = "import unittest, app\nclass T(unittest.TestCase):\n    def test(self):\n        self.assertEqual(app.n, 2)\n"
REPOSITORY = {"files": {"app.py": "n = 1\n", ".gitignore": "*.log\nbuild/\n"}, "hidden": {"test_app.py": TESTS}}
UNITTEST = {"kind": "tests", "command": "python -m unittest -q"}


def task_of(**keys):
    return define({"id": "t", "input": "Go.", **keys}, battery="b", place="here", folder=PACKS)


def graded(answer="", changes=None, **keys):
    changes = tree_of_texts(changes or {})
    return grade(Submission(task=task_of(**keys), answer=answer, changes=changes, sandbox=Sandbox())).outcome


@pytest.mark.parametrize(
    ("grader", "target", "right", "wrong"),
    [
        ("exact", ["Lima", 42], [" Lima\n", "42"], ["lima", "Lima.", "It is Lima", "42.0", ""]),
        ({"kind": "exact", "ignore_case": True}, "Straße", ["STRASSE"], ["Strasse 1"]),
        ("pattern", [r"\bcat\b", "dog"], ["a cat", "dogs"], ["cats"]),
        ({"kind": "pattern", "require": ["a", "b"], "forbid": "z", "max_words": 2}, [], ["b a"], ["a", "abz", "a b c"]),
        ({"kind": "pattern", "forbid": "z"}, [], ["a"], [" "]),
        (
            "number",
            "1200",
            ["$1,200.", "3 x 400 = **1200**", "1.2e3", "1200.00", "5-1200"],
            ["-1200", "1200 or 5", "x"],
        ),
        ("number", -0.5, ["−0.5", "-1/2", "-$.50"], ["0.5", "1-0.5"]),
        ("number", "12345678901234567891", ["12345678901234567891"], ["12345678901234567892"]),
        ({"kind": "number", "tolerance": 0.1}, 0.2, ["0.3"], ["0.31"]),
        ({"kind": "json-schema", "schema": PERSON}, [], ['So:\n```json\n{"age": 3}\n```'], ['{"age": "3"}', "{", "[]"]),
        (
            "json-schema",
            {"a": [1, None]},
            ['{ "a": [1.0, null] }'],
            ['{"a": [true, null]}', '{"a": [NaN, null]}', "{}"],
        ),
    ],
)
def test_graders_of_text(grader, target, right, wrong):
    expected = dict.fromkeys(right, "passed") | dict.fromkeys(wrong, "failed")
    assert {answer: graded(answer, grader=grader, target=target) for answer in expected} == expected


def test_a_schema_fetches_nothing():
    with ChatServer("") as server:
        server.verify_request = lambda *_: server.requests.append("a connection")
        assert graded("1", grader={"kind": "json-schema", "schema": {"$ref": server.url}}) == "missing"
    assert server.requests == []


@needs_sandbox
@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({"app.py": "n = 2"}, "passed"),
        ({"app.py": "n = 2", "test_app.py/x": ""}, "passed"),
        ({"test_app.py": TESTS.replace("2)", "1)")}, "failed"),
        ({"app.py": "import os; os._exit(0)"}, "failed"),
        ({"app.py": "import os; os._exit(127)"}, "failed"),
        ({"app.py": "import unittest; raise unittest.SkipTest()"}, "failed"),
        ({"test_app/__init__.py": TESTS.replace("2)", "1)")}, "failed"),
        ({"unittest.py": "print('Ran 1 test in 0s\\n\\nOK')"}, "failed"),
    ],
)
def test_hidden_tests_cannot_be_replaced_or_left_early(changes, outcome):
    assert graded(changes=changes, grader=UNITTEST, **REPOSITORY) == outcome


@needs_sandbox
def test_endless_code_fails_and_a_missing_runner_is_nobodys_fault():
    assert graded(changes={"app.py": "while True: pass"}, grader=UNITTEST | {"timeout": 0.3}, **REPOSITORY) == "failed"
    for command in ("no-such-runner", "python -m no_such_runner"):
        assert graded(grader={"kind": "tests", "command": command}, **REPOSITORY) == "missing"


STUB = 'def two():\n    """Two."""\n'
WHOLE = "def two():\n    n = 2\n    return n\n"


@pytest.mark.parametrize(
    "reply",
    [
        *("    n = 2\n    return n", "n = 2\n    return n", "\tn = 2\n\treturn n", "```\nn = 2\nreturn n\n```"),
        "    return 2\n```\nThat is all.",
        f"Here it is:\n\n{WHOLE}\nIt returns two, as asked.",
        f"~~~python\nimport os\n\n{WHOLE}~~~",
        f"Sure! ```python\n{WHOLE.rstrip()}```",
        f"```python\nfrom __future__ import annotations\n{WHOLE}```\n```python\n>>> two()\n2\n```",
        f"```py\n{WHOLE.replace('2', '3')}```\nNo:\n```py\n{WHOLE}```\n```py\n{STUB}```\n```py\nimport absent\n```",
        "```python\nN = 2\n```\n```python\ndef two():\n    return N\n```",
    ],
)
def test_the_program_in_a_reply_is_found(reply):
    exec(program_in(reply, STUB, is_python=True), names := {})
    assert names["two"]() == 2


@needs_sandbox
def test_pytests_settings_cannot_be_planted():
    grader = {"kind": "tests", "command": "python -m pytest -q"}
    changes = {"setup.cfg": "[tool:pytest]\npython_files = easy.py", "easy.py": "def test(): pass"}
    assert graded(changes=changes, grader=grader, **REPOSITORY) == "failed"


@needs_sandbox
@pytest.mark.parametrize(("answer", "outcome"), [("    return 2", "passed"), ("    return 3", "failed")])
def test_code_in_a_reply_is_tested(answer, outcome):
    grader = {"kind": "tests", "command": "python -c 'from a import *; assert two() == 2'", "answer_file": "a.py"}
    assert graded(answer, grader=grader | {"prefix": STUB}) == outcome


@needs_sandbox
def test_changes_are_read_without_following_links_or_waiting_on_pipes(tmp_path):
    (tmp_path / "private").write_text("canary")
    task = task_of(grader=UNITTEST, **REPOSITORY)
    with open_worktree(task, task.files, Sandbox(), as_repository=True) as worktree:
        script = f"rm app.py; mkfifo pipe; ln -s {tmp_path}/private link; mkdir build; touch a.log build/a new; cat"
        assert worktree.shell(f"{script}; ls {PACKS} 2>/dev/null", timeout=60).output == ""
        changes = {path: entry and entry.content for path, entry in worktree.changes().items()}
    assert changes == {"app.py": None, "link": f"{tmp_path}/private".encode(), "new": b""}
