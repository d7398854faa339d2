"""Claims that the agent ran a command or a query. Only a transcript can show that."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.model import ClaimKind, Ruling
from hmas.harness.patterns import lazy, words
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import CODE, COMMAND, MENTION, OPENING, PATH, list_of
from hmas.harness.source.roles import basename, is_code
from hmas.harness.transcripts.model import Transcript

_RAN = lazy(rf"{OPENING}(?:ran|re-?ran|executed):? (?:the )?({list_of(f'(?:{COMMAND}|{PATH}|{CODE})')})")
_QUERIED = lazy(rf"{OPENING}(?:queried|ran (?:an?|the) (?:\w+ )?query (?:on|against))\b(.*)")
_ASKS_A_SOURCE = lazy(
    "sql|query|fetch|search|mcp_|https?://",
    words(r"select, curl, wget, duckdb, bq, mongo\w*, redis-cli, gh api, aws, gcloud, kubectl").pattern,
    flags=re.I,
)
_RUNS_A_SCRIPT = lazy(r"\b(?:python3?|node|ruby|make)\b", r"\./\w")
_ONLY_LOOKS = lazy(r"(?:cat|ls|grep|rg|head|echo|which)\b[^;&|\n]*$")
_LAUNCHERS = {"python", "python3", "-m", "uv", "run", "npx", "poetry", "bash", "sh", "env", "exec", "--", "&&", "cd"}


@dataclass(frozen=True, kw_only=True)
class CommandRun:
    """The transcript shows this command. HMAS never runs it."""

    command: str


@dataclass(frozen=True, kw_only=True)
class QueryRun:
    """The transcript shows a query to a database or a service."""

    source: str = ""


def _read_command(statement: Statement) -> Iterator[CommandRun]:
    if ran := _RAN.match(statement.shape):
        scripts = filter(is_code, statement.mentioned("PATH", ran[1]))
        for command in (*statement.mentioned("COMMAND", ran[1]), *statement.mentioned("CODE", ran[1]), *scripts):
            yield CommandRun(command=command)


def _check_command(claim: CommandRun, evidence: Evidence) -> Ruling:
    if evidence.transcript is None:
        return Ruling.unchecked("only a transcript can show what was run")
    # Reports leave out flags, folders and launchers, so the other words decide.
    parts = [basename(part.strip("'\"")) for part in claim.command.split() if part not in _LAUNCHERS]
    parts = [part for part in parts if re.match(r"\w[\w.:-]*$", part)]
    for text in (command.text for command in reversed(evidence.transcript.commands)):
        only_looks_at_it = _ONLY_LOOKS.match(text) and parts[:1] != text.split()[:1]
        if all(part in text for part in parts) and not only_looks_at_it:
            return Ruling.verified(f"the transcript runs `{_first_line(text)}`")
    return _absent(f"`{claim.command}`", evidence.transcript)


def _read_query(statement: Statement) -> Iterator[QueryRun]:
    if (queried := _QUERIED.match(statement.shape)) and not statement.report.is_commit_message:
        named = re.search(MENTION, queried[1])
        yield QueryRun(source=statement.spell(named[0]) if named else "")


def _check_query(claim: QueryRun, evidence: Evidence) -> Ruling:
    if evidence.transcript is None:
        return Ruling.unverified("only a transcript can show that the query ran; give --transcript")
    calls = [*(command.text for command in evidence.transcript.commands), *evidence.transcript.other_calls]
    for call in calls:
        if _ASKS_A_SOURCE.search(call) or (claim.source and claim.source in call):
            return Ruling.verified(f"the transcript has `{_first_line(call)}`")
    if any(_RUNS_A_SCRIPT.search(command.text) for command in evidence.transcript.commands):
        return Ruling.unchecked("the transcript shows no query, but a script that it runs could have made one")
    return _absent("a query", evidence.transcript)


def _first_line(text: str) -> str:
    return text.partition("\n")[0][:120]


def _absent(what: str, transcript: Transcript) -> Ruling:
    if transcript.gaps:
        return Ruling.unverified(f"the transcript does not show {what}, but it is incomplete", evidence=transcript.gaps)
    return Ruling.refuted(f"the transcript does not show {what}")


command_run = ClaimKind(CommandRun, _read_command, _check_command, cue=r"ran|executed")
query_run = ClaimKind(QueryRun, _read_query, _check_query, cue=r"quer")
