"""The English that reports are made of, as fragments of regular expressions."""

import re

_IRREGULAR = {
    "build": "built",
    "cut": "cut",
    "drop": "dropped",
    "make": "made",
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


def any_of(words: str) -> str:
    """A group that matches any of the words. An underscore stands for a space."""
    return "(?:" + "|".join(word.replace("_", " ") for word in words.split()) + ")"


def _past(verb: str) -> list[str]:
    regular = re.sub(r"(?<![aeiou])y$", "i", verb).removesuffix("e") + "ed"
    return _IRREGULAR.get(verb, regular).split()


CREATING = "add create write generate introduce save produce export scaffold dump draft".split()
DELETING = "delete remove drop".split()
MOVING = "rename move relocate".split()
EDITING = (
    "update modify change edit fix patch refactor rewrite rework adjust tweak simplify extend correct regenerate "
    "refresh bump document tidy clean improve implement replace restore resolve revise expand append record note "
    "wire register switch convert raise lower set make put extract split insert define tighten harden guard "
    "rebuild reword clarify shorten trim swap wrap teach enable disable increase reduce migrate optimize optimise "
    "repair address inline consolidate reorganize reorganise restructure reformat pin upgrade expose amend cover touch "
    "widen loosen relax strip apply flesh fill populate redo"
).split()

#: The plain form of each verb of work, by any of its past forms.
PLAIN_FORM = {form: verb for verb in (*CREATING, *DELETING, *MOVING, *EDITING) for form in _past(verb)}

#: "Adds a flag" at the start of a clause tells of a change, as "Added a flag" does.
PRESENT_FORM = {
    re.sub(r"(?<=[^aeiou])y$", "ie", verb) + ("es" if verb.endswith(("x", "ch", "sh", "ss")) else "s"): verb
    for verb in PLAIN_FORM.values()
}

DOES = any_of(" ".join(PRESENT_FORM))
DID = any_of(" ".join(PLAIN_FORM))
DO = any_of(" ".join(sorted(set(PLAIN_FORM.values()))))
#: Words that may stand between the start of a clause and its verb.
OPENER = (
    r"(?:(?:i|we|i've|we've|have|has|had|also|then|and|just|now|already|successfully|finally|first|next|only|so"
    r"|additionally|simply|fully|properly|done|this|PASS|went ahead and)\W{1,4})*"
)
NEGATION = r"(?:\b(?:not|never|no|nor|neither|without|nothing|none|cannot|unable|instead of|rather than)\b|n't\b)"

PATH, NAME, COMMAND, CODE, QUOTE = (rf"{kind}\d+" for kind in ("PATH", "NAME", "COMMAND", "CODE", "QUOTE"))
MENTION = r"(?:PATH|NAME|COMMAND|CODE|QUOTE)\d+"

_NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
).split()
COUNT = (
    rf"(?:(?<![\w.#])\d{{1,3}}(?:,\d{{3}})+|(?<![\w.#])\d{{1,9}}(?![.,]?\d|%)|\b{any_of(' '.join(_NUMBER_WORDS))})\b"
)


def list_of(item: str) -> str:
    """`a, b (with a remark) and the new c`."""
    return rf"{item}(?:(?: \([^()]*\))?(?:,? (?:and|or|plus|&|\+|/)|,) (?:(?:the|an?|new|its) )*{item})*"


def count_value(count: str) -> int:
    return _NUMBER_WORDS.index(count) if count in _NUMBER_WORDS else int(count.replace(",", ""))


def stems(text: str) -> list[str]:
    """The words of a phrase or an identifier, cut so that `maxDrawdowns` and `max_drawdown` agree."""
    words = re.findall(r"[a-z]+\d*|\d+(?:\.\d+)?", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return [re.sub(r"(?<=\w{3})(?:ing|ies|ed|es|(?<!s)s|e|y)$", "", word) for word in words]
