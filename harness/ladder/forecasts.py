"""What each reviewer of a report staked on it, for the scoreboard."""

from hmas.harness.ladder.verification import Verification
from hmas.harness.scoreboard.model import Forecast, receipt_subject
from hmas.harness.store.store import Record

_CHANCE_OF_HOLDING = {"supported": 1.0, "refuted": 0.0, "unproven": 0.5}


def forecast_records(verification: Verification, receipt: int) -> list[Record]:
    """A report holds only if each claim does, so a reviewer's lowest opinion is its forecast."""
    chances: dict[tuple[str, str, str | None], list[float]] = {}
    for opinion in (opinion for claim in verification.claims for opinion in claim.opinions):
        p = _CHANCE_OF_HOLDING.get(opinion["verdict"]) if opinion["p"] is None else opinion["p"]
        given = chances.setdefault((opinion["role"], opinion["reviewer"], opinion["model"]), [])
        given += [] if p is None else [p]
    return [
        Forecast(role=role, forecaster=reviewer, model=model, p=min(each, default=None)).record(
            receipt_subject(receipt)
        )
        for (role, reviewer, model), each in chances.items()
    ]
