"""Show what a long command is doing, on a terminal only."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


@contextlib.contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """Yields a function that sets the line's text. rich is imported only once there is something to show."""
    with contextlib.ExitStack() as stack:
        display: Progress | None = None

        def show(text: str) -> None:
            nonlocal display
            if sys.stderr.isatty():
                display = display or stack.enter_context(_display())
                for task in display.task_ids:
                    display.remove_task(task)
                display.add_task(text, total=None)

        yield show


def _display() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    return Progress(*columns, console=Console(stderr=True), transient=True)
