"""The bounded graph: make what is missing, in order, until all is there, a step fails or the budget is spent."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from hmas.engines.desk import requests
from hmas.engines.desk.artifacts.base import Artifact
from hmas.engines.desk.artifacts.chains import Exposure, Ladder
from hmas.engines.desk.artifacts.plans import Comparison
from hmas.engines.desk.artifacts.studies import Simulation
from hmas.engines.desk.operations import research
from hmas.engines.desk.operations.reporting import report
from hmas.engines.desk.requests import narrowed
from hmas.engines.desk.results import GraphRun
from hmas.engines.desk.studies.history import has_history
from hmas.engines.desk.workplace import Desk, chosen_expiry
from hmas.harness.errors import HmasError, StoreError

_DERIVED: dict[str, type[Artifact]] = {
    "greeks": Ladder,
    "exposure": Exposure,
    "comparison": Comparison,
    "simulation": Simulation,
}


def run_graph(
    kinds: Sequence[str], is_present: Callable[[str], bool], runners: Mapping[str, Callable[[], object]], budget: int
) -> GraphRun:
    """A step's word is not taken: its artifact is looked for afterwards."""
    steps, failures = 0, list[str]()
    while True:
        missing = tuple(kind for kind in kinds if not is_present(kind))
        if failures or not missing or steps >= budget:
            outcome: Literal["complete", "failed", "exhausted"] = (
                "failed" if failures else "exhausted" if missing else "complete"
            )
            return GraphRun(outcome=outcome, steps=steps, missing=missing, failures=tuple(failures))
        steps += 1
        if (kind := missing[0]) not in runners:
            failures.append(f"{kind}: there is none, and nothing to make it from. Give a file, or --provider.")
            continue
        try:
            runners[kind]()
        except StoreError:
            raise  # The disk's fault is no step's failure.
        except HmasError as error:
            failures.append(f"{kind}: {error}")
        else:
            if not is_present(kind):
                failures.append(f"{kind}: the step ended, but left no artifact.")


def run(desk: Desk, request: requests.RunRequest) -> GraphRun:
    job = _Job(desk, request)
    runners: dict[str, Callable[[], object]] = {
        "greeks": lambda: research.greeks(desk, narrowed(requests.GreeksRequest, job.request)),
        "exposure": lambda: research.exposure(desk, narrowed(requests.ExposureRequest, job.request)),
        "comparison": lambda: research.compare(desk, narrowed(requests.CompareRequest, job.request)),
        **({"simulation": job.simulate} if has_history(request) else {}),
    }
    kinds = ["chain", *runners]
    ended = run_graph(
        kinds, job.is_present, runners | ({"chain": job.load} if "chain" in job.owed else {}), request.budget
    )
    if ended.outcome != "complete":
        return ended
    return replace(ended, report=report(desk, narrowed(requests.ReportRequest, job.request)))


class _Job:
    def __init__(self, desk: Desk, request: requests.RunRequest) -> None:
        self.desk, self.request = desk, request
        # What the user hands over is read, whatever the shelf holds.
        self.owed = {
            kind
            for kind, given in (("chain", request.file or request.provider), ("simulation", has_history(request)))
            if given
        }
        self.chain = None if "chain" in self.owed else desk.find_chain(request.underlying)

    def load(self) -> None:
        self.request = replace(self.request, underlying=research.chain(self.desk, self.request).underlying)
        self.chain = self.desk.find_chain(self.request.underlying)
        self.owed.discard("chain")

    def simulate(self) -> None:
        research.simulate(self.desk, narrowed(requests.SimulateRequest, self.request))
        self.owed.discard("simulation")

    def is_present(self, kind: str) -> bool:
        if kind in self.owed or self.chain is None:
            return False
        return (
            kind == "chain"
            or self.desk.shelf.current(_DERIVED[kind], self.chain, chosen_expiry(self.chain, self.request.expiry))
            is not None
        )
