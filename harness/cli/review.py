"""`hmas review`: what the models left for a person."""

from dataclasses import asdict
from pathlib import Path

import click

from hmas.harness.agents.seats import user_name
from hmas.harness.approval.keys import needs_a_person
from hmas.harness.approval.signers import Signer, find_signer, signers_in
from hmas.harness.cli.columns import minute
from hmas.harness.cli.output import format_options, print_json, printable, quote, warn
from hmas.harness.errors import InputError
from hmas.harness.git.base import default_base, merge_base
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import committed_tree
from hmas.harness.panel import queue
from hmas.harness.panel.model import REFUTED, SUPPORTED, Opinion
from hmas.harness.redaction import Redactor
from hmas.harness.store.location import store_folder, store_here
from hmas.harness.store.store import Store
from hmas.harness.text import shortened

_VERDICTS = {SUPPORTED: SUPPORTED, REFUTED: REFUTED, "accept": SUPPORTED, "approve": SUPPORTED, "reject": REFUTED}
_ID = click.IntRange(1, 2**63 - 1)
_LONGEST_REASON = 2000
_PRUNED = "(details removed)"


@click.group(epilog="Example: hmas review list")
def review() -> None:
    """Decide what the panel left for a person."""


@review.command("list", epilog="Example: hmas review list --all")
@click.argument("id", type=_ID, required=False)
@click.option("--all", "closed_too", is_flag=True, help="Those that were decided or withdrawn too.")
@format_options()
def list_reviews(*, id: int | None, closed_too: bool, output_format: str) -> None:
    """List the open reviews, oldest first, or print the one numbered ID."""
    if id is not None:
        _print_review(_numbered(id), output_format)
        return
    with Store.open_for_reading(store_here()) as store:
        found = queue.reviews(store, closed_too=closed_too)
    if output_format == "json":
        print_json({"reviews": [_document(each, with_evidence=False) for each in found]})
        return
    for each in found:
        claim = shortened(each.case.claim, 70) if each.case else _PRUNED
        _say(f"{each.id:>4}  {minute(each.at)}  {each.status:9}  {_kind(each):12}  {claim}")
    if not found:
        click.echo("No reviews are recorded here." if closed_too else "No review is waiting.")
    elif any(each.status == queue.OPEN for each in found):
        click.echo("Read one with `hmas review show ID`, then run `hmas review decide ID supported|refuted`.")


@review.command(epilog="Example: hmas review show 3")
@click.argument("id", type=_ID)
@format_options()
def show(*, id: int, output_format: str) -> None:
    """Print review ID: the claim, each opinion and the evidence."""
    _print_review(_numbered(id), output_format)


@review.command(epilog='Example: hmas review decide 3 refuted --reason "It drops a column that is still read"')
@click.argument("id", type=_ID)
@click.argument("verdict", type=click.Choice(list(_VERDICTS), case_sensitive=False), metavar="supported|refuted")
@click.option("--reason", default="", help="Why, for the record and for the author.")
@click.option("--key", type=click.Path(path_type=Path), metavar="FILE", help="By default, a listed key in ~/.ssh.")
@click.option("--base", metavar="REV", help="The branch whose [signers] count. By default it is chosen.")
@format_options()
def decide(*, id: int, verdict: str, reason: str, key: Path | None, base: str | None, output_format: str) -> None:
    """Decide review ID. `accept` and `approve` mean supported, and `reject` refuted.

    Where the project lists [signers], the decision is signed. A later one replaces it.
    """
    if len(reason) > _LONGEST_REASON:
        raise InputError(f"--reason is over the limit of {_LONGEST_REASON:,} characters.")
    repository, verdict = Repository.find(Path.cwd()), _VERDICTS[verdict]
    found = _numbered(id)
    signer = _signer(repository, key, base)
    name = signer.name if signer else user_name()
    reason = printable(Redactor(repository.root if repository else None).text(reason)).strip()
    with Store.open(store_folder(repository)) as store:
        approval = queue.rule(store, found.key, verdict, reason=reason, by=signer or name)
    if signer and approval and not needs_a_person(signer.key, approval.signature):
        warn(f"{signer.key} needs neither a passphrase nor a touch, so any program that can read it can decide.")
    if output_format == "json":
        print_json({"id": id, "verdict": verdict, "decided_by": name, "signed": bool(signer), "reason": reason or None})
        return
    _say(f"Review {id}: {verdict}, {'signed by' if signer else 'by'} {name}.")
    if not signer:
        click.echo("It is unsigned: the base lists no [signers], so any program of this user could have made it.")
    click.echo("Run the command that asked for it again, such as `hmas verify`, to apply it.")


def _signer(repository: Repository | None, key: Path | None, base: str | None) -> Signer | None:
    if repository:
        start = merge_base(repository, base) if base else default_base(repository, commits_of_work=lambda _: 0)
        if signers := signers_in(committed_tree(repository, start.commit)):
            return find_signer(signers, key)
    if key:
        raise InputError("--key has no use, since the base lists no [signers]. Merge that list first, or leave it out.")
    return None


def _numbered(id: int) -> queue.Review:
    with Store.open_for_reading(store_here()) as store:
        return queue.review_numbered(store, id)


def _document(found: queue.Review, *, with_evidence: bool) -> dict[str, object]:
    document = asdict(found)
    case = document.pop("case") or {}
    return document | {key: case.get(key) for key in ("claim", "reason", "opinions", *["exhibits"] * with_evidence)}


def _print_review(found: queue.Review, output_format: str) -> None:
    if output_format == "json":
        print_json(_document(found, with_evidence=True))
        return
    _say(
        f"Review {found.id}: {_kind(found)}, {minute(found.at)}" + (f", in {found.worktree}" if found.worktree else "")
    )
    if found.case is None:
        click.echo(f"{_PRUNED} Run `hmas verify` again to have them back.")
    else:
        _print_block("Claim" if found.kind == "claim" else "Report", found.case.claim)
        _print_block("Why it is left for a person", found.case.reason)
        for opinion in found.case.opinions:
            _print_opinion(opinion)
        for exhibit in found.case.exhibits:
            _print_block(f"Evidence: {exhibit.source}", exhibit.text)
    click.echo()
    _say(_standing(found))


def _standing(found: queue.Review) -> str:
    if found.status == queue.OPEN:
        return f"Decide with `hmas review decide {found.id} supported|refuted --reason TEXT`."
    if found.status == queue.WITHDRAWN:
        return "Withdrawn: a later run settled or replaced it."
    because = f": {found.decided_because}" if found.decided_because else "."
    return f"Decided {found.status} by {found.decided_by} ({'signed' if found.signed else 'unsigned'}){because}"


def _print_opinion(opinion: Opinion) -> None:
    who = ", ".join(dict.fromkeys(filter(None, (opinion.role, opinion.model, opinion.build))))
    p = "" if opinion.p is None else f" (p = {opinion.p:.2f})"
    words = f'"{opinion.quote}"' + (f" ({opinion.source})" if opinion.source else "") if opinion.quote else ""
    _print_block(f"{opinion.reviewer} ({who}): {opinion.verdict}{p}", "\n".join(filter(None, (opinion.reason, words))))


def _print_block(heading: str, text: str) -> None:
    click.secho(f"\n{printable(heading)}", bold=True)
    quote(text)


def _kind(found: queue.Review) -> str:
    return found.kind.replace("_", " ")


def _say(line: str) -> None:
    click.echo(printable(line).rstrip())
