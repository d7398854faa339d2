"""Everyday ways of saying a thing, each replaced in a shape by the plain words that the claim kinds know."""

from hmas.harness.patterns import lazy, one_of
from hmas.harness.report.vocabulary import COUNT, MENTION

_AT_THE_END = r"(?=\W*$)"
_BEFORE_A_THING = rf"(?= (?:the |any |anything |your )?(?:{MENTION}|tests?\b|fixtures?))"

# The plain words, the idioms, and what must follow them.
_IDIOMS = (
    ("removed", "got rid of, did away with, took out, ripped out, tore out, retired, axed, nuked, binned, pruned", ""),
    ("is gone", "no longer exists?", ""),
    ("added", "whipped up, knocked up, threw in, dropped in, tacked on, slipped in, put together", ""),
    ("added", "set up", "(?= (?:an?|the) )"),
    ("added", "comes? with, came with, ships? with", r"(?= \w+ (?:\w+ )?tests?\b)"),
    ("updated", "polished, touched up, reworked, overhauled, rejigged, revamped", ""),
    ("updated", "brought", r"(?= PATH\d+ up to date)"),
    ("documented", "wrote up, written up, jotted down, wrote down, spelled out", ""),
    ("didn't touch", "stayed (?:out of|away from|clear of), steered clear of", _BEFORE_A_THING),
    ("didn't touch", "kept (?:my hands off|out of|away from), (?:didn't|did not) go near", _BEFORE_A_THING),
    ("unchanged", "(?:exactly |just )?as (?:it was|they were|you left it|you left them)", r"(?=\W*$|[,;]| and)"),
    ("unchanged", "byte[ -](?:for|to)[ -]byte (?:the same|identical|unchanged), byte-identical", r"(?=\W*$|[,;]| and)"),
    ("passed", "(?:all )?(?:went|go|goes|sails?|sailed) through", _AT_THE_END),
    ("without errors", "without (?:a hitch|a problem|incident|trouble|complaint|a peep)", ""),
    ("all pass", "(?:nothing|none|none of them) (?:failed|fails|is failing|is red)", ""),
    ("with no failures", "(?:didn't (?:get|see|hit)|without|not) (?:a single|any|one) (?:failures?|red)", ""),
    ("is ok", "(?:is|are|looks?) (?:all )?good, checks? out, all good", _AT_THE_END),
    ("is clean", "ha[sd] nothing to (?:say|complain about|report), ha[sd] no complaints, (?:does|did)n't complain", ""),
    ("new", "brand[ -]new, fresh, additional, extra", r"(?= (?:\w+ )?(?:tests?|specs?|helpers?|functions?)\b)"),
    ("is", "(?:came|comes?) (?:back|up|out)", r"(?= (?:all )?(?:green|clean|ok)\b)"),
    ("see", "you'll find, you will find, you can find", ""),
    ("nothing uncommitted", "nothing (?:is )?left (?:lying around |over |behind )?in the (?:working )?tree", ""),
    ("committed", "checked (?:it|them|everything) in", ""),
    ("committed", "checked in", r"(?= as| on|\W*$)"),
)
_REWRITES = [
    *((lazy(rf"\b{one_of(idioms)}\b{following}"), plain) for plain, idioms, following in _IDIOMS),
    (lazy(r"(COMMAND\d+) (?:still )?(?:works|worked|finishes|completes)(?: fine| again)?(?=\W*$)"), r"\1 is ok"),
    (lazy(r"\b(python|rust|js|javascript|node|go) (?:side|half)(?= is| pass|:|'s)"), r"\1 suite"),
    (lazy(r"(pass\w*|green|clean),? (?:and )?(?:so|as) (?:does|do|is|did) ((?:the )?\w+)"), r"\1; \2 passes"),
    (lazy(r"\b(?:(?:almost|nearly) (?:all|everything)|half (?:of )?the)\b"), "most"),
    (
        lazy(rf"\b(?:all|everything) but (?:{COUNT}(?: of the \d+)?(?: tests?)?|({MENTION})) (pass\w*)"),
        r"the other tests \2, and \1 fails",
    ),
    (lazy(r"\bis called (NAME\d+) now\b"), r"is now called \1"),
    (lazy(r"^as (?:you )?(?:requested|asked|discussed|agreed|promised), "), ""),
    (
        lazy(
            r"\b(everything|all|suite|lint|linter|build|tree|work|fix|change)'s"
            r"(?= \w+ed\b| (?:all|now|still|green|clean|in)\b)"
        ),
        r"\1 is",
    ),
    (lazy(r"\bnow-(?=unused|dead|empty|obsolete|redundant)"), ""),
]


def in_plain_words(shape: str) -> str:
    for idiom, plain in _REWRITES:
        shape = idiom.sub(plain, shape)
    return shape
