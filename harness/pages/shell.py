"""Render a template into the shell that all pages share: one file, with nothing to fetch."""

import base64
import functools
import hashlib
import re
from datetime import UTC, datetime
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jinja2

_HOME = "hmas.harness.pages"

# A name must not reorder the text around it, nor hold what UTF-8 cannot.
_UNPRINTABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def render_page(
    package: str, template: str, *, title: str, subtitle: str = "", script: str = "", **values: object
) -> str:
    """`template` is a file of `package` that extends `shell.html`. `notices`, among the values, go above it.

    A stylesheet of the same name beside it is added to the shell's. A `script` may fetch from the page's own server.
    """
    style = files(_HOME).joinpath("shell.css").read_text(encoding="utf-8")
    if (own_style := files(package).joinpath(template.removesuffix(".html") + ".css")).is_file():
        style += own_style.read_text(encoding="utf-8")
    page = (
        _environment(package)
        .get_template(template)
        .render(
            title=title,
            subtitle=subtitle,
            style=style,
            style_digest=_digest(style),
            script=script,
            script_digest=_digest(script),
            made_at=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
            **values,
        )
    )
    return re.sub(_UNPRINTABLE, " ", page) + "\n"


@functools.cache
def _environment(package: str) -> "jinja2.Environment":
    import jinja2

    return jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(home, ".") for home in (package, _HOME)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
