"""The public API of the batteries. Each name is imported when it is first used; the rest is private."""

from typing import TYPE_CHECKING

from hmas.harness.exports import lazily

if TYPE_CHECKING:
    from hmas.batteries.model import Grader, Submission, Task

__all__ = ["Grader", "Submission", "Task"]

__getattr__ = lazily(__name__, {"model": __all__})
