"""`hmas wrap`."""

import click

from hmas.harness.cli.output import warn
from hmas.healthcheck.wrapping import run_wrapped


class _EndsAtTheCommand(click.Command):
    """Our options end where the command begins, whether or not `--` says so."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at, has_name = 0, False
        while at < len(args) and args[at] != "--":
            is_option = args[at].startswith("-")
            if has_name and not is_option:
                return super().parse_args(ctx, [*args[:at], "--", *args[at:]])
            has_name |= not is_option
            at += 2 if args[at] == "--key" else 1
        if at < len(args) and not has_name and not ctx.resilient_parsing:
            raise click.UsageError("NAME must come before the --.", ctx)
        return super().parse_args(ctx, args)


@click.command(cls=_EndsAtTheCommand, epilog="Example: hmas wrap nightly-export -- ./export.sh --all")
@click.argument("name")
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED, metavar="-- COMMAND...")
@click.option("--key", metavar="ID", help="Pairs this run with the beat that an expectation waits for.")
def wrap(*, name: str, command: tuple[str, ...], key: str | None) -> None:
    """Run COMMAND, and record its start, its end and its error as the component NAME.

    The output and the exit status are the command's own. It runs even if the store cannot be written.
    """
    click.get_current_context().exit(run_wrapped(name, command, key=key, warn=warn))
