"""`hmas init --ci`: the workflow that runs the gate."""

import json
import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace

import click

from hmas.harness.errors import InputError
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import Tree, working_tree
from hmas.harness.setup_steps import Edit, SetupStep
from hmas.invariants.catalogue import read_leniently
from hmas.invariants.setup import templates
from hmas.invariants.setup.dependencies import python_commands
from hmas.invariants.setup.files import existing, followed_by, keeping_line_ends
from hmas.invariants.setup.source import named_source, own_source

GITHUB_FILE, GITLAB_FILE = ".github/workflows/hmas.yml", ".gitlab-ci.yml"

_PURPOSE = "runs `hmas check` in CI"
_NO_INVARIANTS = "There are no invariants yet, so the job is red until you add one: `hmas invariant add --help`."
_NO_PROJECT_COMMANDS = ['echo "No dependencies to install"']


def plan(repository: Repository, *, ci: str | None = None, hmas_source: str | None = None) -> Iterator[Edit]:
    if ci is None:
        if hmas_source is not None:
            raise InputError("--hmas-source is for the workflow. Add --ci github or --ci gitlab.")
        return
    source = own_source() if hmas_source is None else named_source(repository, hmas_source)
    tree = working_tree(repository)
    early = () if read_leniently(tree)[0] else (_NO_INVARIANTS,)
    for edit in (_github if ci == "github" else _gitlab)(repository, tree, source):
        yield replace(edit, advice=(*edit.advice, *early))


def _github(repository: Repository, tree: Tree, source: str | None) -> Iterator[Edit]:
    commands = [*python_commands(tree), *(["npm ci"] if "package-lock.json" in tree else [])]
    workflow = _filled(
        templates.GITHUB,
        BRANCH=_quoted(re.sub(r"[+!]", r"\\\g<0>", _default_branch(repository))),
        SOURCE=_quoted(source) if source else "${{ vars.HMAS_SOURCE }}",
        DEPENDENCIES="\n".join(commands or _NO_PROJECT_COMMANDS),
    )
    present = existing(repository, GITHUB_FILE)
    if present is None:
        rule = "Make `hmas` a required status check, and create the label hmas-allow-loosening."
        yield Edit(GITHUB_FILE, workflow, _PURPOSE, (*_advice(source), rule))
    elif present.replace("\r\n", "\n") != workflow:
        raise InputError(f"{GITHUB_FILE}: a different workflow is already there. Move it away to get a new one.")


def _gitlab(repository: Repository, tree: Tree, source: str | None) -> Iterator[Edit]:
    """The job goes at the end of the file itself, where the gate protects it."""
    present = existing(repository, GITLAB_FILE) or ""
    keys, stages = _pipeline(present)
    node = ["apt-get update && apt-get install -y npm", "npm ci"] if "package-lock.json" in tree else []
    job = _filled(
        templates.GITLAB,
        STAGE=_quoted("test" if not stages or "test" in stages else stages[0]),
        SOURCE=f"HMAS_SOURCE: {_quoted(source)}" if source else "# HMAS_SOURCE comes from the CI/CD variables.",
        DEPENDENCIES="\n".join([*python_commands(tree), *node] or _NO_PROJECT_COMMANDS),
    )
    if job in present.replace("\r\n", "\n"):
        return
    if "hmas" in keys:
        raise InputError(f"{GITLAB_FILE}: a different job `hmas` is already there. Remove it to get a new one.")
    extended = keeping_line_ends(present, lambda text: followed_by(text, job))
    if _pipeline(extended)[0] != [*keys, "hmas"]:
        raise InputError(f"{GITLAB_FILE}: a job cannot be added at its end. Write its top level as a plain mapping.")
    advice = [*_advice(source), 'Turn on "Pipelines must succeed", and create the label hmas-allow-loosening.']
    if keys and "merge_request" not in present:
        advice.append("Add `workflow: rules` for merge requests, or their pipelines will hold this job alone.")
    yield Edit(GITLAB_FILE, extended, _PURPOSE, tuple(advice))


def _pipeline(text: str) -> tuple[list[str], list[str]]:
    """The top-level keys, and the stages. Read as nodes, since GitLab has tags of its own."""
    import yaml

    try:
        documents = list(yaml.compose_all(text, yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else " ".join(str(error).split())
        raise InputError(f"{GITLAB_FILE}: cannot add a job to it: {cause}. Mend it, and run this again.") from error
    pairs = documents[-1].value if documents and isinstance(documents[-1], yaml.MappingNode) else []
    listed = [item for key, node in pairs if key.value == "stages" and node.id == "sequence" for item in node.value]
    stages = [node.value for node in listed if node.id == "scalar" and node.value not in {".pre", ".post"}]
    return [key.value for key, _ in pairs], stages


def _advice(source: str | None) -> Iterator[str]:
    if source is None:
        yield "Set the CI variable HMAS_SOURCE to where HMAS is, such as git+https://example.com/hmas.git@COMMIT."
    elif source.startswith("."):
        yield f"CI installs HMAS from {source}, which a change can edit. Give that path a code owner."
    else:
        yield f"CI installs HMAS from {source}, and must be able to read it without a secret."
    yield "Check the commands that install the project's dependencies."
    yield "Give the file a code owner: a change that edits it can switch the gate off."


def _default_branch(repository: Repository) -> str:
    remote = repository.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
    usual = (name for name in ("main", "master") if repository.lookup(f"refs/heads/{name}"))
    return remote.removeprefix("refs/remotes/origin/") if remote else next(usual, repository.branch or "main")


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _filled(template: str, **values: str) -> str:
    return re.sub(r"( *)@([A-Z]+)@", lambda found: textwrap.indent(values[found[2]], found[1]), template)


step = SetupStep(
    plan,
    options=[
        click.Option(["--ci"], type=click.Choice(["github", "gitlab"]), help="Write the workflow that runs the gate."),
        click.Option(
            ["--hmas-source"],
            metavar="REQUIREMENT",
            help="Where that workflow installs HMAS from: a git URL, or a path in this repository.",
        ),
    ],
)
