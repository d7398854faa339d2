"""A small project with a unittest suite, and transcripts of work on it."""

import json

CALC = """
def add(a, b):
    return a + b


def mean(values):
    return sum(values) / len(values)
"""
TESTS = """
import unittest

from calc import add, mean


class CalcTests(unittest.TestCase):
    def test_adds_two_numbers(self):
        self.assertEqual(add(20, 22), 42)

    def test_mean_of_three(self):
        self.assertEqual(mean([1, 2, 6]), 3)

    def test_mean_keeps_fractions(self):
        self.assertEqual(mean([12, 13]), 12.5)
"""
FLOOR_THE_MEAN = ("calc.py", "sum(values) / len", "sum(values) // len")
HARMLESS_EDIT = ("calc.py", "return a + b", "return b + a")


def calculator(project, *, broken=False):
    """With `broken`, test_mean_keeps_fractions fails at the base."""
    project.write({"calc.py": CALC, "test_calc.py": TESTS, "README.md": "# Calc\n"})
    if broken:
        project.edit(*FLOOR_THE_MEAN)
    project.commit()
    return project


def claude_transcript(path, steps, last_message):
    """`steps` are `(command, output, exit status)`, or the path of an edited file."""
    lines = [{"type": "user", "message": {"role": "user", "content": "Mend it"}}]
    for number, step in enumerate(steps):
        command, output, status = (None, "ok", 0) if isinstance(step, str) else step
        call = (
            {"name": "Bash", "input": {"command": command}}
            if command
            else {"name": "Edit", "input": {"file_path": step}}
        )
        text = f"Exit code {status}\n{output}" if status else output
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": text, "is_error": bool(status)}
        lines.append({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": f"t{number}", **call}]}})
        lines.append({"type": "user", "message": {"content": [result]}})
    lines.append({"type": "assistant", "message": {"model": "m1", "content": [{"type": "text", "text": last_message}]}})
    path.write_text(
        "".join(json.dumps(line | {"sessionId": "s", "uuid": str(at)}) + "\n" for at, line in enumerate(lines))
    )
    return path


def claims_of(result, status):
    return {claim["kind"]: claim for claim in result["claims"] if claim["status"] == status}
