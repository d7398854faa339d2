"""Take fields from records whose formats are unstable: a value of the wrong type counts as absent."""

import json
from collections.abc import Mapping

Record = Mapping[str, object]


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def integer(value: object) -> int | None:
    return value if isinstance(value, int) and not isinstance(value, bool) else None


def identifier(value: object) -> str:
    return str(value)[:200] if isinstance(value, str | int) else ""


def record(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def records(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def embedded_record(value: object) -> Record:
    """An object, or one written as JSON inside a string."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            value = json.loads(value, strict=False)
        except (ValueError, RecursionError):
            return {}
    return record(value)


def first_string(source: Record, *keys: str) -> str:
    for key in keys:
        if found := string(source.get(key)):
            return found
    return ""


def content_text(content: object) -> str:
    """The text of a message or a result, which is a string or a list of parts."""
    if not isinstance(content, list):
        return string(content)
    texts = (
        string(part.get("text")) if isinstance(part, dict) and _is_text(part) else string(part) for part in content
    )
    return "\n".join(text for text in texts if text)


def _is_text(part: Record) -> bool:
    return part.get("type", "text") in ("text", "Text", "input_text", "output_text")
