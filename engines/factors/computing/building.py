"""Compile a KunQuant function, once for each source and machine."""

import contextlib
import functools
import hashlib
import inspect
import os
import platform
import re
import shutil
import tempfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from KunQuant import Driver
from KunQuant.jit import cfake
from KunQuant.runner import KunRunner

from hmas.engines.factors.computing.lowering import function_of
from hmas.engines.factors.graph import Node, nodes_of
from hmas.engines.factors.vocabulary.model import Vocabulary
from hmas.harness.errors import Exit, HmasError
from hmas.harness.folders import cache_folder, label
from hmas.harness.parallel import in_parallel
from hmas.harness.process import capture

LANES = 2 if platform.machine().lower() in ("arm64", "aarch64") else 4

_HERE = Path(__file__).parent
_MOST_KEPT = 300
_WORTH_A_FILE = 15
"""Factors. Each file costs a second for its headers."""
# A fused multiplication would round a factor differently beside other factors.
_FLAGS = ("-std=c++17", "-ffp-contract=off", "-w", f"-DHMAS_LANES={LANES}", f"-I{_HERE}")
_PLAINEST = Node("Add", (Node.of_field("x"), Node.of_constant(1)))
_SHORTAGE = r"(?i)no space left on device|quota exceeded|out of memory|memory exhausted|killed signal"


class CompilerError(HmasError):
    """Nothing can be compiled here, which is no fault of a factor."""

    exit_status = Exit.UNDECIDED


class BuildFailed(Exception):
    """Of these graphs."""


def module_of(graphs: Sequence[Node], vocabulary: Vocabulary) -> Any:
    used = sorted({node.operator for node in nodes_of(graphs) if node.inputs})
    operators = [vocabulary.operator(name) for name in used]
    meanings = [
        (each.class_name, each.arguments, each.call and _source_of(each.maker), _source_of(each.kunquant))
        for each in operators
    ]
    library = cache_folder("factors") / f"{label([graph.digest for graph in graphs], meanings, _toolchain())}.so"
    if library.exists():
        library.touch()
    else:
        _build(_sources(graphs, vocabulary), library)
        with contextlib.suppress(OSError):
            for old in sorted(library.parent.glob("*.so"), key=lambda file: file.stat().st_mtime)[:-_MOST_KEPT]:
                old.unlink()
    try:
        return KunRunner.Library.load(str(library)).getModule("factors")
    except RuntimeError as error:
        library.unlink(missing_ok=True)
        raise CompilerError(f"{library} could not be loaded, and was removed: {error}. Run this again.") from None


def require_a_working_compiler() -> None:
    """Before a factor is blamed. A build from the cache would only show that it once worked."""
    with tempfile.TemporaryDirectory(dir=cache_folder("factors")) as folder:
        try:
            _build(_sources([_PLAINEST], Vocabulary()), Path(folder, "plainest.so"))
        except BuildFailed as error:
            raise CompilerError(f"Even the plainest factor cannot be built here: {error}.") from None


def compiler() -> str:
    name = os.environ.get("CXX") or cfake.CppCompilerConfig().compiler
    if not (found := shutil.which(name)):
        raise CompilerError(
            f"Factors are compiled, and there is no C++ compiler {name!r} on the PATH. Install one "
            "(apt install g++, or "
            "xcode-select --install), or name yours in CXX."
        )
    return found


def _sources(graphs: Sequence[Node], vocabulary: Vocabulary) -> list[str]:
    files = min(len(graphs) // _WORTH_A_FILE, os.cpu_count() or 1) or 1
    options = {"opt_reduce": False, "no_fast_stat": True, "fast_log": False}
    try:
        sources: list[str] = Driver.compileit(
            function_of(graphs, vocabulary),
            "factors",
            dtype="double",
            blocking_len=LANES,
            allow_unaligned=False,
            split_source=int(files > 1),
            options=options,
        )
    except Exception as error:
        raise BuildFailed(f"KunQuant cannot compile it: {type(error).__name__}: {str(error)[:200]}") from None
    stages = [source for source in sources if "Kun/Ops.hpp" in source]
    joined = ("\n".join(['#include "stand_ins.hpp"', *stages[place::files]]) for place in range(files))
    return [*joined, *(source for source in sources if source not in stages)]


def _build(sources: list[str], library: Path) -> None:
    config = cfake.CppCompilerConfig(opt_level=1, compiler=compiler(), other_flags=_FLAGS)
    with tempfile.TemporaryDirectory(dir=library.parent) as name:
        folder = Path(name)

        def compile_one(place: int) -> str:
            (source := folder / f"{place}.cpp").write_text(sources[place])
            _run(config.builder.build_compile_options(config, str(source), f"{source}.o"), folder)
            return f"{source}.o"

        objects = in_parallel(compile_one, range(len(sources)), workers=os.cpu_count())
        _run(config.builder.build_link_options(config, objects, str(folder / "linked")), folder)
        (folder / "linked").replace(library)


def _run(command: list[str], folder: Path) -> None:
    if not (done := capture(command, cwd=folder, env={"LC_ALL": "C"})).returncode:
        return
    said = done.stderr.decode(errors="replace").strip() or f"status {done.returncode}"
    if (shortage := re.search(_SHORTAGE, said)) or done.returncode < 0:
        raise CompilerError(f"The compiler could not finish in {folder.parent}: {shortage[0] if shortage else said}.")
    lines = said.splitlines()
    line = next((line for line in lines if "error" in line), lines[-1])
    raise BuildFailed(f"the compiler failed: {line.rpartition('error: ')[2][:200]}")


@functools.cache
def _source_of(thing: Any) -> str:
    return hashlib.sha256(Path(inspect.getfile(thing)).read_bytes()).hexdigest()


@functools.cache
def _toolchain() -> tuple[object, ...]:
    """Builds are for this processor, and a home folder can be shared by machines."""
    processor = platform.machine()
    with contextlib.suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        processor = next((line for line in lines if line.startswith(("flags", "Features"))), processor)
    ours = [(_HERE / name).read_bytes() for name in ("stand_ins.hpp", "stand_ins.py", "lowering.py", "building.py")]
    return version("KunQuant"), processor, hashlib.sha256(b"".join(ours)).hexdigest()
