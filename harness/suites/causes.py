"""Tell a fault of the machine from a fault of the project, by what the tools print."""

import posixpath
import re
from collections.abc import Iterable

from hmas.harness.git.tree import Tree
from hmas.harness.suites.layout import document, folders_with, is_under, join

_UNREACHABLE = re.compile(
    r"(?i)connection refused|ConnectionRefusedError|\bE(?:CONNREFUSED|AI_AGAIN|NETUNREACH)\b|getaddrinfo ENOTFOUND"
    r"|name or service not known|temporary failure in name resolution|network is unreachable|no such host"
    r"|could not connect to server|cannot connect to the docker daemon|No space left on device"
    r"|could not resolve host|UnknownHostException|read-only file system"
)
_ASSERTION = re.compile(r"\s*(?:E\s+)?(?:assert\b|AssertionError|Error: expect\()")
_MISSING_TOOL = re.compile(
    r"(?m)^(?:[^\s:]+: (?:line )?\d+|[\w/]*sh): ([^\s:]+): (?:command )?not found$"
    r"|^make(?:\[\d+\])?: ([^\s:]+): No such file or directory$"
    r"|^(?:env|/usr/bin/env): .([^\s:]+).: No such file|no such command: `([\w-]+)`|'([\w-]+)' is not installed for"
    r"|^bash: (?:line \d+: )?([^\s:]+): No such file or directory$|Failed to spawn: `([^`]+)`"
)
_MISSING_PYTHON = re.compile(r"(?m)(?:ModuleNotFoundError|ImportError|python[\d.]*): No module named '?([\w.]+)")
_GENERATED = re.compile(r"\.(?:_+version_*|\w+_pb2(?:_grpc)?)$")
_MISSING_NODE = re.compile(
    r"""(?:Cannot find (?:module|package)|Failed to resolve (?:import|entry for package)) ['"]([^'"]+)['"]"""
)
_MISSING_DEPENDENCY = re.compile(
    r"(?m)^.*(?:no matching package named|but --offline was specified|you're using offline mode|failed to download"
    r"|failed to load source for dependency|module lookup disabled by GOPROXY|toolchain not available|ENOTCACHED"
    r"|requires go >= |requires rustc \d|linker `\w+` not found|rustup could not choose|toolchain .* is not installed"
    r"|replacement directory \.\.\S+ does not exist|unrecognized arguments: (?:--cov|-n\b|--timeout)"
    r"|Missing required plugins|async def functions are not natively supported|node: bad option).*$"
)
_ERROR_LINE = re.compile(
    r"(?m)^(?![ \t]*at )(?:E +)?(.*(?:Cannot find|\b\w*Error\b|\berror\b|\bFAIL|panicked|not ok"
    r"|Diff in |[Ww]ould reformat|must contain at least).*)$"
)


class Causes:
    """`trees` hold every name that the project has had; `ignored` are the checkout's paths that none of them holds."""

    def __init__(self, trees: Iterable[Tree], ignored: Iterable[str], folder: str) -> None:
        self._trees = list(trees)
        self._ignored = [path for path in ignored if not re.search(r"__pycache__|node_modules|venv$", path)]
        self._folder = folder

    def outside(self, text: str) -> str | None:
        """Why this error is not the project's fault, if it is not."""
        if _ASSERTION.match(text):
            return None
        if reason := self.missing_tool(text):
            return reason
        for module in _MISSING_PYTHON.findall(text):
            if reason := self._python_module(module):
                return reason
        for module in _MISSING_NODE.findall(text):
            if reason := self._node_module(module):
                return reason
        if missing := _MISSING_DEPENDENCY.search(text):
            return f"a tool or dependency is missing: {missing[0].strip()[:200]}"
        if unreachable := _UNREACHABLE.search(text):
            return f"a service or resource is unavailable: {unreachable[0]}"
        absent = re.findall(r"(?:No such file or directory:|no such file or directory, \w+) '([^']+)'", text)
        return next(filter(None, map(self._left_behind, absent)), None)

    def missing_tool(self, text: str) -> str | None:
        for match in _MISSING_TOOL.finditer(text):
            tool = next(filter(None, match.groups()))
            if re.search(r"^[^/]*$|^/|node_modules/|env/", tool) and not self._is_own_command(tool):
                return f"{tool} is not installed"
        return None

    def _is_own_command(self, name: str) -> bool:
        """A shell function that the project has, or had."""
        defined = re.compile(rf"(?m)^\s*(?:function +{re.escape(name)}\b|{re.escape(name)} *\(\))")
        scripts = (tree.text(path) for tree in self._trees for path in tree if path.endswith((".sh", ".bash")))
        return any(map(defined.search, scripts))

    def _python_module(self, module: str) -> str | None:
        if any(re.search(rf"(?:^|/){module.replace('.', '/')}(?:\.py)?$", path) for path in self._ignored):
            return f"{module} is ignored by git, so snapshots lack it: list it under `copy` in hmas.toml"
        file = f"{module.replace('.', '/')}.py"
        if _GENERATED.search(module) and not any(path.endswith(file) for tree in self._trees for path in tree):
            return f"{module} is made by a build, which has not been run here: install the project"
        own = re.compile(rf"(?:^|/){module.partition('.')[0]}(?:\.pyx?$|/.*\.py$)")
        if any(own.search(path) for tree in self._trees for path in tree):
            return None
        return f"the Python module {module} is not installed"

    def _node_module(self, module: str) -> str | None:
        package = re.match(r"(?:@[\w.-]+/)?\w[\w.-]*", module.rpartition("node_modules/")[2])
        if not package or any(
            module in tree or posixpath.dirname(module) in _folders(tree) - {""} for tree in self._trees
        ):
            return self._left_behind(module)
        for tree in self._trees:
            for folder in folders_with(tree, r"package\.json"):
                if document(tree, join(folder, "package.json")).get("name") == package[0]:
                    return self._left_behind(join(folder, "dist"))
        if "node_modules/" not in module and re.search(r"\.[cm]?[jt]s$", module):
            return self._left_behind(module)
        return f"the package {package[0]} is not installed"

    def _left_behind(self, path: str) -> str | None:
        spellings = (join(self._folder, path), join(self._folder, re.sub(r"^(?:\.\./)+", "", path)), path)
        found = next((ignored for ignored in self._ignored for each in spellings if is_under(each, ignored)), None)
        return found and f"{found} is ignored by git, so snapshots lack it: use `copy` or `setup` in hmas.toml"


def telling_line(text: str) -> str:
    """The line of some output that best says what went wrong."""
    lines = _ERROR_LINE.findall(text[-100_000:]) or text.strip().splitlines()[-1:]
    named = (line for line in reversed(lines) if re.match(r"\s*[\w.]*Error\b.*: ", line))
    return str(next(named, lines[0] if lines else "it printed nothing")).strip()[:200]


def _folders(tree: Tree) -> set[str]:
    return set(map(posixpath.dirname, tree))
