"""unittest, from the standard library."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from hmas.harness.git.tree import Tree
from hmas.harness.suites.layout import join, relative, suite_name
from hmas.harness.suites.model import Suite
from hmas.harness.suites.recipes.shell import Step, read_command, unquote
from hmas.harness.suites.runner import PROBES, Results
from hmas.harness.suites.runners.python_projects import PythonProject, python_projects
from hmas.harness.suites.runners.records import python_probe_environment, python_results

if TYPE_CHECKING:
    from hmas.harness.suites.workspace import Workspace


class Unittest:
    def find(self, tree: Tree) -> Iterator[Suite]:
        for project in python_projects(tree):
            for command in _commands(project, tree) if project.runner == "unittest" else ():
                yield Suite(suite_name("unittest", project.folder), "unittest", command, project.folder)

    def adopts(self, step: Step, tree: Tree) -> bool:
        if step.program != "python" or not step.arguments:
            return step.program == "unittest"
        script = unquote(step.arguments[0])
        if posixpath.basename(script) == "manage.py":
            return step.arguments[1:2] == ("test",)
        source = tree.text(join(step.folder, script))
        return bool(re.search(r"unittest\.main\(|TextTestRunner\(", source))

    def run(self, suite: Suite, workspace: "Workspace", files: Sequence[str]) -> Results:
        step = read_command(suite.command, suite.folder)
        module = ["-m", "unittest"] if step.program == "unittest" else []
        probe = shlex.quote(str(PROBES / "hmas_unittest.py"))
        words = ["python", *step.interpreter_options, probe, *module, *step.arguments]
        return python_results(workspace, workspace.run(step, words, env=python_probe_environment(workspace, files)))


def _commands(project: PythonProject, tree: Tree) -> Iterator[str]:
    """Discovery enters only packages, so each folder of tests that is not in one needs a command."""
    if "django" in tree.text(join(project.folder, "manage.py")):
        yield "python3 manage.py test"
        return
    starts: dict[str, list[str]] = {}
    tree.preload(project.tests)
    for test in project.tests:
        if re.search(r"def test|TestCase|load_tests", tree.text(test)):
            start, name = posixpath.split(test)
            while start != project.folder and join(start, "__init__.py") in tree:
                start = posixpath.dirname(start)
            starts.setdefault(relative(start, project.folder), []).append(name)
    for start, names in starts.items():
        words = [] if start == "." else ["-s", start]
        if not all(name.startswith("test") for name in names):
            words += ["-p", "*_test.py" if all(name.endswith("_test.py") for name in names) else "*test*.py"]
        yield shlex.join(["python3", "-m", "unittest", "discover", *words])


runner = Unittest()
