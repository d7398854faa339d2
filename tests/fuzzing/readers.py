"""Each parser that we wrote. Any input must give a result, or an `HmasError`."""

from pathlib import Path
from types import SimpleNamespace

from hmas.batteries.importing.model import Options
from hmas.batteries.importing.sources import import_source
from hmas.batteries.reading import read_battery
from hmas.crucible.results.reading import read_results
from hmas.crucible.runbooks.reading import read_runbook
from hmas.engines.desk.chains.reading import read_chain
from hmas.engines.desk.requests import ChainRequest
from hmas.engines.desk.workplace import Desk
from hmas.engines.events.catalogue.stamping import Stamper
from hmas.engines.events.digest.lexicon import Lexicon
from hmas.engines.events.digest.reading import FixedReader
from hmas.engines.events.project import Project
from hmas.engines.events.sources.acquiring import acquire
from hmas.engines.events.sources.model import IngestOptions, Origin
from hmas.engines.market.reading import read_panel, read_series
from hmas.harness.claims.reading import read_claims
from hmas.harness.claims.typed import read_claims_file
from hmas.harness.config import parse_config
from hmas.harness.errors import HmasError
from hmas.harness.process import Finished
from hmas.harness.redaction import Redactor
from hmas.harness.report.statements import Report
from hmas.harness.suites.runners.junit import read_junit
from hmas.harness.suites.runners.tap import read_tap
from hmas.harness.text import decode
from hmas.harness.transcripts.reading import read_transcript
from hmas.healthcheck.hooks.directives.changes import changes_by
from hmas.healthcheck.hooks.directives.commands import commands_in
from hmas.invariants.findings.importing import read_findings

SAMPLES, FOUND = map(Path(__file__).with_name, ("samples", "found"))

_LEXICON, _REDACTOR = Lexicon.load(), Redactor()


def _text(file):
    return decode(file.read_bytes()) or ""


def _junit(file):
    workspace = SimpleNamespace(cwd=file.parent, folder="", tree={}, tidy=str)
    read_junit(file.name, Finished(1, "", 0), workspace)


def _shell(file):
    for command in commands_in(_text(file), file.parent, file.parent):
        changes_by(command)


def _imported(file):
    (battery := file.with_name("imported.jsonl")).unlink(missing_ok=True)
    import_source(file, battery, format=None, options=Options())


def _news(file):
    project, options = Project.scratch(file.parent), IngestOptions(model=False)
    origin = Origin(name=str(file), path=None, options=options, settings=project.settings, root=file.parent)
    stamper, reader = Stamper(project, options, _REDACTOR, project.clock()), FixedReader(project.settings, _LEXICON)
    for batch in acquire(origin):
        for item in batch.items:
            reader.read(stamper.stamp(item, batch).item)


def _chain(file):
    read_chain(
        Desk(Project.scratch(file.parent)), ChainRequest(file=file, source="test", rights=True, as_of="2024-02-14")
    )


READERS = {
    "report.md": lambda file: read_claims(Report(_text(file))),
    "claims.json": read_claims_file,
    "hmas.toml": lambda file: parse_config({"hmas.toml": _text(file)}),
    "transcript.jsonl": read_transcript,
    "command.sh": _shell,
    "junit.xml": _junit,
    "output.tap": lambda file: read_tap(Finished(1, _text(file), 0)),
    "findings.sarif": lambda file: read_findings(file, files=["a.py"]),
    "task.toml": read_battery,
    "tasks.jsonl": read_battery,
    "promptfoo.yaml": _imported,
    "results.csv": lambda file: read_results([file]),
    "runbook.md": read_runbook,
    "prices.csv": read_series,
    "panel.csv": read_panel,
    "chain.csv": _chain,
    "news": _news,
    "note.md": _news,
}
"""By the name that the input is saved under."""


def read(name, content, folder):
    (file := folder / name).write_bytes(content)
    try:
        READERS[name](file)
    except HmasError:
        return "refused"
    return "read"
