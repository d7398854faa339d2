"""A verification for a terminal, and for a pull request."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import click

from hmas.harness.claims.model import Status
from hmas.harness.cli.output import print_json, printable
from hmas.harness.ladder.verification import JudgedClaim, Verdict, Verification
from hmas.harness.text import plural

COLOURS = {"refuted": "red", "unverified": "yellow", "verified": "green"}

_SIGNS = {Status.REFUTED: "❌", Status.UNVERIFIED: "⚠️", Status.UNCHECKED: "➖", Status.VERIFIED: "✅"}
_LONGEST_QUOTE = 160
_MOST_UNCHECKED = 8
_INDENT = " " * 12


def print_verification(verification: Verification, output_format: str) -> None:
    if output_format == "json":
        print_json(verification.to_json())
    else:
        click.echo("\n".join((_markdown if output_format == "markdown" else _text)(verification)))


def _text(verification: Verification) -> Iterator[str]:
    verdict = verification.verdict
    yield click.style(verdict.upper(), fg=COLOURS.get(verdict), bold=True) + f"  {_tally(verification)}"
    groups = list(_by_quote(verification))
    unchecked = [group for group in groups if group[0].status is Status.UNCHECKED]
    for group in groups:
        status = group[0].status
        if group in unchecked[_MOST_UNCHECKED:]:
            if group is unchecked[-1]:
                yield f"{_INDENT}and {len(unchecked) - _MOST_UNCHECKED} more; --json lists them"
            continue
        is_bad = status in {Status.REFUTED, Status.UNVERIFIED}
        if is_bad or group is next(other for other in groups if other[0].status is status):
            yield ""
        yield (
            click.style(f"{status:12}", fg=COLOURS.get(status), dim=status is Status.UNCHECKED)
            + f'"{_short(group[0].quote)}"'
        )
        for line in dict.fromkeys(line for claim in group for line in _findings(claim, in_full=is_bad)):
            yield _INDENT + click.style(printable(line), dim=not is_bad)
        for command in dict.fromkeys(claim.command for claim in group if claim.command and is_bad):
            yield f"{_INDENT}$ {printable(command or '')}"
    yield ""
    yield from (printable(line) for line in _footer(verification))


def _markdown(verification: Verification) -> Iterator[str]:
    verdict = verification.verdict
    sign = _SIGNS[Status.UNCHECKED if verdict is Verdict.NO_CLAIM else Status(verdict)]
    yield f"### {sign} HMAS: {verdict}\n\n{_tally(verification)}\n"
    if verification.claims:
        yield "| Status | Claim | Found |\n|---|---|---|"
    for claim in verification.claims:
        is_bad = claim.status in {Status.REFUTED, Status.UNVERIFIED}
        lines = [*_findings(claim, in_full=is_bad), *([f"$ {claim.command}"] if claim.command and is_bad else [])]
        yield f"| {_SIGNS[claim.status]} {claim.status} | {_inert(_short(claim.quote))} | {'<br>'.join(map(_inert, lines))} |"
    yield ""
    yield from (f"- {_inert(line)}" for line in _footer(verification))


def _by_quote(verification: Verification) -> Iterator[list[JudgedClaim]]:
    """One sentence often makes several claims."""
    for _, claims in groupby(verification.claims, key=lambda claim: claim.status):
        groups: dict[str, list[JudgedClaim]] = {}
        for claim in claims:
            groups.setdefault(claim.quote, []).append(claim)
        yield from groups.values()


def _findings(claim: JudgedClaim, *, in_full: bool) -> list[str]:
    if claim.kind == "other":
        return []
    return [claim.found, *(f"  {line}" for line in claim.evidence if in_full)]


def _tally(verification: Verification) -> str:
    counts = Counter(claim.status for claim in verification.claims)
    tally = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    return f"{plural(counts.total(), 'claim')}: {tally}" if counts else "the report claims nothing that can be checked"


def _footer(verification: Verification) -> Iterator[str]:
    receipt = verification.receipt
    yield from (f"Note: {note}" for note in verification.notes)
    if receipt.worktree:
        start = f"Base {receipt.base[:7]}" if receipt.base else "No base"
        yield f"{start} ({receipt.base_reason}), {plural(receipt.files_changed, 'file')} changed"
    for suite in verification.suites:
        duration = "cached" if suite["cached"] else f"{suite['seconds']:.1f} s"
        yield f"Ran {suite['name']}: {suite['summary']} ({duration})"
    if receipt.id and receipt.head:
        yield f"Receipt {receipt.id}, chain head {receipt.head[:16]}"


def _short(quote: str) -> str:
    line = printable(" ".join(quote.split()))
    return line if len(line) <= _LONGEST_QUOTE else f"{line[: _LONGEST_QUOTE // 2]} … {line[-_LONGEST_QUOTE // 2 :]}"


def _inert(text: str) -> str:
    """A report's words must not become markup, links or mentions in somebody's pull request."""
    return (
        re.sub(r"[\\`*_\[\]<>|&~$]|(?<=\w):(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))
        .replace("@", "@\u200b")
        .replace("#", "#\u200b")
    )
