"""Claims that a measured number has a value, checked against the result file or log that it comes from."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from hmas.harness.claims import paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.figures import NUMBER, Figure, figures
from hmas.harness.claims.model import ClaimKind, Ruling
from hmas.harness.claims.quantities import UNITS, agrees
from hmas.harness.patterns import lazy
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import stems
from hmas.harness.source import roles
from hmas.harness.text import MEGABYTE, decode, listing

LARGEST_RESULT_FILE = 16 * MEGABYTE
MOST_RESULT_FILES = 30

_UNIT = "|".join(sorted(map(re.escape, UNITS), key=len, reverse=True))
_WRITTEN = lazy(
    rf"(?<![\w.#/:=-])(?P<currency>[$€£])?(?P<value>{NUMBER})(?![./:-]\d)(?: ?(?P<unit>{_UNIT}))?(?![\w/]|-\w)"
)
_NOT_A_MEASUREMENT = lazy(
    r"(?:\b(?:by|above|below|over|under|than|least|most|within|up to|target|threshold|goal|limit|budget|tolerance|expect\w*"
    r"|version|v|python|node|lines?|step|section|default|top|first|last|every|per|not|instead of|cap|level|floor|ceiling"
    r"|(?:drop|gain|increase|decrease|improvement|reduction|difference|delta|gap|margin|change) of)"
    r"(?: (?:of|is|was|the|a|about|your|roughly|only|just))*|[<>≤≥±+])\W{0,3}$"
)
_A_DIFFERENCE = lazy(
    r" ?(?:percentage points?|points?|pp|pts|(?:\w+ )?(?:fast|slow|high|low|bett|small|larg|few)er|more|less|worse|improve\w*|increase"
    r"|reduction|drop|gain|target|threshold|goal|limit|budget|confidence|ci\b|tests?\b|passed|failed|skipped|passing|new\b|decimal)"
)
_WAS = lazy(
    r"\b(?:from|was|were|previously|before|old|vs\.?|versus|against|compared (?:to|with)|baseline|originally)\b[^,;]{0,24}$"
)
_MEASURES = lazy(
    r"coverage|speed-?up|faster|accuracy|sharpe|latency|throughput|time|took|loss|return|drawdown|score|rate|error|mean|median|precision|recall|f1|auc|rmse|mae"
)
_RESULT_FILE = lazy(
    r"(?i)(?:^|/|_|-)(?:results?|out(?:put)?s?|reports?|metrics|bench\w*|eval\w*|summary|logs?|runs?|scores?|stats)(?:/|\.|_|-)|\.log$"
)
_NOT_RESULTS = lazy(r"(?:^|/)(?:package(?:-lock)?|tsconfig|requirements|\.)[^/]*$|\.ya?ml$")
_FILES_CHANGED = lazy(r"(\d+) files? changed")
_FILLER = {
    "the",
    "of",
    "a",
    "per",
    "n",
    "num",
    "count",
    "value",
    "avg",
    "is",
    "in",
    "to",
    "at",
    "final",
    *stems(" ".join(UNITS)),
}
_SYNONYMS = {"average": "mean", "averag": "mean", "avg": "mean", "maximum": "max", "minimum": "min", "percentil": "p"}


@dataclass(frozen=True, kw_only=True)
class Number:
    """The figure called `label` has this value, to the digits given."""

    label: str
    value: str
    unit: str = ""
    path: str | None = None
    """The file that it comes from. Without one, the artifacts and the project's result files are searched."""
    context: str = ""
    """Words that pick a row: a model's name, or the parameters of a run."""
    roughly: bool = False
    before: bool = False
    """The value is that at the base."""

    def __post_init__(self) -> None:
        if not re.fullmatch(NUMBER, self.value) or "," in self.value:
            raise ValueError(f"value must be a number as it was written, such as '2.70', not {self.value!r}")


def _read(statement: Statement) -> Iterator[Number]:
    cited = _cited_file(statement)
    if changed := _FILES_CHANGED.search(statement.shape):
        yield Number(label="files changed", value=changed[1])
    elif statement.form is Form.ROW:
        yield from _read_row(statement, cited)
    elif statement.form is Form.OUTPUT:
        yield from _read_pasted(statement, cited)
    else:
        yield from _read_prose(statement, _with_numbers_spelled(statement, statement.shape), cited)


def _with_numbers_spelled(statement: Statement, shape: str) -> str:
    """Code spans hold numbers and the names of metrics. Paths and commands hold neither."""
    spelled = re.sub(r"(?:NAME|CODE)\d+", lambda found: statement.spell(found[0]).replace("=", " = "), shape)
    return re.sub(r"(?:PATH|COMMAND|QUOTE)\d+", "…", spelled)


def _cited_file(statement: Statement) -> str | None:
    for shape in (statement.sentence, statement.lead_in):
        if files := [path for path in statement.mentioned("PATH", shape) if _may_hold_results(path)]:
            return files[-1] if len(files) == 1 else None
    return None


def _may_hold_results(path: str) -> bool:
    return roles.suffix(path) in roles.DATA_SUFFIXES and not _NOT_RESULTS.search(path)


def _read_prose(statement: Statement, text: str, cited: str | None) -> Iterator[Number]:
    written = list(_WRITTEN.finditer(text))
    has_results = (
        any(map(_may_hold_results, statement.report.mentioned("PATH"))) and not statement.report.is_commit_message
    )
    label = ""
    for index, number in enumerate(written):
        ahead = text[written[index - 1].end() if index else 0 : number.start()]
        behind = text[number.end() : written[index + 1].start() if index + 1 < len(written) else len(text)]
        noun = re.match(
            r"(?: (?:was|were|got|are|is))? (?!(?:to|and|for|on|in|with|at|from|vs|over|after|when|which|but)\b)([a-z][\w-]*(?: (?!(?:and|on|in|with|at|for|to|over)\b)[a-z][\w-]*)?)",
            re.sub(r"(?<=\w) (?:was|were)\b", "", behind),
        )
        continues = index and re.fullmatch(
            r"\W*(?:(?:to|->|and|was|now|is|up|down|from|vs\.?|versus|previously|before|after|about|~)\W*)+", ahead
        )
        label = label if continues else " ".join(ahead.split()[-8:])
        is_measured = "." in number["value"] or number["unit"] or number["currency"]
        is_plausible = has_results or (is_measured and _MEASURES.search(text.lower()))
        is_labelled = is_measured or noun or re.search(r"(?::|=| is| was| of| to| ->|ed) ?$", ahead)
        if is_plausible and is_labelled and not _NOT_A_MEASUREMENT.search(ahead) and not _A_DIFFERENCE.match(behind):
            yield Number(
                label=f"{label} # {noun[1] if noun else ''}".strip(),
                value=number["value"].replace(",", ""),
                unit=number["unit"] or number["currency"] or "",
                path=cited,
                context=_with_numbers_spelled(
                    statement, f"{statement.shape} | {statement.sentence} | {statement.lead_in}"
                ),
                roughly=bool(
                    re.search(r"(?:[~≈]|\b(?:about|around|roughly|approx\w*\.?|nearly|almost|some)) ?$", ahead)
                ),
                before=statement.earlier
                or bool(_WAS.search(ahead))
                or bool(re.match(r" (?:->|before|previously)", behind)),
            )


def _read_row(statement: Statement, cited: str | None) -> Iterator[Number]:
    cells = [
        (_with_numbers_spelled(statement, title), _with_numbers_spelled(statement, cell))
        for title, cell in statement.cells
    ]
    name = " ".join(
        cell for index, (_, cell) in enumerate(cells) if index == 0 or (index == 1 and cell.isdigit()) or cell.isalpha()
    )
    for title, cell in cells[1:]:
        written = list(_WRITTEN.finditer(cell))
        is_a_count_of_tests = re.search(r"pass|fail|skip|test", f"{title} {cell}")
        if (
            not written
            or is_a_count_of_tests
            or re.search(r"change|delta|diff|Δ|δ|target|goal|improve|gain|lines", title)
        ):
            continue
        for number in written if "->" in cell else written[:1]:
            if len(cell) - len(number[0]) < 16:
                yield Number(
                    label=f"{cells[0][1]} # {title}",
                    value=number["value"].replace(",", ""),
                    unit=number["unit"]
                    or number["currency"]
                    or next(iter(re.findall(rf"\(({_UNIT})\)", f"{title} {name}")), ""),
                    path=cited,
                    context=f"{name} {title} | | {_with_numbers_spelled(statement, statement.lead_in)}",
                    roughly="~" in cell,
                    before=bool(
                        re.search(r"\b(?:before|old|previous|was|base|main|original)", f"{title} {cells[0][1]}")
                    )
                    or cell[number.end() :].startswith(" ->"),
                )


def _read_pasted(output: Statement, cited: str | None) -> Iterator[Number]:
    cited = next((path for path in re.findall(r"\$ (?:cat|tail|head|jq)\b.* (\S+)$", output.quote, re.M)), cited)
    if cited:
        for line in output.quote.splitlines()[:200]:
            for key, value in re.findall(rf"\"?([A-Za-z]\w*)\"? ?[:=] ?({NUMBER})(?![\w.:-])", line):
                yield Number(label=key, value=value.replace(",", ""), path=cited, context=line, before=output.earlier)


def _check(claim: Number, evidence: Evidence) -> Ruling:
    if claim.label == "files changed":
        return _check_files_changed(int(claim.value), evidence)
    sources = _sources(evidence)
    cited = [name for name in sources if claim.path and (name == claim.path or paths.matching(claim.path, [name]))]
    if claim.path and not cited and _RESULT_FILE.search(claim.path) and not paths.on_disk(claim.path, evidence):
        return Ruling.unverified(f"{claim.path} is not there to be read")
    labelled = _labelled(claim, {name: sources[name][0] for name in cited}) or _labelled(
        claim, {name: now for name, (now, _) in sources.items()}
    )
    at_base = _labelled(claim, {f"{name} at the base": old for name, (_, old) in sources.items()})
    earlier = at_base if claim.before or _new_value_is_given(labelled, claim, evidence) else []
    for name, figure in (*labelled, *earlier):
        if agrees(claim.value, claim.unit, figure, roughly=claim.roughly):
            return Ruling.verified(_in_english(name, figure), command=f"cat {name.removesuffix(' at the base')}")
    if not labelled or (claim.before and not earlier) or _printed_in_transcript(claim, evidence):
        return _without_a_label(claim, {name: sources[name][0] for name in cited or sources}, evidence)
    if _could_be_a_setting(claim, evidence) or (not cited and not _is_a_result(labelled[0][0], evidence)):
        return Ruling.unchecked(f"{_in_english(*labelled[0])}, but another number may be meant")
    shown = earlier or labelled
    return Ruling.refuted(
        listing((_in_english(name, figure) for name, figure in shown), most=3), command=f"cat {labelled[0][0]}"
    )


def _new_value_is_given(labelled: list[tuple[str, Figure]], claim: Number, evidence: Evidence) -> bool:
    """A report that also has today's figure is comparing, in whatever words."""
    others = [other for other in evidence.claimed(Number) if other.value != claim.value]
    return any(agrees(other.value, other.unit, figure) for other in others for _, figure in labelled[:20])


def _without_a_label(claim: Number, sources: dict[str, list[Figure]], evidence: Evidence) -> Ruling:
    if len(claim.value.strip("-0.")) > 2:  # Enough digits that a match is no accident.
        for name, found in sources.items():
            if figure := next((figure for figure in found if agrees(claim.value, claim.unit, figure)), None):
                return Ruling.verified(_in_english(name, figure), command=f"cat {name}")
    if _printed_in_transcript(claim, evidence):
        return Ruling.verified(f"a command in the transcript printed {claim.value}")
    return Ruling.unchecked("no result file or log has a figure by that name")


def _printed_in_transcript(claim: Number, evidence: Evidence) -> bool:
    commands = evidence.transcript.commands if evidence.transcript and len(claim.value) > 2 else ()
    return any(re.search(rf"(?<![\d.]){re.escape(claim.value)}(?!\d)", command.output) for command in commands)


def _could_be_a_setting(claim: Number, evidence: Evidence) -> bool:
    """True for "raised the fee to 0.001": the number is in the new code, and the results may predate it."""
    change = evidence.change_if_any
    if change is None or claim.path:
        return False
    lines = [
        line
        for path in change.files
        if not roles.is_prose(path) and not _RESULT_FILE.search(path)
        for line in change.added_lines(path) + change.removed_lines(path)
    ]
    return any(re.search(rf"(?<![\w.]){re.escape(claim.value)}(?![\w.])", line) for line in lines)


def _is_a_result(name: str, evidence: Evidence) -> bool:
    """False for a data file that merely has a column of the same name."""
    is_given = any(name.startswith(str(artifact)) for artifact in evidence.artifacts)
    return is_given or (bool(_RESULT_FILE.search(name)) and not evidence.report.is_commit_message)


def _labelled(claim: Number, sources: dict[str, list[Figure]]) -> list[tuple[str, Figure]]:
    """The figures whose keys best fit the claim's label, in the rows that best fit its context."""
    keys = {figure.key for found in sources.values() for figure in found}
    fits = {key: fit for key in keys if (fit := _fit(key, claim.label))}
    best = max(fits.values(), default=None)
    kept = []
    for name, found in sources.items():
        candidates = [
            figure
            for figure in found
            if best and figure.key in fits and fits[figure.key][0] == best[0] and fits[figure.key][1] >= best[1]
        ]
        kept += [(name, figure) for figure in candidates]
    for context in claim.context.replace(claim.value, " ", 1).split("|"):
        words = set(stems(context))
        scores = [sum(bool(stems(part)) and set(stems(part)) <= words for part in figure.owner) for _, figure in kept]
        if any(scores):
            named = {name for (name, _), score in zip(kept, scores, strict=True) if score}
            is_sure = all(
                len(figure.owner) <= max(scores) or not figure.owner[0].isdigit()
                for (_, figure), score in zip(kept, scores, strict=True)
                if score == max(scores)
            )
            return [
                (name, figure)
                for (name, figure), score in zip(kept, scores, strict=True)
                if score == max(scores) or (name not in named and not is_sure)
            ]
    return kept


@functools.lru_cache(maxsize=4096)
def _fit(key: str, label: str) -> tuple[int, float] | None:
    """How near to the number the key's words stand, and how many of them are there. `#` marks the number."""
    ahead, _, behind = label.partition("#")
    # The noun after a number is its nearest label, and then the words before it, backwards.
    words = [_SYNONYMS.get(word, word) for word in (*stems(behind), *stems(ahead)[::-1])]
    wanted = [_SYNONYMS.get(word, word) for word in stems(key) if word not in _FILLER or len(stems(key)) == 1]
    places = [next((at for at, word in enumerate(words) if _same_word(part, word)), None) for part in wanted]
    found = [place for place in places if place is not None]
    initials = "".join(word[0] for word in stems(ahead))
    if len(wanted) == 1 and not found and len(wanted[0]) > 2 and wanted[0] in initials:
        return -(len(initials) - initials.rindex(wanted[0]) - len(wanted[0])), 1.0
    if not found or places[-1] is None or (len(found) < len(wanted) and len(wanted[-1]) < 6):
        return None
    return -min(found), len(found) + len(found) / len(wanted)


def _same_word(part: str, word: str) -> bool:
    return part == word or (
        part in {"acc", "val", "prec", "std", "temp", "err", "vol", "ret"} and word.startswith(part)
    )


@functools.lru_cache(maxsize=1)
def _sources(evidence: Evidence) -> dict[str, tuple[list[Figure], list[Figure]]]:
    """The figures in each result file, now and at the base."""
    found: dict[str, tuple[list[Figure], list[Figure]]] = {}
    for artifact in evidence.artifacts:
        for file in sorted(artifact.rglob("*"))[:MOST_RESULT_FILES] if artifact.is_dir() else [artifact]:
            if file.is_file() and file.stat().st_size <= LARGEST_RESULT_FILE:
                found[str(file)] = figures(file.name, decode(file.read_bytes()) or ""), []
    change = evidence.change_if_any
    mentions = [
        *filter(_may_hold_results, evidence.report.mentioned("PATH")),
        *(number.path for number in evidence.claimed(Number) if number.path),
    ]
    if change:
        results = [
            path
            for path in change.after
            if _RESULT_FILE.search(path) and _may_hold_results(path) and not roles.belongs_to_tests(path)
        ]
        mentions += sorted(results, key=lambda path: path not in change.files)[:MOST_RESULT_FILES]
    for mention in dict.fromkeys(mentions):
        if content := paths.content(mention, evidence, limit=LARGEST_RESULT_FILE):
            name, data = content
            old = figures(name, change.before.text(name)) if change and name in change.before else []
            found.setdefault(name, (figures(name, decode(data) or ""), old))
    return found


def _check_files_changed(count: int, evidence: Evidence) -> Ruling:
    change = evidence.change
    found = f"{len(change.files)} files changed"
    if count == len(change.files):
        return Ruling.verified(found, command=change.diff_command)
    # Git counts a rename once and leaves untracked files out, and the count may be of one commit.
    return Ruling.refuted(found, command=change.diff_command) if count > len(change.files) else Ruling.unchecked(found)


def _in_english(name: str, figure: Figure) -> str:
    owner = f" ({'/'.join(figure.owner[:3])})" if figure.owner else ""
    return f"{name} has {figure.key} = {figure.value:.10g}{figure.unit}{owner}"


number = ClaimKind(Number, _read, _check, cue=r"\b\d|CODE")
