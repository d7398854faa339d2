import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmas.harness.documents import toml_text
from hmas.harness.git.tree import EXECUTABLE, Entry, Tree
from hmas.invariants.proof.patches import apply_patch, patch_between

from support.rules import CALC, FAULT, NODE, TEST_FILE, add, answer, guarded, mended, ok, patch_of


def prove(project, id, *arguments):
    return answer(project, "invariant", "prove", id, *arguments)


def proof_state(project, id="mean"):
    return answer(project, "invariant", "show", id)["proof"]


def changed_lines(patch):
    return [line for line in patch.splitlines() if line[:1] in "+-" and line[:3] not in {"+++", "---", ""}]


@pytest.mark.slow
def test_the_fault_is_cut_down_to_the_lines_that_matter(project):
    mended(project).edit("calc.py", "a + b", "b + a").write({f"later_{n}.py": f"X = {n}\n" for n in range(6)}).commit()
    add(project, "mean", "--pytest", NODE)
    patch = prove(project, "mean", "--bad", "HEAD~2")["patch"]
    assert changed_lines(patch) == ["-    return sum(values) / len(values)", "+    return sum(values) // len(values)"]
    assert project.git("status", "--short") == "?? .hmas/"


@pytest.mark.slow
def test_the_patch_fails_at_the_same_assertion_as_the_revision(project):
    bad = project.write({"a.py": "A = 0\n", "b.py": "B = 0\n"}).commit()
    test = "import a, b\n\ndef test():\n    assert a.A\n    assert b.B\n"
    add(project.write({"a.py": "A = 1\n", "b.py": "B = 1\n", "test_a.py": test}), "ab", "--pytest", "test_a.py")
    assert changed_lines(prove(project, "ab", "--bad", bad)["patch"]) == ["-A = 1", "+A = 0"]


def test_what_changed_beside_the_fault_cannot_prove_another_check(project):
    project.write({"m.py": "a=1\nb=1\n"}).commit()
    add(project.write({"m.py": "a=2\nb=2\n"}), "m", "--command", "grep -q a=2 m.py")
    assert changed_lines(prove(project, "m", "--bad", "HEAD")["patch"]) == ["-a=2", "+a=1"]
    assert prove(add(project, "m", "--command", "grep -q b=2 m.py", "--replace"), "m")["exit"] == 1


@pytest.mark.slow
def test_an_import_that_is_newer_than_the_fault_does_not_stand_in_its_way(project):
    mended(project).write({"calc.py": "PI = 3\n" + CALC}).edit(TEST_FILE, "import add", "import PI, add").commit()
    attempt = prove(add(project, "mean", "--pytest", NODE), "mean", "--bad", "HEAD~2")
    assert (attempt["exit"], "was undone" in attempt["notes"][0]) == (0, True)
    assert changed_lines(attempt["patch"])[1] == "+    return sum(values) // len(values)"


@pytest.mark.slow
def test_a_check_that_passes_on_both_sides_or_fails_here_is_not_proven(project):
    add(mended(project), "add", "--pytest", f"{TEST_FILE}::test_add")
    add(project, "mean", "--pytest", NODE)
    assert prove(project, "add", "--bad", "HEAD~1")["exit"] == 1
    assert prove(project.edit(*FAULT), "mean", "--bad", "HEAD~1")["exit"] == 1
    assert (proof_state(project, "add"), proof_state(project)) == ("unproven", "unproven")


@pytest.mark.parametrize(
    "test",
    [
        "from calc import median\n\ndef test():\n    assert median([1]) == 1",
        "def test():\n    from calc import median\n    assert median([1]) == 1",
        "import calc\n\ndef test():\n    assert calc.median([1]) == 1",
        "import calc\n\ndef test():\n    assert calc.add(1, 2, c=3) == 6",
        "import calc, pytest\n\n@pytest.fixture\ndef one():\n    return calc.ONE\n\ndef test(one):\n    assert one",
    ],
)
def test_failing_for_another_reason_proves_nothing(project, test):
    project.write({"calc.py": CALC}).commit()
    newer = "ONE = 1\nmedian = max\n\ndef add(a, b, c=0):\n    return a + b + c\n"
    add(project.write({"calc.py": newer, "test_new.py": test}), "new", "--pytest", "test_new.py")
    attempt = prove(project, "new", "--bad", "HEAD")
    assert (attempt["exit"], "proves nothing" in attempt["found"]) == (3, True)


@pytest.mark.slow
def test_a_command_takes_its_script_along_but_not_the_product(project):
    mended(project).write({"check_mean.py": "from calc import mean\nassert mean([1, 2]) == 1.5\n"})
    add(project, "script", "--command", "python check_mean.py")
    add(project, "grep", "--command", "! grep -q // calc.py")
    add(project, "readme", "--command", "cat README.md", "--output", "Exact")
    add(project, "absent", "--command", f"grep -q mean {TEST_FILE}")
    exits = {id: prove(project, id, "--bad", "HEAD~1")["exit"] for id in ("script", "grep", "readme", "absent")}
    assert exits == {"script": 0, "grep": 0, "readme": 0, "absent": 3}
    assert proof_state(project.edit("check_mean.py", "assert", "# Exact.\nassert "), "script") == "proven"
    assert proof_state(project.edit("check_mean.py", "== 1.5", "> 0"), "script") == "stale"


@pytest.mark.slow
def test_a_patch_plants_a_fault_that_no_revision_has(project):
    add(mended(project), "add", "--pytest", f"{TEST_FILE}::test_add")
    patch = patch_of(project, "calc.py", "a + b", "a - b")
    patch.write_bytes(patch.read_bytes().replace(b"\n", b"\r\n").replace(b" a/", b" ").replace(b" b/", b" "))
    assert prove(project, "add", "--bad-patch", patch)["exit"] == 0
    assert prove(project, "add", "--bad-patch", patch_of(project, TEST_FILE, "== 42", "== 0"))["exit"] == 1
    assert prove(project, "add", "--bad-patch", patch_of(project, "calc.py", "a + b", "a +"))["exit"] == 3
    for text in ("not a patch\n", "", "--- a/../x\n+++ b/../x\n@@ -0,0 +1 @@\n+x\n", project.git("show", "HEAD")):
        patch.write_text(text)
        done = project.hmas("invariant", "prove", "add", "--bad-patch", patch)
        assert (done.returncode, "fault.patch" in done.stderr) == (2, True)


def test_a_printed_fault_names_each_file_once(project):
    project.write({"a.py": "x\n", "b.bin": "\0a"}).commit()
    add(project, "no-eval", "--forbid", "eval", "--in", "*.py")
    patch = project.write({"a.py": "eval\n", "b.bin": "\0b"}).git("diff", "--binary")
    project.git("checkout", ".")
    project.write({"fault.patch": f"{patch}\n\n"})
    printed = project.hmas("invariant", "prove", "no-eval", "--bad-patch", "fault.patch").stdout
    assert (printed.count("b/a.py"), printed.count("b/b.bin")) == (1, 1)


@pytest.mark.slow
def test_a_proof_outlives_its_revision_and_follows_the_code(project):
    guarded(project).git("checkout", "-q", "--orphan", "squashed")
    project.git("branch", "-q", "-D", "main", "work")
    project.commit()
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")
    project.git("mv", "calc.py", "maths.py")
    project.edit("maths.py", "def mean(values):\n", 'def average(values):\n    """Exact."""\n')
    test = (project.root / TEST_FILE).read_text().replace("calc", "maths").replace(" mean", " average")
    assert proof_state(project.write({TEST_FILE: test})) == "stale"
    ok(project, "invariant", "prove", "mean")
    assert proof_state(project) == "proven"
    assert prove(project.edit("maths.py", "sum(values) /", "1.0 * sum(values) /"), "mean")["exit"] == 3


@pytest.mark.slow
def test_only_a_change_to_the_check_makes_the_proof_stale(project):
    guarded(project)
    for edit in (
        (TEST_FILE, "mean([12, 13]) == 12.5", "(\n        mean([12, 13,]) == 12.50  # Not floored.\n    ), 'floored'"),
        (TEST_FILE, "def test_mean():", 'def test_mean() -> None:\n    """Exact."""'),
        (TEST_FILE, "import add, mean", "import mean, add\nimport os\n\n\ndef test_new():\n    assert os"),
        (TEST_FILE, "add(20, 22)", "add(22, 20)"),
        (".hmas/invariants/mean.toml", 'kind = "pytest"', "# Why.\nkind='pytest'\nreason = 'new'"),
        ("calc.py", "a + b", "b + a"),
    ):
        assert proof_state(project.edit(*edit)) == "proven", edit
    assert proof_state(project.edit(TEST_FILE, "[1, 2, 6]", "[1, 3, 5]")) == "stale"
    ok(project, "invariant", "prove", "mean", "--bad", "HEAD~2")
    assert "# Why." in (project.root / ".hmas/invariants/mean.toml").read_text()


def test_a_proof_does_not_publish_a_leaked_key_again(project):
    secret = "AKIA" + "J7Q2" * 4
    project.write({"a.py": f"KEY = '{secret}'\n"}).commit()
    add(project.write({"a.py": "KEY = None\n"}), "no-keys", "--forbid", "AKIA[A-Z0-9]{16}", "--in", "*")
    ok(project, "invariant", "prove", "no-keys", "--bad", "HEAD")
    assert secret not in (project.root / ".hmas/invariants/no-keys.toml").read_text()
    ok(project, "invariant", "prove", "no-keys")


CONTENT = st.lists(st.sampled_from([b"a\n", b"b \r\n", b"\n", b"'''", b'"""\\', b"\xe9\n", b"\0", b"\x1b", b"-- x\n"]))
ENTRY = st.builds(
    lambda parts, mode: Entry.holding(b"".join(parts), mode=mode), CONTENT, st.sampled_from(["100644", EXECUTABLE])
)
TREE = st.dictionaries(st.sampled_from(["a.py", "d/a b.py", "é.txt", 'q"x']), ENTRY, max_size=3).map(Tree)


@given(TREE, TREE)
def test_any_difference_survives_being_a_patch_in_a_toml_file(before, after):
    if patch := patch_between(before, after):
        stored = tomllib.loads(toml_text({"proof": {"faults": [{"patch": patch}]}}))["proof"]["faults"][0]["patch"]
        assert apply_patch(stored, before).digest == after.digest
    else:
        assert before.digest == after.digest
