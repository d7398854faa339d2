"""`hmas events demo`."""

from dataclasses import asdict
from pathlib import Path

import click

from hmas.harness.cli.output import format_options, print_json, say
from hmas.harness.text import write_whole


@click.command(epilog="Example: hmas events demo --html demo.html")
@click.option(
    "--html", type=click.Path(path_type=Path, dir_okay=False), metavar="FILE", help="Plot the planted effect."
)
@format_options()
def demo(*, html: Path | None, output_format: str) -> None:
    """Grade made-up headlines, with an effect planted in the S&P 500. It runs offline, and records nothing."""
    from hmas.engines.events.cli.wording import ingested, print_types, scored
    from hmas.engines.events.demo import EFFECT, EVENTS, run_demo
    from hmas.engines.events.study import page, wording

    found = run_demo()
    setting = (
        f"There are {EVENTS} made-up rate cuts and {EVENTS} attacks, each reported twice. {EFFECT:.1%} is added to the "
        "S&P 500's return on the day after each cut."
    )
    if html:
        write_whole(html, page.render(found.planted, "A planted effect", [setting]))
    if output_format == "json":
        print_json(asdict(found))
        return
    say(setting, "", "A study of those days:")
    say(wording.headline(found.planted), indent=2)
    say("The same days, with nothing added:")
    say(wording.headline(found.placebo), indent=2)
    say("", next(ingested(found.ingested)), *scored(found.scored, None))
    print_types(found.scored.types)
