"""`hmas hooks install`, `uninstall` and `doctor`. The hooks load this module too, so the rest is imported on use."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hmas.harness.cli.output import format_options, personal_config, print_json, printable

if TYPE_CHECKING:
    from hmas.harness.git.repository import Repository
    from hmas.healthcheck.hooks.setup.installing import Outcome
    from hmas.healthcheck.hooks.setup.targets import Target


def _complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from hmas.harness.plugins import registered

    return [name for name in registered("agent_clients") if name.startswith(typed)]


_client = click.argument("client", shell_complete=_complete)


@click.command(epilog="Example: hmas hooks install claude")
@_client
@click.option("--shared", is_flag=True, help="Write hooks to commit, which find hmas on PATH or do nothing.")
@format_options()
def install(*, client: str, shared: bool, output_format: str) -> None:
    """Add HMAS's hooks to this project's settings for CLIENT: claude, codex, gemini or cursor."""
    from hmas.healthcheck.hooks.setup import installing

    repository, target = _find(client)
    outcome = installing.install(repository, target, shared=shared)
    steps = [*[f"Commit {outcome.file}."] * outcome.is_shared, *target.next_steps] if outcome.changes else []
    if output_format == "json":
        where = {"client": target.name, "file": outcome.file, "shared": outcome.is_shared}
        print_json(where | {"changes": _changes(repository, outcome), "notes": outcome.notes, "next": steps})
        return
    state = "Installed" if outcome.changes else "Nothing changed: already installed"
    _show(repository, outcome, f"{state} for {target.title}, in {outcome.file}.")
    for step in steps:
        click.echo(f"Next: {step}")


@click.command(epilog="Example: hmas hooks uninstall claude")
@_client
@click.option("--shared", is_flag=True, help="Only from the file that is shared, where the client has two.")
@format_options()
def uninstall(*, client: str, shared: bool, output_format: str) -> None:
    """Take HMAS's hooks out of this project's settings for CLIENT, and leave the rest as it was."""
    from hmas.healthcheck.hooks.setup import installing

    repository, target = _find(client)
    outcome = installing.uninstall(repository, target, shared=shared)
    if output_format == "json":
        print_json({"client": target.name, "changes": _changes(repository, outcome), "notes": outcome.notes})
        return
    state = "Uninstalled" if outcome.changes else "Nothing changed: not installed"
    _show(repository, outcome, f"{state} for {target.title}.")


@click.command(epilog="Example: hmas hooks doctor claude")
@_client
@format_options()
def doctor(*, client: str, output_format: str) -> None:
    """Check that CLIENT's hooks are installed, switched on and answering. Exits 1 if not."""
    from hmas.healthcheck.hooks.setup.doctor import diagnose

    repository, target = _find(client)
    found = diagnose(repository, target, personal=personal_config())
    called = {moment.value: at.isoformat(timespec="seconds") for moment, at in found.last_called.items()}
    if output_format == "json":
        hooks = [{"event": hook.event, "file": hook.file, "timeout": hook.seconds} for hook in found.hooks]
        problems = [asdict(problem) for problem in found.problems]
        print_json({"client": target.name, "hooks": hooks, "last_called": called, "problems": problems})
    else:
        for hook in found.hooks:
            click.echo(printable(f"{hook.event}: {hook.file}{'' if hook.program else ' (your own command; not run)'}"))
        if found.hooks:
            calls = ", ".join(f"{moment} {at}" for moment, at in called.items())
            click.echo(f"Last called: {calls or ' '.join(['never.', *target.next_steps])}")
        for problem in found.problems:
            click.echo(f"Problem: {printable(problem.text)}\n  {problem.mend}")
        if not found.problems:
            click.echo(f"The hooks for {target.title} are in order.")
    click.get_current_context().exit(1 if found.problems else 0)


def _find(client: str) -> tuple["Repository", "Target"]:
    from hmas.harness.git.repository import Repository
    from hmas.healthcheck.hooks.setup.targets import target_of

    target = target_of(client)
    return Repository.require(Path.cwd()), target


def _changes(repository: "Repository", outcome: "Outcome") -> list[dict[str, str]]:
    names = (str(change.file).removeprefix(f"{repository.root}/") for change in outcome.changes)
    return [
        {"file": name, "action": change.action, "diff": change.diff(name)}
        for name, change in zip(names, outcome.changes, strict=True)
    ]


def _show(repository: "Repository", outcome: "Outcome", summary: str) -> None:
    for change in _changes(repository, outcome):
        for line in change["diff"].split("\n"):
            click.secho(printable(line), fg={"+": "green", "-": "red"}.get(line[:1]))
    for line in (summary, *outcome.notes):
        click.echo(printable(line))
