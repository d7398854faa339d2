"""A model's summary, which stands only if `hmas verify` and the fixed rules find nothing against it."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hmas.engines.desk.report.figures import shown
from hmas.engines.desk.report.numbers import wrong_numbers
from hmas.engines.desk.workplace import Desk
from hmas.harness.agents.model import AgentError, Request
from hmas.harness.sandbox.installation import command_for
from hmas.harness.text import shortened

RULES = (
    "Summarise these figures of an option chain in a few plain sentences.",
    "Quote each figure as it is given, in digits, right after its name. Work out none of your own.",
    "Say so if a figure is unavailable, and keep the word unlimited.",
    "Recommend no trade, and forecast nothing.",
)

_LONGEST_CHECK = 120
_ADVICE = re.compile(
    r"(?i)\b(recommend\w*|advis\w+|should|ought to|buy(ing)?|sell(ing)?|go(ing)? (long|short)|consider \w+ing"
    r"|(good|best|great|attractive) (trade|time|entry|opportunity|bet))\b"
)
_DISCLAIMER = re.compile(r"(?i)\b(no|not an?) (trade |trading )?(is )?recommend\w+|\brecommends? no\b")


def summarised(
    desk: Desk, whom: str, figures: dict[str, Any], question: str | None, rules: Sequence[str]
) -> tuple[str, list[str]]:
    """The summary, and what is wrong with it."""
    project = desk.project
    router = project.router()
    given = "\n".join(f"The {name.replace('_', ' ')} is {shown(name, value)}." for name, value in figures.items())
    request = Request.of(
        f"{given}\n\n{question or 'Summarise them.'}", system="\n".join([*RULES, *rules]), max_tokens=400
    )
    desk.progress(f"Asking {whom} for a summary")
    try:
        text = router.ask(whom, request).reply.text.strip()
    except AgentError as error:
        return "", [f"It did not answer: {error}"]
    return text, [*refuted(text, figures), *broken_rules(text, figures)] if text else ["It is empty."]


def refuted(summary: str, figures: dict[str, Any]) -> list[str]:
    """In a folder of its own: the summary makes no claim about the user's repository."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "figures.json").write_text(json.dumps(figures), encoding="utf-8")
        Path(folder, "summary.md").write_text(summary, encoding="utf-8", errors="replace")
        command = [*command_for("hmas.harness.cli.main:main"), "verify", "summary.md", "--artifact", "figures.json"]
        try:
            done = subprocess.run(
                [*command, "--no-run", "--rungs", "0", "--json"],
                cwd=folder,
                env=os.environ | {"HMAS_HOME": str(Path(folder, ".store"))},
                capture_output=True,
                timeout=_LONGEST_CHECK,
                check=False,
            )
            claims = json.loads(done.stdout)["claims"]
        except (subprocess.TimeoutExpired, ValueError, KeyError):
            return ["`hmas verify` could not check it."]
    return [
        f"`hmas verify` refuted {shortened(each['quote'], 80)!r}: {each['found']}."
        for each in claims
        if each["status"] == "refuted"
    ]


def broken_rules(summary: str, figures: dict[str, Any]) -> Iterator[str]:
    """`hmas verify` passes over a number that it cannot tie to a name. Here each must be the right figure."""
    if advice := _ADVICE.search(_DISCLAIMER.sub("", summary)):
        yield f"It reads as advice: {advice[0]!r}."
    for regime in {"damping", "amplifying"} - {figures.get("regime")}:
        if regime in summary.lower():
            yield f"It says {regime}, which the regime is not."
    yield from wrong_numbers(summary, figures, definitions=r"(?i)\b(1%|95%|25[- ]delta)")
