from pathlib import Path

import pytest

from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.settings import AgentSettings
from hmas.harness.errors import ConfigError
from hmas.harness.panel.panel import Panel
from hmas.harness.panel.seating import is_own_work


def spec(model=None, **settings):
    return AgentSpec("judge-1", AgentSettings(kind="openai" if model else "command", model=model, **settings), Path())


@pytest.mark.parametrize(
    ("model", "own", "others"),
    [
        (
            "claude-opus-4-6-20260205",
            [
                *("claude-code/claude-opus-4-6", "Claude Opus 4.6", "Claude Opus 4.6 (1M context)", "Opus 4.6"),
                *(
                    "Claude",
                    "Claude Code",
                    "claude-code",
                    "Claude Opus",
                    "Claude 4.6",
                    "claude-opus-4-6[1m]",
                    "Judge 1",
                ),
                *("us.anthropic.claude-opus-4-6-v1:0", "Claude <noreply@anthropic.com>", "cursor/claude-4.6-opus"),
            ],
            ["Claude Sonnet 4.6", "Claude Opus 4.5", "claude-opus-4-20250514", "claude-code/qwen3", "Ada", "", None],
        ),
        (
            "gpt-5",
            ["codex/gpt-5", "GPT 5", "gpt-5-2025-08-07", "Codex"],
            ["gpt-5-mini", "gpt-5.1", "Al <al@openai.com>"],
        ),
        ("gpt-4o", ["gpt-4o-2024-08-06"], ["gpt-4-0613", "gpt-4o-mini"]),
        ("opus", ["Claude Opus 4.6"], ["Claude Sonnet 4.6"]),
        ("Qwen/Qwen2.5-7B-Instruct", ["qwen2.5:7b-instruct-q4_K_M", "hf:Qwen/Qwen2.5-7B@main"], ["Qwen2.5-0.5B"]),
        ("acme/Brain_2", ["tool/brain-2", "brain-2-20260101", "Brain"], ["brain-3"]),
    ],
)
def test_spellings_of_one_model_are_one_model(model, own, others):
    assert [author for author in own + others if is_own_work(spec(model), author)] == own


@pytest.mark.parametrize(
    "reviewer",
    [
        *(spec(command="claude -p"), spec(command="npx @anthropic-ai/claude-code -p")),
        *(spec(command="./ask", family="Anthropic"), spec("deployment-7", family="claude")),
        spec("claude-haiku-4-5", family="small"),
    ],
)
def test_a_reviewer_known_only_by_its_family_judges_none_of_that_family(reviewer):
    assert is_own_work(reviewer, "Claude Haiku 4.5")
    assert not is_own_work(reviewer, "codex/gpt-5")


def seated(court, author=None, **panel):
    models = {"q": "qwen3", "q2": "qwen2.5", "l": "llama3", "g": "gpt-5", "o": "claude-opus-4-6", "coder": "Llama-3"}
    agents = {name: {"kind": "scripted", "model": m, "tier": 2 * (name in "go")} for name, m in models.items()}
    router = court.router(agents=agents, seats={"judge": ["o", "q", "q2", "l", "g"]}, panel=panel)
    panel = Panel(router, author=author)
    return [each.name for each in panel.reviewers], [each.name for each in panel.top], " ".join(panel.notes)


def test_the_judges_seat_gives_one_reviewer_of_each_family_and_the_top_tier(court):
    assert seated(court) == (["q", "l"], ["o", "g"], "q2 does not sit: q already sits for the family qwen.")
    assert seated(court, reviewers=["g", "q"])[:2] == (["g", "q"], ["o"])
    assert seated(court, top="l")[:2] == (["q"], ["l"])


def test_no_authors_model_sits_and_its_kin_takes_the_place(court):
    reviewers, top, notes = seated(court, ["Qwen 3", "Claude"])
    assert (reviewers, top) == (["q2", "l"], ["g"])
    assert "o does not sit: it may be the author's own model (Claude)." in notes


def test_an_author_that_is_an_agent_stands_for_its_model(court):
    reviewers, _, notes = seated(court, "coder")
    assert (reviewers, "There is no panel" in notes) == (["q"], True)


def test_a_reviewer_does_not_break_its_own_tie(court):
    assert seated(court, reviewers=["g", "q"], top=["g"])[1:] == (
        [],
        "g does not sit in the top tier: it is a reviewer.",
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"reviewers": ["nobody"]}, "panel.reviewers: There is no agent"),
        ({"max_characters": 0}, "at least 1000"),
        ({"state_changing": ["!a"]}, "at least one glob"),
        ({"state_changing": ["# a"]}, "not a glob"),
        ({"reviewer": []}, "unknown key"),
    ],
)
def test_bad_settings_are_named(court, settings, message):
    with pytest.raises(ConfigError, match=message):
        seated(court, **settings)
