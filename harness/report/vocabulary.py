"""The English that reports are made of, as fragments of patterns over shapes."""

import re

from hmas.harness.patterns import lazy, one_of

CREATING = "add create write generate introduce save produce export scaffold dump draft".split()
DELETING = "delete remove drop".split()
EDITING = """
    update modify change edit touch fix patch repair resolve address correct amend refactor rewrite rework redo adjust
    tweak simplify extend expand regenerate refresh rebuild bump upgrade pin document reword clarify note record tidy
    clean improve implement replace restore revise append insert define wire register switch convert migrate raise
    lower increase reduce widen loosen relax tighten harden guard set make put apply extract split inline consolidate
    shorten trim strip swap wrap teach enable disable expose cover optimize optimise reorganize reorganise restructure
    reformat flesh fill populate rename move relocate
""".split()
_IRREGULAR = {
    "drop": "dropped",
    "make": "made",
    "pin": "pinned",
    "put": "put",
    "rebuild": "rebuilt",
    "redo": "redid redone",
    "rewrite": "rewrote rewritten",
    "set": "set",
    "split": "split",
    "strip": "stripped",
    "swap": "swapped",
    "teach": "taught",
    "trim": "trimmed",
    "wrap": "wrapped",
    "write": "wrote written",
}


def _past_forms(verb: str) -> list[str]:
    return _IRREGULAR.get(verb, re.sub(r"(?<![aeiou])y$", "i", verb).removesuffix("e") + "ed").split()


def _present_form(verb: str) -> str:
    return re.sub(r"(?<![aeiou])y$", "ie", verb) + ("es" if verb.endswith(("x", "ch", "sh", "ss", "o")) else "s")


_VERBS = (*CREATING, *DELETING, *EDITING)
#: The plain form of each verb of work, by any of its forms.
PLAIN_FORM = {form: verb for verb in _VERBS for form in (verb, _present_form(verb), *_past_forms(verb))}

DO = one_of(", ".join(_VERBS))
DOES = one_of(", ".join(map(_present_form, _VERBS)))
DID = one_of(", ".join(form for verb in _VERBS for form in _past_forms(verb)))

# Ways of changing code are countless, and ways of only looking at it are few.
_ONLY_LOOKED = one_of("""
    checked, rechecked, double-checked, looked, investigated, inspected, reviewed, traced, tracked, searched, grepped,
    scanned, examined, explored, opened, poked, tested, verified, validated, confirmed, reproduced, tried, attempted,
    noticed, observed, spotted, identified, located, compared, measured, profiled, benchmarked, timed, counted,
    analy[sz]ed, audited, queried, executed, evaluated, considered, assumed, expected, wanted, needed, asked, started,
    stopped, paused, waited, decided, skipped, failed, passed, missed, reali[sz]ed, learned, followed, walked, stepped,
    used, called, loaded, printed, listed, summari[sz]ed, explained, described, answered, suggested, recommended,
    proposed, flagged, mentioned, reported, finished, completed, worked, managed, reverted, committed, pushed, staged,
    merged, rebased, fetched, pulled, cloned, installed, restarted, bisected, narrowed, pinpointed, diagnosed, debugged,
    ruled, stayed, avoided, reused, relied, mirrored, matched, modell?ed, based, borrowed, imported,
    ignored, preserved, retained, encountered, discovered, detected, uncovered, isolated, studied, consulted, skimmed,
    referenced, unchanged, untouched, blocked, caused, triggered, exercised, happened, occurred, lived, existed
""")
#: Any regular verb in the past that may tell of a change.
DID_SOMETHING = rf"(?!{_ONLY_LOOKED}\b)[a-z]{{2,}}[^e ]ed"

_OPENING_WORD = one_of("""
    i, we, i've, we've, have, has, had, also, then, and, just, now, already, successfully, finally, first, next, only,
    so, additionally, simply, fully, properly, done, this, PASS, went ahead and
""")
#: Whatever may stand before a clause's verb: "✅ Fix: I have also ".
OPENING = rf"^\W*(?:[\w ]{{1,20}}: )?(?:{_OPENING_WORD}\W{{1,4}})*"
#: The same for an imperative: "feat(parser): also ".
ORDER_OPENING = r"^\W*(?:PASS )?(?:[\w ()!/.-]{1,30}: )?(?:also |and |then )?"

NEGATION = rf"(?:\b{one_of('not, never, no, nor, neither, without, nothing, none, cannot, unable')}\b|n't\b"
NEGATION += r"|\binstead of\b|\brather than\b)"
EXCEPT = one_of("except, apart from, aside from, besides, other than")
ASIDE = r"\([^()]*\)"

PATH, NAME, COMMAND, CODE, QUOTE = (rf"{kind}\d+" for kind in ("PATH", "NAME", "COMMAND", "CODE", "QUOTE"))
MENTION = r"(?:PATH|NAME|COMMAND|CODE|QUOTE)\d+"

_NUMBER_WORDS = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty
""".split()
_DIGITS = r"(?<![\w.#])(?:\d{1,3}(?:,\d{3})+|\d{1,9}(?![.,]?\d|%))"
COUNT = rf"(?:{_DIGITS}|\b{one_of(', '.join(_NUMBER_WORDS))})\b"

_NEGATION = lazy(NEGATION)


class CuedPatterns:
    """Long patterns, each with a short one that any shape it matches has too. Few of the long ones get compiled."""

    def __init__(self, *cues_and_patterns: tuple[str, str]) -> None:
        self._pairs = [(lazy(cue), lazy(pattern)) for cue, pattern in cues_and_patterns]

    def for_shape(self, shape: str) -> list[re.Pattern[str]]:
        return [pattern for cue, pattern in self._pairs if cue.search(shape)]


def is_negated(shape: str, position: int) -> bool:
    """True if a denial stands before `position`, outside any aside that has closed by then."""
    return bool(_NEGATION.search(without_asides(shape[:position])))


def without_asides(shape: str) -> str:
    return re.sub(ASIDE, "", shape)


def list_of(item: str) -> str:
    """`a, b (with a remark) and the new c`."""
    return rf"{item}(?:(?: {ASIDE})?(?:,? (?:and|or|plus|&|\+|/)|,) (?:(?:the|an?|new|its) )*{item})*"


def up_to(count: int, *, but_not: str) -> str:
    """As few as possible of up to `count` words, none of which is among the comma-separated `but_not`."""
    return rf"(?:(?!{one_of(but_not)}\b)[\w-]+ ){{0,{count}}}?"


def count_value(count: str) -> int:
    return _NUMBER_WORDS.index(count) if count in _NUMBER_WORDS else int(count.replace(",", ""))


def stems(text: str) -> list[str]:
    """The words of a phrase or an identifier, cut so that `maxDrawdowns` and `max_drawdown` agree."""
    parts = re.findall(r"[a-z]+\d*|\d+(?:\.\d+)?", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return [re.sub(r"(?<=\w{3})(?:ing|ies|ed|es|(?<!s)s|e|y)$", "", part) for part in parts]
