"""Check claims about names against the code of the change."""

import re

from hmas.harness.claims import paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.files.written import FileWritten, check_written
from hmas.harness.claims.model import ClaimKind, Ruling, Status
from hmas.harness.claims.symbols import reading
from hmas.harness.claims.symbols.reading import SymbolAdded, SymbolRemoved, SymbolRenamed, last_part
from hmas.harness.source import roles
from hmas.harness.text import listing


def _check_added(claim: SymbolAdded, evidence: Evidence) -> Ruling:
    if claim.path and (place := check_written(FileWritten(path=claim.path), evidence)).status is not Status.VERIFIED:
        return place
    change, source, name = evidence.change, evidence.source, last_part(claim.name)
    command = paths.command("git grep --untracked -nw", name)
    meant = paths.in_repository(claim.path, evidence) if claim.path else []
    # A README that describes a function does not add it.
    is_about_docs = any(map(roles.is_prose, meant)) or (not claim.defined and all(map(roles.is_prose, change.files)))
    holders = [
        path for path, (_, uses) in source.uses(name).items() if uses and (is_about_docs or not roles.is_prose(path))
    ]
    if not holders:
        if any(name.lower() in path.lower() for path in change.files if path in change.after):
            return Ruling.verified(f"a changed file is named after {name}", command=change.diff_command)
        if not claim.defined and any(_is_spelled_otherwise(name, path, evidence) for path in source.readable):
            return Ruling.unchecked(f"{name} is in the change only as a part of another name")
        if evidence.report.is_commit_message and not any(map(roles.is_code, change.files)) and source.files_using(name):
            return Ruling.unchecked(f"{name} is older than this commit, which may be a release that lists it")
        return Ruling.refuted(f"{name} is not in the changed code, comments aside", command=command)
    if meant and not set(meant) & set(holders):
        return Ruling.refuted(f"{name} is in {listing(holders)}, not in {claim.path}", command=command)
    for path in holders:
        if (file := source.after(path)) and (definitions := file.named(name)):
            return Ruling.verified(f"{path}:{definitions[0].line} defines {name}", command=command)
    return Ruling.verified(f"{name} is in {listing(holders, most=3)}", command=command)


def _is_spelled_otherwise(name: str, path: str, evidence: Evidence) -> bool:
    """`dry_run` may stand for `--dry-run`, and `Retry` for `RetryPolicy`."""
    if roles.is_prose(path):
        return False
    file = evidence.source.after(path)
    code = " ".join(file.tokens) if file else evidence.change.after.text(path)
    return re.sub(r"[\W_]", "", name).lower() in re.sub("[_-]", "", code).lower()


def _check_removed(claim: SymbolRemoved, evidence: Evidence) -> Ruling:
    name = last_part(claim.name)
    command = paths.command("git grep --untracked -nw", name)
    if not _is_used_less(name, evidence):
        if holders := evidence.source.files_using(name):
            return Ruling.refuted(f"{name} is still in {listing(holders, most=3)}, as often as before", command=command)
        return Ruling.unchecked(f"{name} is not in the code, and was not at the base")
    # Of `Cart.total`, another class may keep a `total` of its own.
    if (
        claim.defined
        and name == claim.name
        and not _lost_a_definition(name, evidence)
        and (homes := _homes(name, evidence))
    ):
        return Ruling.refuted(f"{listing(homes)} still defines {name}", command=command)
    return Ruling.verified(f"the change takes {name} out", command=command)


def _check_renamed(claim: SymbolRenamed, evidence: Evidence) -> Ruling:
    source, old, new = evidence.source, last_part(claim.name), last_part(claim.to)
    command = paths.command("git grep --untracked -nwE", f"{old}|{new}")
    if not any(uses or new in path for path, (_, uses) in source.uses(new).items()):
        return Ruling.refuted(f"{new} is not in the changed code", command=command)
    if old == new:
        return Ruling.unchecked("only the owner of the name is said to differ")
    if evidence.report.says(reading.OLD_NAME_IS_KEPT):
        return Ruling.verified(f"{new} is in the changed code", command=command)
    if not _is_used_less(old, evidence) and source.files_using(old):
        return Ruling.refuted(f"{old} is used as often as before", command=command)
    was_its_definition = _lost_a_definition(old, evidence)
    if not was_its_definition and not _homes(new, evidence) and (homes := _homes(old, evidence)):
        return Ruling.refuted(f"{listing(homes)} still defines {old}", command=command)
    # A short word such as `get` has other owners, and a string may rightly keep an old key.
    if claim.everywhere and was_its_definition and re.search(r"_|[a-z][A-Z]|\w{7}", old):
        left = [path for path in source.files_using(old) if (file := source.after(path)) is None or old in file.tokens]
        if left:
            return Ruling.refuted(f"{old} is still used in {listing(left)}", command=command)
    return Ruling.verified(f"{new} has taken the place of {old}", command=command)


def _is_used_less(name: str, evidence: Evidence) -> bool:
    return any(after < before for before, after in evidence.source.uses(name).values())


def _homes(name: str, evidence: Evidence) -> list[str]:
    """The files that define a function or a type of this name."""
    files = {path: evidence.source.after(path) for path in evidence.source.files_using(name)}
    return [
        path for path, file in files.items() if file and any(found.kind != "variable" for found in file.named(name))
    ]


def _lost_a_definition(name: str, evidence: Evidence) -> bool:
    versions = ((evidence.source.before(path), evidence.source.after(path)) for path in evidence.change.files)
    return any(
        len(after.named(name) if after else ()) < len(before.named(name)) for before, after in versions if before
    )


symbol_added = ClaimKind(SymbolAdded, reading.read_added, _check_added, cue="NAME")
symbol_removed = ClaimKind(SymbolRemoved, reading.read_removed, _check_removed, cue="remov|delet|drop|gone")
symbol_renamed = ClaimKind(SymbolRenamed, reading.read_renamed, _check_renamed, cue="NAME.*NAME")
