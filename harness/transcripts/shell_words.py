"""Split a shell line into words, operators and redirections. `shlex` knows no here-documents or substitutions."""

import re

from hmas.harness.patterns import lazy


class Operator(str):
    """Syntax, as opposed to a quoted word that is spelled the same."""


class Word(str):
    """Without its quotes, but with what they decided."""

    substitutions: tuple[str, ...] = ()
    """The commands that run to fill it in."""
    has_wildcards = False
    """Unquoted: `*`, `?`, brackets or braces."""
    has_quotes = False


class Redirection:
    def __init__(self, operator: str, target: Word) -> None:
        self.operator = operator
        self.target = target
        self.body: str = target if operator == "<<<" else ""

    @property
    def substitutions(self) -> tuple[str, ...]:
        if self.operator not in ("<<", "<<-") or self.target.has_quotes:
            return self.target.substitutions
        found, at = [], 0
        while match := _IN_DOCUMENT.search(self.body, at):
            at = match.end()
            if not match[0].startswith("\\"):
                command, at = _substitution(self.body, match.start())
                found.append(command)
        return tuple(found)

    @property
    def writes(self) -> bool:
        return ">" in self.operator and not re.fullmatch(r"\d*|-|/dev/.*", self.target)


Token = Word | Operator | Redirection

_GAP = re.compile(r"(?:[ \t\r]|\\\n)*(?:#[^\n]*)?")
_REDIRECTION = re.compile(r"\d?(<<<|<<-?|&>>?|>>|>[|&]?|<&?)(?!\()[ \t]*")
_OPERATOR = re.compile(r"&&|\|\||\|&|;;|[|&;()\n]")
_BARE = re.compile(r"""[^ \t\r\n|&;()<>'"`\\$]+""")
_QUOTED = lazy(r'[^"\\$`]+')
_IN_DOCUMENT = lazy(r"\\.|`|\$\(")
_IN_SUBSTITUTION = lazy(r"""\\.|<<-?\s*['"]?(\w+)['"]?|'[^']*'|"[^"$\\]*"|[()]""", flags=re.DOTALL)


def tokens(line: str) -> list[Token]:
    """An unclosed quote or here-document runs to the end of the line."""
    found: list[Token] = []
    unread_documents: list[Redirection] = []
    at = 0
    while (gap := _GAP.match(line, at)) and (at := gap.end()) < len(line):
        if match := _REDIRECTION.match(line, at):
            target, at = _word(line, match.end())
            found.append(redirection := Redirection(match[1], target))
            if match[1] in ("<<", "<<-"):
                unread_documents.append(redirection)
        elif match := _OPERATOR.match(line, at):
            found.append(Operator(match[0]))
            at = match.end()
            while match[0] == "\n" and unread_documents:
                document = unread_documents.pop(0)
                document.body, at = _document(line, at, document.target)
        else:
            word, end = _word(line, at)
            found.append(word)
            at = max(end, at + 1)
    return found


def _document(line: str, at: int, delimiter: str) -> tuple[str, int]:
    end = re.compile(rf"^\t*{re.escape(delimiter)}[ \r]*$", re.MULTILINE).search(line, at)
    return (line[at : end.start()], end.end()) if end else (line[at:], len(line))


def _word(line: str, at: int) -> tuple[Word, int]:
    parts: list[str] = []
    substitutions: list[str] = []
    quoted = has_wildcards = has_quotes = False
    while at < len(line):
        character = line[at]
        has_quotes |= character in "\"'\\"
        if match := (_QUOTED if quoted else _BARE).match(line, at):
            part, at = match[0], match.end()
            has_wildcards |= not quoted and any(mark in part for mark in "*?[{")
        elif character == '"':
            part, at, quoted = "", at + 1, not quoted
        elif character == "\\":
            escaped = line[at + 1 : at + 2]
            part = "" if escaped == "\n" else f"\\{escaped}" if quoted and escaped not in '"\\$`' else escaped
            at += 2
        elif line.startswith(("$(", "<(", ">(", "`"), at):
            command, end = _substitution(line, at)
            substitutions.append(command)
            part, at = line[at:end], end
        elif character == "$":
            part, at = character, at + 1
        elif character == "'":
            end = line.find(character, at + 1)
            end = len(line) if end < 0 else end
            part, at = line[at + 1 : end], end + 1
        else:
            break
        parts.append(part)
    word = Word("".join(parts))
    word.substitutions, word.has_wildcards, word.has_quotes = tuple(substitutions), has_wildcards, has_quotes
    return word, min(at, len(line))


def _substitution(line: str, at: int) -> tuple[str, int]:
    """The command in the substitution that opens at `at`, and where that ends. One that is not closed has none."""
    if line[at] == "`":
        end = line.find("`", at + 1)
        return (line[at + 1 : end], end + 1) if end > 0 else ("", at + 1)
    end = _substitution_end(line, at + 2)
    return line[at + 2 : end].removesuffix(")"), end


def _substitution_end(line: str, at: int) -> int:
    depth = 1
    while depth and (match := _IN_SUBSTITUTION.search(line, at)):
        at = _document(line, match.end(), match[1])[1] if match[1] else match.end()
        depth += {"(": 1, ")": -1}.get(match[0], 0)
    return len(line) if depth else at
