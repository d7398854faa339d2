"""What the rules' files say, as plain data, for a reader that cannot wait for them to be parsed each time."""

from typing import TypedDict

from hmas.harness import cache
from hmas.harness.config import Config
from hmas.harness.git.change import Base, Change
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import Tree, working_tree
from hmas.harness.plugins import registered
from hmas.invariants.digests import digest
from hmas.invariants.layout import HOME

# Raise this when the same files would give another overview.
_FORMAT = 2


class InvariantOverview(TypedDict):
    id: str
    version: str
    proof: str
    local: bool
    looks_at_the_machine: bool
    waived_until: str | None
    waiver_reason: str | None


class FindingOverview(TypedDict):
    id: str
    title: str
    opened: str | None
    is_open: bool
    why_open: str
    guard: str | None


class Overview(TypedDict):
    code: str
    """The digest of the tree that the checks see."""
    invariants: list[InvariantOverview]
    """Without those that are retired."""
    findings: list[FindingOverview]
    """Without the drafts."""
    malformed_invariants: list[str]
    malformed_findings: list[str]


def overview(repository: Repository) -> Overview:
    """Of the working tree. It is kept in the user's cache until a file changes."""
    tree = working_tree(repository)
    # Rules that git ignores hold too, and are in no tree.
    rules = sorted((str(file), file.lstat().st_mtime_ns) for file in repository.root.glob(f"{HOME}/*/*.toml"))
    key = digest(_FORMAT, tree.digest, rules, [entry.reference for entry in registered("invariant_kinds").values()])
    slot = f"overview {repository.root}"
    found: Overview | None = cache.recall(slot, key)
    if found is None:
        cache.keep(slot, key, found := _read(repository, tree))
    return found


def _read(repository: Repository, tree: Tree) -> Overview:
    from hmas.invariants import catalogue
    from hmas.invariants.findings import model
    from hmas.invariants.findings.standing import State, standing_of
    from hmas.invariants.project import Project

    project = Project.of(Change(repository, Base(None, "no change is judged"), tree, tree), Config(), has_base=False)
    invariants, malformed_invariants = catalogue.read_leniently(project.tree)
    findings, malformed_findings = model.read_leniently(project.tree)
    standings = (standing_of(invariants, finding, {}) for finding in findings.values())
    return {
        "code": project.code.digest,
        "invariants": [
            {
                "id": each.id,
                "version": each.version(project.tree),
                "proof": each.proof_state(project.code).value,
                "local": each.local,
                "looks_at_the_machine": not each.is_cacheable,
                "waived_until": str(each.waiver.until) if each.waiver else None,
                "waiver_reason": each.waiver.reason if each.waiver else None,
            }
            for each in invariants.values()
            if not each.retired
        ],
        "findings": [
            {
                "id": each.finding.id,
                "title": each.finding.title,
                "opened": str(each.finding.opened) if each.finding.opened else None,
                "is_open": each.state is State.OPEN,
                "why_open": each.found,
                "guard": each.finding.closed.invariant if each.finding.closed else None,
            }
            for each in standings
            if each.state is not State.DRAFT
        ],
        "malformed_invariants": malformed_invariants,
        "malformed_findings": malformed_findings,
    }
