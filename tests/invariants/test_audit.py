import json
import subprocess

import pytest
from click.testing import CliRunner

from hmas.harness.git.repository import Repository
from hmas.invariants.cli.audit import audit as audit_command
from hmas.invariants.cli.finding import finding as finding_command
from hmas.invariants.overview import overview

from support.models import ChatServer, completion, configure

CLIENT = '''
"""By Ada Lovelace."""
import requests

RETRIES = 3


def fetch(url):
    return requests.get(url)


def both(a, b):
    return requests.get(a), requests.get(b)


@route("/")
def index():
    return fetch("home")


class Handler(Base):
    def do_post(self):
        pass
'''
FILES = {
    "src/client.py": CLIENT,
    "src/jobs/sync.py": "import requests\nrequests.get(URL)  # it's $(touch pwned)",
    "src/empty/__init__.py": "",
    "test_client.py": "def test_nothing():\n    pass\n",
    "README.rst": "A client\n",
}
GET = "return requests.get(url)"


def said(title, kind, quote=GET, file="src/client.py", **evidence):
    return {"title": title, "file": file, "quote": quote, "evidence": {"kind": kind, **evidence}}


def reply(*observations):
    return json.dumps({"observations": observations})


NO_TIMEOUT = said("No request has a time-out", "no_text", text="timeout", glob="src/")
CALLS = said("{n} bare requests in 2 files", "count", text="requests.get(", glob="**/*.py")


@pytest.fixture
def project(project, monkeypatch):
    project.write(FILES).commit()
    monkeypatch.chdir(project.root)
    return project


def run(command, *arguments):
    return CliRunner().invoke(command, arguments, catch_exceptions=False)


def audit(project, answer, *arguments):
    """The JSON, with the exit status and the prompts."""
    with ChatServer(answer) as server:
        configure(project, agents={"a": server.agent()}, seats={"judge": ["a"]})
        return report(*arguments) | {"prompts": server.prompts}


def report(*arguments):
    done = run(audit_command, *arguments, "--json")
    return json.loads(done.stdout) | {"exit": done.exit_code}


def statuses():
    listed = json.loads(run(finding_command, "list", "--json").stdout)["findings"]
    return {each["id"]: each["status"] for each in listed}


def test_code_computes_each_number_and_git_shows_the_same(project):
    project.write({"src/new.py": "x = 1\n"})
    odd = "it's $(touch pwned)"
    holding = [
        CALLS,
        said("{n} modules", "files", glob="src/**/*.py"),
        said("One file has {n} lines", "lines", "requests.get(URL)", "src/jobs/sync.py", glob="src/jobs"),
        NO_TIMEOUT | {"title": "No time-out, so one slow host outlasts `RETRIES = 3`", "quote": "RETRIES  =\n3"},
        said("There is no CI", "no_file", glob=".github/workflows/*.yml"),
        said("`both` is never called", "unused", "def both(a, b):", text="both"),
        said("{n} odd comment", "count", odd, "src/jobs/sync.py", text=odd, glob="*"),
    ]
    result = audit(project, f"Here it is:\n```json\n{reply(*holding)}\n```")
    assert (result["exit"], result["rejected"]) == (0, [])
    drafts = result["findings"]
    assert [each["number"] for each in drafts] == [4, 4, 2, 0, 0, 0, 1]
    assert [each["line"] for each in drafts] == [8, 8, 2, 4, 8, 11, 2]
    assert drafts[0]["title"] == "4 bare requests in 2 files"
    shown = [subprocess.run(each["command"], shell=True, cwd="src", capture_output=True, text=True) for each in drafts]
    assert [(len(each.stdout.splitlines()), each.stderr) for each in shown] == [(n, "") for n in (3, 4, 1, 0, 0, 1, 1)]
    assert shown[2].stdout.endswith("sync.py:2\n")
    assert not list(project.root.rglob("pwned"))


def test_what_does_not_hold_is_dropped_with_its_reason(project):
    def absent(text, glob):
        return said("Missing", "no_text", text=text, glob=glob)

    cases = [
        ("no evidence", {"title": "The design is poor"}),
        ("no known kind", said("Runs", "shell", text="touch pwned")),
        ("gives no glob", said("Missing", "no_text", text="x", glob=["*.py"])),
        ("quote is not in", NO_TIMEOUT | {"quote": "return requests.post(url)"}),
        ("too short", NO_TIMEOUT | {"quote": "url"}),
        ("was shown", NO_TIMEOUT | {"file": "../project/src/client.py"}),
        ("confirm the 3", CALLS | {"title": "3 bare requests"}),
        ("confirm the Three", CALLS | {"title": "Three bare requests"}),
        ("confirm the one", CALLS | {"title": "Only one request"}),
        ("confirm the 4", CALLS | {"title": "Requests in {n} files"}),
        ("confirm the 4%", CALLS | {"title": "4% of requests"}),
        ("confirm the 12", NO_TIMEOUT | {"title": "12 requests have no time-out"}),
        ("does not state", CALLS | {"title": "SQL injection everywhere"}),
        ("not one of the occurrences", CALLS | {"quote": "RETRIES = 3"}),
        ("number in its evidence", said("{n} calls", "count", text="requests.get(", glob="*.py", count=3)),
        ("does not occur", said("{n} calls", "count", text="requests.*", glob="*.py")),
        ("is there, at src/jobs/sync.py:2", absent("TOUCH", "src")),
        ("nothing could be there", absent("timeout", "lib/*.py")),
        ("nothing could be there", absent("timeout", "src/empty/")),
        ("regular expression", absent("timeout|requests", "*.py")),
        ("from the repository's root", absent("timeout", "../*")),
        ("from the repository's root", said("Missing", "no_file", glob="/nowhere/file")),
        ("not a plain one", said("Missing", "no_file", glob="*.{py,js}")),
        ("not a plain one", absent("timeout", "*a" * 30)),
        ("does match README.rst", said("No README", "no_file", glob="readme*")),
        ("there is README.rst", said("No README", "no_file", glob="README.md")),
        ("there is test_client.py", said("No tests", "no_file", glob="tests/")),
        ("there is test_client.py", said("No tests", "no_file", glob="checks/test_client.py")),
        ("named again", said("Dead", "unused", "def fetch(url):", text="fetch")),
        ("not a definition", said("Dead", "unused", "class Handler(Base):", text="Base")),
        ("without being named", said("Dead", "unused", "def index():", text="index")),
        ("without being named", said("Dead", "unused", "def do_post(self):", text="do_post")),
    ]
    result = audit(project, reply(*(each for _, each in cases)))
    assert (result["exit"], result["findings"]) == (0, [])
    pairs = zip(cases, result["rejected"], strict=True)
    assert [(words, each["reason"]) for (words, _), each in pairs if words not in each["reason"]] == []
    assert not (project.root / ".hmas").exists()


def test_a_draft_counts_only_once_accepted_and_never_comes_twice(project):
    assert audit(project, reply(CALLS), "--dry-run")["findings"][0]["file"] is None
    assert statuses() == {}
    calls, timeout = (each["id"] for each in audit(project, reply(CALLS, NO_TIMEOUT, CALLS))["findings"])
    assert statuses() == {calls: "draft", timeout: "draft"}
    assert overview(Repository.require(project.root))["findings"] == []

    assert project.hmas("finding", "accept", calls, "unknown").returncode == 2
    assert run(finding_command, "accept", calls).exit_code == 0
    assert statuses() == {calls: "open", timeout: "draft"}
    assert [each["id"] for each in overview(Repository.require(project.root))["findings"]] == [calls]

    closed = project.root / f".hmas/findings/{timeout}.toml"
    closed.write_text(text := closed.read_text().replace("draft = true\n", "") + '[closed]\ninvariant = "x"\n')
    project.edit("src/client.py", "RETRIES", "requests.get(0)\nRETRIES")
    again = audit(project, reply(CALLS, said("In other words", "no_text", text="Timeout", glob="*.py")))
    assert (again["findings"], [each["id"] for each in again["known"]]) == ([], [calls, timeout])
    assert closed.read_text() == text


def test_the_auditor_sees_no_secret_author_link_or_ignored_file(project, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/sync.py").write_text("beyond the root")
    hidden = {"src/.env": "HOST=inner", "src/tls.pem": "inner", "src/out.log": "inner", ".gitignore": "*.log"}
    project.write(hidden | {"src/keys.py": f'KEY = "ghp_{"a1" * 15}"'})
    (project.root / "src/link.py").symlink_to(tmp_path / "outside/sync.py")
    project.commit("More\n\nCo-authored-by: Ada Lovelace <ada@example.com>")
    blinded = said("No licence, though ANON1 signs it", "no_file", '"""By ANON1."""', glob="LICENSE")
    with ChatServer(reply(blinded)) as server:
        configure(project, agents={"a": server.agent()})
        (project.root / "src/jobs").rename(tmp_path / "jobs")
        (project.root / "src/jobs").symlink_to(tmp_path / "outside")
        result = report("src", "--agent", "a")
    (prompt,) = server.prompts
    assert [word for word in ("inner", "ghp_", "beyond", "Lovelace", "test_nothing") if word in prompt] == []
    assert "test_client.py" in prompt
    assert result["findings"][0]["quote"] == '"""By Ada Lovelace."""'
    unread = {each["path"] for each in result["unread"]}
    assert unread >= {"src/.env", "src/tls.pem", "src/link.py"}


def test_large_files_are_cut_into_batches_up_to_the_limit(project):
    lines = [f"value_{number} = 0" for number in range(300)]
    project.write({"src/big.py": "\n".join(lines), "src/wide.py": "x" * 2100, "src/notes.md": "word\n" * 1000})
    result = audit(project, reply(), "src", "--batch-size", "2KB", "--max-size", "8KB")
    assert (result["exit"], result["complete"], len(result["prompts"])) == (0, True, 3)
    assert [line for prompt in result["prompts"] for line in prompt.splitlines() if "value_" in line] == lines
    assert {each["path"]: each["reason"] for each in result["unread"]} == {
        "src/notes.md": "over --max-size",
        "src/wide.py": "a line is too long for --batch-size",
    }


@pytest.mark.parametrize(
    "answer",
    [
        "The code looks fine.",
        '{"observations": null}',
        '{"observations": ["fine"]}',
        reply() + reply(CALLS),
        completion(reply(), finish="length"),
        lambda request: request["messages"][0]["content"],
    ],
    ids=["prose", "null", "strings", "two", "cut off", "echo"],
)
def test_no_valid_reply_is_undecided(project, answer):
    result = audit(project, answer)
    assert (result["exit"], result["complete"], result["read"]) == (3, False, [])


def test_an_invalid_reply_goes_up_and_a_spent_budget_keeps_what_was_found(project):
    project.write({"src/tail.py": "value = 0\n" * 300})
    with ChatServer("Looks good!") as cheap, ChatServer(completion(reply(NO_TIMEOUT), usage=(4000, 5))) as dear:
        agents = {"dear": dear.agent(tier=2, price_in=100, price_out=0), "cheap": cheap.agent()}
        configure(project, agents=agents, seats={"auditor": list(agents), "judge": ["cheap"]}, budget={"run": 0.5})
        result = report("src", "--batch-size", "1KB")
    assert (result["exit"], result["cost"], result["auditors"]) == (3, 0.4, ["dear"])
    assert (len(cheap.requests), len(dear.requests)) == (3, 1)
    assert list(statuses().values()) == ["draft"]
    assert result["unread"] == [{"path": "src/tail.py", "reason": "no valid reply"}]
    assert any("budget" in note for note in result["notes"])


def test_a_model_that_wrote_the_code_does_not_audit_it(project):
    project.write({"src/more.py": "x = 1\n"}).commit("More\n\nCo-authored-by: aider (gpt-4o) <aider@aider.chat>")
    with ChatServer(reply()) as server:
        agents = {"writer": server.agent(model="gpt-4o"), "other": server.agent(model="qwen3")}
        configure(project, agents=agents, seats={"judge": list(agents)})
        result = report("src")
        assert (result["auditors"], "writer does not audit" in result["notes"][0]) == (["other"], True)
        assert report("src/jobs")["auditors"] == ["writer"]
        done = project.hmas("audit", "--agent", "writer")
    assert (done.returncode, "--agent" in done.stderr, len(server.requests)) == (3, True, 2)


def test_the_printout_of_a_command_auditor_is_inert(project, tmp_path):
    (tmp_path / "reply").write_text(reply(NO_TIMEOUT | {"title": "No \x1b]0;time-out\x07"}, {"title": "\x1b[2JBad"}))
    configure(project, agents={"a": {"kind": "command", "command": f"cat {tmp_path}/reply"}})
    printed = run(audit_command, "--agent", "a").stdout
    assert "1 new draft, 0 known, 1 rejected" in printed
    assert all(line.isprintable() for line in printed.splitlines())


@pytest.mark.parametrize(("path", "words"), [("..", "outside"), (".git", "nothing to audit"), ("src", "Nobody holds")])
def test_bad_input_is_refused(project, path, words):
    done = project.hmas("audit", path)
    assert (done.returncode, words in done.stderr) == (2, True)
