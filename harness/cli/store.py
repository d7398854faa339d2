"""`hmas store`: find, check and trim the record."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

import click

from hmas.harness.cli.output import format_options, print_json, warn
from hmas.harness.errors import Exit
from hmas.harness.git.repository import Repository
from hmas.harness.store import trim
from hmas.harness.store.audit import audit
from hmas.harness.store.location import ARTIFACTS, DATABASE, store_folder
from hmas.harness.store.store import Store
from hmas.harness.text import MEGABYTE, listing, plural, read_text

_SECONDS = {"h": 3600, "d": 86400, "w": 7 * 86400}
_BYTES = {"B": 1, "KB": 1024, "MB": MEGABYTE, "GB": 1024 * MEGABYTE}
_CENTURY = 36525 * _SECONDS["d"]

_dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would be removed, and remove nothing.")


@click.group(epilog="Example: hmas store verify")
def store() -> None:
    """Find, check and trim the record."""


@store.command(epilog='Example: sqlite3 "$(hmas store path)" .tables')
@format_options()
def path(output_format: str) -> None:
    """Print the path of the database, which may not exist yet."""
    folder = _folder()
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
    with Store.open_for_reading(_folder()) as opened:
        found = audit(opened, head=head and head.lower())
    database = opened.database.path
    if output_format == "json":
        print_json({"whole": found.problem is None, "database": str(database), **asdict(found)})
    elif found.problem:
        click.echo(f"{click.format_filename(database)} is not whole. {click.format_filename(found.problem.message)}")
    elif found.head:
        counts = f"{plural(found.records, 'record')}, {plural(found.artifacts, 'artifact')}"
        click.echo(f"The chain is whole: {counts}.\nHead: {found.head}")
    else:
        click.echo(f"Nothing is recorded in {click.format_filename(database)}.")
    if found.problem:
        raise SystemExit(Exit.FAILED)


@store.command(epilog="Example: hmas store prune --older-than 90d --max-size 200MB")
@click.option("--older-than", metavar="AGE", help="Remove those last stored before this: 12h, 90d, 4w.")
@click.option("--max-size", metavar="SIZE", help="Remove the oldest until this much is left: 500KB, 200MB, 1GB.")
@_dry_run_option
@format_options()
def prune(older_than: str | None, max_size: str | None, dry_run: bool, output_format: str) -> None:
    """Remove old artifacts. Their records stay, and the chain stays whole."""
    if older_than is None and max_size is None:
        raise click.UsageError("Say what to remove, with --older-than, --max-size or both.")
    seconds = _amount(older_than, _SECONDS, option="--older-than")
    age = None if seconds is None else timedelta(seconds=min(seconds, _CENTURY))
    size = _amount(max_size, _BYTES, option="--max-size")
    with _open_to_trim(dry_run=dry_run) as opened:
        trimmed = trim.prune(opened, older_than=age, max_size=size, dry_run=dry_run)
    if output_format == "json":
        print_json(asdict(trimmed))
    else:
        click.echo(_describe(trimmed))


@store.command(epilog="Example: printenv API_TOKEN | hmas store purge --containing -")
@click.argument("names", metavar="[ID]...", nargs=-1)
@click.option("--containing", metavar="TEXT", help="Remove every artifact with this text; - reads standard input.")
@_dry_run_option
@format_options()
def purge(names: tuple[str, ...], containing: str | None, dry_run: bool, output_format: str) -> None:
    """Remove payloads that should not have been kept. Their records stay, and the chain stays whole.

    An ID is a verification's number, or an artifact's SHA-256. The text searched for is never stored or printed.
    """
    if containing == "-":
        containing = read_text(Path("-"), what="text to purge", limit=MEGABYTE).rstrip("\r\n")
    if containing is not None and not containing.strip():
        raise click.BadParameter("the text is empty.", param_hint="--containing")
    if not names and containing is None:
        raise click.UsageError("Say what to remove, with ids or --containing.")
    with _open_to_trim(dry_run=dry_run) as opened:
        trimmed = trim.purge(opened, names, text=containing, dry_run=dry_run)
        still_in = trim.records_containing(opened, containing) if containing else []
    if still_in:
        warn(f"The text is also in rows, which cannot be changed: {listing(still_in)}.")
    if output_format == "json":
        print_json({**asdict(trimmed), "still_in": still_in})
    else:
        click.echo(_describe(trimmed))


def _folder() -> Path:
    return store_folder(Repository.find(Path.cwd()))


def _open_to_trim(*, dry_run: bool) -> Store:
    folder = _folder()
    return Store.open_for_reading(folder) if dry_run or not (folder / DATABASE).exists() else Store.open(folder)


def _amount(text: str | None, units: Mapping[str, int], *, option: str) -> int | None:
    if text is None:
        return None
    if text == "0":
        return 0
    for unit, factor in units.items():
        if match := re.fullmatch(rf"(\d{{1,12}}(?:\.\d+)?) ?{unit}", text, re.I):
            return int(float(match[1]) * factor)
    raise click.BadParameter(f"{text!r} is not a number followed by one of {', '.join(units)}.", param_hint=option)


def _describe(trimmed: trim.Trimmed) -> str:
    verb = "Would remove" if trimmed.dry_run else "Removed"
    removed = f"{plural(len(trimmed.removed), 'artifact')} ({_size(trimmed.removed_size)})"
    return f"{verb} {removed}, leaving {_size(trimmed.kept_size)}."


def _size(size: int) -> str:
    unit = next((unit for unit in reversed(_BYTES) if size >= _BYTES[unit]), "B")
    return f"{size / _BYTES[unit]:.4g} {unit}"
