"""Look through the programs that only start another: `env`, `timeout`, `uv run`, `npx`, `python -m`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_UV_OPTIONS = "--with --with-requirements --with-editable --python -p --extra --group --package --from --env-file"
_CONDA_OPTIONS = "-n --name -p --prefix"
_NPM_OPTIONS = "-p --package --filter -w --workspace"
_FOLDER_OPTIONS = ("--directory", "--project", "--cwd", "--chdir", "-C")

# Each wrapper, with those of its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("!", "command", "exec", "nohup", "time", "bunx", "stdbuf", "xvfb-run", "cross-env"), ""),
    **dict.fromkeys(("builtin", "setsid", "busybox"), ""),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "rye run", "pipx run", "pixi run", "bundle exec"), ""),
    **dict.fromkeys(("uv run", "uvx", "uv tool run"), _UV_OPTIONS),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), _CONDA_OPTIONS),
    **dict.fromkeys(("npx", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "c8", "nyc"), _NPM_OPTIONS),
    **dict.fromkeys(("mise exec", "mise x", "hatch run"), ""),
    "coverage run": "--source --rcfile --include --omit",
    "env": "-u",
    "hmas wrap": "--key",
    "nice": "-n",
    "sudo": "-u -g --user --group",
    "doas": "-u",
    "timeout": "-k -s --signal --kill-after",
    "xargs": "-n -P -I -L -d -a",
}
_FIRST_WORDS = frozenset(wrapper.split()[0] for wrapper in _WRAPPERS)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PYTHON = re.compile(r"python[\d.]*|pypy3?|py")
_MOST_LAYERS = 20


class Unwrapped(NamedTuple):
    words: tuple[str, ...]
    """The program is given without its folder, and any Python as `python`."""
    folder: str | None = None
    wrappers: tuple[tuple[str, ...], ...] = ()
    """The command as each wrapper got it, outermost first."""


def program_name(word: str) -> str:
    name = word.rpartition("/")[2].removesuffix(".exe")
    return "python" if _PYTHON.fullmatch(name) else name


def unwrap(given: Sequence[str]) -> Unwrapped:
    words, folder = list(given), None
    wrappers = []
    for _ in range(_MOST_LAYERS):
        while words and _ASSIGNMENT.match(words[0]):
            del words[0]
        if not words:
            break
        words[0] = program_name(words[0])
        whole = tuple(words)
        if words[0] == "python":
            rest, _ = _after_options(words[1:], ("-W", "-X"), stop=("-m", "-c", "-"))
            if rest[:1] != ["-m"] or len(rest) < 2:
                break
            words = rest[1:]
        elif (wrapper := _wrapper(words)) and words[:2] not in (["command", "-v"], ["command", "-V"]):
            rest = words[len(wrapper.split()) :]
            if wrapper.startswith("mise") and "--" in rest:
                rest = rest[rest.index("--") :]
            rest, named = _after_options(rest, _WRAPPERS[wrapper].split())
            if wrapper == "hmas wrap":
                rest, _ = _after_options(rest[1:], ["--key"])
            words, folder = rest[1:] if wrapper == "timeout" else rest, named or folder
        else:
            break
        wrappers.append(whole)
    return Unwrapped(tuple(words), folder, tuple(wrappers))


def _wrapper(words: list[str]) -> str | None:
    if words[0] not in _FIRST_WORDS:
        return None
    return next((name for name in (" ".join(words[:length]) for length in (3, 2, 1)) if name in _WRAPPERS), None)


def _after_options(words: list[str], valued: Sequence[str], *, stop: Sequence[str] = ()) -> tuple[list[str], str]:
    """The words from the first that is not an option, and the folder that an option named."""
    at, folder = 0, ""
    while at < len(words) and words[at].startswith("-") and words[at] not in stop:
        option = words[at]
        if option in _FOLDER_OPTIONS:
            folder = "".join(words[at + 1 : at + 2])
        at += 2 if option in valued or option in _FOLDER_OPTIONS else 1
        if option == "--":
            break
    return words[at:], folder
