import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmas.harness.git.tree import Entry, Tree
from hmas.harness.globs import matching
from hmas.invariants.checks import Relation
from hmas.invariants.kinds.globs import compare_globs
from hmas.invariants.kinds.patterns import regexes
from hmas.invariants.kinds.patterns.check import Forbid, Require

from support.rules import add, gate, statuses

PATHS = ["a.py", "src/a.py", "src/deep/b.py", "src/deep/c.txt", "lib/src/d.py", ".hidden/e.py", "docs/a b.md"]
TREE = Tree({path: Entry.holding(b"") for path in PATHS})


def places(result):
    return [(violation["path"], violation["line"]) for violation in result["violations"]]


def test_tracked_and_untracked_files_are_searched_but_not_ignored_ones_or_the_rules(project):
    project.write({"a.py": "x = 1\neval(x)\n", ".gitignore": "built/\n"}).commit()
    project.write({"new.py": "eval(1)  # \0\n", "built/b.py": "eval(2)\n"})
    (project.root / "picture.png").write_bytes(b"\0eval(")
    (project.root / "wide.py").write_text("\n\neval(3)\r\n", encoding="utf-16")
    add(project, "no-eval", "--forbid", "eval", "--in", "*")
    assert places(gate(project)["by_id"]["no-eval"]) == [("a.py", 2), ("new.py", 1), ("wide.py", 3)]


def test_each_file_must_have_what_is_required(project):
    project.write({"a.py": "# Licence\n", "b.py": "x = 1\n# Licence\n", "c.py": ""})
    add(project, "anywhere", "--require", "^# Licence$", "--in", "*.py")
    add(project, "first", "--require", r"\A# Licence", "--in", "*.py", "--in", "!c.py")
    found = gate(project)["by_id"]
    assert (places(found["anywhere"]), places(found["first"])) == ([("c.py", None)], [("b.py", None)])


def test_a_pattern_is_held_to_one_line_unless_it_names_a_line_break(project):
    (project.root / "a.py").write_bytes(b"try:\r\n    f()\r\nexcept:\r\n    pass\r\n\r\nfoo\r\nbar\r\n")
    add(project, "trailing", "--forbid", r"\s+$", "--in", "*.py")
    add(project, "swallowed", "--forbid", r"except:\n\s+pass", "--in", "*.py")
    add(project, "ahead", "--forbid", r"foo(?!\s*bar)", "--in", "*.py")
    add(project, "case", "--forbid", "(?i)EXCEPT|nothing", "--in", "*.py")
    found = {id: places(result) for id, result in gate(project)["by_id"].items()}
    assert found == {"trailing": [], "swallowed": [("a.py", 3)], "ahead": [("a.py", 6)], "case": [("a.py", 3)]}


def test_a_glob_that_matches_no_file_is_undecided(project):
    project.write({"a.py": ""})
    assert "matches no file" in project.hmas("invariant", "add", "f", "--forbid", "x", "--in", "*.rs").stderr
    add(project, "r", "--require", "x", "--in", "src/", "--in", "*.py")
    assert statuses(project) == {"f": "undecided", "r": "undecided"}


def test_a_pattern_that_backtracks_is_stopped_and_the_others_go_on(project):
    project.write({"a.txt": "a" * 60 + "!\n", "b.txt": "bad\n"})
    add(project, "slow", "--forbid", "^(a+)+$", "--in", "*.txt", "--timeout", "0.3")
    add(project, "quick", "--forbid", "bad", "--in", "*.txt")
    assert statuses(project) == {"quick": "fail", "slow": "undecided"}


def test_a_secret_that_is_found_is_not_printed_or_stored(project):
    secret = "ghp_" + "Zx81" * 9
    project.write({"a.py": f"key = '{secret}'\n"})
    add(project, "no-keys", "--forbid", r"ghp_\w+", "--in", "*.py")
    add(project, "known", "--forbid", r"ghp_\w+", "--in", "*.py", "--baseline")
    done = project.hmas("check")
    assert (done.returncode, secret in done.stdout) == (1, False)
    kept = [*project.root.glob(".hmas/*/*"), *project.root.glob(".git/hmas/artifacts/*")]
    assert kept
    assert not any(secret.encode() in file.read_bytes() for file in kept)


GLOB = st.lists(st.sampled_from(["*", "**", "src", "deep", "*.py", "a.*", "?.py", "[ab].py"]), min_size=1, max_size=3)


def test_globs_match_what_git_would_ignore(project):
    project.write(dict.fromkeys(PATHS, ""))

    @given(GLOB, st.sampled_from(["", "/"]), st.sampled_from(["", "/"]))
    def agrees(parts, start, end):
        glob = start + "/".join(parts) + end
        command = ["git", "ls-files", "-z", "--others", "--ignored", f"--exclude={glob}"]
        listed = subprocess.run(command, cwd=project.root, capture_output=True, text=True).stdout
        assert matching([glob], PATHS) == set(listed.split("\0")[:-1])

    agrees()


@pytest.mark.parametrize(
    ("old", "new", "relation"),
    [
        (["src/**/*.py"], ["*.py"], Relation.AS_TIGHT),
        (["*.py"], ["**/*.py", "*.txt"], Relation.AS_TIGHT),
        (["*.py", "!lib/"], ["*.py"], Relation.AS_TIGHT),
        (["src/"], ["*"], Relation.AS_TIGHT),
        (["*.py"], ["src/**/*.py"], Relation.LOOSER),
        (["*.md"], ["docs/*.md"], Relation.LOOSER),
        (["*.py"], ["*.py", "!later/"], Relation.LOOSER),
        (["*.py"], ["*.py", "!later.py"], Relation.LOOSER),
        (["src/**/*.py"], ["src/**/*.py", "!later.py"], Relation.LOOSER),
        (["src/"], ["src/", "!*.rs"], Relation.LOOSER),
        (["/src/"], ["/src/**/*.py", "/src/**/*.txt"], Relation.LOOSER),
        (["*.py", "*.rs"], ["*.py"], Relation.LOOSER),
    ],
)
def test_globs_are_compared_by_the_files_that_there_could_be(old, new, relation):
    assert compare_globs(old, new, TREE, TREE).relation is relation


@pytest.mark.parametrize(
    ("kind", "old", "new", "relation"),
    [
        (Forbid, r"eval\(", r"eval\(|exec\(", Relation.AS_TIGHT),
        (Forbid, r"\b(eval|exec)\(", r"\b(?:compile|exec|eval)\(", Relation.AS_TIGHT),
        (Forbid, r"\beval\(", r"(?i)eval\s*\(", Relation.AS_TIGHT),
        (Forbid, r"eval\(", r"eval[(]", Relation.AS_TIGHT),
        (Forbid, r"eval\(|exec\(", r"eval\(", Relation.LOOSER),
        (Forbid, r"(?i)todo", r"todo", Relation.LOOSER),
        (Forbid, r"sleep\(\d+", r"sleep\(\d{3}", Relation.LOOSER),
        (Forbid, r"eval\(", r"\beval\(", Relation.CHANGED),
        (Require, r"Licen[cs]e", r"^# Licence", Relation.AS_TIGHT),
        (Require, r"Licence", r"Licence|.", Relation.LOOSER),
    ],
)
def test_patterns_are_compared_by_what_they_match(kind, old, new, relation):
    before, after = (kind(pattern=pattern, files=("*",)) for pattern in (old, new))
    assert after.compare(before, TREE, TREE).relation is relation


ATOM = st.sampled_from(
    ["a", "b", "ab", "ba", "[ab]", "[^a]", ".", r"\b", "^", "$", "(a|bb)", "(?:ab)?", "a*", "b+", " "]
)
PATTERN = st.lists(st.lists(ATOM, min_size=1, max_size=4).map("".join), min_size=1, max_size=2).map("|".join)
TEXTS = [
    "".join("ab "[number // 3**place % 3] for place in range(size)) for size in range(5) for number in range(3**size)
]


@given(PATTERN, PATTERN)
def test_what_is_said_of_a_pattern_holds_for_every_short_text(one, other):
    matched = [text for text in TEXTS if re.search(one, text)]
    assert all(any(needle in text for needle in regexes.needles(one)) for text in matched)
    assert regexes.includes(f"{other}|{one}", one)
    if regexes.includes(other, one):
        assert all(re.search(other, text) for text in matched)
