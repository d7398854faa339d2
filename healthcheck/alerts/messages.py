"""Fit alerts and notices into what a service takes."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hmas.harness.cli.output import printable

_TONES = ("failure", "warning", "info", "success")
"""Apprise's types of message, worst first."""
_MOST_PARTS = 20
# Many chats render markup in what is sent as plain text, and the others would show escapes as they are.
_LOOK_ALIKES = (
    ("@", "@\N{ZERO WIDTH SPACE}"),
    ("<(?! )", "‹"),
    ("(?<![ =-])>", "›"),
    ("`", "'"),
    (r"\*", "∗"),
    (r"(?<![^\W_])_|_(?![^\W_])", "ˍ"),
    (r"~(?=.*~)", "∼"),
    (r"\|\|", "‖"),
    (r"\]\(", "] ("),
)


@dataclass(frozen=True)
class Layout:
    size: int
    """Characters, with the title."""
    line_end: str


@dataclass(frozen=True)
class Alert:
    tone: str
    text: str
    command: str = ""


@dataclass(frozen=True)
class Notice:
    id: int
    text: str


@dataclass
class Message:
    title: str
    tone: str
    line_end: str
    lines: list[str] = field(default_factory=list)
    notices: list[int] = field(default_factory=list)
    """Those that end in it."""

    @property
    def body(self) -> str:
        return self.line_end.join(self.lines)


def compose(project: str, alerts: Sequence[Alert], notices: Sequence[Notice], layout: Layout) -> Iterator[Message]:
    """The first message has the alerts. Notices fill it, and as many more as they need."""
    title = _cut(f"hmas: {_harmless(project)}", min(layout.size // 4, 100))
    room = layout.size - len(title) - len("\r\n")
    alerts = sorted(alerts, key=lambda alert: _TONES.index(alert.tone))
    lines = _lines(alerts, room, layout.line_end)
    message = Message(title, alerts[0].tone if alerts else "info", layout.line_end, lines)
    for notice in notices:
        for part in textwrap.wrap(_harmless(notice.text), room, subsequent_indent="... ", max_lines=_MOST_PARTS):
            if len(layout.line_end.join([*message.lines, part])) > room:
                yield message
                message = Message(title, "info", layout.line_end)
            message.lines.append(part)
        message.notices.append(notice.id)
    if message.lines:
        yield message


def _lines(alerts: Sequence[Alert], room: int, line_end: str) -> list[str]:
    if len(alerts) > 1:
        room -= len(line_end + _left_out(len(alerts)))
    lines: list[str] = []
    for alert in alerts:
        # One long text must not crowd out the rest.
        line = _line(alert, min(room, 600))
        if len(line_end.join([*lines, line])) > room:
            return [*lines, _left_out(len(alerts) - len(lines))]
        lines.append(line)
    return lines


def _line(alert: Alert, room: int) -> str:
    """Half a command is worse than none."""
    command = f" -> {_harmless(alert.command)}" if alert.command else ""
    if len(command) > room * 2 // 3:
        command = ""
    return _cut(_harmless(alert.text), room - len(command)) + command


def _left_out(count: int) -> str:
    return f"{count} more left out -> hmas health"


def _cut(text: str, size: int) -> str:
    return text if len(text) <= size else text[: max(size - 3, 0)] + "..."


def _harmless(text: str) -> str:
    """One line, in which nothing is a mention, a disguised link or markup."""
    text = " ".join(printable(text).split())
    for pattern, look_alike in _LOOK_ALIKES:
        text = re.sub(pattern, look_alike, text)
    return text
