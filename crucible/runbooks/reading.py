"""From Markdown to a runbook. Every problem is reported at once."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from hmas.crucible.runbooks.model import Runbook, Settings, Step
from hmas.harness.documents import DocumentError, validated
from hmas.harness.fences import without_prompts
from hmas.harness.text import MEGABYTE, read_text
from hmas.harness.yaml_limits import TooLarge, require_a_modest_size

MOST_STEPS = 100

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_NUMBERED = re.compile(r"[*_]*(?:step\s+\d+\s*[.):–—-]?|\d+\s*[.):])[*_]*(?!\d)\s*(?P<title>.*)", re.IGNORECASE)
_LABEL = re.compile(
    r"[\s>#*_+-]*(?P<label>set[ -]?up|check|command|reference)(?: command)?[\s*_]*"
    r"(?::[\s*_]*(?:(?P<ticks>`+)(?P<code>[^`].*?)(?P=ticks)\.?\s*)?)?",
    re.IGNORECASE,
)
_FIELDS = {"setup": "set_up", "check": "check", "command": "command", "reference": "withheld"}


@dataclass
class _Section:
    """A step, or with no title, what is outside the steps."""

    line: int = 0
    level: int = 0
    title: str | None = None
    text: list[str] = field(default_factory=list)
    scripts: dict[str, str] = field(default_factory=dict)


def text_of(file: Path) -> str:
    """What is pasted from a wiki has no-break spaces, which neither Markdown nor a shell takes for spaces."""
    return re.sub(r"\r\n?", "\n", read_text(file, what="runbook", limit=MEGABYTE)).replace("\N{NO-BREAK SPACE}", " ")


def read_runbook(file: Path) -> Runbook:
    settings, text = _settings_of(text_of(file), file)
    reader = _Reader(text)
    steps = tuple(reader.steps())
    if not reader.sections:
        reader.problems.append((0, "it has no steps. Begin each with a numbered heading, such as `## 1. Back up`"))
    if len(reader.sections) > MOST_STEPS:
        reader.problems = [(0, f"it has over {MOST_STEPS} steps. Split it")]
    if reader.problems:
        problems = sorted(reader.problems)[:20]
        raise DocumentError(*(f"{file}{f', line {line}' if line else ''}: {cause}." for line, cause in problems))
    outside = reader.outside
    return Runbook(
        name=file.stem,
        file=file,
        title=outside.title or file.stem,
        notes=_prose(outside.text),
        settings=settings,
        set_up=outside.scripts.get("set_up"),
        steps=steps,
    )


def _settings_of(text: str, file: Path) -> tuple[Settings, str]:
    """And the text without them, with its lines where they were."""
    if not (found := _FRONT_MATTER.match(text)):
        return Settings(), text
    try:
        require_a_modest_size(found[1])
        values = yaml.load(found[1], Loader=yaml.BaseLoader) or {}
    except (yaml.YAMLError, TooLarge) as error:
        raise DocumentError(f"{file}: its front matter is not YAML: {getattr(error, 'problem', error)}.") from None
    if not (isinstance(values, dict) and all(isinstance(value, str) for value in values.values())):
        raise DocumentError(f"{file}: its front matter must be keys with one value each, such as `timeout: 5m`.")
    return validated(Settings, values, origin=str(file)), "\n" * found[0].count("\n") + text[found.end() :]


class _Reader:
    def __init__(self, text: str) -> None:
        self.outside = _Section()
        self.sections: list[_Section] = []
        self.problems: list[tuple[int, str]] = []
        self._lines = text.split("\n")
        tokens = MarkdownIt("commonmark").parse(text)
        self._blocks = {each.map[0]: each for each in tokens if each.map and each.type in ("fence", "code_block")}
        self._comments = {each.map[0]: each.map[1] for each in tokens if each.map and each.content.startswith("<!--")}
        self._headings = {
            each.map[0]: (int(each.tag[1]), tokens[place + 1].content.strip(), each.map[1])
            for place, each in enumerate(tokens)
            if each.map and each.type == "heading_open"
        }
        self._current, at = self.outside, 0
        while at < len(self._lines):
            at = self._take(at)

    def steps(self) -> Iterator[Step]:
        seen = Counter[str]()
        for number, section in enumerate(self.sections, 1):
            title, scripts = section.title or "", {"check": ""} | section.scripts
            step = Step(number=number, title=title, instruction=_prose(section.text), **scripts)
            if "check" not in section.scripts:
                self._complain(section.line, "this step has no check. Put the line `Check:` before a block of code")
            if not step.id or seen[step.id]:
                self._complain(section.line, "give this step a title of its own, since findings go by it")
            seen[step.id] += 1
            yield step

    def _take(self, at: int) -> int:
        """Read what starts on this line, and return the line after it."""
        if block := self._blocks.get(at):
            end = self._end_of(block)
            self._current.text += self._lines[at:end]
            return end
        if at in self._comments:
            return self._comments[at]
        if (label := _LABEL.fullmatch(self._lines[at][:10_000])) and (after := self._take_script(at, label)):
            return after
        if at in self._headings and (after := self._take_heading(at)):
            return after
        self._current.text.append(self._lines[at])
        return at + 1

    def _take_heading(self, at: int) -> int | None:
        level, words, end = self._headings[at]
        if self._current is not self.outside and level > self._current.level:
            return None
        self._current = self.outside
        # A bare number may be a year or an amount, unless it is the next one.
        words = re.sub(rf"^({len(self.sections) + 1}) +(?:[–—-] +)?", r"\1. ", words.replace("\n", " "))
        if numbered := _NUMBERED.fullmatch(words):
            self.sections.append(_Section(at, level, numbered["title"].strip("*_ ")))
            self._current = self.sections[-1]
        elif level == 1 and self.outside.title is None:
            self.outside.title = words
        else:
            return None
        return end

    def _take_script(self, at: int, label: re.Match[str]) -> int | None:
        following = next((line for line in range(at + 1, len(self._lines)) if self._lines[line].strip(" \t>")), 0)
        if label["code"]:
            script, end = label["code"], at + 1
            if label["ticks"] in script:
                self._complain(at, f"`{label['label']}:` takes one span of code. Put several commands in a block")
        elif following and (block := self._blocks.get(following)):
            script, end = block.content, self._end_of(block)
        else:  # A heading or a word of prose, unless it has a label's colon.
            if ":" in label[0]:
                self._complain(at, f"a block of code must follow `{label['label']}:`")
            return None
        if at in self._headings and self._headings[at][0] <= self._current.level:
            self._current = self.outside
        key = _FIELDS[re.sub("[ -]", "", label["label"].lower())]
        if self._current is self.outside and (key != "set_up" or self.sections):
            self._complain(at, f"`{label['label']}` is outside the steps. A step's heading is numbered: `## 1. Title`")
        elif key in self._current.scripts:
            self._complain(
                at, f"a second `{label['label']}`. Make the two one block, or number the next step's heading"
            )
        elif not script.strip():
            self._complain(at, f"the block of `{label['label']}` is empty")
        self._current.scripts[key] = without_prompts(script.strip())
        return end

    def _end_of(self, block: Token) -> int:
        assert block.map
        start, end = block.map
        if block.type == "fence" and end - start < block.content.count("\n") + 2:
            self._complain(start, "this block of code is never closed")
        elif block.type == "fence" and re.search(rf"(?m)^ {{0,3}}{block.markup}\w", block.content):
            self._complain(start, "another block opens inside this one. Close it, or give it a longer fence")
        return end

    def _complain(self, at: int, cause: str) -> None:
        self.problems.append((at + 1, cause))


def _prose(lines: list[str]) -> str:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
