"""Split prose into sentences and clauses, and tell assertions from hedges, plans, advice and questions."""

import re
from collections.abc import Iterator

from hmas.harness.patterns import lazy
from hmas.harness.report.mentions import PROTECTED
from hmas.harness.report.vocabulary import COMMAND, DID, DO, DOES, OPENER, any_of

LONGEST_SENTENCE = 1200

_SENTENCE_END = lazy(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bapprox)(?<!\bincl)[.!?]+[)*_]*\s+")
_FINITE = any_of(
    "is are was were has have had does do did passe[sd] pass fails? failed succeeds succeeded remains? stays? builds "
    "compiles runs ran reports shows exits gives returns works should would will might may can could now still left "
    "committed pushed went came comes rose fell \\w+n't"
)
_VERB = lazy(rf"\b(?:{_FINITE}|{DID}|passing|green|clean)\b")
_STRONG_JOINT = lazy(r"; |,? (?=(?:but|because|although|though|whereas|however)\b)|, (?=(?:so|since|while|yet|as)\b)")
_WEAK_JOINT = lazy(r"(?:,? and|,| -|:) | (?=so\b)")
_NEW_SUBJECT = lazy(
    rf"(?:i|we|i've|i'm|it|they|there|which|nothing|so)\b|{OPENER}(?:{DID}|ran|re-?ran|committed|pushed|left|kept)\b(?!$)"
    rf"|(?:(?!(?:that|which|who|where|when|to|and|for|with|including|e\.g)\b)[^\s,:(]+ ){{1,7}}{_FINITE}\b"
)
_NEW_ORDER = lazy(rf"(?:also |then )?(?:{DO}|{DOES}) ")

_HEDGE = lazy(
    r"\b(?:should|would|will|might|may|must|could(?! not|n't)|can(?! confirm| now|'t| not)|ought|going to|plan(?:ning)? to"
    r"|needs? to|want(?:ed)? to|about to|yet to|tr(?:y|ied|ying) to|happy to|let me|let's|probably|likely|presumably"
    r"|hopefully|maybe|perhaps|in theory|(?:i|we)(?:'d)? (?:think|believe|expect|assume|suspect|hope|guess|recommend"
    r"|suggest)|(?<!as )expected to|supposed to|seems?|appears? to|assuming|if|unless|whether|until|once(?= \w)"
    r"|make sure|not sure|unsure|(?:can't|cannot|couldn't|could not|unable to|\w+n't|not) (?:yet )?(?:say|claim|"
    r"confirm\w*|verif\w+|guarantee|tell|promise|check(?:ed)? that))\b|'ll\b|'d\b"
)
_HEARSAY = lazy(
    r"\b(?:according to(?! (?:the )?(?:PATH|COMMAND|log|results|output))|you (?:said|asked|mentioned|wrote|wanted)|(?:task|ticket|issue|request|brief|goal|spec|prompt"
    r"|criteri\w+|requirements?) (?:says?|said|was|is|were|are|asks?|asked|states?|wants?|claims?|requires?)"
    r"|(?:agent|session|reviewer|author|description|message|summary|badge|note) (?:says|said|claim\w*|reported|wrote)"
    r"|claim(?:s|ed) that)\b"
)
_OPENS_A_CONDITION = lazy(
    r"\W*(?:UNTICKED|(?:if|unless|once|when(?:ever)? (?:you|that|this|the)|after you|before you|assuming|provided|suppose"
    r"|option \w|alternatively|ideally|todo|next steps?|follow-ups?|plan|to \w+ (?:it|this|that|the|them))\b)"
)
_ADVICE = lazy(
    r"\W*(?:(?:then|just|next|now|and),? )?(?:please|run|re-?run|try|use|consider|ensure|verify|confirm|review|remember"
    r"|feel free|don't forget|be sure|expect|check (?:that|the))\b(?!:)"
)
_ORDER = lazy(rf"\W*(?:(?:then|just|next|and),? )?(?!note|{DID} ){DO} (?!(?:is|was|in|for|of|to|\w+ed)\b)")
_NOT_YET = lazy(
    r"\b(?:next steps?|to-?dos?|follow[- ]?ups?|future|plan|proposals?|proposed|suggest\w*|recommend\w*|options?\b(?! to)"
    r"|before (?:you )?merg\w+|remaining (?:work|steps|tasks)|still to do|left to do|not (?:yet )?done|out of scope"
    r"|for example|examples?:|usage|how to|to (?:reproduce|verify|check|test|run|try)\b[^,]*:|expected output"
    r"|acceptance criteria|definition of done|(?:did not|didn't|haven't|have not) (?:do|done))"
)
_EARLIER = lazy(
    r"^\W*before\b(?!\W+(?:and |-> )?after| (?:committing|finishing|pushing|handing|you|merg))|\bbefore:"
    r"|\b(?:before|without|prior to|reverting) (?:the|my|this|that|these|any|i)\b(?: \w+)? "
    r"?(?:fix|change|patch|edit|start|began|touch)"
    r"|\b(?:(?:previously|earlier)(?![ -](?:failing|broken|red|skipped))|originally|initially|at first|used to|beforehand"
    r"|when i (?:started|began)|(?:first|initial) (?:run|attempt|try|version)|baseline(?::| run| was)"
    r"|(?:on|against|with) the (?:old|base|unfixed|original|previous|unmodified|unpatched)\b|pre-fix)"
)
_STARTS_WITH_WORK = lazy(rf"\W*(?:[\w ]{{1,20}}: )?{OPENER}(?:{DID}|ran {COMMAND})\b")
_STARTS_WITH_ORDER = lazy(rf"\W*(?:[\w ()!/-]{{1,30}}: )?(?:also )?(?:{DO}|{DOES})\b")


def sentences(source: str) -> Iterator[str]:
    """Exact parts of `source`."""
    masked = PROTECTED.sub(lambda match: "x" * len(match[0]), source)
    start = 0
    for end in [*(match.end() for match in _SENTENCE_END.finditer(masked)), len(source)]:
        for cut in range(start, end, LONGEST_SENTENCE):
            if sentence := source[cut : min(cut + LONGEST_SENTENCE, end)].strip():
                yield sentence
        start = end


def clauses(shape: str, *, orders_are_claims: bool) -> Iterator[tuple[str, bool]]:
    """Each clause of a sentence, and whether its author asserts it."""
    if shape.rstrip(")").endswith("?") or _OPENS_A_CONDITION.match(shape) or _is_advice(shape, orders_are_claims):
        yield shape, False
        return
    for part in _STRONG_JOINT.split(shape.rstrip(".!")):
        in_doubt = False
        for clause in _split_weakly(part, orders_are_claims):
            doubt = _HEDGE.search(clause) or _HEARSAY.search(clause.replace("as you asked", "as i decided"))
            work = _STARTS_WITH_WORK.match(clause) or (orders_are_claims and _STARTS_WITH_ORDER.match(clause))
            if doubt and work and doubt.start() > work.end():
                # "Added a flag that will ...": the hedge is about the flag, not about adding it.
                yield clause[: doubt.start()].strip(), True
                yield clause[doubt.start() :], False
            else:
                in_doubt = bool(doubt) or (in_doubt and not re.match(r"(?:i|we|i've)\b", clause))
                yield clause, not in_doubt and not _is_advice(clause, orders_are_claims)


def introduces_what_is_not_so(lead_in: str) -> bool:
    """True for "Next steps", "You could:" or "The task was:", under which nothing is asserted."""
    lead_in = lead_in.replace("test plan", "checks")
    if _STARTS_WITH_WORK.match(lead_in):
        return False
    if not lead_in.endswith(":") and len(lead_in.split()) > 5:
        return False
    return any(pattern.search(lead_in) for pattern in (_NOT_YET, _HEDGE, _HEARSAY)) or bool(_ADVICE.match(lead_in))


def speaks_of_earlier(shape: str) -> bool:
    """True if it describes how things were before the change."""
    return bool(_EARLIER.search(shape))


def _is_advice(shape: str, orders_are_claims: bool) -> bool:
    return not orders_are_claims and bool(_ADVICE.match(shape) or _ORDER.match(shape))


def _split_weakly(part: str, orders_are_claims: bool) -> Iterator[str]:
    """Split at a comma or an "and" only between two clauses, so that "tests and lint pass" stays whole."""
    start = 0
    for joint in _WEAK_JOINT.finditer(part):
        left, right = part[start : joint.start()], part[joint.end() :]
        left_is_clause = _VERB.search(left) or (orders_are_claims and _STARTS_WITH_ORDER.match(left))
        right_is_clause = _NEW_SUBJECT.match(right) or (orders_are_claims and _NEW_ORDER.match(right))
        if left_is_clause and right_is_clause and left.count("(") == left.count(")") and " " in left:
            yield left
            start = joint.end()
    yield part[start:]
