"""The built-in kinds of agent, and the router's commands, settings, facts and tables."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")

_KINDS = (
    ("hf", "hf.agent:HfAgent", "A Hugging Face model, in this process."),
    ("openai", "openai:OpenAiAgent", "OpenAI, or any server of its protocol."),
    ("anthropic", "anthropic:AnthropicAgent", "Anthropic's Messages API."),
    ("command", "command:CommandAgent", "A program that reads the prompt and prints the reply."),
)
_SECTIONS = (
    ("agents", "settings:Agents", "The models that can be called."),
    ("seats", "settings:Seats", "The first holders of each role."),
    ("budget", "settings:Budget", "What calls may cost in a day, a month and a run."),
    ("router", "settings:RouterSettings", "When to escalate, and how to retry."),
    ("hosts", "hosts.settings:Hosts", "Which machine has which cards."),
)
_COMMANDS = {
    "agent": "List, probe and ask the models that are configured.",
    "seat": "See and change which agents hold each role.",
    "spend": "Show what calls to models have cost, against each budget.",
}


@hookimpl
def register_commands(register: Any) -> None:
    for name, help in _COMMANDS.items():
        register(name, f"hmas.harness.cli.{name}:{name}", help=help)


@hookimpl
def register_health_facts(register: Any) -> None:
    register("agents", "hmas.harness.agents.facts:source", help="Budgets that run out, and agents that keep failing.")


@hookimpl
def register_agent_kinds(register: Any) -> None:
    for name, reference, help in _KINDS:
        register(name, f"hmas.harness.agents.kinds.{reference}", help=help)


@hookimpl
def register_config_sections(register: Any) -> None:
    for name, reference, help in _SECTIONS:
        register(name, f"hmas.harness.agents.{reference}", help=help)


@hookimpl
def register_migrations(register: Any) -> None:
    register("agents", "hmas.harness.agents.schema:MIGRATIONS", help="Calls to models, charges, and changes of seat.")


@hookimpl
def register_pages(register: Any) -> None:
    register("spend", "hmas.harness.agents.dashboard:page", help="Seats and spend")
