"""`hmas init --timer`: the schedule that runs `hmas watch --once`, for the user to install."""

import hashlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import click

from hmas.harness.cli.output import personal_config, printable
from hmas.harness.config import config_on_disk
from hmas.harness.errors import InputError
from hmas.harness.git.repository import Repository
from hmas.harness.setup_steps import Printout, SetupStep
from hmas.healthcheck.alerts.settings import URLS_VARIABLE, AlertSettings

_LONGEST_CRON_COMMAND = 990
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_NO_RECEIVER = (
    f"First set `urls` under [alerts] in your personal configuration. {URLS_VARIABLE} is not copied into a schedule."
)


@dataclass(frozen=True)
class Job:
    folder: Path
    hmas: list[str]
    """With its `--config`."""
    variables: dict[str, str]
    every: timedelta

    @property
    def command(self) -> list[str]:
        return [*self.hmas, "watch", "--once"]


def plan(repository: Repository, *, timer: str | None = None) -> Iterator[Printout]:
    if timer is None:
        return
    personal = personal_config()
    settings = config_on_disk(repository.root, personal=personal).section("alerts", AlertSettings())
    hmas = [*_this_program(), *(["--config", str(personal.absolute())] if personal else [])]
    job = Job(repository.root, hmas, _variables(), settings.every)
    for text in (str(job.folder), *hmas, *job.variables.values()):
        if printable(text) != text:
            raise InputError(f"{text!r} has a control character, which a schedule cannot hold. Rename it.")
    install, files = _cron(job) if timer == "cron" else _systemd(job)
    install = [*([] if settings.urls else [_NO_RECEIVER]), *install]
    parts = [f"# File: {name}\n{text}" if timer == "systemd" else text for name, text in files.items()]
    text = "".join(f"# {line}\n" for line in install) + "\n".join(parts)
    yield Printout("timer", text, {"kind": timer, "text": text, "files": files, "install": install})


def _this_program() -> list[str]:
    program = Path(sys.argv[0]).absolute()
    return [str(program)] if program.name == "hmas" else [sys.executable, "-m", "hmas.harness"]


def _variables() -> dict[str, str]:
    """A scheduler's own environment is nearly empty. With today's PATH, probes find what they find today."""
    folders = [name for name in os.get_exec_path() if Path(name).is_absolute() and Path(name).is_dir()]
    variables = {"PATH": _search_path(*folders)}
    for name in ("HMAS_HOME", "XDG_CONFIG_HOME"):
        if folder := os.environ.get(name):
            variables[name] = str(Path(folder).absolute())
    return variables | ({"TZ": os.environ["TZ"]} if os.environ.get("TZ") else {})


def _search_path(*first: str) -> str:
    git = Path(shutil.which("git") or "/usr/bin/git").absolute()
    return os.pathsep.join(dict.fromkeys([*first, str(git.parent), *_SYSTEM_PATH]))


def _cron(job: Job) -> tuple[list[str], dict[str, str]]:
    command = _cron_command(job)
    if len(command) > _LONGEST_CRON_COMMAND:
        command = _cron_command(replace(job, variables=job.variables | {"PATH": _search_path()}))
    if len(command) > _LONGEST_CRON_COMMAND:
        raise InputError("The paths are too long for a line of a crontab. Use --timer systemd.")
    return ["To install it, run `crontab -e` and add this line:"], {"crontab": f"{_cron_times(job.every)} {command}\n"}


def _cron_command(job: Job) -> str:
    """The variables are part of the command: on lines of their own, they would hold for the user's other jobs."""
    variables = [f"{name}={_for_cron(value)}" for name, value in job.variables.items()]
    return " ".join(["cd", _for_cron(str(job.folder)), "&&", *variables, *map(_for_cron, job.command), ">/dev/null"])


def _for_cron(word: str) -> str:
    """To cron, % ends the command. Escaped outside the quotes, it also survives being pasted into a shell.

    Some crons halve a pair of backslashes, so no two are left side by side.
    """
    return r"\%".join(shlex.quote(part).replace("\\", "\\''") if part else "" for part in word.split("%"))


def _cron_times(every: timedelta) -> str:
    """The longest even step that is no longer than `every`, so that the watcher never seems late."""
    minutes = every // timedelta(minutes=1)
    if minutes < 1:
        raise InputError("alerts.every: cron cannot run more often than once a minute. Use --timer systemd.")
    if minutes < 60:
        return f"{_steps(minutes, of=60)} * * * *"
    return f"0 {_steps(minutes // 60, of=24)} * * *" if minutes < 24 * 60 else "0 0 * * *"


def _steps(most: int, *, of: int) -> str:
    step = max(step for step in range(1, most + 1) if of % step == 0)
    return "*" if step == 1 else f"*/{step}"


def _systemd(job: Job) -> tuple[list[str], dict[str, str]]:
    words = re.sub(r"[^A-Za-z0-9]+", "-", job.folder.name).strip("-")[:40] or "project"
    name = f"hmas-watch-{words}-{hashlib.sha256(os.fsencode(job.folder)).hexdigest()[:6]}"
    program, *arguments = job.command
    if re.search(r"""["'\\$]""", program):  # systemd refuses these in a program's name.
        program, arguments = "/bin/sh", ["-c", 'exec "$0" "$@"', *job.command]
    command = [program, *(argument.replace("$", "$$") for argument in arguments)]
    service = [
        "[Unit]",
        f"Description=HMAS alerts for {words}",
        "",
        "[Service]",
        "Type=oneshot",
        # It takes no quotes. The slash keeps a space or a backslash at the name's end.
        f"WorkingDirectory={str(job.folder).replace('%', '%%')}/",
        *(f"Environment={_for_systemd(f'{key}={value}')}" for key, value in job.variables.items()),
        f"ExecStart={' '.join(map(_for_systemd, command))}",
    ]
    timer = [
        "[Unit]",
        f"Description=Schedule of HMAS alerts for {words}",
        "",
        "[Timer]",
        "OnActiveSec=1s",
        f"OnUnitActiveSec={int(job.every.total_seconds())}s",
        "AccuracySec=1s",
        "",
        "[Install]",
        "WantedBy=timers.target",
    ]
    units = '"${XDG_CONFIG_HOME:-$HOME/.config}/systemd/user"'
    split = "awk '/^# File: /{name = $3} name{print > name}'"
    install = [
        "To install the two files below, run in the project:",
        f"  {shlex.join(job.hmas)} init --timer systemd | (mkdir -p {units} && cd {units} && {split})",
        f"  systemctl --user daemon-reload && systemctl --user enable --now {name}.timer",
        "To keep it running while you are logged out: loginctl enable-linger",
    ]
    return install, {f"{name}.service": "\n".join([*service, ""]), f"{name}.timer": "\n".join([*timer, ""])}


def _for_systemd(word: str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%")
    return escaped if re.fullmatch(r"[\w/.:=-]+", word) else f'"{escaped}"'


step = SetupStep(
    plan,
    options=[
        click.Option(
            ["--timer"], type=click.Choice(["systemd", "cron"]), help="Print the schedule that runs `hmas watch`."
        )
    ],
)
