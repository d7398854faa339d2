"""Speech to text, by Whisper."""

from pathlib import Path
from typing import Any

import torch

from hmas.harness.agents.kinds.hf.loading import load_helper


def transcribe(name: str, root: Path, sound: Any) -> str:
    """Up to 30 seconds of samples at 16 kHz. Another language is put into English, where the model can."""
    model, processor = load_helper(name, root, "WhisperForConditionalGeneration", "WhisperProcessor")
    heard = processor(sound, sampling_rate=16_000, return_tensors="pt", return_attention_mask=True).to(model.device)
    task = {"task": "translate"} if getattr(model.generation_config, "is_multilingual", False) else {}
    with torch.inference_mode():
        return str(processor.batch_decode(model.generate(**heard, **task), skip_special_tokens=True)[0]).strip()
