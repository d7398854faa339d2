import gzip
import json

import pytest
from click.testing import CliRunner

from hmas.batteries.checking import NO_REFERENCE, check_task
from hmas.batteries.cli.importing import import_battery
from hmas.batteries.grading import Outcome, grade
from hmas.batteries.model import Submission
from hmas.batteries.reading import read_battery
from hmas.harness.errors import InputError
from hmas.harness.sandbox.box import Sandbox


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    (tmp_path / "evals").mkdir()
    monkeypatch.chdir(tmp_path / "evals")


@pytest.fixture
def imported(tmp_path):
    """The tasks, and the reasons for those skipped. The first file is the source."""

    def run(files, *options):
        for name, content in files.items():
            lines = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
            (tmp_path / "evals" / name).write_bytes((gzip.compress if name.endswith(".gz") else bytes)(lines.encode()))
        done = CliRunner().invoke(import_battery, [next(iter(files)), "--json", *options], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        result = json.loads(done.stdout)
        return read_battery(result["battery"]).tasks, [each["reason"] for each in result["skipped"]]

    return run


def passes(task, answer):
    return grade(Submission(task=task, answer=answer, sandbox=Sandbox(confined=False))).outcome is Outcome.PASSED


def config(*tests, prompts=("Go",), **more):
    return {"promptfooconfig.json": json.dumps({"prompts": prompts, "tests": tests, **more})}


SOUND = {"assert": [{"type": "equals", "value": "a"}]}


def test_a_humaneval_problem_takes_a_body_or_a_whole_function_and_no_early_exit(imported):
    problem = {
        "task_id": "Own/0",
        "prompt": 'def half(n):\n    return n // 2\n\n\ndef _twice(n):\n    """Undo half."""\n',
        "entry_point": "_twice",
        "canonical_solution": "    return 2 * n\n",
        "test": "def check(candidate):\n    assert {half(candidate(4))} == {4}\n",
    }
    (task,), skipped = imported({"Own.jsonl.gz": [problem, problem | {"entry_point": "a; b"}]})
    assert (task.name, len(skipped), check_task(task, confined=False)) == ("own/Own/0", 1, None)
    assert "candidate" not in task.input
    assert passes(task, "Here:\n```python\ndef _twice(n):\n    return n + n\n```")
    assert not passes(task, "    return n\n")
    assert not passes(task, "    import sys; sys.exit(0)\n")


def test_inspects_samples_are_read_or_named(imported):
    system, user = {"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}
    samples = [
        {"id": 0, "input": "Zero?", "target": 0},
        {"id": "b", "input": [system, user | {"content": [{"type": "text", "text": "Who?"}]}], "target": ["x", "y"]},
        {"input": [user, {"role": "assistant", "content": "So."}, user], "target": "x"},
        {"input": [user | {"content": [{"type": "image", "image": "a.png"}]}], "target": "x"},
        {"input": "Look", "target": "x", "files": {"a": "b"}},
        {"input": "No target"},
        {"input": "Which?", "choices": ["1", "2"], "target": 1},
        {"id": "b", "input": "Again", "target": "x"},
    ]
    tasks, skipped = imported({"set.jsonl": samples})
    assert [(task.id, task.system, task.input, task.targets) for task in tasks] == [
        ("0", None, "Zero?", ("0",)),
        ("b", "Be brief.", "Who?", ("x", "y")),
    ]
    causes = ["one `user` message", "image", "sandbox", "no `target`", "not the letter", "same id"]
    assert all(cause in reason for cause, reason in zip(causes, skipped, strict=True))


def test_other_fields_can_be_named_and_a_sheet_holds_choices_and_metadata(imported):
    sheet = 'Question,answer,choices,metadata\nEven?,"B","one,two,four","{""topic"": ""sums""}"\n'
    fields = ("input=Question", "target=answer", "cluster=metadata.topic")
    (task,), _ = imported({"set.csv": sheet}, *(f"--field={field}" for field in fields), "-o", "out.jsonl")
    assert (task.cluster, "\nB) two\n" in task.input, check_task(task)) == ("sums", True, None)
    assert all(
        passes(task, reply)
        for reply in ("answer: b.", "**ANSWER:** (B)", "ANSWER: B because", "ANSWER: A\nNo.\nANSWER: B) two")
    )
    assert not any(
        passes(task, reply) for reply in ("B", "ANSWER: B, C", "ANSWER: Both", "ANSWER: B or C", "ANSWER: B\nANSWER: C")
    )


def test_several_right_choices_must_all_be_given(imported):
    (task,), _ = imported({"set.jsonl": [{"input": "Even?", "choices": [1, 2, 4], "target": ["B", "C"]}]})
    replies = ("ANSWER: C, B", "ANSWER: B", "ANSWER: A,B,C")
    assert [passes(task, reply) for reply in replies] == [True, False, False]


@pytest.mark.parametrize(
    ("grader", "right", "wrong"),
    [
        ("exact", " 1.5 ", "It is 1.5"),
        ("match", "It is **1.5**.", "1.5 or so"),
        ("includes", "1.5 or so", "125"),
        ("number", "It is 1.50", "11.5"),
    ],
)
def test_the_grader_can_be_chosen(imported, grader, right, wrong):
    (task,), _ = imported({"set.jsonl": [{"input": "How much?", "target": "1.5"}]}, "--grader", grader)
    assert (passes(task, right), passes(task, wrong)) == (True, False)


@pytest.mark.parametrize(
    ("kind", "value", "right", "wrong"),
    [
        ("equals", "Paris", "Paris", "paris"),
        ("equals", {"a": 1}, '{ "a": 1 }', '{"a": true}'),
        ("not-equals", "Paris", "Paris!", "Paris"),
        ("contains", "a.b", "x a.b", "axb"),
        ("icontains", "ÉTÉ", "un été", "ete"),
        ("contains-all", ["a", 2], "2a", "a"),
        ("not-contains-all", ["a", "b"], "a", "b\na"),
        ("icontains-any", 'x, "y, z"', "Y, Z", "y"),
        ("not-contains-any", ["a", "b"], "c", "b"),
        ("starts-with", "Par", "Paris", "In\nParis"),
        ("regex", r"^(?<n>\d+)$", "42", "٤٢"),
        ("not-regex", "^b", "a\nb", "b"),
        ("is-json", None, '"```"', "```json\n{}\n```"),
        ("is-json", "required: [a]", '{"a": 1}', "{}"),
    ],
)
def test_an_assertion_keeps_its_meaning(imported, kind, value, right, wrong):
    (task,), _ = imported(config({"assert": [{"type": kind, "value": value}]}))
    assert (passes(task, right), passes(task, wrong)) == (True, False)
    assert check_task(task) in (None, NO_REFERENCE)


def test_a_configuration_is_filled_in_as_promptfoo_does(imported):
    files = {
        "promptfooconfig.yaml": """
            prompts: [file://prompts.txt, file://chat.json]
            defaultTest:
              vars: {at: 12:30, order: {items: [1, 2.0, true]}}
              assert: [{$ref: '#/assertionTemplates/polite'}]
            assertionTemplates:
              polite: {type: llm-rubric, value: 'Is polite to {{who}}'}
            tests:
              - vars: {who: [no, file://name.txt]}
                assert: [{type: equals, value: yes}, {type: not-contains, value: '!'}]
        """,
        "prompts.txt": "{{ who | upper }} at {{at}}\n---\n{{ order.items }} {{ order | dump }}{% if x %}?{% endif %}",
        "chat.json": '[{"role": "system", "content": "Hi"}, {"role": "user", "content": "{{who}}"}]',
        "name.txt": 'Al "B"\n',
    }
    tasks, skipped = imported(files)
    order = '1,2,true {"items":[1,2,true]}'
    assert [task.input for task in tasks] == ["NO at 12:30", order, "no", 'AL "B" at 12:30', order, 'Al "B"']
    assert {(task.battery, task.cluster, task.targets) for task in tasks} == {("evals", "test-1", ("yes",))}
    assert (tasks[2].system, tasks[2].graders[1].criteria, skipped) == ("Hi", "Is polite to no", [])
    assert check_task(tasks[0]) is None


def test_no_battery_is_written_that_is_too_large_to_read(imported, monkeypatch):
    monkeypatch.setattr("hmas.batteries.importing.sources.LARGEST_TABLE", 100)
    with pytest.raises(InputError, match="over a battery's limit"):
        imported(config(SOUND, SOUND))


def test_a_sheet_of_tests_may_have_titles(imported):
    (task,), _ = imported({"tests.csv": "Greetings,\n,\nName,__expected\nAda,hello"}, "--prompt", "Greet {{Name}}")
    assert (task.input, task.targets) == ("Greet Ada", ("hello",))


def test_a_sheet_of_tests_needs_a_prompt(imported):
    sheet = 'Name,__expected1,__expected2\nAda,Note: hello,\nBo,"contains-all: a,b",not-icontains:C\nCy,similar(0.8):x,'
    with pytest.raises(InputError, match="--prompt"):
        imported({"tests.csv": sheet})
    (first, second), skipped = imported({"tests.csv": sheet}, "--prompt", "Greet {{Name}}")
    assert (first.input, first.targets) == ("Greet Ada", ("Note: hello",))
    assert skipped == ["no grader means the same as `similar`"]
    assert [passes(second, reply) for reply in ("ba", "a", "abc")] == [True, False, False]


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        ({"assert": [*SOUND["assert"], {"type": "javascript", "value": "true"}]}, "`javascript`"),
        ({"assert": [{"type": "contains", "value": "a", "weight": 0}]}, "`weight`"),
        ({"assert": [{"type": "assert-set", "threshold": 0.5, **SOUND}]}, "`threshold`"),
        ({"assert": [{"type": "regex", "value": r"\Aa"}]}, "regular expression"),
        ({"assert": [{"type": "is-json", "value": {"format": "email"}}]}, "`format`"),
        ({"assert": [{"type": "is-json", "value": {"type": "thing"}}]}, "schema is not valid"),
        ({"assert": [{"type": "equals", "value": "{{ env.HOME }}"}]}, "'env' is undefined"),
        ({"assert": [{"type": "equals", "value": "{{ 'a'.upper() }}"}]}, "template"),
        ({"assert": [{"type": "equals", "value": "{{ 'a' * 99999999999 }}"}]}, "template"),
        ({"threshold": 0.5, **SOUND}, "`threshold`"),
        ({"options": {"transform": "output.trim()"}, **SOUND}, "`options.transform`"),
        ({"vars": {"a": "file://make.py"}, **SOUND}, "is code"),
        ({"vars": {"a": "file://cat.png"}, **SOUND}, "not a local file of text"),
        ({"vars": {"a": "file://../private.txt"}, **SOUND}, "outside"),
        ({"vars": {"a": "file://link*"}, **SOUND}, "outside"),
        ({"vars": {"a": "file://\ud800"}, **SOUND}, "outside"),
        ({"assert": [{"type": "contains-all", "value": "a\rb"}]}, "cannot be read with certainty"),
        ({"vars": {"a": "b"}}, "no assertion"),
        ("file://absent.csv", "no file"),
    ],
)
def test_what_would_change_its_meaning_is_skipped_and_named(imported, tmp_path, test, cause):
    (tmp_path / "private.txt").write_text("private")
    (tmp_path / "evals" / "link.txt").symlink_to("../private.txt")
    tasks, (reason,) = imported(config(test, SOUND))
    assert ([task.id for task in tasks], cause in reason) == (["test-2"], True)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.yaml": "prompts: [a\ntests: b"}, "not valid YAML or JSON at line 2"),
        ({"a.yaml": "prompts: &a [*a]"}, "holds itself"),
        ({"a.yaml": "prompts: !!bool maybe"}, "not valid YAML"),
        ({"a.yaml": f"a: &a {'x' * 10_000}\nb: &b [{'*a,' * 100}]\nprompts: [{'*b,' * 100}]"}, "over the limit"),
        ({"a.csv": "Quiz\n\nquestion,answer\na,b"}, "fields are 'question', 'answer'"),
        ({"a.yaml": "name: ci"}, "not a promptfoo configuration"),
        ({"a.csv": "question,answer\na,b"}, "--field input="),
        ({"a.jsonl": '{"input": "a", "target": "b"}\n{"input": '}, "line 2"),
        ({"a.jsonl": [{"input": "a"}]}, "line 1: it has no `target`"),
        (config(SOUND, extensions=["file://hook.js:run"]), "`extensions`"),
    ],
)
def test_a_bad_source_writes_nothing(imported, tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        imported(files)
    assert [file.name for file in (tmp_path / "evals").iterdir()] == list(files)
