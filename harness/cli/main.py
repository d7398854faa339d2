"""The root command, and the one place where errors become messages."""

import contextlib
import gc
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from hmas.harness.errors import Exit, HmasError
from hmas.harness.folders import user_folder
from hmas.harness.plugins import registered

_INTERRUPTED = 128 + signal.SIGINT


class PluginCommands(click.Group):
    """Imports only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(registered("commands"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        entry = registered("commands").get(cmd_name)
        command: click.Command | None = entry.load() if entry else None
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.help) for name, entry in sorted(registered("commands").items())])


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
    # Start-up makes many objects and no garbage.
    gc.set_threshold(50_000)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        # As an exception, a signal unwinds through the code that stops children and removes snapshots.
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    colour = False if os.environ.get("NO_COLOR") else None
    with _errors_as_messages():
        sys.exit(hmas(prog_name="hmas", standalone_mode=False, color=colour))


@contextlib.contextmanager
def _errors_as_messages() -> Iterator[None]:
    try:
        yield
    except click.ClickException as error:
        error.show()
        sys.exit(Exit.BAD_INPUT)
    except (click.Abort, KeyboardInterrupt):
        _complain("Interrupted.")
        sys.exit(_INTERRUPTED)
    except HmasError as error:
        _complain(f"Error: {error}")
        sys.exit(error.exit_status)
    except OSError as error:
        _complain(f"Error: {error}")
        sys.exit(Exit.UNDECIDED)
    except Exception as error:
        _complain(f"Error: a bug in HMAS or a plugin: {type(error).__name__}: {error}\n{_save_traceback()}")
        sys.exit(Exit.UNDECIDED)


def _complain(message: str) -> None:
    from hmas.harness.redaction import Redactor

    click.echo(Redactor().text(message), err=True)


def _save_traceback() -> str:
    import traceback
    from importlib.metadata import version

    from hmas.harness.redaction import Redactor

    log = user_folder("state") / "crash.log"
    details = f"hmas {version('hmas')}, Python {sys.version}\n{sys.argv}\n\n{traceback.format_exc()}"
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text(Redactor().text(details), errors="backslashreplace")
    except OSError as error:
        return f"The traceback could not be saved: {error}"
    return f"The traceback is in {log}"
