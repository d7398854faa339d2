import json
import re
import subprocess
import sys
from dataclasses import fields, is_dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import get_args

import click
import pytest

import hmas.batteries
import hmas.crucible
import hmas.harness
import hmas.invariants
from hmas.batteries.definition import KEYS
from hmas.harness.claims.typed import claims_schema, read_claims_file
from hmas.harness.cli.main import hmas as root
from hmas.harness.config import parse_config
from hmas.harness.plugins import KINDS, registered
from hmas.harness.store.store import Store

from support.rules import add, branch, loosened, statuses
from support.sample import claims_of

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text()


def commands(group=None):
    for command in group.commands.values() if group else map(partial(root.get_command, None), root.list_commands(None)):
        yield command
        if isinstance(command, click.Group):
            yield from commands(command)


@pytest.mark.parametrize("command", list(commands()), ids=lambda command: command.name)
def test_every_command_has_help_an_example_and_json(command):
    assert command.help
    assert "Example" in command.epilog
    has_no_report = isinstance(command, click.Group) or command.name in {"wrap", "start", "stop", "pre-tool"}
    assert has_no_report or any("--json" in option.opts for option in command.params)


def test_every_option_kind_gate_hook_and_export_is_documented():
    options = [
        option.opts[0] for option in registered("commands")["verify"].load().params if option.opts[0] != "report"
    ]
    assert all(option in page("verify.md") + page("configuration.md") for option in options)
    for name, gate in registered("gates").items():
        assert f"`{name}`" in page({"strategy": "gauntlet.md", "proposal": "hermes.md"}.get(gate.subject, "verify.md"))
    assert all(f"`register_{kind}`" in page("plugins.md") for kind in KINDS)
    assert all(f"`{name}`" in page("plugins.md") for name in hmas.harness.__all__)
    for name in registered("claim_kinds"):
        keys = claims_schema()["$defs"][name]["properties"].keys() - {"kind"}
        assert all(f"`{word}`" in page("claims.md") for word in (name, *keys))


def test_every_kind_of_invariant_and_its_options_are_documented():
    manual = "".join(map(page, ("invariants.md", "kinds.md", "ratchet.md", "ci.md", "configuration.md")))
    group = click.Group(
        commands=[registered("commands")[name].load() for name in ("check", "finding", "invariant", "sign")]
    )
    assert [
        flag
        for command in commands(group)
        for each in command.params
        if (flag := each.opts[-1])[0] == "-" and flag not in manual
    ] == []
    for name, entry in registered("invariant_kinds").items():
        assert all(f"`{word}`" in page("kinds.md") for word in (name, *(key.name for key in fields(entry.load()))))
    assert all(f"`{name}`" in page("plugins.md") for name in hmas.invariants.__all__)


def test_every_option_grader_key_and_export_of_the_crucible_is_documented():
    manual = "".join(map(page, ("crucible.md", "batteries.md", "battery-sources.md", "results.md")))
    group = click.Group(commands=[registered("commands")[name].load() for name in ("battery", "crucible")])
    flags = {each.opts[-1] for command in commands(group) for each in command.params} - {"--config", "--format"}
    assert [flag for flag in flags if flag[0] == "-" and flag not in manual] == []
    options = [key.name for entry in registered("graders").values() for key in fields(entry.load())]
    keys = [*registered("graders"), *options, *KEYS, *(key.name for key in fields(hmas.crucible.Comparison))]
    assert [key for key in keys if f"`{key}`" not in manual] == []
    for package in (hmas.batteries, hmas.crucible):
        assert all(f"`{name}`" in page("plugins.md") and getattr(package, name) for name in package.__all__)


def test_every_option_and_export_of_the_engines_is_documented():
    manual = "".join(file.read_text() for file in PAGES)
    group = click.Group(commands=[entry.load().group() for entry in registered("engines").values()])
    flags = {each.opts[-1] for command in commands(group) for each in command.params}
    assert [flag for flag in flags if flag[0] == "-" and flag not in manual] == []
    for package in map(import_module, (f"hmas.engines.{name}" for name in registered("engines"))):
        assert all(f"`{name}`" in page("plugins.md") and getattr(package, name) for name in package.__all__)


def test_every_setting_fact_and_table_is_documented(tmp_path):
    manual = "".join(file.read_text() for file in PAGES)
    for name, entry in registered("config_sections").items():
        assert f"`[{name}" in page("configuration.md")
        shape = (get_args(entry.load()) or [entry.load()])[-1]
        keys = [key.name for key in fields(shape)] if is_dataclass(shape) else []
        assert [key for key in keys if not re.search(rf"`{key}\b|\n{key} =", manual)] == []
    source = "".join(file.read_text() for file in ROOT.glob("healthcheck/**/*.py"))
    assert [kind for kind in re.findall(r'Fact\(\s*"([\w-]+)"', source) if f"`{kind}`" not in manual] == []
    with Store.open_for_reading(tmp_path) as store:
        assert [table for table in store.database.tables() if f"`{table}`" not in page("store.md")] == []


def test_the_examples_of_the_manifest_are_valid():
    examples = re.findall(r"```toml\n(.*?)```", page("health.md") + page("hooks.md"), re.S)
    assert len(parse_config(dict(enumerate(examples)))) == 5


@pytest.mark.parametrize("file", PAGES, ids=lambda file: file.name)
def test_links_lead_somewhere(file):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", file.read_text())
    assert [target for target in targets if not (file.parent / target).exists()] == []


def test_the_example_of_typed_claims_is_valid(tmp_path):
    (tmp_path / "claims.json").write_text(re.search(r"```json\n(.*?)```", page("claims.md"), re.S)[1])
    assert len(read_claims_file(tmp_path / "claims.json").claims) == 3


@pytest.fixture
def tutorial_plugin(tmp_path, monkeypatch):
    """The tutorial's package, built from the page and installed by pip into a folder of its own."""
    package, site = tmp_path / "hmas-tidy", tmp_path / "site"
    package.mkdir()
    for name, content in re.findall(
        r"^`([\w.]+)` [^`\n]*(?:`hmas`[^`\n]*)?:\n\n```\w+\n(.*?)```", page("plugins.md"), re.S | re.M
    ):
        (package / name).write_text(content)
    install = ["install", "--quiet", "--no-index", "--no-build-isolation", "--target", site, package]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    monkeypatch.setenv("PYTHONPATH", str(site))
    return site


@pytest.mark.slow
def test_the_tutorial_adds_a_gate_and_a_claim_kind(tutorial_plugin, project):
    project.write({"VERSION": "1.3.0\n"}).commit()
    project.write({"VERSION": "1.4.0\n"})
    assert "version" in claims_of(project.verify("Bumped the version to 1.4.0."), "verified")
    assert "version" in claims_of(project.verify("Bumped the version to 1.5.0."), "refuted")
    assert project.verify("I could have bumped the version to 1.5.0.")["verdict"] == "no-claim"
    assert "version" in json.loads(project.hmas("schema").stdout)["$defs"]

    project.write({"app.py": "breakpoint()\n"})
    assert claims_of(project.verify("Done."), "refuted")["breakpoints"]["evidence"] == ["app.py"]


@pytest.mark.slow
def test_the_example_adds_a_kind_of_invariant(tutorial_plugin, project):
    (tutorial_plugin / "large.py").write_text(
        re.search(r"## A kind of.*?```python\n(.*?)```", page("plugins.md"), re.S)[1]
    )
    with (tutorial_plugin / "hmas_tidy.py").open("a") as plugin:
        plugin.write("@hookimpl\ndef register_invariant_kinds(register): register('largest', 'large:Largest', help='')")
    branch(add(project.write({"a.txt": "small"}), "small", "--largest", "10"))
    assert statuses(project.write({"a.txt": "rather too large"})) == {"small": "fail"}
    assert loosened(add(project, "small", "--largest", "99", "--replace")) == "loosened: its size was 10"


@pytest.mark.slow
def test_the_example_adds_a_source_of_facts(tutorial_plugin, project):
    example = re.search(r"## A source of.*?```python\n(.*?)```", page("plugins.md"), re.S)[1]
    (tutorial_plugin / "mail.py").write_text(
        f"{example}\nfrom hmas.harness import Component\njob = Component(every='1h')"
    )
    with (tutorial_plugin / "hmas_tidy.py").open("a") as plugin:
        plugin.write("@hookimpl\ndef register_health_facts(register): register('mail', 'mail:source', help='')\n")
        plugin.write("@hookimpl\ndef register_components(register): register('post', 'mail:job', help='')")
    printed = project.write({"outbox/a": "", "outbox/b": ""}).hmas("health").stdout
    assert "2 letters are unsent" in printed
    assert "Component post has never been seen" in printed


@pytest.mark.slow
def test_the_example_adds_a_kind_of_agent(tutorial_plugin, project):
    (tutorial_plugin / "loud.py").write_text(
        re.search(r"## A kind of.*?```python\n(.*?)```", page("agents.md"), re.S)[1]
    )
    with (tutorial_plugin / "hmas_tidy.py").open("a") as plugin:
        plugin.write("@hookimpl\ndef register_agent_kinds(register): register('loud', 'loud:Shouting', help='')")
    project.write({"hmas.toml": "agents.a = { kind = 'loud', tier = 0, options = { ending = '?' } }"})
    assert project.hmas("agent", "ask", "a", "hello").stdout == "HELLO?\n"


@pytest.mark.slow
def test_the_example_adds_a_grader(tutorial_plugin, project):
    (tutorial_plugin / "brief.py").write_text(re.search(r"```python\n(.*?)```", page("batteries.md"), re.S)[1])
    with (tutorial_plugin / "hmas_tidy.py").open("a") as plugin:
        plugin.write("@hookimpl\ndef register_graders(register): register('brief', 'brief:Brief', help='')")
    project.write({"a.toml": "input = 'Hi'\nreference = 'one two three'\ngrader = { kind = 'brief', most = 2 }"})
    assert "its reference does not pass: 3 words" in project.hmas("battery", "check", "a.toml").stdout


@pytest.mark.parametrize("name", ["agents.md", "agent-kinds.md", "hosts.md", "panel.md"])
def test_the_examples_of_agents_are_valid(name):
    examples = re.findall(r"```toml\n(.*?)```", page(name), re.S)
    assert examples
    assert all(parse_config({name: example}) for example in examples)


@pytest.mark.slow
def test_a_broken_plugin_is_named(tutorial_plugin, project):
    project.write({"VERSION": "1.4.0\n"})
    checks = tutorial_plugin / "hmas_tidy_checks.py"
    checks.write_text(checks.read_text().replace("change = evidence.change", "change = 1 / 0"))
    assert "crashed" in claims_of(project.verify("Done."), "unverified")["breakpoints"]["found"]

    checks.write_text("import missing_library\n")
    done = project.hmas("verify", "-", stdin="Done.")
    assert (done.returncode, "Plugin tidy" in done.stderr) == (2, True)
