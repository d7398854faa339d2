"""Tables of results, and how files and names are matched."""

import json
import re
from pathlib import Path

import pytest

from hmas.crucible.results.reading import read_results
from hmas.harness.errors import InputError

HEADER = "task,model,passed\n"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(files, *paths):
        for name, text in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text)
        return read_results([Path(name) for name in paths or files])

    return read


def scores(found, name):
    model = found.model_named(name)
    return [(result.task, result.score) for result in found.results if result.model == model]


@pytest.mark.parametrize(
    ("words", "score", "outcome"),
    [
        (["1", "1.0", "1,00", " TRUE ", "Pass", "yes", "100%"], 1, "passed"),
        (["0", "0.0", "false", "FAIL", "no"], 0, "failed"),
        (["0.25", "0,25", ".25", "25 %", "2.5e-1"], 0.25, "failed"),
        (["", " ", "NA", "#N/A", "nan", "error"], None, "missing"),
        (["timeout", "timed out"], 0, "timed_out"),
    ],
)
def test_ways_to_write_a_score(read, words, score, outcome):
    found = read({"r.csv": HEADER + "".join(f't,m,"{word}"\n' for word in words)})
    assert [(result.score, result.outcome) for result in found.results] == [(score, outcome)] * len(words)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        *(("passed", value) for value in ("maybe", "2", "-1", "85", "inf", "1_0", "150%", [1])),
        ("task", " "),
        ("model", None),
        ("cost", "-3"),
        ("seconds", "1,234"),
        ("hard_fail", 0.5),
    ],
)
def test_an_unreadable_value_is_never_a_zero(read, column, value):
    with pytest.raises(InputError, match=f"r.jsonl, line 1: `{column}` is "):
        read({"r.jsonl": json.dumps({"task": "t", "model": "m", "passed": 1, column: value})})


def test_optional_columns_and_json_values(read):
    table = "Task;Model;Passed;Cluster;Cost;Seconds;Hard_fail\n1; m ;1;web;$0,5;2,5 s;no\n2;m;1;;;;yes\n3;m;;;;;\n"
    rows = [
        {"task": 1, "model": "m", "passed": True, "cluster": "web", "cost": 0.5, "seconds": 2.5},
        {"task": 2, "model": "m", "passed": 1, "hard_fail": True},
        {"task": 3, "model": "m", "passed": None},
    ]
    results = read({"r.csv": table}).results
    assert results == read({"r.txt": "\n".join(map(json.dumps, rows))}).results
    assert [(each.score, each.outcome, each.cluster, each.cost, each.seconds) for each in results] == [
        (1, "passed", "web", 0.5, 2.5),
        (0, "hard_fail", None, None, None),
        (None, "missing", None, None, None),
    ]


def test_a_model_may_be_named_loosely_but_not_ambiguously(read):
    models = ["openai/GPT-4o", "openai:chat:mini", "a/llama", "b/llama", "qwen", "x/qwen"]
    found = read({"r.csv": HEADER + "".join(f"t,{model},1\n" for model in models), "one.csv": HEADER + "t,z,1\n"})
    names = ["gpt-4o", "mini", "A/Llama", "qwen", "one", "one.csv", str(Path("one.csv").absolute())]
    assert [*map(found.model_named, names)] == ["openai/GPT-4o", "openai:chat:mini", "a/llama", "qwen", "z", "z", "z"]
    for name, message in {
        "llama": "any of 'a/llama', 'b/llama'",
        "r.csv": "any of",
        "4o": "'qwen'",
        "": "no model",
    }.items():
        with pytest.raises(InputError, match=message):
            found.model_named(name)


def test_names_that_nearly_match_are_noted(read):
    found = read({"r.csv": HEADER + "caf\xe9,qwen,1\ncafe\u0301,Qwen,0\n"})
    assert {result.task for result in found.results} == {"caf\xe9"}
    assert found.notes == ["r.csv: 'qwen' and 'Qwen' count as two models. If they are one, spell them alike."]


def test_two_runs_of_a_model_are_named_by_their_files(read):
    found = read({"before.csv": HEADER + "t,m,0\n", "after.csv": HEADER + "t,m,1\n"})
    assert (scores(found, "before.csv"), scores(found, "after")) == ([("t", 0)], [("t", 1)])
    with pytest.raises(InputError, match=re.escape("'m (after.csv)', 'm (before.csv)'")):
        found.model_named("m")


def test_a_run_in_several_files_is_named_by_its_folder(read):
    files = {
        f"{run}/{task}.csv": f"{HEADER}{task},m,{score}\n" for score, run in enumerate(["old", "new"]) for task in "ab"
    }
    assert scores(read(files, "old"), "m") == [("a", 0), ("b", 0)]
    assert scores(read(files, "."), "new/") == [("a", 1), ("b", 1)]


def test_tables_of_several_models_are_repeats_of_each_other(read):
    found = read({"1.csv": HEADER + "t,a,1\nt,b,0\n", "2.csv": HEADER + "t,a,0\nt,b,0\n"})
    assert scores(found, "a") == [("t", 1), ("t", 0)]
    assert "count as repeats" in found.notes[0]


def test_a_copy_counts_once(read):
    files = {"r.csv": HEADER + "t,a,1\nt,b,0\nt,b,0\n", "sorted.csv": HEADER + "t,b,0\nt,b,0\nt,a,true\n"}
    found = read(files, "r.csv", "r.csv", ".")
    assert len(found.results) == 3
    assert found.notes == ["sorted.csv is the same run as r.csv, and is left out."]


def test_a_folder_may_hold_other_files(read):
    files = {
        "r.csv": HEADER + "t,a,1\n",
        "notes.md": "",
        "logs.json": "{}",
        "config.json": '{"a": 1}',
        ".old/r.csv": "",
    }
    assert read(files, ".").notes == ["Left out, as holding no results for single tasks: config.json."]


@pytest.mark.parametrize(
    ("files", "path", "message"),
    [
        ({}, "absent.csv", "cannot read"),
        ({}, ".", "there are no results"),
        ({"r.csv": HEADER}, "r.csv", "there are no results"),
        ({"r.csv": "task,a,b\n1,0,1\n"}, "r.csv", "no column 'model', 'passed'"),
        ({"r.json": '{"scores": {}}'}, "r.json", "it has 'scores'.*Inspect, promptfoo or lm-eval"),
    ],
)
def test_what_holds_no_results_is_refused(read, files, path, message):
    with pytest.raises(InputError, match=message):
        read(files, path)


@pytest.mark.parametrize("written", ["1,200.5", "1.200,5", "1 200,5", "1200,5"])
def test_thousands_may_be_marked_beside_a_decimal_mark(read, written):
    assert read({"a.csv": f"task;model;passed;seconds\nt;m;1;{written}\n"}).results[0].seconds == 1200.5


def test_what_could_not_be_held_or_added_up_is_refused(read, monkeypatch):
    with pytest.raises(InputError, match="`cost` is '1e308'"):
        read({"a.csv": "task,model,passed,cost\nt,m,1,1e308\n"})
    monkeypatch.setattr("hmas.crucible.results.table.MOST_ROWS", 2)
    with pytest.raises(InputError, match="over the limit of 2 rows"):
        read({"a.csv": HEADER + "t,m,1\n" * 3})
