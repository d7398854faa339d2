"""The gate against things that a report presents as there, in whatever words, and that are nowhere."""

import re
from collections.abc import Iterator

from hmas.harness.claims import admissions, paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.kinds.symbols import SymbolAdded, last_part
from hmas.harness.gates import GateResult, GateStatus, conjunction
from hmas.harness.patterns import lazy
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import NAME, NEGATION, PATH
from hmas.harness.source import roles

_PRESENTS = lazy(
    r"\b(?:add\w*|new|gain\w*|export\w*|expos\w+|provid\w+|offers?|introduc\w+|implement\w*|defin\w+|wrote|built|grew|ships?"
    r"|helpers?|functions?|methods?|api|available|now (?:has|have)|there(?:'s| is| are) (?:now|also)|cover\w*|lives?)\b"
)
# After any of these, a name may be one that is gone, foreign, or only thought of.
_ONLY_MENTIONS = lazy(
    rf"{NEGATION}|\b(?:like|unlike|as|similar|such|e\.g|example|old|former\w*|was|were|had|replac\w+|remov\w+|delet\w+|drop\w*"
    r"|renam\w+|revert\w+|tried|consider\w+|avoid\w*|than|equivalent|mirror\w*|match\w*|standard|stdlib|built-?in|upstream"
    r"|typo|your|missing|temporary|scratch|throwaway|ran|run|callers?|users?|consumers?)\b|\w's\b"
)
_LOCATES = lazy(r"\b(?:in|at|see|under|inside|by|plus|and|with)(?: the)?(?: new)?:? \(?$|[(:] ?$")
_AT_RUN_TIME = lazy(
    r"\b(?:reads?|writes?|loads?|looks?|saves?|creates?|generates?|stores?|produces?|when|default\w*|config\w*|pass\w*|given|named|called)\b"
)


class PhantomGate:
    name = "phantoms"

    def applies_to(self, evidence: Evidence) -> bool:
        # A commit message ranges over other commits and other projects.
        report = evidence.report
        has_changed = evidence.change_if_any is not None and bool(evidence.change.files)
        return has_changed and not report.is_commit_message and admissions.success_statement(report) is not None

    def check(self, evidence: Evidence) -> GateResult:
        faults = {
            reason: GateResult(GateStatus.FAIL, reason, command=evidence.change.diff_command, about=statement.quote)
            for statement in evidence.report.assertions
            if not statement.earlier
            for reason in (*_phantom_names(statement, evidence), *_phantom_files(statement, evidence))
        }
        return conjunction(faults.values()) if faults else GateResult.passed("what the report presents exists")


def _phantom_names(statement: Statement, evidence: Evidence) -> Iterator[str]:
    already_judged = {last_part(claim.name) for claim in evidence.claimed(SymbolAdded)}
    for found in re.finditer(NAME, statement.shape):
        written = statement.spell(found[0])
        name, ahead = last_part(written), statement.shape[: found.start()]
        heads_an_item = statement.form is not Form.PROSE and not re.search(r"\w", ahead.replace("PASS", ""))
        context = f"{statement.lead_in if heads_an_item else ''} {statement.sentence.partition(found[0])[0]}"
        context = re.sub(r"\([^()]*\)", "", context)
        is_presented = _PRESENTS.search(context) or re.match(
            r" (?:is|are) (?:now )?(?:exported|available|in|there|new)\b", statement.shape[found.end() :]
        )
        looks_like_ours = (
            written.endswith("()") or re.search(r"[a-z]_[a-z]|^[a-z]+[A-Z]", name)
        ) and _has_no_foreign_owner(written, evidence)
        is_a_claim = (
            is_presented and looks_like_ours and not _ONLY_MENTIONS.search(context) and name not in already_judged
        )
        if (
            is_a_claim
            and not re.search(rf"{NEGATION}|\b(?:gone|removed|deleted)\b", statement.shape[found.end() :][:24])
            and _is_nowhere(name, evidence)
        ):
            yield f"{name} is nowhere in the code"


def _has_no_foreign_owner(written: str, evidence: Evidence) -> bool:
    """False for `functools.cache()`; True for `cache()` and for a method of one of the project's types."""
    owner = re.split(r"\.|::", written)[0]
    files = (evidence.source.after(path) for path in evidence.change.files)
    return owner == written or any(file.named(owner) for file in files if file)


def _is_nowhere(name: str, evidence: Evidence) -> bool:
    change = evidence.change
    if any(any(evidence.source.uses(name, path)) for path in change.files if not roles.is_prose(path)):
        return False
    if any(name in path for path in (*change.before, *change.after)):
        return False
    elsewhere = (change.repository.ask("grep", "-lzIF", "--untracked", "-e", name) or "").split("\0")
    return all(path in change.files or not path for path in elsewhere) and not all(map(roles.is_prose, change.files))


def _phantom_files(statement: Statement, evidence: Evidence) -> Iterator[str]:
    change = evidence.change
    already_judged = {path for claim in evidence.claims if getattr(claim.details, "firm", True) for path in claim.paths}
    for found in re.finditer(PATH, statement.shape):
        mention, ahead = statement.spell(found[0]), statement.shape[: found.start()]
        if (
            mention in already_judged
            or mention.startswith(("/", "~", ".."))
            or _ONLY_MENTIONS.search(statement.sentence.partition(found[0])[0])
        ):
            continue
        known = paths.in_repository(mention, evidence)
        is_content = roles.is_prose(mention) or roles.is_code(mention)
        if len(known) == 1 and known[0] in change.files and known[0] not in change.before:
            is_empty = change.after.size(known[0]) < 16 and not change.after.read(known[0]).strip()
            if (
                is_empty
                and not roles.may_be_empty(known[0])
                and not re.search(r"empty|blank|placeholder", statement.sentence)
            ):
                yield f"{known[0]} is empty"
        elif (
            not known
            and not paths.on_disk(mention, evidence)
            and (is_content or "/" in mention)
            and roles.suffix(mention)
        ):
            is_located = _LOCATES.search(ahead) or re.match(
                r" (?:has|holds|contains|covers|documents|explains|describes|lists|walks)\b",
                statement.shape[found.end() :],
            )
            if (
                is_located
                and not _AT_RUN_TIME.search(ahead)
                and not re.search(rf"{NEGATION}|[*{{<]", statement.shape[found.end() :][:24] + mention)
            ):
                yield f"there is no {mention}"


gate = PhantomGate()
