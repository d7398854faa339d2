"""The examples in the docs are run, or else parsed by the code that users will give them to."""

import re
import runpy
import shlex
import subprocess
import tomllib
from pathlib import Path

import click
import pytest

from hmas.harness.cli.main import hmas as root
from hmas.harness.config import parse_config
from hmas.harness.plugins import registered

from support import hmas

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def blocks(file, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", file.read_text(), re.S | re.M)


def shows(printed, sample):
    """`…` stands for anything."""
    return re.fullmatch(".*".join(re.escape(part.strip()) for part in sample.split("…")), printed.strip(), re.S)


@pytest.mark.slow
def test_the_tutorial_prints_what_it_shows(tmp_path, own_home):
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(ROOT / "docs/tutorial.md", "console")), re.M)
    script = "".join(f"{command}\necho @@@\n" for command, _ in steps)
    done = subprocess.run(
        ["sh", "-c", script], cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert len(steps) > 15
    for (command, sample), printed in zip(steps, done.stdout.split("@@@\n")[:-1], strict=True):
        assert shows(printed, sample), f"$ {command}\n{printed}"


def test_the_readmes_report_is_the_demos(tmp_path):
    assert shows(hmas("demo", cwd=tmp_path).stdout, f"…{blocks(ROOT / 'README.md', 'text')[0]}")


def test_the_reference_is_up_to_date():
    pages = runpy.run_path(str(ROOT / "docs/reference/generate.py"))["pages"]()
    assert [file.name for file, text in pages.items() if file.read_text() != text] == [], "Run `make reference`."


def parse(words, command=root):
    """Without running it, or looking for its files."""
    context = click.Context(command, allow_extra_args=command.allow_extra_args, **command.context_settings)
    _, rest, _ = command.make_parser(context).parse_args(words)
    if isinstance(command, click.Group) and rest:
        inner = command.get_command(context, rest[0])
        assert inner, f"there is no command {rest[0]}"
        parse(rest[1:], inner)
    else:
        assert not rest or command.allow_extra_args, f"{rest} is left over"


@pytest.mark.parametrize("file", PAGES, ids=lambda file: file.name)
def test_the_commands_settings_and_code_of_a_page_are_valid(file):
    for block in blocks(file, "sh|console"):
        for line in re.findall(r"(?:^\$ |^|\| |&& )hmas ((?:.*\\\n)*.*)", block, re.M):
            words = shlex.split(line.replace("\\\n", " "), comments=True)
            ends = [place for place, word in enumerate(words) if word in ("|", ">", ">>", "<", "&&", "||", "&", ";")]
            parse(words[: min(ends, default=None)])
    for block in blocks(file, "toml"):
        if tomllib.loads(block).keys() <= registered("config_sections").keys():
            assert parse_config({file.name: block})
    for block in blocks(file, "python"):
        compile(block, file.name, "exec")
        for line in re.findall(r"^from hmas\S* import [^(\n]+$", block, re.M):
            exec(line, {})
