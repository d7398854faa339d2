"""Options and printing that commands share."""

import functools
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hmas.harness.text import without_colours

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def format_options(*extra_formats: str) -> Decorator:
    """Add `--format` and its short form `--json`; the command receives `output_format`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @click.option(
            "--format",
            "output_format",
            type=click.Choice(["text", "json", *extra_formats]),
            default="text",
            help="How to print the result.",
        )
        @click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
        @click.option(
            "--config", type=click.Path(path_type=Path), hidden=True, expose_value=False, callback=_as_the_roots
        )
        @functools.wraps(command)
        def with_format(*, as_json: bool, output_format: str, **arguments: Any) -> Any:
            return command(output_format="json" if as_json else output_format, **arguments)

        return with_format

    return decorate


def _as_the_roots(context: click.Context, option: click.Parameter, file: Path | None) -> None:
    """`--config` may follow the command, as well as stand before it."""
    if file:
        context.find_root().params["config"] = file


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2, allow_nan=False))


def warn(message: str) -> None:
    click.echo(f"Warning: {printable_lines(message)}", err=True)


def say(*lines: str, indent: int = 0) -> None:
    """Wrapped, and safe for the terminal."""
    import textwrap

    wrapper = textwrap.TextWrapper(
        116, " " * indent, " " * (indent + 2), break_on_hyphens=False, break_long_words=False
    )
    for line in lines:
        click.echo(without_ci_commands(wrapper.fill(printable(line))))


def quote(text: str, *, margin: str = "  | ") -> None:
    """Behind a margin, so that no line of it can pass for one of ours."""
    for line in text.splitlines():
        click.echo((margin + "\t".join(map(printable, line.split("\t")))).rstrip())


def printable(line: str) -> str:
    """Text from a report or a test, without the control characters that could rewrite the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", " ", without_colours(line))


def printable_lines(text: str) -> str:
    return without_ci_commands("\n".join(map(printable, text.split("\n"))))


def without_ci_commands(text: str) -> str:
    """GitHub obeys a line of a job's log that starts with `::`, and it and Azure obey `##[` anywhere."""
    return re.sub(r"(?m)(^(?:[^\S\n]|\x1b\[\d+m)*:(?=:)|#(?=#(?:vso)?\[))", "\\1\N{ZERO WIDTH SPACE}", text)


def inert(text: str) -> str:
    """A report's words must not become markup, links or mentions in somebody's pull request."""
    escaped = re.sub(r"[\\`*_\[\]<>|&~$]|(?<=\w):(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))
    return re.sub("[@#]", "\\g<0>\N{ZERO WIDTH SPACE}", escaped)


def personal_config() -> Path | None:
    """The root command's `--config`."""
    path: Path | None = click.get_current_context().find_root().params.get("config")
    return path
