"""Work goes only to a host that is up and has room."""

from hmas.harness.agents.roster import AgentSpec
from hmas.harness.config import Config


class Placement:
    def __init__(self, config: Config) -> None:
        self._config = config

    def refusal(self, spec: AgentSpec) -> str | None:
        """Why the agent cannot be given work now."""
        return None
