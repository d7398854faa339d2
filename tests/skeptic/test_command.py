import json

import pytest

from hmas.harness.errors import InputError
from hmas.harness.skeptic.pairs import read_pairs

from support.models import ChatServer, configure

STORY = "The bridge over the river was opened in May 1931. It is made of steel, and carries two railway tracks."
CLAIMS = {
    "The bridge is made of steel.": True,
    "The bridge is made of wood.": False,
    "The bridge opened in 1913.": False,
    "The river bridge opened in May 1931, and a ferry was sunk beside it by pirates.": False,
}


def judged(project, *options):
    lines = [{"id": claim, "document": STORY, "claim": claim} for claim in CLAIMS] + [
        {"document": "", "claim": "Done."}
    ]
    done = project.hmas("skeptic", "-", "--json", *options, stdin="\n".join(map(json.dumps, lines)))
    return done.returncode, json.loads(done.stdout)["results"]


def test_a_yes_no_model_is_asked_about_each_part_and_code_has_the_last_word_on_numbers(project):
    def answer(request):
        return "No" if any(word in request["messages"][0]["content"] for word in ("wood", "ferry")) else "Yes"

    with ChatServer(answer) as server, ChatServer((400, {}, {})) as broken:
        agents = {"broken": broken.agent(), "a": server.agent()}
        status, results = judged(configure(project, agents=agents, seats={"skeptic": ["broken", "a"]}), "--strict")
    assert (status, len(server.requests)) == (1, 5)
    assert {result["id"]: result["p"] >= 0.5 for result in results} == CLAIMS | {None: False}
    assert [result["reason"] for result in results[2::2]] == [
        "the evidence does not bear out '1913'",
        "there is no evidence to read",
    ]
    assert results[3]["part"] == "a ferry was sunk beside it by pirates."


def test_a_model_that_does_not_answer_is_undecided(project):
    configure(project, agents={"a": {"kind": "command", "command": "echo Perhaps"}}, seats={"skeptic": "a"})
    done = project.hmas("skeptic", "-", stdin=json.dumps({"document": STORY, "claim": "It is old."}))
    assert (done.returncode, done.stdout, "not yes or no" in done.stderr) == (3, "", True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "it has no pairs"),
        (
            '{"document": "a", "claim": "b"}\n\n{"doc": "a", "claim": "b"}',
            r"line 3: it has no `document` \(it has: doc,",
        ),
        ('{"document": "a", "claim": null}', "line 1: `claim` must be a string"),
        ('{"document": "a", "claim": " "}', "`claim` is empty"),
        ('[{"document": "a", "claim": "b"}]', "not an object"),
        ('{"document": "a",', "line 1: not JSON"),
    ],
)
def test_bad_lines_are_named(tmp_path, text, message):
    (tmp_path / "pairs.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        read_pairs(tmp_path / "pairs.jsonl")


def test_files_as_other_tools_save_them(tmp_path):
    (tmp_path / "pairs.jsonl").write_text('{"document": "a\u2028b\\ud800", "claim": "c"}\r\n\r\n' * 2, "utf-16")
    assert [(line.number, line.document) for line in read_pairs(tmp_path / "pairs.jsonl")] == [
        (1, "a\u2028b?"),
        (3, "a\u2028b?"),
    ]


@pytest.mark.models
def test_it_works_with_no_configuration(project):
    status, results = judged(project)
    assert (status, {result["id"]: result["p"] >= 0.5 for result in results}) == (0, CLAIMS | {None: False})


def test_a_person_sees_each_claim_and_why_it_is_doubted(project):
    configure(project, agents={"a": {"kind": "command", "command": "echo Yes"}}, seats={"skeptic": "a"})
    lines = ({"document": "12 passed in 3.1s", "claim": f"{count} passed."} for count in (12, 21))
    printed = project.hmas("skeptic", "-", stdin="\n".join(map(json.dumps, lines))).stdout
    assert ("does not bear out '21'" in printed, printed.splitlines()[-1]) == (True, "2 claims: 1 doubted, 1 supported")
