"""Plain tables."""

from collections.abc import Collection, Iterable, Sequence

import click

from hmas.harness.cli.output import printable


def print_columns(heading: Sequence[str], rows: Iterable[Sequence[object]], *, right: Collection[int] = ()) -> None:
    """None is shown as a dash. `right` has the places of the columns of numbers."""
    table = [heading, *([printable("-" if cell is None else str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = (
            cell.rjust(widths[place]) if place in right else cell.ljust(widths[place]) for place, cell in enumerate(row)
        )
        click.echo("  ".join(cells).rstrip())


def minute(at: str) -> str:
    """Of a record's time."""
    return f"{at[:16].replace('T', ' ')}Z"
