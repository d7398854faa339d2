"""What the commands that run a task's code share."""

import click

no_sandbox_option = click.option(
    "--no-sandbox", is_flag=True, help="Run code that you did not write with your own rights, files and network."
)
