"""The first `hmas.toml` of a project."""

from collections.abc import Sequence

import tomlkit

from hmas.harness.suites.model import Suite
from hmas.harness.suites.settings import DEFAULT_TIMEOUT

_HEADER = """\
# HMAS needs no configuration: this file only tunes what it finds, and names what it cannot.
# A change is judged by the version at its base, so commit your edits here before they are to count.
"""
_OWN_SUITE = """\
# Any other command can be a suite:
#
# [suites.integration]
# command = "./run-integration --junit report.xml"
# junit = "report.xml"     # leave out for TAP, or to go by the exit status
# paths = ["services/**"]  # run only when these changed
# setup = "./migrate"      # if this fails, the result is undecided
# copy = [".env.test"]     # ignored files that it needs
# lock = true              # one run at a time, across worktrees
"""


def first_configuration(suites: Sequence[Suite]) -> str:
    sections = [
        f"[suites.{tomlkit.key(suite.name).as_string()}]\n"
        f"# Runs `{' '.join(suite.command.split())}`{f' in {suite.folder!r}' if suite.folder else ''}.\n"
        f"# timeout = {DEFAULT_TIMEOUT:g}\n"
        for suite in suites
    ]
    return "\n".join([_HEADER, *sections, _OWN_SUITE])
