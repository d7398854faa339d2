"""What a kind of invariant provides, and what running one gives."""

import dataclasses
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, ClassVar, Self

from hmas.harness.gates import GateResult, GateStatus
from hmas.harness.git.tree import Tree
from hmas.harness.text import plural
from hmas.invariants.results import Violation

if TYPE_CHECKING:
    from hmas.invariants.subject import Subject

Examples = Mapping[str, tuple[str, ...]]
"""Counter-examples by test, in whatever form the kind can replay."""


def merged(*examples: Examples) -> dict[str, tuple[str, ...]]:
    tests = dict.fromkeys(test for each in examples for test in each)
    return {test: tuple(sorted({one for each in examples for one in each.get(test, ())})) for test in tests}


@dataclass(frozen=True)
class Observation(GateResult):
    """What one check saw in one tree."""

    _: KW_ONLY
    violations: tuple[Violation, ...] = ()
    value: float | None = None
    incidental: bool = False
    """It failed before it reached what it checks, as at an import error. That proves nothing."""
    vacuous: bool = False
    """It is undecided because the check itself is skipped, missing or empty."""
    examples: Examples = field(default_factory=dict)
    seconds: float = 0.0
    cached: bool = False

    @classmethod
    def of(cls, violations: Sequence[Violation], *, otherwise: str, command: str | None = None) -> Self:
        """A failure if there are any violations."""
        if not violations:
            return cls.passed(otherwise, command=command)
        return cls(GateStatus.FAIL, plural(len(violations), "violation"), command=command, violations=tuple(violations))

    @property
    def shows_a_fault(self) -> bool:
        return self.status is GateStatus.FAIL and not self.incidental

    @property
    def lists_all(self) -> bool:
        """Whether `violations` has all that there are."""
        return self.status is GateStatus.PASS or (self.shows_a_fault and bool(self.violations))


class Relation(Enum):
    """Of a new version of a check to the old one, worst first."""

    LOOSER = auto()
    CHANGED = auto()
    """Neither can be shown to imply the other, so the new one must be proven again."""
    RENAMED = auto()
    """They differ only in the names that they use. That needs no proof if the code has lost the old names."""
    AS_TIGHT = auto()
    """It refuses all that the old one refused."""


@dataclass(frozen=True)
class Comparison:
    relation: Relation
    how: str = ""

    @staticmethod
    def worst(*comparisons: "Comparison") -> "Comparison":
        return min(comparisons, key=lambda each: each.relation.value, default=Comparison(Relation.AS_TIGHT))


def option(flag: str, metavar: str, help: str, *, repeatable: bool = False) -> dict[str, Any]:
    """The `metadata` of a field that `hmas invariant add` sets. The flag that is the kind's name chooses the kind."""
    return {"flag": flag, "metavar": metavar, "help": help, "repeatable": repeatable}


@dataclass(frozen=True, kw_only=True)
class Check:
    """One kind of invariant. A subclass's fields are its keys in the invariant's file, and it needs only `observe`."""

    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}

    runs_code: ClassVar[bool] = True
    """False if it only reads, so that `hmas verify --no-run` may use it."""
    is_cacheable: ClassVar[bool] = True
    """False if its result depends on more than the tree and the tools."""
    lists_violations: ClassVar[bool] = False
    """True if each failure is a `Violation` with a fingerprint, so that it can have a baseline."""
    keeps_examples: ClassVar[bool] = False
    """True if it replays `Subject.examples`."""
    takes_sql_faults: ClassVar[bool] = False
    """True if it applies `Subject.planted_sql`."""
    uses_suites: ClassVar[bool] = False
    """True if it runs by the commands and settings of the project's test suites."""

    def observe(self, subject: "Subject") -> Observation:
        raise NotImplementedError

    def batch(self, subject: "Subject") -> Hashable | None:
        """Checks of one tree that give the same value, other than None, go to `observe_all` together."""
        return None

    @classmethod
    def observe_all(cls, jobs: Sequence[tuple[Self, "Subject"]]) -> list[Observation]:
        return [check.observe(subject) for check, subject in jobs]

    def completed(self, tree: Tree) -> Self:
        """The check as `invariant add` is to write it."""
        return self

    def doubts(self, tree: Tree) -> Iterable[str]:
        """Likely slips, which `invariant add` warns of."""
        return ()

    def tightened(self, observation: Observation, tree: Tree) -> Self:
        """The tightest form that still holds, given a pass."""
        return self

    def identity(self, tree: Tree) -> object:
        """What makes this the check that was proven, as JSON. Formatting and comments are no part of it."""
        return self.keys()

    def own_files(self, tree: Tree) -> set[str]:
        """The files that are the check rather than the code. A proof takes them along to the faulty revision."""
        return set()

    def supporting_files(self, tree: Tree) -> set[str]:
        """Those of its own files that can sway its result."""
        return self.own_files(tree)

    def copied_files(self, tree: Tree) -> tuple[str, ...]:
        """Globs for the ignored files that it needs."""
        return ()

    def compare(self, old: Self, before: Tree, after: Tree) -> Comparison:
        """How this check, in `after`, stands to `old` in `before`."""
        if self.identity(after) == old.identity(before):
            return Comparison(Relation.AS_TIGHT)
        return Comparison(Relation.CHANGED, "its check was changed")

    def keys(self) -> dict[str, Any]:
        """The fields that differ from their defaults, so that a field added later leaves proofs fresh."""
        values = ((each, getattr(self, each.name)) for each in dataclasses.fields(self))
        return {each.name: value for each, value in values if value != each.default and value != {}}
