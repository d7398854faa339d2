"""A small battery to start from, which shows each part of the format."""

import json
from pathlib import Path

from hmas.batteries.writing import drafting, write_file

_SETTINGS = """\
description = "Say here what work these tasks stand for"

# Any key of a task that is set here holds for every task that does not set it:
# system = "You answer questions for the billing team."
"""

_QUESTIONS = (
    {"id": "exact", "input": "Which HTTP status means Not Found? Reply with the number alone.", "target": "404"},
    {
        "id": "any-of-several",
        "input": "Which colour do blue and yellow paint make? Reply with one word.",
        "target": ["green", "green."],
        "grader": {"kind": "exact", "ignore_case": True},
    },
    {
        "id": "number",
        "input": "Three seats cost 14.50 each. What is the total? End with the number.",
        "target": "43.5",
        "grader": "number",
    },
    {
        "id": "pattern",
        "input": "In one sentence, and with no apology, tell a customer that order 1182 ships on Friday.",
        "reference": "Your order 1182 ships on Friday.",
        "grader": {"kind": "pattern", "require": ["1182", "Friday"], "forbid": ["(?i)sorry|apolog"], "max_words": 30},
    },
    {
        "id": "json",
        "input": 'Give this as JSON with the keys "name" and "age": Ines turned 41 today.',
        "target": '{"name": "Ines", "age": 41}',
        "grader": {"kind": "json-schema", "schema": {"type": "object", "required": ["name", "age"]}},
    },
)

_REPOSITORY_TASK = """\
# A repository task, whose id is the name of this file. A larger one can be a folder with a task.toml,
# and with files/, hidden/ and solution/ in place of the three tables below.
input = "`pages` in paging.py loses the last page when that page is not full. Mend it."
grader = { kind = "tests", command = "python -m unittest -q test_paging" }

# What the candidate sees and changes.
[files]
"paging.py" = '''
def pages(items, size):
    return [items[start : start + size] for start in range(0, len(items) - size + 1, size)]
'''

# Laid over the candidate's work, only for grading.
[hidden]
"test_paging.py" = '''
import unittest

from paging import pages


class Pages(unittest.TestCase):
    def test_full_pages(self):
        self.assertEqual(pages([1, 2, 3, 4], 2), [[1, 2], [3, 4]])

    def test_a_short_last_page(self):
        self.assertEqual(pages([1, 2, 3], 2), [[1, 2], [3]])
'''

# With this, `hmas battery check` shows that the task can be done. No candidate sees it.
[solution]
"paging.py" = '''
def pages(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]
'''
"""


def new_battery(folder: Path) -> list[str]:
    """Returns the names of the files written."""
    files = {
        "battery.toml": _SETTINGS,
        "questions.jsonl": "".join(f"{json.dumps(question)}\n" for question in _QUESTIONS),
        "last-page.toml": _REPOSITORY_TASK,
    }
    with drafting(folder) as draft:
        for name, text in files.items():
            write_file(draft / name, text.encode())
    return list(files)
