"""Which models are kin. Kin share their blind spots, so a panel seats one of each family."""

import re

_MARKS = {
    "claude": "claude|anthropic|opus|sonnet|haiku",
    "gpt": r"(?:chat)?gpt|openai|codex|o[134](?!\d)",
    "gemini": "gemini|gemma|palm",
    "deepseek": "deepseek",
    "llama": r"(?:code|tiny)?llama(?![.-]?(?:cpp|cli|server))",
    "qwen": "qwen|qwq",
    "mistral": "mistral|mixtral|codestral|devstral|ministral|magistral",
    "grok": "grok",
    "phi": "phi",
    "smollm": "smollm",
    "t5": "t5",
    "falcon": "falcon",
    "glm": "(?:chat)?glm",
    "kimi": "kimi",
}


def known_family(name: str) -> str | None:
    """Of a model, a program or an author. In `openai/qwen3` the model counts, not who serves it."""
    for part in reversed(name.lower().split("/")):
        for family, marks in _MARKS.items():
            if re.search(rf"(?<![a-z])(?:{marks})(?![a-z])", part):
                return family
    return None


def family_of(name: str) -> str:
    """For a model that is not known here, the first word of its name."""
    word = re.search(r"[^\W\d_]+", name.rstrip("/").rpartition("/")[2].lower())
    return known_family(name) or (word[0] if word else name)
