"""What components, signals and gates may be called. A name needs no quoting in the commands that facts print."""

from typing import Annotated

from hmas.harness.errors import InputError
from hmas.harness.patterns import lazy
from hmas.harness.shapes import Before

_NAME = lazy(r"\w[\w.:/@=+-]{0,99}")


def valid_name(name: object) -> str:
    """Raises ValueError."""
    if isinstance(name, str) and _NAME.fullmatch(name):
        return name
    rule = "use up to 100 letters, digits and . _ - : / @ = +, and begin with a letter or a digit"
    raise ValueError(f"{str(name)[:120]!r} cannot be a name: {rule}")


def checked_name(name: str) -> str:
    """Raises InputError."""
    try:
        return valid_name(name)
    except ValueError as error:
        raise InputError(f"{error}.") from None


Name = Annotated[str, Before(valid_name)]
