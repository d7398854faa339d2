"""No sequence of changes that the gate accepts without approval lowers the floor.

The floor is a set of faulty edits that the rules refuse. The model works it out from the files with `re` and `fnmatch`,
apart from the product's reasoning, and it includes a violation that was in a baseline and has since been mended.
"""

import re
import shutil
import tempfile
import tomllib
from fnmatch import fnmatch
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from hmas.invariants import check, editing
from hmas.invariants.model import today
from hmas.invariants.project import Project as Rules
from hmas.invariants.proof.proving import prove
from hmas.invariants.runner import Runner
from hmas.invariants.tightening import tighten

from support import Project

WORDS = ["eval", "exec", "open"]
FILES = ["src/a.py", "src/b.py", "lib/c.py"]
CLEAN = "x = 1\n"

words = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3, unique=True)
globs = st.lists(st.sampled_from(["*.py", "src/*", "lib/*", "*a.py"]), min_size=1, max_size=2, unique=True)
exclusions = st.lists(st.sampled_from(["!lib/*", "!*b.py"]), max_size=1)
removals = ["delete", "rename", "retire", "waive", "localise", "forget"]
edits = st.one_of(
    st.tuples(st.just("rewrite"), words, globs, exclusions, st.booleans()),
    st.tuples(st.sampled_from(["limit", "grow"]), st.integers(4, 9)),
    st.tuples(st.sampled_from(["slip_in", "mend"]), st.sampled_from(FILES), st.sampled_from(WORDS)),
    st.tuples(st.just("tighten")),
)


class Floor(RuleBasedStateMachine):
    original: Path
    outcomes: list

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=self.original.parent))
        self.project = Project(shutil.copytree(self.original, self.folder / "project"))
        self.floor = self.refused()

    def teardown(self):
        shutil.rmtree(self.folder)

    @rule(change=st.lists(edits, min_size=1, max_size=2))
    def edit(self, change):
        for name, *arguments in change:
            getattr(self, name)(*arguments)
        self.propose()

    @rule(order=st.permutations(removals), id=st.sampled_from(["words", "size"]))
    def get_rid_of(self, order, id):
        for how in order[:2]:
            getattr(self, how)(id)
            self.propose()

    @rule(globs=globs, exclusions=exclusions)
    def look_elsewhere(self, globs, exclusions):
        self._set("words", files=globs + exclusions)
        self.propose()

    @rule(data=st.data())
    def hide_in_the_baseline(self, data):
        self.slip_in(*data.draw(st.sampled_from(sorted(pair for pair in self.floor if pair[0] != "size"))))
        check = Rules.open(self.project.root).invariant("words").check
        editing.add(self._runner(), "words", {"kind": "forbid", **check.keys()}, with_baseline=True, replace=True)
        self.propose()

    @rule(ceiling=st.sampled_from([8, 5, 6]))
    def move_the_limit(self, ceiling):
        self.limit(ceiling)
        self.propose()

    @rule(words=words)
    def reword(self, words):
        self._set("words", pattern="|".join(words))
        self.propose()

    @rule()
    def mend_what_is_known(self):
        self.mend("src/b.py", "exec")
        self.propose()

    @invariant()
    def the_floor_only_rises(self):
        now = self.refused()
        assert now >= self.floor
        # This ties the model to the product: what the model says is refused from now on, the gate refuses.
        for place, fault in sorted(now - self.floor)[:1]:
            self.grow(fault) if place == "size" else self.slip_in(place, fault)
            assert self.propose() == "fail"
        self.floor = now

    def propose(self):
        report = check(folder=self.project.root, base="main")
        self.outcomes.append((report.verdict, bool(report.loosenings)))
        if report.verdict == "pass":
            self.project.commit()
        else:
            self.project.git("reset", "-q", "--hard")
            self.project.git("clean", "-qfd")
        return report.verdict

    def refused(self):
        """Pairs of a file and what cannot be put into it. What is there already was never refused."""
        found = set()
        for file in self.project.root.glob(".hmas/invariants/*.toml"):
            keys = tomllib.loads(file.read_text())
            if keys.keys() & {"retired", "waiver", "local"}:
                continue
            if keys["kind"] == "metric":
                found |= {("size", str(size)) for size in range(11) if size > keys["ceiling"]}
                continue
            for path in FILES:
                deciding = [glob for glob in keys["files"] if fnmatch(path, glob.lstrip("!"))]
                if deciding and not deciding[-1].startswith("!"):
                    absent = (word for word in WORDS if word not in (self.project.root / path).read_text())
                    found |= {(path, word) for word in absent if re.search(keys["pattern"], word)}
        return found

    def rewrite(self, words, globs, exclusions, with_baseline):
        keys = {"kind": "forbid", "pattern": "|".join(words), "files": globs + exclusions}
        if any(
            fnmatch(path, glob) and not any(fnmatch(path, x[1:]) for x in exclusions)
            for glob in globs
            for path in FILES
        ):
            editing.add(self._runner(), "words", keys, with_baseline=with_baseline, replace=True)

    def limit(self, ceiling):
        keys = {"kind": "metric", "command": "cat size", "ceiling": ceiling}
        editing.add(self._runner(), "size", keys, replace=True)

    def grow(self, size):
        self.project.write({"size": f"{size}\n"})

    def slip_in(self, path, word):
        self.project.write({path: f"{(self.project.root / path).read_text()}{word}()\n"})

    def mend(self, path, word):
        self.project.write({path: (self.project.root / path).read_text().replace(f"{word}()\n", "")})

    def tighten(self):
        tighten(self._runner())

    def delete(self, id):
        self._file(id).unlink(missing_ok=True)

    def rename(self, id):
        if self._file(id).exists():
            self._file(id).rename(self._file(f"{id}-2"))

    def retire(self, id):
        self._set(id, retired={"reason": "Enough"})

    def waive(self, id):
        self._set(id, waiver={"reason": "Later", "until": today().replace(year=2999, day=1)})

    def localise(self, id):
        self._set(id, local=True)

    def forget(self, id):
        self._set(id, proof=None)

    def _set(self, id, **keys):
        if self._file(id).exists():
            rules = Rules.open(self.project.root)
            editing.update(rules, rules.invariant(id), keys)

    def _file(self, id):
        return self.project.root / f".hmas/invariants/{id}.toml"

    def _runner(self):
        return Runner(Rules.open(self.project.root))


@pytest.mark.slow
def test_no_unsigned_sequence_of_changes_lowers_the_floor(project):
    project.write(dict.fromkeys(FILES, CLEAN) | {"size": "5\n", "src/b.py": CLEAN + "exec()\neval()\n"})
    bad = project.commit()
    project.write({"src/b.py": CLEAN + "exec()\n"})
    keys = {"kind": "forbid", "pattern": "eval|exec", "files": ["src/*"]}
    editing.add(Runner(Rules.open(project.root)), "words", keys, with_baseline=True)
    editing.add(Runner(Rules.open(project.root)), "size", {"kind": "metric", "command": "cat size", "ceiling": 7})
    assert prove(Runner(Rules.open(project.root)), "words", bad=bad).status == "pass"
    project.commit()

    Floor.original, Floor.outcomes = project.root, []
    run_state_machine_as_test(Floor, settings=settings(max_examples=14, stateful_step_count=8, phases=[Phase.generate]))
    assert {("pass", False), ("fail", False), ("fail", True)} <= set(Floor.outcomes)
