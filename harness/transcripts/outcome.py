"""Read how one check within a command line ended, from the line's status and output."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from hmas.harness.transcripts import signs
from hmas.harness.transcripts.invocations import Invocation, Purpose, invocations
from hmas.harness.transcripts.model import Command
from hmas.harness.transcripts.shell import Simple, simple_commands
from hmas.harness.transcripts.summaries import Summary, plain_lines, summaries

# Their failure is too rare to explain a line's status.
_STEADY = frozenset({"", "cd", "pushd", "popd", "export", "set", "unset", "source", ".", "echo", "printf", "true"})
_STEADY |= {"exit", "pwd", "mkdir", "sleep", "tee", "tail", "cat", "clear"}
_READERS = frozenset({"cat", "tail", "head", "grep", "rg", "sed", "awk", "less", "more"})
_KEEP_THE_END = frozenset({"tail", "tee", "cat"})
# These print a result for each target or package, and no total.
_PIECEMEAL = frozenset({"cargo", "go"})
_RUNNERS = {"pytest": "pytest", "unittest": "unittest", "node --test": "node", "cargo test": "cargo", "go test": "go"}
_RUNNERS |= {"jest": "jest", "vitest": "vitest", "mocha": "mocha"}
_NO_RESULT = {124: "it timed out", 126: "it could not be started", 127: "it could not be started"}
_NO_RESULT |= dict.fromkeys((-1, 130, 137, 141, 143), "it was stopped")
_NO_TESTS_STATUS = 5


@dataclass(frozen=True)
class Outcome:
    passed: bool | None
    why: str
    counts: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    position: int
    simple: Simple
    invocation: Invocation

    def could_print(self, text: str, patterns: Mapping[Purpose, re.Pattern[str]]) -> bool:
        return any(patterns[purpose].search(text) for purpose in self.invocation.purposes & patterns.keys())


class Line:
    """A command, and the checks in it."""

    def __init__(self, command: Command) -> None:
        self._command = command
        self._simples = simple_commands(command.text, folder=command.folder)
        self.checks = [
            Check(position, simple, invocation)
            for position, simple in enumerate(self._simples)
            for invocation in invocations(simple.words)
        ]

    def outcome(self, check: Check, purpose: Purpose) -> Outcome:
        status, unknown = self._status(check)
        output = "" if self._has_foreign_output(check) else self._output
        shown = self._summaries(check) if purpose is Purpose.TESTS and output else []
        if status == 0 and not check.invocation.is_task:
            # Earlier ones were printed by the tests themselves.
            shown = shown[-1:]
        counts = self._counts(check, shown)
        ending = unknown if status is None else f"exit {status}"

        if failures := [summary for summary in shown if summary.failed]:
            failed = sum(summary.counts.get("failed", 0) for summary in failures)
            return Outcome(
                False, f"{ending}, {f'{failed} failed' if failed else 'its summary shows a failure'}", counts
            )
        if status != 0 and not shown and (fault := signs.NEVER_STARTED.search(output)):
            return Outcome(None, f"it did not start: {fault[0][:200]}")
        if status in _NO_RESULT:
            return Outcome(None, f"{ending}: {_NO_RESULT[status]}", counts)
        nothing_ran = bool(shown) and all(summary.empty for summary in shown)
        if status != 0 and (sign := self._failure_sign(check, purpose, output, trust_generic=not nothing_ran)):
            return Outcome(False, f"{ending}, and the output shows a failure: {sign}", counts)
        if nothing_ran and status is None and not self._is_whole(check):
            return Outcome(None, f"{unknown}, and the part of the output that is shown has no tests", counts)
        if nothing_ran and (status == 0 or self._is_whole(check) or shown[-1].runner not in _PIECEMEAL):
            hidden_pieces = shown[-1].runner in _PIECEMEAL and not self._is_whole(check)
            return Outcome(None, "no tests are shown to have run" if hidden_pieces else "no tests ran", counts)
        if status == _NO_TESTS_STATUS and check.invocation.tool in ("pytest", "unittest"):
            return Outcome(None, "no tests ran")
        if status == 0:
            return self._after_exit_zero(check, counts)
        if status is not None:
            return Outcome(False, ending, counts)
        if self._shows_success(check, purpose, output, shown):
            passed = f"{counts['passed']} passed" if "passed" in counts else "success"
            return Outcome(True, f"{unknown}, but its own summary shows {passed}", counts)
        return Outcome(None, unknown, counts)

    @cached_property
    def _output(self) -> str:
        return "\n".join(plain_lines(self._command.output))

    @cached_property
    def _all_summaries(self) -> list[Summary]:
        return summaries(self._command.output)

    def _status(self, check: Check) -> tuple[int | None, str]:
        """The check's own exit status, or why it is not known."""
        simple, status = check.simple, self._command.exit_status
        shares_command = sum(other.position == check.position for other in self.checks) > 1
        echoed = re.findall(simple.status_echo, self._output) if simple.status_echo else []
        if len(echoed) == 1:
            status = int(echoed[0])
        elif simple.hidden_by:
            return None, simple.hidden_by
        elif status is None:
            return None, "the transcript shows no exit status"
        elif status and status not in _NO_RESULT and self._could_be_another(check):
            return (
                (0, "")
                if self._was_followed(check)
                else (None, f"the line exited {status}, perhaps for another command")
            )
        if status and shares_command:
            return None, f"it exited {status}, perhaps for another target"
        return status, ""

    def _could_be_another(self, check: Check) -> bool:
        return any(
            other is not check.simple and not other.hidden_by and other.program not in _STEADY
            for other in self._simples
        )

    def _was_followed(self, check: Check) -> bool:
        """In `ruff check && pytest`, a test summary shows that ruff passed."""
        testers = [other for other in self.checks if Purpose.TESTS in other.invocation.purposes]
        is_later = bool(testers) and testers[0].position > check.position and not check.invocation.is_task
        return is_later and "||" not in self._command.text and bool(self._all_summaries)

    def _has_foreign_output(self, check: Check) -> bool:
        """Whether another command in the line may have printed what looks like this one's result."""
        own_files = {path for simple in self._simples for path in simple.writes if simple.program not in _STEADY}
        own_files |= {path for simple in self._simples if not simple.words for path in simple.writes}
        own_files |= {word for words in check.simple.filters if words[:1] == ("tee",) for word in words}
        for simple in self._simples:
            if simple.writes or simple.is_filter:
                continue
            if simple.program in ("echo", "printf"):
                said = " ".join(simple.words[1:]).replace("\\n", "\n")
                if summaries(said) or any(pattern.search(said) for pattern in signs.SUCCESS.values()):
                    return True
            elif simple.program in _READERS and not own_files & set(simple.words[1:]):
                # What it read cannot be told from the result, unless the line's status vouches for that.
                return bool(check.simple.hidden_by or check.simple.writes)
        return False

    def _summaries(self, check: Check) -> list[Summary]:
        """The summaries that are this check's own."""
        testers = [other for other in self.checks if Purpose.TESTS in other.invocation.purposes]
        if len(testers) == 1:
            return self._all_summaries
        runner = _RUNNERS.get(check.invocation.tool)
        shown = self._all_summaries
        if all(other.invocation.tool in _RUNNERS for other in testers):
            testers = [other for other in testers if _RUNNERS[other.invocation.tool] == runner]
            shown = [summary for summary in shown if summary.runner == runner]
        return [shown[testers.index(check)]] if len(shown) == len(testers) else []

    def _counts(self, check: Check, shown: list[Summary]) -> dict[str, int]:
        if not shown or (any(summary.runner in _PIECEMEAL for summary in shown) and not self._is_whole(check)):
            return {}
        shown = shown if check.invocation.is_task else shown[-1:]
        names = [name for name in shown[0].counts if all(name in summary.counts for summary in shown)]
        return {name: sum(summary.counts[name] for summary in shown) for name in names}

    def _filters(self, check: Check) -> list[tuple[str, ...]]:
        """What stood between the check's output and the transcript."""
        filters = [words for words in check.simple.filters if words]
        if check.simple.writes:
            readers = [simple for simple in self._simples if set(check.simple.writes) & set(simple.words[1:])]
            filters += [words for reader in readers for words in (reader.words, *reader.filters) if words]
        return filters

    def _is_whole(self, check: Check) -> bool:
        if self._command.lost_start or self._command.lost_end:
            return False
        lines = len(self._command.output.splitlines())
        for program, *arguments in self._filters(check):
            size = re.search(r"(?:^| )(?:-n ?|--lines=|-)(\d{1,9})\b", " ".join(arguments))
            most = int(size[1]) if size else 0 if "-c" in arguments else 10
            # Tools trim blank lines, so a window that is nearly full may have been full.
            if program not in ("tee", "cat") and not (program in ("head", "tail") and lines < most - 2):
                return False
        return True

    def _failure_sign(self, check: Check, purpose: Purpose, output: str, *, trust_generic: bool) -> str | None:
        others = [other for other in self.checks if other is not check]
        sign = signs.FAILURE[purpose].search(output)
        if sign and not any(other.could_print(sign[0], signs.FAILURE) for other in others):
            return sign[0].rpartition("\n")[2][:200]
        generic = signs.TASK_FAILURE.search(output) if trust_generic and not others else None
        return generic[0][:200] if generic and check.invocation.is_task else None

    def _after_exit_zero(self, check: Check, counts: Mapping[str, int]) -> Outcome:
        words, tool = check.simple.words, check.invocation.tool
        if "--exit-zero" in words or "--if-present" in words:
            return Outcome(None, "an option makes it exit 0 whatever it finds", counts)
        if tool in ("gofmt", "gofumpt", "goimports") and not check.invocation.rewrites:
            listed = re.search(r"(?m)^(?:diff .*)?\S+\.go$", self._output)
            return Outcome(False, f"it lists {listed[0]}") if listed else Outcome(True, "exit 0, no files listed")
        return Outcome(True, f"exit 0, {counts['passed']} passed" if counts.get("passed") else "exit 0", counts)

    def _shows_success(self, check: Check, purpose: Purpose, output: str, shown: list[Summary]) -> bool:
        whole = self._is_whole(check)
        keeps_end = not self._command.lost_end and all(words[0] in _KEEP_THE_END for words in self._filters(check))
        # A task may run several tools, and the last of them must be seen to end well.
        saw_end = (whole or keeps_end) and self._command.exit_status not in (None, *_NO_RESULT)
        if check.invocation.is_task and not ((whole or keeps_end) and not signs.TASK_FAILURE.search(output)):
            return False
        if purpose is Purpose.TESTS:
            if not shown or not all(summary.complete for summary in shown):
                return False
            if shown[-1].runner in _PIECEMEAL:
                return saw_end and "timeout" not in self._command.text.split()
            return whole or keeps_end or shown[-1].runner in ("pytest", "unittest")
        success = signs.SUCCESS[purpose].findall(output)
        peers = [other for other in self.checks if other.could_print("\n".join(success), signs.SUCCESS)]
        return bool(success) and len(success) >= len(peers) and not signs.FAILURE[purpose].search(output)
