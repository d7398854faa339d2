"""Which machine has which cards, and whether it can take work."""

RUNS_ELSEWHERE = "it runs in this process, and this machine is not its host"
"""A refusal that is as it should be, where machines share one configuration."""
