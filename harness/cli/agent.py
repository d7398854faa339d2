"""`hmas agent`."""

import contextlib
import dataclasses
import math
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from hmas.harness.agents.hosts.survey import HostReport
from hmas.harness.agents.inventory import Listed, inventory
from hmas.harness.agents.model import Request
from hmas.harness.agents.probing import Capabilities, probe_all
from hmas.harness.agents.purse import money
from hmas.harness.agents.roster import TIER_NAMES
from hmas.harness.agents.router import Router
from hmas.harness.agents.turn import Answer
from hmas.harness.cli.columns import print_columns
from hmas.harness.cli.output import format_options, personal_config, print_json, printable, warn
from hmas.harness.cli.progress import progress_line
from hmas.harness.errors import InputError
from hmas.harness.text import MEGABYTE, read_text

_LONGEST_PROMPT = 8 * MEGABYTE
_HOW_TO_ADD = """No agent is configured. Add one to hmas.toml, or to ~/.config/hmas/config.toml for all projects:

  [agents.local]
  kind = "openai"
  base_url = "http://localhost:11434/v1"
  model = "qwen3:8b"

A Hugging Face model needs no configuration: name it as hf:MODEL."""
_ABILITIES = {
    "replies": "replies",
    "entails": "entailment",
    "usage": "usage",
    "logprobs": "log-probabilities",
    "streams": "streaming",
    "stream_usage": "usage in a stream",
    "keeps_cap": "token cap",
}


@click.group(epilog="Example: hmas agent ask judge 'Is 91 a prime?'")
def agent() -> None:
    """List, probe and ask the models that are configured."""


@agent.command("list", epilog="Example: hmas agent list --json")
@format_options()
def list_agents(*, output_format: str) -> None:
    """List the agents, and what would stop a call to one. Nothing is called."""
    agents = inventory(Router.open(config=personal_config()))
    if output_format == "json":
        print_json({"agents": [dataclasses.asdict(each) for each in agents]})
    elif agents:
        print_columns(("Name", "Kind", "Model", "Family", "Tier", "In/out per M", "Host", "Seats"), map(_cells, agents))
        for problem in (problem for each in agents for problem in each.problems):
            click.echo(f"Problem: {printable(problem)}")
    else:
        click.echo(_HOW_TO_ADD)


def _cells(listed: Listed) -> tuple[str | None, ...]:
    prices = "/".join("?" if price is None else f"${price:g}" for price in (listed.price_in, listed.price_out))
    tier, seats = f"{listed.tier} {TIER_NAMES[listed.tier]}", ", ".join(listed.seats) or None
    return listed.name, listed.kind, listed.model, listed.family, tier, prices, listed.host, seats


@agent.command(epilog="Example: git diff | hmas agent ask judge --system 'Say what this change does.'")
@click.argument("name")
@click.argument("prompt", default="-")
@click.option("--system", metavar="TEXT", help="The system prompt.")
@click.option("--max-tokens", type=click.IntRange(1, 10**9), metavar="N", help="By default, the agent's own limit.")
@click.option("--temperature", type=click.FloatRange(0, 2), default=0.0, metavar="T", help="By default 0: greedy.")
@format_options()
def ask(*, name: str, prompt: str, output_format: str, **settings: Any) -> None:
    """Send PROMPT, or standard input, to NAME: a seat, an agent or hf:MODEL.

    The reply alone goes to standard output. Exits 3 if nobody answers, or if the budget does not allow it.
    """
    if math.isnan(settings["temperature"]):
        raise click.BadParameter("give a number from 0 to 2.", param_hint="--temperature")
    router = Router.open(config=personal_config())
    router.candidates(name)  # A mistyped name is told before the prompt is waited for.
    request = Request.of(_prompt(prompt), **settings)
    with _warning_if_unrecorded(router):
        is_watched = output_format == "text" and sys.stdout.isatty()
        answer = _streamed(router, name, request) if is_watched else router.ask(name, request)
        text = router.redactor.text(answer.reply.text)
        if output_format == "json":
            print_json(router.redactor.document(_document(answer)))
        elif not is_watched:
            click.echo(text.encode(errors="replace"), nl=not text.endswith("\n"))
        for line in _account(answer):
            click.echo(printable(router.redactor.text(line)), err=True)


def _prompt(written: str) -> str:
    if written == "-":
        if sys.stdin.isatty():
            click.echo("Type the prompt, and end it with Ctrl-D.", err=True)
        written = read_text(Path("-"), what="prompt", limit=_LONGEST_PROMPT)
    if not written.strip():
        raise InputError("The prompt is empty. Give it after the name, or on standard input.")
    return written


@contextlib.contextmanager
def _warning_if_unrecorded(router: Router) -> Iterator[None]:
    try:
        yield
    finally:
        if router.meter.problem:
            warn(router.meter.problem)


def _streamed(router: Router, name: str, request: Request) -> Answer:
    """A word is shown once it is whole, so that a secret or an escape sequence is not cut in two."""
    unshown, last = "", "\n"
    try:
        with contextlib.closing(router.stream(name, request)) as stream:
            while not isinstance(part := next(stream), Answer):
                unshown += part.text
                if whole := max(map(unshown.rfind, " \n")) + 1:
                    _show(router, unshown[:whole])
                    last, unshown = unshown[whole - 1], unshown[whole:]
            return part
    finally:
        if unshown or last != "\n":
            _show(router, f"{unshown}\n")


def _show(router: Router, text: str) -> None:
    lines = router.redactor.text(text).split("\n")
    click.echo("\n".join("\t".join(map(printable, line.split("\t"))) for line in lines), nl=False)


def _account(answer: Answer) -> Iterator[str]:
    final = next(call for call in reversed(answer.calls) if call.agent == answer.agent.name)
    for call in answer.calls:
        if call is not final:
            yield f"{call.agent} {'was unsure' if call.status == 'unsure' else 'failed'}: {call.problem}"
    tokens = f"{final.usage.input_tokens:,} tokens in, {final.usage.output_tokens:,} out" if final.usage else "no usage"
    cost = "at most " * any(call.estimated for call in answer.calls) + money(answer.cost)
    who = f"{answer.agent.name} ({answer.reply.build or answer.agent.model}, {TIER_NAMES[answer.agent.tier]})"
    yield f"{who}: {tokens}, {cost}{' in all' * (len(answer.calls) > 1)}, {final.seconds:.1f} s"
    if final.problem:
        yield f"Warning: {final.problem}{', and nobody above it could answer' * answer.unsure}."
    if answer.reply.finish == "length":
        where = " inside its reasoning" * bool(answer.reply.reasoning and not answer.reply.text)
        yield f"Warning: the reply was cut off{where}. Raise --max-tokens."
    if answer.reply.finish == "refusal":
        yield "Warning: the model refused."


def _document(answer: Answer) -> dict[str, Any]:
    reply, spec = answer.reply, answer.agent
    return {
        "text": reply.text,
        "reasoning": reply.reasoning,
        "agent": spec.name,
        "model": spec.model,
        "build": reply.build,
        "tier": spec.tier,
        "usage": reply.usage and dataclasses.asdict(reply.usage),
        "cost": answer.cost,
        "estimated": any(call.estimated for call in answer.calls),
        "finish": reply.finish,
        "unsure": answer.unsure,
        "calls": [
            {key: value for key, value in dataclasses.asdict(call).items() if key != "transcript"}
            for call in answer.calls
        ],
    }


@agent.command(epilog="Example: hmas agent probe judge server")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@format_options()
def probe(*, names: tuple[str, ...], output_format: str) -> None:
    """Find what each backend supports, and where a host differs from its record.

    NAME is an agent, a seat, a host or hf:MODEL; by default all are probed. Each agent gets up to four tiny calls,
    which are metered. Exits 1 for a fault or a difference, and else 3 if something could not be reached.
    """
    router = Router.open(config=personal_config())
    with _warning_if_unrecorded(router), progress_line() as progress:
        found = probe_all(router, names, progress=progress)
    if output_format == "json":
        print_json(router.redactor.document(dataclasses.asdict(found)))
    elif found.agents or found.hosts:
        lines = [line for each in found.agents for line in _agent_lines(each)]
        lines += (line for each in found.hosts for line in _host_lines(each))
        lines += [f"The calls cost {money(found.cost)}."] * bool(found.cost)
        click.echo("\n".join(printable(router.redactor.text(line)) for line in lines))
    else:
        click.echo(_HOW_TO_ADD)
    sys.exit(found.exit_status)


def _agent_lines(found: Capabilities) -> Iterator[str]:
    if found.seconds is None:
        yield f"{found.agent}: {'no answer' if found.unreachable else 'not called'}"
    else:
        yield f"{found.agent}: answers in {found.seconds:.2f} s" + f" as {found.build}" * bool(found.build)
        for label, value in (("has", True), ("lacks", False), ("not known", None)):
            if abilities := [words for ability, words in _ABILITIES.items() if getattr(found, ability) is value]:
                yield f"  {label}: {', '.join(abilities)}"
    yield from _remarks(found.unreachable, "fault", found.faults, found.notes)


def _host_lines(found: HostReport) -> Iterator[str]:
    cards = ", ".join(f"{count} x {name}" for name, count in Counter(gpu.name for gpu in found.cards or ()).items())
    state = "cards not read" if found.cards is None else cards or "no cards"
    yield f"Host {found.host}{' (this machine)' * found.here}: {state}"
    yield from _remarks(found.unreachable, "differs", found.differences, found.notes)


def _remarks(unreachable: str | None, label: str, findings: list[str], notes: list[str]) -> Iterator[str]:
    if unreachable:
        yield f"  not checked: {unreachable}"
    yield from (f"  {label}: {finding}" for finding in findings)
    yield from (f"  note: {note}" for note in notes)
