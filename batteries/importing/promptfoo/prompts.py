"""promptfoo's prompts: where they are, and what they become with a test's variables."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from hmas.batteries.importing.chat import from_messages
from hmas.batteries.importing.model import TaskKeys, Untranslatable
from hmas.batteries.importing.promptfoo.documents import LINK, STRUCTURED, Folder, parse, read_file
from hmas.batteries.importing.promptfoo.templates import as_json, render

_PATH = re.compile(r"[^\s{]+\.(?:txt|md|j2|jsonl?|ya?ml|csv|[cm]?[jt]s|py|rb|sh)(?::[\w.]+)?|\w+://\S+|exec:.*")


def templates_of(prompt: object, folder: Folder) -> list[str]:
    """The templates in one entry of `prompts`."""
    if isinstance(prompt, dict):
        if prompt.get("config"):
            raise Untranslatable("it has a `config` for the model")
        prompt = prompt.get("raw") or prompt.get("id")
    if not isinstance(prompt, str):
        raise Untranslatable("it is neither text nor a file")
    if not prompt.startswith(LINK) and not _PATH.fullmatch(prompt):
        return [prompt]
    return [template for file in folder.find(prompt) for template in _templates_in(file)]


def filled(template: str, variables: Mapping[str, Any]) -> TaskKeys:
    """A task's `input` and `system`."""
    try:
        text = json.dumps(_each_filled(json.loads(template), variables), indent=2, ensure_ascii=False)
    except (ValueError, RecursionError):
        text = render(template, variables)
    if text.lstrip().startswith("- role:"):
        return from_messages(parse(text))
    if not re.match(r'\s*\[\s*\{.*"role"', text, re.S):
        return {"input": text}
    with contextlib.suppress(ValueError, RecursionError):
        return from_messages(json.loads(text))
    raise Untranslatable("its chat messages are not valid JSON")


def _templates_in(file: Path) -> Iterator[str]:
    text = read_file(file)
    if file.suffix == ".txt":
        yield from filter(None, map(str.strip, re.split(r"(?m)^[ \t]*---[ \t]*$", text)))
    elif file.suffix == ".jsonl":
        yield from filter(str.strip, text.split("\n"))
    elif file.suffix in STRUCTURED:
        with contextlib.suppress(Untranslatable, ValueError, RecursionError):  # It may be one only once filled in.
            text = as_json(json.loads(text) if file.suffix == ".json" else parse(text))
        if f'"{LINK}' in text:
            raise Untranslatable(f"{file.name} links to other files")
        yield text
    elif file.suffix in (".md", ".j2"):
        yield text
    else:
        raise Untranslatable(f"prompts are not read from {file.suffix} files")


def _each_filled(value: Any, variables: Mapping[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _each_filled(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_filled(item, variables) for item in value]
    return render(value, variables) if isinstance(value, str) else value
