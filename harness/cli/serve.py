"""`hmas serve`."""

import contextlib
import json
import os

import click

from hmas.harness.cli.output import format_options, personal_config, printable
from hmas.harness.errors import Exit
from hmas.harness.extras import require_extra
from hmas.harness.text import listing


@click.command(epilog="Example: hmas serve --port 8642 --warm hf:google/flan-t5-base")
@click.option("--host", default="127.0.0.1", show_default=True, help="Beyond loopback, HMAS_SERVE_TOKEN must be set.")
@click.option("--port", type=click.IntRange(0, 65535), default=8642, show_default=True, help="0 picks a free one.")
@click.option("--warm", metavar="AGENT", multiple=True, help="An hf agent to keep loaded, besides the skeptic's.")
@format_options()
def serve(*, host: str, port: int, warm: tuple[str, ...], output_format: str) -> None:
    """Offer the router as an OpenAI-compatible endpoint, and keep local models warm for the skeptic.

    A client's `model` is a seat or an agent. If HMAS_SERVE_TOKEN is set, clients must give it as their API key.
    """
    for module in ("starlette", "uvicorn"):
        require_extra(module, extra="serve", needed_by="hmas serve")
    from hmas.harness.agents.router import Router
    from hmas.harness.serving.server import serving

    with serving(Router.open(config=personal_config()), host=host, port=port, warm=warm, tell=_tell) as server:
        if output_format == "json":
            server.wait(lambda: click.echo(json.dumps({"url": server.url, "models": server.models})))
        else:
            models = listing(server.models, most=10) or "none yet; add [agents.NAME] to the configuration"
            server.wait(lambda: click.echo(printable(f"Serving at {server.url} (models: {models})")))
    # All is settled. Python's own exit would wait for a download, and can crash under a thread that is inside torch.
    os._exit(Exit.HOLDS)


def _tell(line: str) -> None:
    with contextlib.suppress(OSError):  # The terminal may be gone.
        click.echo(printable(line), err=True)
