"""Texts to vectors, by an encoder's mean over their tokens."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from hmas.harness.agents.kinds.hf.loading import load_helper

_BATCH, _MOST_TOKENS = 64, 128


def embed(name: str, root: Path, texts: Sequence[str]) -> Any:
    """An array with a row for each text."""
    model, tokenizer = load_helper(name, root, "AutoModel", "AutoTokenizer")
    means = []
    with torch.inference_mode():
        for start in range(0, len(texts), _BATCH):
            some = list(texts[start : start + _BATCH])
            tokens = tokenizer(some, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt")
            mask = tokens.to(model.device)["attention_mask"].unsqueeze(-1)
            means.append((model(**tokens).last_hidden_state * mask).sum(1) / mask.sum(1))
    return torch.cat(means).cpu().numpy()
