"""A model's files: in a folder, in the hub's cache, or downloaded."""

import json
import sys
from pathlib import Path

import huggingface_hub

from hmas.harness.agents.model import AgentError

_SMALL_FILES = ["*.json", "*.model", "*.txt", "*.jinja", "*.tiktoken"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")


def files_of(model: str, root: Path, revision: str | None = None) -> tuple[Path, str]:
    """What is in the cache is used without asking the hub, so a model stays at the revision that was downloaded."""
    folder = root / Path(model).expanduser()
    if (folder / "config.json").is_file():
        return folder, ""
    if model.startswith(("/", ".", "~")):
        raise AgentError(f"{folder} is not a folder with a model's config.json", may_be_billed=False)
    cached = huggingface_hub.try_to_load_from_cache(model, "config.json", revision=revision)
    folder = (
        Path(cached).parent
        if isinstance(cached, str) and _is_whole(Path(cached).parent)
        else _download(model, revision)
    )
    return folder, f"@{folder.name[:12]}"


def _is_whole(folder: Path) -> bool:
    """A download may have been cut off."""
    shards = {name for index in folder.glob("*.index.json") for name in _shards_in(index)}
    present = [file for pattern in _WEIGHTS for file in folder.glob(pattern)]
    is_complete = all((folder / name).exists() for name in shards if present and name.endswith(present[0].suffix))
    return bool(present) and is_complete and any(folder.glob("tokenizer*.json"))


def _shards_in(index: Path) -> list[str]:
    return list(json.loads(index.read_bytes()).get("weight_map", {}).values())


def _download(model: str, revision: str | None) -> Path:
    if not sys.stderr.isatty():
        huggingface_hub.utils.disable_progress_bars()  # type: ignore[attr-defined]
    for patterns in (_SMALL_FILES, *([each] for each in _WEIGHTS)):
        folder = Path(
            str(
                huggingface_hub.snapshot_download(
                    model, revision=revision, allow_patterns=patterns, ignore_patterns="*/*"
                )
            )
        )
        if _is_whole(folder):
            break
    return folder
