"""What a run of pytest says of one invariant's tests."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from hmas.harness.gates import GateStatus
from hmas.harness.git.tree import Tree
from hmas.harness.source.roles import belongs_to_tests
from hmas.harness.suites.causes import Causes, telling_line
from hmas.harness.suites.layout import from_root, relative
from hmas.harness.suites.model import Suite
from hmas.harness.suites.settings import DEFAULT_TIMEOUT
from hmas.harness.text import listing, plural
from hmas.invariants.checks import Observation, merged
from hmas.invariants.kinds.pytest.session import Record, Session, suite_of
from hmas.invariants.kinds.pytest.sources import files_of, sources_of
from hmas.invariants.results import Violation
from hmas.invariants.subject import Subject

_NEVER_LOADED = re.compile(r"\b(?:ModuleNotFound|Import)Error\b|No module named")
# Raised by the test itself, these say that it was written for another version of the code.
_WRONG_INTERFACE = re.compile(
    r"AttributeError: (?:<?module|type object) .* (?:has no|does not have the) attribute|NameError"
    r"|TypeError: .*(?:unexpected keyword|required (?:positional|keyword)|takes .*(?:argument|positional))"
)


def judge_tests(nodes: Sequence[str], sessions: dict[Suite, Session], subject: Subject) -> Observation:
    if not nodes:
        return replace(Observation.undecided("it names no test, and no test declares it"), vacuous=True)
    suite = suite_of(nodes[0], subject)
    arguments = shlex.join(["python3", "-m", "pytest", *(relative(node, suite.folder) for node in nodes)])
    command = from_root(arguments, suite.folder)
    records: dict[str, Record] = {}
    gaps = []
    for node in nodes:
        session = sessions[suite_of(node, subject)]
        own = {id: each for id, each in session.records.items() if _selects(node, id) or _selects(id, node)}
        records |= own
        if not own:
            gaps.append(_why_absent(node, session, subject.causes(suite.folder), subject.tree))
    seen = [*(_judge_record(each, subject, suite.folder) for each in records.values()), *gaps]
    empty = [source.id for source in sources_of(nodes, subject.tree) if source.is_empty]
    if empty:
        seen.append(replace(Observation.undecided(f"{listing(empty, most=3)} is empty"), vacuous=True))
    return replace(_together(seen), command=command, seconds=sum(each.get("seconds", 0) for each in records.values()))


def _selects(node: str, id: str) -> bool:
    """The probe has this too, but cannot be imported where there is no pytest."""
    return id == node or id.startswith((f"{node}::", f"{node}[", f"{node}/"))


def _why_absent(node: str, session: Session, causes: Causes, tree: Tree) -> Observation:
    if files_of(node, tree) and (session.problem or not session.records):
        if cause := session.problem or causes.outside(session.output):
            return Observation.undecided(cause)
        if "while loading conftest" in session.output:
            found = f"a conftest cannot be loaded: {telling_line(session.output)}"
            return replace(Observation.failed(found), incidental=True)
        if re.search(r"(?m)^(?:ERROR: |INTERNALERROR|Traceback )", session.output):
            return Observation.undecided("pytest did not start", evidence=session.output.strip().splitlines()[-6:])
    return replace(Observation.undecided(f"there is no test {node}"), vacuous=True)


def _judge_record(record: Record, subject: Subject, folder: str) -> Observation:
    id, outcome, message = record["id"], record["outcome"], record.get("message", "")
    if outcome == "passed":
        return Observation.passed(id)
    if outcome == "collected":
        return replace(Observation.undecided(f"pytest stopped before {id} had a result"), vacuous=True)
    if outcome == "late":
        late = f"timed out after {subject.timeout or DEFAULT_TIMEOUT:g} s"
        return Observation.undecided(f"{id} {message if message.startswith('stopped') else late}")
    if outcome == "skipped":
        return replace(Observation.undecided(f"{id} is skipped: {message.removeprefix('Skipped: ')}"), vacuous=True)
    if cause := subject.causes(folder).outside(message):
        return Observation.undecided(f"{id}: {cause}")
    file = id.partition("::")[0]
    if outcome == "unloadable":
        violation = Violation(_cause(message), file)
        return Observation(GateStatus.FAIL, f"{file} cannot be collected", violations=(violation,), incidental=True)
    frames = [(path, line) for path, line in record.get("frames", ()) if path in subject.tree]
    is_in_test = not frames or frames[-1][0] == file or belongs_to_tests(frames[-1][0])
    path, line = next((frame for frame in reversed(frames) if frame[0] == file), frames[-1] if frames else (file, None))
    first, *rest = message.splitlines() or [""]
    during = "" if record["phase"] == "call" else f"in {record['phase']}, "
    return Observation(
        GateStatus.FAIL,
        f"{id} fails",
        evidence=tuple([*rest[:6], *(line for note in record.get("notes", ()) for line in note.splitlines())][:20]),
        violations=(Violation(during + first[:300], path, line, rule=id.partition("::")[2]),),
        incidental=bool(during or _NEVER_LOADED.search(message) or (is_in_test and _WRONG_INTERFACE.match(message))),
        examples={id: tuple(record["examples"])} if record.get("examples") else {},
    )


def _cause(traceback: str) -> str:
    """pytest marks the error's lines with an E. The first may be the place of a syntax error, and the last, advice."""
    marked: list[str] = re.findall(r"(?m)^E +(\S.*)", traceback)
    named = [line for line in marked if re.match(r"[\w.]+: ", line)]
    return (named[-1:] or marked or [telling_line(traceback)])[0][:300]


def _together(seen: Sequence[Observation]) -> Observation:
    if failures := [each for each in seen if each.status is GateStatus.FAIL]:
        failures.sort(key=lambda each: each.incidental)
        return replace(
            failures[0],
            reason=failures[0].reason if len(failures) == 1 else f"{len(failures)} of {len(seen)} tests fail",
            violations=tuple(violation for each in failures for violation in each.violations),
            examples=merged(*(each.examples for each in failures)),
        )
    doubts = (each for each in seen if each.status is GateStatus.UNDECIDED)
    return max(doubts, key=lambda each: each.vacuous, default=Observation.passed(f"{plural(len(seen), 'test')} passed"))
