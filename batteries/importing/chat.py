"""Chat messages as a task's `system` and `input`."""

from hmas.batteries.importing.model import TaskKeys, Untranslatable


def from_messages(messages: object) -> TaskKeys:
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        raise Untranslatable("the input is neither text nor chat messages")
    roles = [message.get("role") for message in messages]
    if roles[-1:] != ["user"] or any(role not in ("system", "developer") for role in roles[:-1]):
        raise Untranslatable("the input is not one `user` message, after any `system` ones")
    *system, question = (_text(message.get("content")) for message in messages)
    return {"input": question} | ({"system": "\n\n".join(system)} if system else {})


def _text(content: object) -> str:
    if isinstance(content, str):
        return content
    if isinstance(content, list) and all(map(_is_text, content)):
        return "\n".join(part["text"] for part in content)
    raise Untranslatable("the input has an image, or other content that is not text")


def _is_text(part: object) -> bool:
    return isinstance(part, dict) and part.get("type", "text") == "text" and isinstance(part.get("text"), str)
