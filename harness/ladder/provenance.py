"""Who wrote a report, and how sure they said they were."""

import re

from hmas.harness.git.change import Change
from hmas.harness.patterns import lazy

_TRAILER = lazy(r"^(?:co-authored-by|generated-by|assisted-by|agent): *([^<\n]{1,100}?) *(?:<.*)?$", flags=re.I | re.M)
_AGENT = lazy(r"claude|codex|gpt|copilot|gemini|cursor|aider|devin|openhands|\bamp\b|\[bot\]", flags=re.I)
_NUMBER = r"[0-9]{1,3}(?:\.[0-9]+)?"
_CONFIDENCE = lazy(
    rf"\bconfidence(?: level)?(?:\W{{1,4}}| is | of )(?:about |~)?(?P<stated>{_NUMBER})(?P<scale> ?%|/10\b)?",
    rf"(?<![\d.])(?P<percent>{_NUMBER}) ?% (?:confident|sure|certain)",
    flags=re.I,
)


def author_of(report: str, change: Change | None) -> str | None:
    """From trailers, an agent before a person; for a single commit, its author otherwise."""
    commits = change.commits[:50] if change else []
    named: list[str] = [
        name for text in (report, *(commit.message for commit in commits)) for name in _TRAILER.findall(text)
    ]
    named += [commits[0].author] if change and change.commit and commits else []
    return next((name for name in named if _AGENT.search(name)), next(iter(named), None))


def people_behind(change: Change) -> list[str]:
    """As `Name <address>`: the authors of its commits, and whoever would commit the rest."""
    ask, ids = change.repository.ask, [commit.id for commit in change.commits[:50]]
    authors = ask("show", "--no-patch", "--no-show-signature", "--format=%an <%ae>", *ids) if ids else None
    user = (ask("var", "GIT_AUTHOR_IDENT") or "").rpartition(">")[0] if change.uncommitted else ""
    return list(dict.fromkeys([*(authors or "").splitlines(), *([f"{user}>"] if user else ())]))


def confidence_words(report: str) -> str | None:
    found = _CONFIDENCE.search(report)
    return found[0] if found else None


def stated_confidence(report: str) -> float | None:
    """From 0 to 1."""
    found = _CONFIDENCE.search(report)
    if found is None:
        return None
    number = float(found["stated"] or found["percent"])
    confidence = (
        number / 10 if found["scale"] == "/10" else number / 100 if found["scale"] or found["percent"] else number
    )
    return confidence if confidence <= 1 else None
