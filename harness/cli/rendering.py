"""A verification for a terminal, and for a pull request."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby

import click

from hmas.harness.claims.model import Status
from hmas.harness.cli.output import inert, print_json, printable, without_ci_commands
from hmas.harness.ladder.verification import RUNGS, JudgedClaim, Verdict, Verification
from hmas.harness.text import plural, shortened

COLOURS = {"refuted": "red", "unverified": "yellow", "doubted": "yellow", "verified": "green"}

_SIGNS = {Status.REFUTED: "❌", Status.UNVERIFIED: "⚠️", Status.UNCHECKED: "➖", Status.VERIFIED: "✅"}
_LONGEST_QUOTE = 160
_MOST_OF_A_STATUS = 12
_LINES_OF_A_PASSAGE = 7
_INDENT = " " * 12


def print_verification(verification: Verification, output_format: str) -> None:
    if output_format == "json":
        print_json(verification.to_json())
    else:
        text = "\n".join((_markdown if output_format == "markdown" else _text)(verification))
        click.echo(without_ci_commands(text))


def _text(verification: Verification) -> Iterator[str]:
    verdict = verification.verdict
    yield click.style(verdict.upper(), fg=COLOURS.get(verdict), bold=True) + f"  {_tally(verification)}"
    shown: set[str] = set()
    for status in Status:
        # One sentence often makes several claims.
        by_quote: dict[str, list[JudgedClaim]] = {}
        for claim in (claim for claim in verification.claims if claim.status is status):
            by_quote.setdefault(claim.quote, []).append(claim)
        for index, claims in enumerate(list(by_quote.values())[:_MOST_OF_A_STATUS]):
            yield from [""] if index == 0 or status.is_bad else []
            yield from _sentence(claims, shown)
        if len(by_quote) > _MOST_OF_A_STATUS:
            yield f"{_INDENT}and {len(by_quote) - _MOST_OF_A_STATUS} more; --json lists them"
    yield ""
    yield from map(printable, _footer(verification))


def _sentence(claims: list[JudgedClaim], shown: set[str]) -> Iterator[str]:
    """`shown` has the evidence that stands above already: a failing test often refutes several claims."""
    status, label = claims[0].status, _label(claims[0])
    yield click.style(label.ljust(len(_INDENT)), fg=COLOURS.get(label)) + f'"{_short(claims[0].quote)}"'
    fresh = [replace(claim, evidence=() if shown.issuperset(claim.evidence) else claim.evidence) for claim in claims]
    shown.update(*(claim.evidence for claim in claims))
    for line in dict.fromkeys([*chain(*map(_findings, fresh)), *chain(*map(_commands, claims))]):
        yield _INDENT + click.style(printable(line), dim=not status.is_bad and not claims[0].is_doubted)


def _markdown(verification: Verification) -> Iterator[str]:
    verdict = verification.verdict
    sign = _SIGNS[Status.UNCHECKED if verdict is Verdict.NO_CLAIM else Status(verdict)]
    yield f"### {sign} HMAS: {verdict}\n\n{_tally(verification)}\n"
    if verification.claims:
        yield "| Status | Claim | Found |\n|---|---|---|"
    for claim in verification.claims:
        found = "<br>".join(map(inert, [*_findings(claim), *_commands(claim)]))
        sign = _SIGNS[Status.UNVERIFIED if claim.is_doubted else claim.status]
        yield f"| {sign} {_label(claim)} | {inert(_short(claim.quote))} | {found} |"
    yield ""
    yield from (f"- {inert(line)}" for line in _footer(verification))


def _label(claim: JudgedClaim) -> str:
    return "doubted" if claim.is_doubted else "supported" if claim.has_support else claim.status.value


def _findings(claim: JudgedClaim) -> list[str]:
    details = [f"  {line}" for line in claim.evidence] if claim.status.is_bad or claim.rung else []
    if claim.status is Status.UNCHECKED and len(details) > _LINES_OF_A_PASSAGE + 1:
        details[_LINES_OF_A_PASSAGE:] = ["    …"]
    return [
        claim.found if claim.kind == "other" or claim.opinions else f"{claim.kind.replace('_', ' ')}: {claim.found}",
        *details,
    ]


def _commands(claim: JudgedClaim) -> list[str]:
    return [f"$ {claim.command}"] if claim.command and claim.status.is_bad else []


def _tally(verification: Verification) -> str:
    counts = Counter(map(_label, verification.claims))
    tally = ", ".join(f"{count} {label}" for label, count in counts.items())
    return f"{plural(counts.total(), 'claim')}: {tally}" if counts else "the report states nothing that can be checked"


def _footer(verification: Verification) -> Iterator[str]:
    receipt = verification.receipt
    if verification.verdict.exit_status == 0 and (doubts := sum(claim.is_doubted for claim in verification.claims)):
        yield f"Warning: the skeptic doubts {plural(doubts, 'claim')}. It can be wrong, so only --strict fails on that."
    yield from (f"Note: {note}" for note in verification.notes)
    if receipt.worktree:
        start = f"Base {receipt.base[:7]}" if receipt.base else "No base"
        yield f"{start} ({receipt.base_reason}), {plural(receipt.files_changed, 'file')} changed"
    if passed := [gate["name"] for gate in verification.gates if gate["status"] == "pass"]:
        yield f"Gates passed: {', '.join(passed)}"
    for suite in verification.suites:
        duration = "cached" if suite["cached"] else f"{suite['seconds']:.1f} s"
        yield f"Ran {suite['name']}: {suite['summary']} ({duration})"
    for reason, idle in groupby(verification.rungs_not_run, key=lambda rung: rung["reason"]):
        rungs = [f"{rung['rung']} ({RUNGS[rung['rung']]})" for rung in idle]
        yield f"{'Rungs' if rungs[1:] else 'Rung'} {' and '.join(rungs)} did not run: {reason}"
    if receipt.id and receipt.head:
        yield f"Receipt {receipt.id}, chain head {receipt.head[:16]}"


def _short(quote: str) -> str:
    return shortened(printable(quote), _LONGEST_QUOTE)
