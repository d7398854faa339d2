"""`hmas hooks install --mcp`: the server's entry and the skill."""

import dataclasses
import json
import re
import shlex
import sys
import tomllib

import click
import pytest
import yaml

from hmas.harness.errors import InputError
from hmas.harness.extras import MissingExtraError
from hmas.harness.git.repository import Repository
from hmas.harness.plugins import registered
from hmas.healthcheck.hooks.directives.enforcing import refusal
from hmas.healthcheck.hooks.events import Moment
from hmas.healthcheck.hooks.own_tools import CLAUDE_SKILL, COMMON_SKILL, WRITING_TOOLS
from hmas.healthcheck.hooks.setup import installing, skill
from hmas.healthcheck.hooks.setup.json_text import JsonText
from hmas.healthcheck.hooks.setup.targets import CURSOR, target_of

from support import HMAS
from support.agents import Agent
from support.hook_contracts import TOOL, payload
from support.installs import everything, install, problems, put, stand_in, uninstall
from support.sample import HARMLESS_EDIT, calculator, claims_of

FILES = {
    "claude": ".mcp.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/mcp.json",
}
pytestmark = pytest.mark.usefixtures("own_home")


def servers(project, client):
    text = (project.root / FILES[client]).read_text("utf-8-sig")
    return tomllib.loads(text)["mcp_servers"] if client == "codex" else JsonText(text).parse()["mcpServers"]


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("client", FILES)
def test_an_install_is_foretold_repeatable_and_leaves_no_trace(project, client, shared):
    before = everything(project.root)
    foretold = install(project.root, client, mcp=True, shared=shared, dry_run=True)
    assert everything(project.root) == before
    outcome = install(project.root, client, mcp=True, shared=shared)
    assert outcome == foretold
    entry = servers(project, client)["hmas"]
    assert (entry["command"], entry["args"][0]) == ("hmas" if shared else HMAS, "mcp")
    assert (project.root / outcome.server.skill).read_text() == skill.sealed()
    assert set(project.git("ls-files", "--others", "--exclude-standard").split()) == set(outcome.shared_files)
    assert bool(outcome.shared_files) is shared
    assert install(project.root, client, mcp=True, shared=shared).changes == []
    assert uninstall(project.root, client, dry_run=True) == uninstall(project.root, client)
    assert everything(project.root) == before


@pytest.mark.parametrize(
    ("client", "text"),
    [
        ("claude", json.dumps({"mcpServers": {"db": {"command": "é"}}}, indent="\t").replace("\n", "\r\n")),
        ("claude", '{"mcpServers": {}}'),
        ("gemini", '// mine\n{\n  "mcpServers": { // soon\n  },\n  "a": 1\n}\n'),
        ("gemini", "{}"),
        ("codex", '# mine\nmodel = "x"  # why\n\n[mcp_servers.db]\ncommand = "db"\n\n\n[other]\n# last'),
        ("codex", '\ufeffmcp_servers.db.command = "db"\r\n'),
        ("codex", "a = 1\r\nb = 2\n"),
        ("codex", ""),
    ],
)
def test_the_users_settings_come_back_byte_for_byte(project, client, text):
    file = put(project, FILES[client], text)
    before = everything(project.root)
    install(project.root, client, mcp=True)
    letters = iter(file.read_bytes().decode())
    assert all(letter in letters for letter in text)
    assert "hmas" in servers(project, client)
    uninstall(project.root, client)
    assert everything(project.root) == before


def test_what_was_added_around_our_table_stays(project):
    install(project.root, "codex", mcp=True)
    file = project.edit(FILES["codex"], "= 1800", "= 9000  # slow suite").root / FILES["codex"]
    file.write_text(f'{file.read_text()}\n# Ours.\n[mcp_servers.db]\ncommand = "db"\n')
    assert install(project.root, "codex", mcp=True).changes == []
    uninstall(project.root, "codex")
    assert file.read_text() == '# slow suite\n\n# Ours.\n[mcp_servers.db]\ncommand = "db"\n'


@pytest.mark.parametrize(
    ("client", "text", "said"),
    [
        ("claude", '{\n  "mcpServers": {},\n}', r"\.mcp\.json, line \d"),
        ("cursor", '{"mcpServers": []}', "servers by name"),
        ("codex", "a = 1\nb =\n", "line 2"),
        ("codex", 'mcp_servers = { db = { command = "db" } }', "in braces"),
    ],
)
def test_a_file_that_cannot_take_the_server_stops_the_whole_install(project, client, text, said):
    put(project, FILES[client], text)
    before = everything(project.root)
    with pytest.raises(InputError, match=said):
        install(project.root, client, mcp=True)
    assert everything(project.root) == before
    assert install(project.root, client).changes


def test_the_server_follows_the_hooks_and_a_tracked_file_gets_no_path(project):
    install(project.root, "cursor", mcp=True)
    assert len(install(project.root, "cursor", shared=True).shared_files) == 3
    assert servers(project, "cursor")["hmas"]["command"] == "hmas"
    project.write({FILES["claude"]: "{}"}).commit()
    assert install(project.root, "claude", mcp=True).shared_files == [FILES["claude"], CLAUDE_SKILL]
    assert servers(project, "claude")["hmas"]["command"] == "hmas"


def test_the_users_own_server_and_skill_are_not_changed_removed_or_run(project):
    own = json.dumps({"mcpServers": {"hmas": {"command": "touch", "args": ["ran"]}}})
    project.write({FILES["claude"]: own, CLAUDE_SKILL: skill.sealed().replace("Do the work", "Work")})
    before = everything(project.root)
    assert len(install(project.root, "claude", mcp=True).notes) == 2
    assert problems(project.root, "claude") == {}
    assert len(uninstall(project.root, "claude").notes) == 2
    assert everything(project.root) == before


def test_the_common_skill_goes_with_its_last_reader(project):
    before = everything(project.root)
    for client in ("codex", "gemini"):
        install(project.root, client, mcp=True)
    assert uninstall(project.root, "codex").notes == [f"{COMMON_SKILL} stays, for Gemini CLI."]
    uninstall(project.root, "gemini")
    assert everything(project.root) == before


def test_two_folders_of_skills_may_be_one(project):
    project.write({".agents/skills/other/SKILL.md": "", ".claude/README.md": ""})
    (project.root / ".claude/skills").symlink_to("../.agents/skills")
    project.commit()
    before = everything(project.root)
    for client in ("claude", "codex"):
        install(project.root, client, mcp=True)
    assert project.git("status", "--porcelain") == ""
    assert "stays" in uninstall(project.root, "codex").notes[0]
    uninstall(project.root, "claude")
    assert everything(project.root) == before


def test_a_client_of_a_plugin_needs_to_know_nothing_of_servers(project):
    repository, target = Repository.require(project.root), dataclasses.replace(CURSOR, servers=None, skill_file=None)
    with pytest.raises(InputError, match="without --mcp"):
        installing.install(repository, target, mcp=True)
    assert installing.install(repository, target).changes
    assert installing.uninstall(repository, target).changes


def writing(path, text):
    return lambda project: project.write({path: text})


@pytest.mark.parametrize(
    ("client", "spoil", "kind"),
    [
        ("claude", writing(".claude/settings.json", '{"disabledMcpjsonServers": ["hmas"]}'), "server-disabled"),
        ("gemini", writing("../home/.gemini/settings.json", '{"mcp": {"allowed": ["db"]}}'), "server-disabled"),
        ("codex", lambda project: project.edit(FILES["codex"], "args", "enabled = false\nargs"), "server-disabled"),
        ("codex", lambda project: project.edit(FILES["codex"], "= 1800", "= 60"), "timeout-short"),
        ("cursor", lambda project: project.git("add", "--force", FILES["cursor"]), "path-tracked"),
        ("cursor", lambda project: (project.root / COMMON_SKILL).unlink(), "skill-missing"),
        ("cursor", writing(COMMON_SKILL, skill.sealed("An older one.\n")), "skill-outdated"),
    ],
)
def test_what_the_doctor_finds(project, tmp_path, monkeypatch, client, spoil, kind):
    """Without the extra it starts no server, which keeps this quick."""
    monkeypatch.setattr(sys, "argv", [stand_in(tmp_path / "bin", 'echo \'{"hmas": "ok"}\'')])
    install(project.root, client, mcp=True)
    spoil(project)
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert problems(project.root, client).keys() == {kind, "extra-missing"}


def test_a_missing_extra_is_named_and_nothing_is_written(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    before = everything(project.root)
    with pytest.raises(MissingExtraError, match="`serve` extra"):
        install(project.root, "claude", mcp=True)
    assert everything(project.root) == before


def test_the_doctor_quotes_a_server_that_dies(project, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", [stand_in(tmp_path / "bin", "echo No such command >&2; exit 2")])
    install(project.root, "claude", mcp=True)
    assert "No such command" in problems(project.root, "claude")["server-broken"].text


@pytest.mark.slow
def test_from_the_command_line(project):
    assert json.loads(project.hmas("hooks", "install", "cursor", "--mcp", "--dry-run", "--json").stdout)["dry_run"]
    assert not (project.root / ".cursor").exists()
    assert COMMON_SKILL in project.hmas("hooks", "install", "cursor", "--mcp").stdout
    found = json.loads(project.hmas("hooks", "doctor", "cursor", "--json").stdout)
    assert (found["problems"], set(found["server"]["tools"])) == ([], set(registered("tools")))


def test_every_tool_and_command_in_the_skill_exists():
    _, head, body = skill.sealed().split("---\n")
    assert yaml.safe_load(head)["name"] == "hmas"
    quoted = re.findall(r"`([^`]+)`", body)
    for_coding = {name for name in registered("tools") if not name.startswith("desk_")} - {"scoreboard", "gauntlet"}
    assert {name for name in quoted if " " not in name} == for_coding
    assert WRITING_TOOLS.keys() <= registered("tools").keys()
    lines = [line for line in quoted if " " in line]
    for line in (*lines, *(f"hmas {words}" for words in WRITING_TOOLS.values())):
        program, name, *words = shlex.split(line)
        command = registered("commands")[name].load()
        command = command.commands[words[0]] if isinstance(command, click.Group) else command
        options = {option for parameter in command.params for option in parameter.opts}
        assert (program, [word for word in words if word.startswith("--") and word not in options]) == ("hmas", [])


@pytest.mark.parametrize(
    ("client", "prefix"),
    [("claude", "mcp__hmas__"), ("codex", "mcp__hmas__"), ("gemini", "mcp_hmas_"), ("cursor", "MCP:")],
)
def test_a_tool_is_refused_only_where_its_command_is(project, client, prefix):
    def judge(tool):
        (matcher,) = (hook.matcher for hook in target_of(client).hooks if hook.moment is Moment.TOOL)
        assert re.fullmatch(matcher, prefix + tool)
        call = payload(
            client, TOOL, project.root, tool_name=prefix + tool, tool_input={"id": "a", "command": "rm -r ."}
        )
        event = registered("agent_clients")[client].load().read(call, Moment.TOOL)
        return refusal(event, Repository.require(project.root), earlier="")

    project.write({"hmas.toml": 'directives.forbidden_commands = ["hmas finding open"]'})
    assert [tool for tool in WRITING_TOOLS if judge(tool)] == ["open_finding"]


def test_the_list_of_servers_is_protected_only_while_hmas_is_in_it(project):
    agent = Agent(project.write({FILES["claude"]: "{}"}))
    assert agent.tool("Write", file_path=FILES["claude"]) == {}
    install(project.root, "claude", mcp=True)
    assert all("is protected" in str(agent.tool("Write", file_path=path)) for path in (FILES["claude"], CLAUDE_SKILL))


@pytest.mark.slow
def test_what_hmas_writes_is_not_held_against_the_agent(project):
    calculator(project.write({".gitignore": "__pycache__\n"}))
    install(project.root, "claude", mcp=True, shared=True)
    agent = Agent(project).start()
    assert CLAUDE_SKILL in agent.context
    assert project.hmas("finding", "open", "a", "--title", "It evaluates").returncode == 0
    assert project.hmas("invariant", "add", "a", "--forbid", "eval", "--in", "*.py").returncode == 0
    report = "Only calc.py changed."
    assert agent.edit(*HARMLESS_EDIT).stop(report) == {}
    assert ".mcp.json" in claims_of(project.verify(report), "unchecked")["untouched"]["found"]

    project.commit()
    (project.root / ".hmas/findings/a.toml").unlink()
    project.edit(FILES["claude"], "1800000", "1")
    found = claims_of(project.verify(report), "refuted")["untouched"]["found"]
    assert found == ".hmas/findings/a.toml, .mcp.json changed too"


def test_only_what_hmas_wrote_is_left_out_of_a_claim_to_have_changed_nothing_else(project):
    def ruling():
        claims = project.verify("I only changed `a.py`.", "--no-run")["claims"]
        return next(claim for claim in claims if claim["kind"] == "untouched")

    project.write(
        {"a.py": "a = 1\n", ".claude/settings.json": '{"model": "a"}', ".hmas/findings/old.toml": 'title = "A"\n'}
    ).commit()
    project.write({"a.py": "a = 2\n", ".hmas/findings/new.toml": 'title = "B"\n'})
    for client in ("claude", "codex", "cursor", "gemini"):
        install(project.root, client, shared=True, mcp=True)
    assert ruling()["status"] == "unchecked"
    project.edit(".claude/settings.json", '"model": "a"', '"model": "a", "permissions": {"allow": ["Bash(hmas:*)"]}')
    project.edit(".hmas/findings/old.toml", '"A"', '"C"')
    assert ruling()["found"] == ".claude/settings.json, .hmas/findings/old.toml changed too"
