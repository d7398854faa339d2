"""What the commands of Hermes share."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hmas.engines.market.project import Project
from hmas.harness.cli.output import personal_config
from hmas.harness.cli.progress import progress_line

if TYPE_CHECKING:
    from hmas.engines.hermes.workplace import Hermes

FILE = click.Path(path_type=Path, dir_okay=False)
ID = click.IntRange(1, 2**62)


@contextlib.contextmanager
def working() -> Iterator["Hermes"]:
    from hmas.engines.hermes.workplace import Hermes

    with progress_line() as progress, Hermes.at_work(Project.open(config=personal_config()), progress) as hermes:
        yield hermes


def reading() -> contextlib.AbstractContextManager["Hermes"]:
    from hmas.engines.hermes.workplace import Hermes

    return Hermes.reading(Project.open(config=personal_config()))
