"""How a changed test stands to the old one, by its source alone."""

import ast

import pytest

from hmas.harness.git.tree import Entry, Tree
from hmas.invariants import Relation
from hmas.invariants.catalogue import parse_invariant
from hmas.invariants.kinds.pytest.reach import reach

TEST = "def test_a():\n    assert f(1) == 1\n"
CASES = "@pytest.mark.parametrize('n', [{}])\ndef test_a(n):\n    assert f(n)\n"
LOOP = "def test_a():\n    for n in range({}):\n        assert f(n)\n"
FIXTURE = "@pytest.fixture({})\ndef fix():\n    yield {}\n"
FALLBACK = "try:\n    import a\nexcept ImportError:\n    a = {}\n"
USES = "@pytest.mark.usefixtures('fix')\n"


def relation(before, after):
    check = parse_invariant("x", {"kind": "pytest", "tests": ["tests/test_a.py::test_a"]}, file="x.toml").check
    trees = (Tree({"tests/test_a.py": Entry.holding(text.encode())}) for text in (before, after))
    return check.compare(check, *trees).relation


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (CASES.format("1"), CASES.format("1, 2")),
        ("@given(ints)\n" + TEST, "@given(ints)\n@example(0)\n" + TEST),
        (LOOP.format(3), LOOP.format(3) + "        assert g(n)\n"),
        (TEST + "if __name__ == '__main__':\n    a()\n", TEST + "if __name__ == '__main__':\n    b()\n"),
        (
            "try:\n    import a\nexcept ImportError:\n    a = 1\n" + TEST,
            "try:\n    import a\nexcept ImportError:\n    a = 2\n" + TEST,
        ),
        (FIXTURE.format("", 1) + TEST, FIXTURE.format("", 2) + TEST),
    ],
)
def test_more_cases_and_what_the_test_cannot_reach_are_as_tight(before, after):
    assert relation(before, after) is Relation.AS_TIGHT


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (CASES.format("1, 2"), CASES.format("1")),
        (TEST, "@retry(3)\n" + TEST),
        (LOOP.format(3), LOOP.format(0)),
        (FIXTURE.format("autouse=True", 1) + TEST, FIXTURE.format("autouse=True", 2) + TEST),
        (FIXTURE.format("", 1) + USES + TEST, FIXTURE.format("", 2) + USES + TEST),
        ("calc.f = 1\n" + TEST, "calc.f = 2\n" + TEST),
        ("patch(1)\n" + TEST, "patch(2)\n" + TEST),
    ],
)
def test_fewer_cases_and_what_the_test_reaches_are_not(before, after):
    assert relation(before, after) is not Relation.AS_TIGHT


@pytest.mark.parametrize("helper", "abcdefgh")
def test_what_a_helper_takes_from_another_module_is_reached_whatever_the_order_of_names(helper):
    test = f"import tools\ndef {helper}():\n    tools.close()\ndef test_a():\n    assert tools and {helper}()\n"
    files = {"tests/test_a.py": test, "tests/tools.py": "def close():\n    return 1\n"}
    tree = Tree({path: Entry.holding(text.encode()) for path, text in files.items()})
    assert ("tests/tools.py", "close") in reach(tree, "tests/test_a.py", ast.parse(test).body[-1:], ())
