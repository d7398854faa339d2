"""The names that a client may give as `model`. It cannot make the server load a model of its own choosing."""

from collections.abc import Sequence

from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.serving.refusals import Refusal
from hmas.harness.text import listing, shortened


class Menu:
    def __init__(self, router: Router, warm: Sequence[AgentSpec]) -> None:
        self._router, self._warm = router, warm

    def names(self) -> list[str]:
        """As the seats stand now."""
        held = [seat for seat in self._router.seats.values() if seat.holders]
        holders = [name for seat in held for name in seat.holders if name in self._router.roster]
        agents = [*self._router.roster.names, *holders, *(spec.name for spec in self._warm)]
        return list(dict.fromkeys([*(seat.name for seat in held), *agents]))

    def check(self, name: str) -> None:
        if name in (names := self.names()):
            return
        if name in self._router.seats:
            cause = f"Nobody holds the seat {name}. Run `hmas seat set {name} AGENT` beside the server."
        elif name.startswith("hf:"):
            cause = "A model that is named as hf:MODEL is served only if it holds a seat, or was given with --warm."
        else:
            cause = f"There is no seat or agent {shortened(name, 100)!r}."
        raise Refusal(404, "model_not_found", f"{cause} Served: {listing(names, most=10) or 'none'}.", param="model")
