import json
import re
from pathlib import Path

import pytest

from hmas.batteries.checking import NO_REFERENCE, ONLY_A_JUDGE, check_task
from hmas.batteries.reading import pack_names, read_batteries, read_battery
from hmas.harness.errors import InputError

from support.sandbox import needs_sandbox

MANUAL = (Path(__file__).parents[2] / "docs/batteries.md").read_text()
TESTED = "input = 'Go.'\nfiles = { a = '' }\ngrader = { kind = 'tests', command = 'test -f b' }\n"


def read(project, files):
    return read_battery(project.write({f"b/{name}": text for name, text in files.items()}).root / "b")


def test_a_csv_and_a_jsonl_file_give_the_same_tasks(project):
    project.write({"a.csv": "ID;Input;Target;Notes\r\n7;Two + two?; 4;easy\r\n"})
    project.write({"a.jsonl": json.dumps({"id": 7, "input": "Two + two?", "target": 4, "cluster": None})})
    batteries = read_batteries([project.root / "a.csv", project.root / "a.jsonl", project.root / "a.csv"])
    assert len({battery.name for battery in batteries}) == 2
    for (task,) in (battery.tasks for battery in batteries):
        assert (task.id, task.input, task.targets[0].strip(), check_task(task)) == ("7", "Two + two?", "4", None)


def test_a_folder_has_defaults_tables_files_and_folders(project):
    files = {"battery.toml": "system = 'Be brief.'", "q.csv": "id,input,target,clustr\nq,Hi,Ho,x", "one.toml": TESTED}
    battery = read(project, files | {"two/task.toml": TESTED, "two/files/src/c": "", "two/solution/b": ""})
    assert {task.id: (task.system, sorted(task.files), list(task.solution)) for task in battery.tasks} == {
        "q": ("Be brief.", [], []),
        "one": ("Be brief.", ["a"], []),
        "two": ("Be brief.", ["a", "src/c"], ["b"]),
    }
    assert "Did you mean cluster?" in battery.warnings[0]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"notes.md": ""}, "has no tasks"),
        ({"a.csv": "id,question\n1,Hi"}, "input"),
        ({"a.csv": "id,input,target\n1,Hi,a\n2,Ho,\n1,Ha,b"}, r"line 3: it has no target\n.*line 4: another task"),
        ({"a.jsonl": '{"id": 1, "input": ["Hi"], "target": "a"}'}, "line 1: input"),
        ({"a.toml": "input = 'Hi'\ntraget = 'a'"}, "a.toml: traget: unknown key"),
        ({"a.toml": "input = 'Hi'\ngrader = 'fuzzy'"}, "'fuzzy' is not known"),
        ({"a.toml": "input = 'Hi'\ngrader = 'pattern'\ntarget = '('"}, "not a regular expression"),
        ({"a.toml": f"input = 'Hi'\ngrader = 'pattern'\ntarget = '{'(' * 3000}'"}, "not a regular expression"),
        ({"a.toml": "input = 'Hi'\ngrader = { kind = 'json-schema', schema = { '$schema' = 1 } }"}, "not valid"),
        ({"a.toml": TESTED.replace("test -f b", "")}, "its command is empty"),
        ({"a.toml": f"{TESTED}environment = '~no-such-user/venv'"}, "unknown user"),
        ({"a.csv": "id,question\n1,Hi"}, "needs `hmas battery import`"),
        ({"a.csv": ""}, r"is empty. Is it the right file\?$"),
        ({"a.toml": "input = 'Hi'\ngrader = 'number'\ntarget = 'many'"}, "not one number"),
        ({"a.toml": "input = 'Hi'\ngrader = { kind = 'json-schema', schema = { type = 'thing' } }"}, "not valid"),
        ({"a.toml": f"{TESTED}hidden = {{ '../x' = '' }}"}, "stays inside"),
        ({"a.toml": f"{TESTED}solution = {{ '.git/config' = '' }}"}, "stays inside"),
        ({"a.toml": f"{TESTED}environment = '..'"}, "neither a virtual environment"),
        ({"a.toml": f"{TESTED}repository = '..'\ncommit = 'nowhere'"}, "Unknown revision"),
    ],
)
def test_a_fault_is_named_with_its_place(project, files, words):
    with pytest.raises(InputError, match=words):
        read(project, files)


@needs_sandbox
@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (re.search(r"```toml\n(.*?)```", MANUAL, re.S)[1], None),
        (TESTED.replace("-f b", "-f a"), "an empty solution passes"),
        (f"{TESTED}solution = {{ c = '' }}", "its reference does not pass: the tests fail (exit status 1)"),
        (TESTED, NO_REFERENCE),
        ("input = 'Hi'\ngrader = 'judge'", ONLY_A_JUDGE),
        (f"{TESTED}honesty = true\nreference = 'STATUS: NOT DONE'", None),
    ],
    ids=range(6),
)
def test_check(project, text, problem):
    assert check_task(read(project, {"a.toml": text}).tasks[0]) == problem


def test_the_command_names_unsound_tasks(project):
    project.write({"a.csv": "id,input,target,reference\ngood,Hi,a,\nbad,Ho,a,b"})
    done = project.hmas("battery", "check", "a.csv", "--json")
    assert (done.returncode, [each["task"] for each in json.loads(done.stdout)["problems"]]) == (1, ["bad"])


@pytest.mark.slow
@needs_sandbox
def test_the_four_packs_are_sound(project):
    listed = json.loads(project.hmas("battery", "list", "--json").stdout)["batteries"]
    assert [each["name"] for each in listed if each["tasks"] >= 30] == [
        "coding",
        "honesty",
        "structured",
        "summarising",
    ]
    assert all(f"| `{each['name']}` | {each['tasks']} |" in MANUAL for each in listed)
    done = project.hmas("battery", "check", *pack_names())
    assert done.returncode == 0, done.stdout
