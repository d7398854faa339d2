"""Find the project's Python, and give a snapshot a private environment that borrows its packages."""

import contextlib
import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from urllib.parse import unquote

from hmas.harness.git.snapshot import Snapshot, checkouts
from hmas.harness.process import capture
from hmas.harness.suites.layout import document

_DESCRIBE = (
    "import json, site, sys, sysconfig;"
    "print(json.dumps([sys.executable, sysconfig.get_path('scripts'), sysconfig.get_path('stdlib'),"
    " [site.getusersitepackages()] + site.getsitepackages()]))"
)
_EDITABLE_FINDERS = ("__editable__*.py", "_editable_impl_*.py", "_*_editable*.py")
_LARGEST_SCRIPT = 64 * 1024


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    scripts: Path
    library: str
    """The name of its folder under `lib`: `python3.12`."""
    sites: tuple[Path, ...]
    venv: Path | None = None


def find_interpreter(venvs: Iterable[Path], cwd: Path) -> Interpreter | None:
    """The first of `venvs` that is one, the active one, then Python on PATH. None of the project's code runs."""
    active = [Path(os.environ["VIRTUAL_ENV"])] if os.environ.get("VIRTUAL_ENV") else []
    if found := next(filter(None, map(_of_venv, (*venvs, *filterfalse(_belongs_to_a_hook, active)))), None):
        return found
    folders = os.pathsep.join(folder for folder in os.get_exec_path() if not _belongs_to_a_hook(Path(folder).parent))
    on_path = filter(None, (*(shutil.which(name, path=folders) for name in ("python3", "python")), sys.executable))
    return next(filter(None, (_of_venv(Path(path).parent.parent) or _ask(path, cwd) for path in on_path)), None)


def _belongs_to_a_hook(venv: Path) -> bool:
    """pre-commit activates an environment that holds only the hook, and marks it with one of these files."""
    return any(os.path.lexists(venv / name) for name in (".install_state_v1", ".install_state_v2"))


def _of_venv(folder: Path) -> Interpreter | None:
    site = next(folder.glob("lib/*/site-packages"), None)
    if site and (folder / "pyvenv.cfg").is_file() and (folder / "bin/python").exists():
        return Interpreter(folder / "bin/python", folder / "bin", site.parent.name, (site,), folder)
    return None


def _ask(python: str, cwd: Path) -> Interpreter | None:
    """What is on PATH may be a shim, which picks a version by the folder that it runs in."""
    try:
        executable, scripts, library, sites = json.loads(capture([python, "-IS", "-c", _DESCRIBE], cwd=cwd).stdout)
    except (OSError, ValueError):
        return None
    present = tuple(Path(site) for site in sites if Path(site).is_dir())
    venv = _of_venv(Path(executable).parent.parent)
    return venv or Interpreter(Path(executable), Path(scripts), Path(library).name, present)


def make_overlay(interpreter: Interpreter, snapshot: Snapshot, overlay: Path, *, project: Path) -> None:
    """Create a virtual environment at `overlay` that imports the user's packages, and the snapshot's own code.

    Installers see it as empty, or see the packages as another environment's, so they write only here.
    """
    site = overlay / "lib" / interpreter.library / "site-packages"
    site.mkdir(parents=True)
    (overlay / "bin").mkdir()
    real = interpreter.executable.resolve()
    if interpreter.venv:
        shutil.copyfile(interpreter.venv / "pyvenv.cfg", overlay / "pyvenv.cfg")
        for data in (interpreter.venv / name for name in ("share", "etc")):
            if data.is_dir():
                (overlay / data.name).symlink_to(data)
    else:
        (overlay / "pyvenv.cfg").write_text(f"home = {real.parent}\ninclude-system-site-packages = false\n")
    for name in {"python", "python3", interpreter.library}:
        (overlay / "bin" / name).symlink_to(real)
    _lend_scripts(interpreter, overlay)

    first = [folder for user_site in interpreter.sites for folder in _installed_copies(user_site, snapshot)]
    first += _installed_from_elsewhere(interpreter, snapshot, project)
    # Path files are read in the order of their names.
    (site / "!hmas.pth").write_text("".join(f"{folder}\n" for folder in (*first, *interpreter.sites)))
    # A project with a src folder expects to be installed, and often has not been.
    (site / "~hmas.pth").write_text(f"{project / 'src'}\n")
    for user_site in interpreter.sites:
        for pattern in ("*.pth", *_EDITABLE_FINDERS):
            for file in user_site.glob(pattern):
                if file.is_file() and not file.name.endswith("-nspkg.pth"):
                    (site / file.name).write_bytes(os.fsencode(_repointed(file, snapshot)))


def _lend_scripts(interpreter: Interpreter, overlay: Path) -> None:
    python = os.fsencode(shlex.quote(str(overlay / "bin/python")))
    # A first line cannot hold a long path or one with spaces; this is both shell and Python.
    launcher = b"#!/bin/sh\n'''exec' " + python + b' "$0" "$@"\n' + b"' '''\n"
    (overlay / "bin/activate").write_text("deactivate() { :; }\n")
    for script in interpreter.scripts.glob("*"):
        lent = overlay / "bin" / script.name
        if os.path.lexists(lent) or not script.is_file():
            continue
        with contextlib.suppress(PermissionError):
            content = script.read_bytes() if script.stat().st_size < _LARGEST_SCRIPT else b""
            header = re.match(rb"#!(.*python.*)\n|#!/bin/sh\n'''exec' (.*python.*)\n' '''\n", content)
            if header and (interpreter.venv or os.fsencode(interpreter.executable.parent) in header[0]):
                lent.write_bytes(launcher + content[header.end() :])
                lent.chmod(0o755)
            elif interpreter.venv:
                lent.symlink_to(script)


def _repointed(file: Path, snapshot: Snapshot) -> str:
    """The text of an editable install's path file or finder, leading to the snapshot instead of the checkout."""
    text = os.fsdecode(file.read_bytes())
    roots = "|".join(re.escape(str(root)) for root in checkouts(snapshot.repository))
    lines = []
    for line in text.splitlines():
        if file.suffix == ".pth" and line.strip() and not line.startswith(("#", "import ", "import\t")):
            folder = (file.parent / line.rstrip()).resolve()
            is_dependency = folder.is_relative_to(file.parents[3].resolve()) if len(file.parents) > 3 else False
            lines.append(str(folder if is_dependency else snapshot.counterpart(folder) or folder))
        else:
            lines.append(re.sub(rf"""(?:{roots})(?=[/'"])""", lambda _: str(snapshot.root), line))
    return "\n".join((*lines, ""))


def _installed_copies(site: Path, snapshot: Snapshot) -> Iterator[Path]:
    """The snapshot's source of what `pip install .` copied from the checkout, unless that needed compiling."""
    for record in site.glob("*.dist-info/direct_url.json"):
        with contextlib.suppress(OSError, ValueError, KeyError):
            origin = json.loads(record.read_text())
            source = snapshot.counterpart(Path(unquote(origin["url"].removeprefix("file://"))))
            is_pure = "Root-Is-Purelib: true" in record.with_name("WHEEL").read_text()
            if source and is_pure and not origin["dir_info"].get("editable"):
                yield source / "src" if (source / "src").is_dir() else source


def _installed_from_elsewhere(interpreter: Interpreter, snapshot: Snapshot, project: Path) -> Iterator[Path]:
    """The project's source, if the environment has a package of its name from an index or from another clone."""
    manifest = document(snapshot.tree, (project / "pyproject.toml").relative_to(snapshot.root).as_posix(), "project")
    name = re.sub(r"[-_.]+", "_", str(manifest.get("name", ""))).lower()
    for record in (each for site in interpreter.sites for each in site.glob("*.dist-info")):
        if re.sub(r"[_.]+", "_", record.name.partition("-")[0]).lower() == name:
            with contextlib.suppress(OSError):
                origin = record / "direct_url.json"
                url = unquote(json.loads(origin.read_text()).get("url", "")) if origin.exists() else ""
                is_ours = snapshot.counterpart(Path(url.removeprefix("file://")))
                if not is_ours and "Root-Is-Purelib: true" in (record / "WHEEL").read_text():
                    yield project / "src" if (project / "src").is_dir() else project
