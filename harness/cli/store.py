"""`hmas store`: find, check, trim and back up the record."""

import re
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

import click

from hmas.harness.cli.backups import backup, backups, restore_command
from hmas.harness.cli.output import format_options, print_json, warn
from hmas.harness.durations import parse_duration
from hmas.harness.errors import Exit
from hmas.harness.sizes import parse_size, size_text
from hmas.harness.store import trim
from hmas.harness.store.audit import audit, damaged_artifacts
from hmas.harness.store.location import ARTIFACTS, DATABASE, store_here
from hmas.harness.store.store import Store
from hmas.harness.text import MEGABYTE, listing, plural, read_text

_dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would be removed, and remove nothing.")


@click.group(commands=[backup, backups, restore_command], epilog="Example: hmas store verify")
def store() -> None:
    """Find, check, trim and back up the record."""


@store.command(epilog='Example: sqlite3 "$(hmas store path)" .tables')
@format_options()
def path(output_format: str) -> None:
    """Print the path of the database, which may not exist yet."""
    folder = store_here()
    if output_format == "json":
        print_json({"folder": str(folder), "database": str(folder / DATABASE), "artifacts": str(folder / ARTIFACTS)})
    else:
        click.echo(bytes(folder / DATABASE))


@store.command(epilog="Example: hmas store verify --head 3f9a1c07be52")
@click.option("--head", metavar="HASH", help="A receipt's head, or its first 8 digits or more: shows a cut-off tail.")
@format_options()
def verify(head: str | None, output_format: str) -> None:
    """Check every record and artifact against the hash chain.

    Exits 1, and names the first one, if any was altered, removed or put in by other means.
    """
    if head is not None and not re.fullmatch(r"[0-9a-fA-F]{8,64}", head):
        raise click.BadParameter("give 8 to 64 hexadecimal digits.", param_hint="--head")
    with Store.open_for_reading(store_here()) as opened:
        found = audit(opened, head=head and head.lower())
    database = opened.database.path
    if output_format == "json":
        print_json({"whole": found.problem is None, "database": str(database), **asdict(found)})
    elif found.problem:
        click.echo(f"{click.format_filename(database)} is not whole. {click.format_filename(found.problem.message)}")
        if found.problem.mend:
            click.echo(found.problem.mend)
    elif found.head:
        counts = f"{plural(found.records, 'record')}, {plural(found.artifacts, 'artifact')}"
        click.echo(f"The chain is whole: {counts}.\nHead: {found.head}")
    else:
        click.echo(f"Nothing is recorded in {click.format_filename(database)}.")
    if found.problem:
        raise SystemExit(Exit.FAILED)


def _age(written: str) -> timedelta:
    # Whoever means months would lose every artifact.
    if re.fullmatch(r"[\d.\s]+m", written.strip()):
        raise ValueError(f"{written!r} could be minutes or months: write min, or give days")
    return timedelta() if written == "0" else parse_duration(written)


@store.command(epilog="Example: hmas store prune --older-than 90d --max-size 200MB")
@click.option("--older-than", type=_age, metavar="AGE", help="Remove those last stored before this: 12h, 90d, 4w.")
@click.option("--max-size", type=parse_size, metavar="SIZE", help="Remove the oldest until this much is left: 200MB.")
@_dry_run_option
@format_options()
def prune(older_than: timedelta | None, max_size: int | None, dry_run: bool, output_format: str) -> None:
    """Remove old artifacts. Their records stay, and the chain stays whole."""
    if older_than is None and max_size is None:
        raise click.UsageError("Say what to remove, with --older-than, --max-size or both.")
    with _open_to_trim(dry_run=dry_run) as opened:
        trimmed = trim.prune(opened, older_than=older_than, max_size=max_size, dry_run=dry_run)
    if output_format == "json":
        print_json(asdict(trimmed))
    else:
        click.echo(_describe(trimmed))


@store.command(epilog="Example: printenv API_TOKEN | hmas store purge --containing -")
@click.argument("names", metavar="[ID]...", nargs=-1)
@click.option("--containing", metavar="TEXT", help="Remove every artifact with this text; - reads standard input.")
@click.option("--damaged", is_flag=True, help="Give up every artifact whose file is missing or altered.")
@_dry_run_option
@format_options()
def purge(names: tuple[str, ...], containing: str | None, damaged: bool, dry_run: bool, output_format: str) -> None:
    """Remove payloads that should not have been kept. Their records stay, and the chain stays whole.

    An ID is a verification's number, or an artifact's SHA-256. The text searched for is never stored or printed.
    """
    if containing == "-":
        containing = read_text(Path("-"), what="text to purge", limit=MEGABYTE).rstrip("\r\n")
    if containing is not None and not containing.strip():
        raise click.BadParameter("the text is empty.", param_hint="--containing")
    if not names and containing is None and not damaged:
        raise click.UsageError("Say what to remove, with ids, --containing or --damaged.")
    with _open_to_trim(dry_run=dry_run) as opened:
        names += tuple(damaged_artifacts(opened) if damaged else ())
        trimmed = trim.purge(opened, names, text=containing, dry_run=dry_run)
        still_in = trim.records_containing(opened, containing) if containing else []
    if still_in:
        warn(f"The text is also in rows, which cannot be changed: {listing(still_in)}.")
    if output_format == "json":
        print_json({**asdict(trimmed), "still_in": still_in})
    else:
        click.echo(_describe(trimmed))


def _open_to_trim(*, dry_run: bool) -> Store:
    folder = store_here()
    return Store.open_for_reading(folder) if dry_run or not (folder / DATABASE).exists() else Store.open(folder)


def _describe(trimmed: trim.Trimmed) -> str:
    verb = "Would remove" if trimmed.dry_run else "Removed"
    removed = f"{plural(len(trimmed.removed), 'artifact')} ({size_text(trimmed.removed_size)})"
    return f"{verb} {removed}, leaving {size_text(trimmed.kept_size)}."
