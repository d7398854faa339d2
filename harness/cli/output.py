"""Options and printing that commands share."""

import functools
import json
from collections.abc import Callable
from typing import Any

import click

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
        @functools.wraps(command)
        def with_format(*, as_json: bool, output_format: str, **arguments: Any) -> Any:
            return command(output_format="json" if as_json else output_format, **arguments)

        return with_format

    return decorate


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2, allow_nan=False))


def warn(message: str) -> None:
    click.echo(f"Warning: {message}", err=True)
