"""`hmas store backup`, `restore` and `backups`."""

import errno
import os
from pathlib import Path

import click

from hmas.harness.cli.columns import minute, print_columns
from hmas.harness.cli.output import format_options, personal_config, print_json, warn
from hmas.harness.cli.progress import progress_line
from hmas.harness.config import config_on_disk
from hmas.harness.errors import ConfigError, Exit
from hmas.harness.git.repository import Repository
from hmas.harness.sizes import size_text
from hmas.harness.store.backups.archive import Manifest
from hmas.harness.store.backups.backup import back_up
from hmas.harness.store.backups.log import past_events
from hmas.harness.store.backups.restore import Restored, find_backup, rehearse, restore
from hmas.harness.store.backups.settings import BackupSettings
from hmas.harness.store.backups.shelf import usual_folder
from hmas.harness.store.location import store_folder, store_here
from hmas.harness.text import plural


@click.command(epilog="Example: hmas store backup /mnt/backups/")
@click.argument("destination", metavar="[DEST]", required=False)
@format_options()
def backup(destination: str | None, output_format: str) -> None:
    """Copy the store and its artifacts into one file, while others go on writing.

    DEST is a folder, or a new file if its name has a suffix, such as .tar.gz. By default it is `folder` of [backups],
    or else a folder in your XDG data folder. Exits 1 if the store is damaged or the file cannot be written.
    """
    place, keep = _usual_place() if destination is None else (_named(destination, "DEST"), None)
    with progress_line() as show:
        show("Backing up the store")
        made = back_up(store_here(), place, as_file=destination is not None and _is_file(destination, place), keep=keep)
    if made.not_recorded:
        warn(f"The backup is not recorded, so `hmas health` will not know of it. {made.not_recorded}")
    if output_format == "json":
        extra = {"size": made.size, "pruned": list(map(str, made.pruned))}
        print_json({"path": str(made.path), **_about(made.manifest), **extra})
    else:
        pruned = f" Removed {plural(len(made.pruned), 'older backup')}." if made.pruned else ""
        click.echo(f"Backed up {_contents(made.manifest)} in {size_text(made.size)}.{pruned}")
        click.echo(bytes(made.path))


@click.command("restore", epilog="Example: hmas store restore --rehearse")
@click.argument("named", metavar="[BACKUP]", required=False)
@click.option("--rehearse", "is_rehearsal", is_flag=True, help="Restore into a scratch folder, and leave the store.")
@format_options()
def restore_command(named: str | None, is_rehearsal: bool, output_format: str) -> None:
    """Verify a backup and put it in the place of the store, which is kept aside.

    BACKUP is a file, or a folder for its newest; by default, the last backup that is still there. Exits 1, and
    restores nothing, if the backup is damaged.
    """
    folder = store_here()
    place = _usual_place()[0] if named is None else _named(named, "BACKUP")
    file = find_backup(place, folder, is_named=named is not None, is_rehearsal=is_rehearsal)
    with progress_line() as show:
        show("Restoring the backup")
        done = (rehearse if is_rehearsal else restore)(file, folder)
    if done.not_recorded:
        warn(f"The rehearsal is not recorded. {done.not_recorded}")
    if output_format == "json":
        outcome = {"whole": done.problem is None, "problem": done.problem, "rehearsal": is_rehearsal}
        replaced = done.replaced and str(done.replaced)
        print_json({"path": str(done.path), **outcome, **_about(done.manifest), "replaced": replaced})
    else:
        click.echo(click.format_filename(_describe_restore(done, is_rehearsal=is_rehearsal)))
    if done.problem:
        raise SystemExit(Exit.FAILED)


@click.command(epilog="Example: hmas store backups --limit 5")
@click.option("--limit", type=click.IntRange(1, 2**62), default=20, show_default=True, metavar="N")
@format_options()
def backups(limit: int, output_format: str) -> None:
    """List the backups, rehearsals and restores that the store has recorded, newest first."""
    events = past_events(store_here(), limit=limit)
    if output_format == "json":
        print_json({"backups": events})
    elif events:
        rows = ([minute(str(each["at"])), each["event"], each["status"], each["path"]] for each in events)
        print_columns(("At", "Event", "Status", "File"), rows)
    else:
        click.echo("No backup is recorded. `hmas store backup` makes one.")


def _usual_place() -> tuple[Path, int]:
    """The folder of the backups, and how many stay there."""
    repository = Repository.find(Path.cwd())
    try:
        config = config_on_disk(repository.root if repository else Path.cwd(), personal=personal_config())
    except ConfigError as error:
        raise ConfigError(f"{error}\nGiven a path, this command needs no configuration.") from error
    settings = config.section("backups", BackupSettings())
    return usual_folder(settings, store_folder(repository), repository, Path.cwd()), settings.keep


def _named(written: str, argument: str) -> Path:
    if written.strip() in {"", "-"}:
        raise click.BadParameter("give the path of a file or a folder.", param_hint=argument)
    place = Path(os.path.expanduser(written))  # noqa: PTH111 - Path.expanduser raises for an unknown user.
    try:
        place.stat()
    except OSError as error:
        if error.errno in {errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG}:
            raise click.BadParameter(f"{written}: {error.strerror}.", param_hint=argument) from error
    return place


def _is_file(written: str, place: Path) -> bool:
    # Path.exists raises in a folder that we may not enter, and that must be recorded as a failed backup.
    return not place.is_dir() if os.access(place, os.F_OK) else bool(place.suffix) and not written.endswith(os.sep)


def _about(manifest: Manifest | None) -> dict[str, object]:
    return {key: getattr(manifest, key, None) for key in ("made_at", "store", "records", "artifacts", "head")}


def _contents(manifest: Manifest) -> str:
    return f"{plural(manifest.records, 'record')} and {plural(manifest.artifacts, 'artifact')}"


def _describe_restore(done: Restored, *, is_rehearsal: bool) -> str:
    if done.manifest is None:
        return f"{done.path} is damaged. {done.problem}{'' if is_rehearsal else ' The store was left as it is.'}"
    what = f"{_contents(done.manifest)} of {done.manifest.store}, as of {done.manifest.made_at[:19]}Z"
    if is_rehearsal:
        return f"{done.path} is whole: {what}."
    kept = f"\nThe store that was there is kept in {done.replaced}" if done.replaced else ""
    return f"Restored {what}, from {done.path}{kept}"
