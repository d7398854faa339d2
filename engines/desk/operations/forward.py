"""The paper record."""

from hmas.engines.desk import requests
from hmas.engines.desk.artifacts.plans import PaperRecord, Plan, Valuation
from hmas.engines.desk.operations.research import build, saved_plans
from hmas.engines.desk.paper.record import Paper
from hmas.engines.desk.paper.valuing import closing_prices, marks
from hmas.engines.desk.workplace import Desk
from hmas.harness.errors import InputError
from hmas.harness.locks import alone


def open_position(desk: Desk, request: requests.OpenRequest) -> PaperRecord:
    plan = _plan(desk, request)
    with desk.project.store() as store:
        return (paper := Paper(store)).summary(paper.open(plan, request.thesis))


def mark(desk: Desk, request: requests.PositionsRequest) -> PaperRecord:
    with desk.project.store() as store:
        for holding in (paper := Paper(store)).holdings(request.id):
            if holding.position.status == "open":
                found = marks(desk, holding.plan)
                profit = None if found.of_legs is None else holding.profit_at(found.of_legs)
                paper.mark(holding, Valuation(at=found.at, profit=profit, notes=tuple(found.notes)), found.of_legs)
        return paper.summary(request.id)


def close(desk: Desk, request: requests.CloseRequest) -> PaperRecord:
    with desk.project.store() as store, alone(desk.project.store_folder / "desk.lock", what="the desk's positions"):
        (holding,) = (paper := Paper(store)).holdings(request.id)
        if holding.position.status == "closed":
            raise InputError(f"Position {request.id} is closed already.")
        found = closing_prices(desk, holding.plan, request)
        prices = found.of_legs or []
        paper.close(holding, Valuation(at=found.at, profit=holding.profit_at(prices), notes=tuple(found.notes)), prices)
        return paper.summary(request.id)


def status(desk: Desk, request: requests.PositionsRequest) -> PaperRecord:
    with desk.project.records() as store:
        return Paper(store).summary(request.id)


def _plan(desk: Desk, request: requests.OpenRequest) -> Plan:
    """The newest that matches, if it was built on the chain that is loaded. Otherwise it is built now."""
    if not (request.legs or request.far_expiry):
        for plan in saved_plans(desk, desk.chain(request.underlying)):
            if request.structure in (None, plan.structure) and request.expiry in (None, plan.expiry):
                return plan
    return build(desk, request)
