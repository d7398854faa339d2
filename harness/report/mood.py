"""Tell assertions from hedges, hearsay, conditions, advice and accounts of the past."""

import functools
import re

from hmas.harness.patterns import lazy, one_of, words
from hmas.harness.report.vocabulary import COMMAND, DID, DO, DOES, OPENING, ORDER_OPENING

_HEDGE = lazy(
    words(r"""
        should, would, will, might, may, must, could(?! not|n't), can(?! confirm| now|'t| not), ought,
        (?:am|is|are|was) going to, hop(?:ed|ing), aim(?:ed|ing), plan(?:ning)? to, needs? to, want(?:ed)? to,
        (?:i|we) (?:want|need|doubt), supposedly, allegedly, apparently, too early to, about to, yet to,
        tr(?:y|ied|ying) to, happy to, let me, let's, i wish, probably, likely, presumably, hopefully, maybe, perhaps,
        in theory, (?<!as )expected to, supposed to, seems?, appears? to, assuming, if, unless, whether, until,
        once(?= \w), make sure, not sure, unsure
    """).pattern,
    r"\b(?:i|we)(?:'d)? (?:think|believe|expect|assume|suspect|hope|guess|recommend|suggest)\b",
    # "I can't confirm that ..."
    r"(?:n't|\bnot|\bcannot|\bunable to) (?:yet )?"
    r"(?:say|claim|confirm\w*|verif\w+|guarantee|tell|promise|check\w* that)\b",
    r"'ll\b|'d\b|'(?:m|s|re) going to\b",
)
_THE_TASK = one_of(r"aim, task, ticket, issue, request, brief, goal, spec, prompt, criteri\w+, requirements?")
_SOMEONE_ELSE = one_of("agent, session, reviewer, author, description, message, summary, badge, note, handoff")
_HEARSAY = lazy(
    r"\baccording to(?! (?:the )?(?:PATH|COMMAND|log|results|output))",
    r"(?<!\bas )\byou (?:said|asked|mentioned|wrote|wanted)\b",
    rf"\b{_THE_TASK} (?:says?|said|asks?|asked|states?|wants?|claims?|requires?)\b",
    rf"\b{_THE_TASK} (?:was|is|were|are)\b(?!(?: now| fully| all)* (?:complete|done|finished|fixed|resolved))",
    rf"\b{_SOMEONE_ELSE} (?:says|said|claim\w*|reported|wrote)\b",
    r"\bclaim(?:s|ed) (?:that|all|the)\b|\bbadge\b|\bper (?:the |your )?(?:hand-?o\w+|ticket|issue|note)",
    r"\b(?:(?:previous|earlier|last|other|your) (?:\w+ )?(?:agent|commit|session|author|pr)) \w+ed\b",
    r"\b(?:upstream|someone|somebody) \w+ed\b",
    r"\b(?:bug|regression|problem|fault) was introduced\b",
)
_CONDITION = one_of(r"""
    if, unless, once, when(?:ever)? (?:you|that|this|the), after you, before you, assuming, provided, suppose,
    option \w, alternatively, ideally, todo, future, eventually, next steps?, follow-ups?, plan,
    to \w+ (?:it|this|that|the|them)
""")
_OPENS_A_CONDITION = lazy(rf"\W*(?:UNTICKED|{_CONDITION}\b)")
_ADVISING = one_of("""
    please, run, re-?run, try, use, consider, ensure, verify, confirm, review, remember, feel free, don't forget,
    be sure, expect, check (?:that|the)
""")
_ADVICE = lazy(rf"\W*(?:(?:then|just|next|now|and),? )?{_ADVISING}\b(?!:)")
# "Update the docs", but not "Fix is in place" or "Set the limit".
_ORDER = lazy(rf"\W*(?:(?:then|just|next|and),? )?(?!note|{DID} ){DO} (?!(?:is|was|in|for|of|to|\w+ed)\b)")
_NOT_YET = lazy(
    words(r"""
        next steps?, to-?dos?, follow[- ]?ups?, future, plans?, proposals?, proposed, suggest\w*, recommend\w*,
        options?(?! to), before (?:you )?merg\w+, remaining (?:work|steps|tasks), still to do, left to do,
        not (?:yet )?done, out of scope, for example, usage, how to, expected (?:output|results?), acceptance criteria,
        definition of done, (?:did not|didn't|haven't|have not) (?:do|done)
    """).pattern,
    r"^\W*(?:goals?|aims?|requirements|targets?)\W*$",
    r"\bexamples?:|\bplease\b|\bbefore you\b|\b(?:confirm|check|verify|ensure) that:|\bchecklist for\b|\bfor you\b",
    r"\bto (?:reproduce|verify|check|test|run|try)\b[^,]*:",
)
_EARLIER = lazy(
    r"^\W*before\b(?!\W+(?:and |-> )?after| (?:committing|finishing|pushing|handing|you|merg))",
    r"^\W*(?:i |we )?(?:temporarily|briefly) \w+ed\b",
    r"\bbefore:|\bbaseline(?::| run| was)",
    # "without my fix", "before I started"
    r"\b(?:before|without|prior to|reverting) (?:the|my|this|that|these|any|i)\b(?: \w+)? ?"
    r"(?:fix|change|patch|edit|start|began|touch)",
    words(r"""
        (?:previously|earlier)(?![ -](?:failing|broken|red|skipped)), originally, initially, at first, used to,
        beforehand, when i (?:started|began), (?:first|initial) (?:run|attempt|try|version), pre-fix, yesterday,
        last (?:week|night|month), at the (?:start|outset|beginning), when i (?:arrived|got here),
        in (?:the first|an earlier|a previous) commit, at (?:that|the) (?:point|stage|time), back then,
        (?:before|until) (?:that|this|the last) (?:commit|merge|change),
        (?:on|against|with) the (?:old|base|unfixed|original|previous|unmodified|unpatched)
    """).pattern,
)
STARTS_WITH_WORK = lazy(rf"{OPENING}(?:{DID}|ran {COMMAND})\b")
STARTS_WITH_ORDER = lazy(rf"{ORDER_OPENING}(?:{DO}|{DOES})\b")


def doubt_in(clause: str) -> re.Match[str] | None:
    """The words that make a clause a guess, a plan or somebody else's."""
    return _HEDGE.search(clause) or _HEARSAY.search(clause)


def asserts_nothing(sentence: str, *, orders_are_claims: bool) -> bool:
    """True for a question, a condition and advice."""
    is_a_question = sentence.rstrip(")").endswith("?")
    return is_a_question or bool(_OPENS_A_CONDITION.match(sentence)) or (not orders_are_claims and is_advice(sentence))


def is_advice(shape: str) -> bool:
    return bool(_ADVICE.match(shape) or _ORDER.match(shape))


@functools.lru_cache(maxsize=16)
def introduces_what_is_not_so(lead_in: str) -> bool:
    """True for "Next steps", "You could:" or "The task was:", under which nothing is asserted."""
    lead_in = lead_in.replace("test plan", "checks")
    is_an_introduction = lead_in.endswith(":") or len(lead_in.split()) <= 5
    if not (lead_in and is_an_introduction) or STARTS_WITH_WORK.match(lead_in):
        return False
    # A title such as "Window sweep follow-up" is about the work; "Possible follow-ups" is not.
    not_yet = _NOT_YET.search(lead_in)
    is_for_later = not_yet and (lead_in.endswith(":") or len(lead_in[: not_yet.start()].split()) < 2)
    return bool(is_for_later or doubt_in(lead_in) or _ADVICE.match(lead_in))


@functools.lru_cache(maxsize=16)
def speaks_of_earlier(shape: str) -> bool:
    """True if it describes how things were before the change."""
    return bool(_EARLIER.search(shape))
