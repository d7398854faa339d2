"""The root command, and the one place where errors become messages."""

import atexit
import contextlib
import gc
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

import click

from hmas.harness import extras
from hmas.harness.errors import Exit, HmasError
from hmas.harness.folders import user_folder
from hmas.harness.plugins import registered

_INTERRUPTED = 128 + signal.SIGINT
_HOOKS = {("hooks", "start"), ("hooks", "stop"), ("hooks", "pre-tool")}


class PluginCommands(click.Group):
    """Imports only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*registered("commands"), *registered("engines")})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: click.Command | None = None
        if entry := registered("commands").get(cmd_name):
            command = entry.load()
        elif entry := registered("engines").get(cmd_name):
            command = entry.load().group()
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for kind in filter(registered, ("commands", "engines")):
            with formatter.section(kind.capitalize()):
                formatter.write_dl([(name, entry.help) for name, entry in sorted(registered(kind).items())])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except ModuleNotFoundError as error:
            if entry := registered("engines").get(ctx.invoked_subcommand or ""):
                raise entry.load().lacking(entry.name, error) from error
            raise


@click.group(
    cls=PluginCommands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Example: hmas verify report.md --base main",
)
@click.version_option(package_name="hmas", message="hmas %(version)s")
@click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="Personal configuration file to use.")
def hmas(config: Path | None) -> None:
    """Check an AI agent's report against the artifacts.

    Exit status: 0 holds, 1 refuted or failed, 2 bad usage or input, 3 could not be checked.
    """


def main() -> None:
    # Start-up makes many objects and no garbage, and at the exit none is worth collecting.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    extras.is_own_process = True
    for ending in (signal.SIGTERM, signal.SIGHUP):
        # As an exception, a signal unwinds through the code that stops children and removes snapshots.
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    colour = False if os.environ.get("NO_COLOR") else None
    with _errors_as_messages():
        sys.exit(hmas(prog_name="hmas", standalone_mode=False, color=colour))


@contextlib.contextmanager
def _errors_as_messages() -> Iterator[None]:
    try:
        yield
    except click.ClickException as error:
        import io

        error.show(shown := io.StringIO())
        _complain(shown.getvalue().rstrip())
        _leave(Exit.BAD_INPUT, error.format_message())
    except (click.Abort, KeyboardInterrupt):
        _leave(_INTERRUPTED, _complain("Interrupted."))
    except HmasError as error:
        _leave(error.exit_status, _complain(f"Error: {error}"))
    except OSError as error:
        _leave(Exit.UNDECIDED, _complain(f"Error: {error}"))
    except MemoryError:
        _leave(Exit.UNDECIDED, _complain("Error: out of memory. Give a smaller input, or allow HMAS more."))
    except Exception as error:
        bug = f"a bug in HMAS or a plugin: {type(error).__name__}: {error}"
        _leave(Exit.UNDECIDED, _complain(f"Error: {bug}\n{_save_traceback(error)}"))


def _complain(message: str) -> str:
    from hmas.harness.cli.output import printable_lines
    from hmas.harness.redaction import Redactor

    click.echo(redacted := printable_lines(Redactor().text(message)), err=True)
    return redacted


def _leave(status: int, message: str) -> NoReturn:
    """A coding agent takes a failed hook for a block. One that cannot even be loaded would block it for ever."""
    words = sys.argv[3:] if sys.argv[1:2] == ["--config"] else sys.argv[1:]
    if tuple(words[:2]) in _HOOKS:
        import json

        click.echo(json.dumps({"systemMessage": f"HMAS could not run, so this was not checked. {message}"}))
        status = Exit.HOLDS
    sys.exit(status)


def _save_traceback(error: Exception) -> str:
    import traceback
    from importlib.metadata import version

    from hmas.harness.redaction import Redactor

    log = user_folder("state") / "crash.log"
    details = f"hmas {version('hmas')}, Python {sys.version}\n{sys.argv}\n\n{traceback.format_exc()}"
    with contextlib.suppress(Exception):  # The bug may be on the way to the store.
        from hmas.harness.monitoring.monitor import Monitor

        with Monitor.open() as monitor:
            monitor.error("hmas", traceback.format_exception_only(error)[-1], details=details)
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text(Redactor().text(details), errors="backslashreplace")
    except OSError as failure:
        return f"The traceback could not be saved: {failure}"
    return f"The traceback is in {log}"
