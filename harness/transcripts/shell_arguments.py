"""Tell a command's options from its operands."""

from collections.abc import Sequence

_GIT_VALUED = "-C -c --git-dir --work-tree --namespace --config-env"


class Arguments:
    """Read as getopt does. `valued` lists the options that take a value; `attached`, those that may have one joined."""

    def __init__(self, words: Sequence[str], valued: str = "", *, attached: str = "") -> None:
        self.options: dict[str, str] = {}
        self.operands: list[str] = []
        self.after_dashes: list[str] | None = None
        takes_value, ends_cluster = valued.split(), f"{valued} {attached}".split()
        rest = iter(words)
        for word in rest:
            if word == "--":
                self.after_dashes = list(rest)
                self.operands += self.after_dashes
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                self.options[name] = next(rest, "") if name in takes_value and not equals else value
            elif word.startswith("-") and word != "-":
                for end, letter in enumerate(word[1:], 2):
                    name = f"-{letter}"
                    if name in ends_cluster:
                        self.options[name] = word[end:] or (next(rest, "") if name in takes_value else "")
                        break
                    self.options[name] = ""
            else:
                self.operands.append(word)

    def has(self, names: str) -> bool:
        return any(name in self.options for name in names.split())

    def values(self, names: str) -> list[str]:
        return [self.options[name] for name in names.split() if self.options.get(name)]


def git_action(words: Sequence[str]) -> tuple[list[str], Sequence[str]]:
    """The folders that git moves through first, and the words from its subcommand on."""
    at, folders = 1, []
    while at < len(words) and words[at].startswith("-"):
        folders += list(words[at + 1 : at + 2]) if words[at] == "-C" else []
        at += 2 if words[at] in _GIT_VALUED.split() else 1
    return folders, words[at:]


def edited_in_place(program: str, words: Sequence[str]) -> list[str] | None:
    """The files that sed or perl is given to rewrite; None if it only prints."""
    scripts = "-e -E" if program == "perl" else "-e -f --expression --file"
    arguments = Arguments([word for word in words if word], scripts, attached="-i -I -M -m")
    return arguments.operands[0 if arguments.has(scripts) else 1 :] if arguments.has("-i --in-place") else None
