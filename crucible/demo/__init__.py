"""A real bake-off between two models that are small enough for any CPU."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from hmas.crucible.running import BakeOffOptions
from hmas.harness.agents.router import Router
from hmas.harness.agents.settings import AgentSettings
from hmas.harness.config import Config

BATTERY = Path(__file__).parent

_INCUMBENT, _CHALLENGER = "SmolLM2-135M-Instruct", "SmolLM2-360M-Instruct"
OPTIONS = BakeOffOptions(incumbent=_INCUMBENT, challengers=[_CHALLENGER])


@contextlib.contextmanager
def scratch_router() -> Iterator[Router]:
    """It knows nothing of the user's agents, seats or store."""
    agents = {
        name: AgentSettings(kind="hf", model=f"HuggingFaceTB/{name}", max_tokens=48)
        for name in (_INCUMBENT, _CHALLENGER)
    }
    with tempfile.TemporaryDirectory(prefix="hmas-") as scratch:
        config = Config({"agents": agents}, personal={"agents": agents})
        yield Router(config, folder=Path(scratch), store=Path(scratch, "store"))
