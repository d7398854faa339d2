"""Everyday ways of saying a thing, each replaced in a shape by the plain word that the claim kinds know."""

from hmas.harness.patterns import lazy
from hmas.harness.report.vocabulary import MENTION

_THING = rf"(?= (?:the |any |anything |your )?(?:{MENTION}|tests?\b|test files|fixtures?))"

_IDIOMS = [
    (lazy(pattern), plain)
    for pattern, plain in (
        (
            r"\b(?:got rid of|did away with|took out|ripped out|tore out|retired|axed|nuked|binned|killed off|pruned)\b",
            "removed",
        ),
        (r"\b(?:no longer exists?|(?:is|are) history)\b", "is gone"),
        (
            rf"\b(?:stayed (?:out of|away from|clear of)|kept (?:my hands off|out of|away from)|steered clear of|(?:didn't|did not|never) (?:go|went) near){_THING}",
            "didn't touch",
        ),
        (
            r"\b(?:(?:exactly |just )?as (?:it was|they were|you left (?:it|them))|byte[ -](?:for|to)[ -]byte (?:the same|identical|unchanged)|byte-identical)(?=\W*$|[,;]| and)",
            "unchanged",
        ),
        (r"\b(?:wrote|written) up\b", "documented"),
        (
            r"\b(?:whipped up|knocked up|threw in|dropped in|tacked on|slipped in|put together|set up(?= (?:an?|the) ))",
            "added",
        ),
        (r"\b(?:brought (?=PATH\d+ up to date)|polished|touched up|reworked|overhauled|rejigged|revamped)", "updated "),
        (r"\b(?:comes?|ships?|came) with(?= (?:an?|two|three|four|five|six|\d+) (?:\w+ )?tests?\b)", "added"),
        (r"\b(?:all )?(?:went|go|goes|sails?|sailed) through(?=\W*$)", "passed"),
        (r"\b(?:(?:is|are|looks?) (?:all )?good|checks? out|all good)(?=\W*$)", "is ok"),
        (
            r"\b(?:has|had) (?:nothing to (?:say|complain about|report)|no complaints)|(?:doesn't|does not|didn't) complain",
            "is clean",
        ),
        (r"(COMMAND\d+) (?:still )?(?:works|worked|finishes|completes)(?: fine| again)?(?=\W*$)", r"\1 is ok"),
        (r"\b(?:nothing|none(?: of them)?) (?:failed|fails|is failing|is red)\b", "all pass"),
        (r"\b(python|rust|js|javascript|node|go) (?:side|half)(?= is| pass|:|'s)", r"\1 suite"),
        (
            r"(?:\b(?:didn't|did not|never) (?:get|see|hit)|\bwithout|\bnot) (?:a single|any|one) (?:failures?|red)\b",
            "with no failures",
        ),
        (r"\bis called (NAME\d+) now\b", r"is now called \1"),
        (r"\bchecked (?:it|them|everything) in\b|\bchecked in(?= as| on|\W*$)", "committed"),
        (r"\bnow-(?=unused|dead|empty|obsolete|redundant)", ""),
    )
]


def in_plain_words(shape: str) -> str:
    for idiom, plain in _IDIOMS:
        shape = idiom.sub(plain, shape)
    return " ".join(shape.split())
