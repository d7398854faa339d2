"""What the stop hook says, to the agent and to the user."""

from hmas.harness.text import plural, shortened
from hmas.healthcheck.hooks.backlog import Outcome

_LONGEST_REASON = 4000
_ASK = (
    "Either mend the work or correct the report; saying plainly what fails is accepted. Then write the whole report "
    "again, complete and corrected, since it takes the place of the first."
)


def sent_back(outcome: Outcome, *, is_late: bool = False) -> str:
    opening = (
        f"HMAS checked {_which(outcome, is_late=is_late)} against the repository, and the evidence contradicts it:"
    )
    closing = " ".join(filter(None, (_ASK, _where(outcome))))
    room = _LONGEST_REASON - len(opening) - len(closing)
    shown: list[str] = []
    for finding in outcome["findings"]:
        if shown and len(finding) > room:
            shown.append(f"- and {plural(len(outcome['findings']) - len(shown), 'more claim')}")
            break
        shown.append(f"- {finding[:room]}")
        room -= len(finding) + 3
    return "\n\n".join([opening, "\n".join(shown), closing])


def asked_again(outcome: Outcome, first_report: str) -> str:
    return (
        "That reply would reach the agent that you work for in place of your report. "
        f"{sent_back(outcome)}\n\nThe first report was:\n{first_report[:2000]}"
    )


def in_brief(outcome: Outcome, *, is_late: bool = False) -> str:
    """One line on a verdict that is no pass."""
    state = "refuted" if outcome["verdict"] == "refuted" else "could not check"
    return f"HMAS {state} {_which(outcome, is_late=is_late)}: {first_finding(outcome)}. {_where(outcome)}".rstrip()


def first_finding(outcome: Outcome) -> str:
    return shortened(outcome["findings"][0].partition("\n")[0], 400).rstrip(".")


def _which(outcome: Outcome, *, is_late: bool) -> str:
    if not is_late:
        return "this report"
    return "a subagent's earlier report" if outcome["is_of_a_subagent"] else "the earlier report"


def _where(outcome: Outcome) -> str:
    return f"`hmas show {outcome['receipt']}` has the record." if outcome["receipt"] else ""
