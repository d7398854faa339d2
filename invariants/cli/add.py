"""`hmas invariant add`. Its options come from the kinds that are installed."""

import dataclasses
from typing import Any

import click

from hmas.harness.cli.output import format_options, print_json, printable, warn
from hmas.harness.durations import parse_seconds
from hmas.harness.plugins import registered
from hmas.harness.text import plural
from hmas.invariants import baseline
from hmas.invariants.adding import add_invariant
from hmas.invariants.cli.session import open_project, running
from hmas.invariants.listing import describe

_EXAMPLES = r"""\b
Examples:
  hmas invariant add mean-is-exact --pytest tests/test_calc.py::test_mean --finding F1
  hmas invariant add no-eval --forbid '\beval\(' --in '*.py' --in '!tests/'
  hmas invariant add types --lint 'mypy src' --baseline
  hmas invariant add size --metric 'wc -c < app.js' --ceiling 50000
""".replace(r"\b" + "\n", "\b\n")

_KINDS = {name: entry.load() for name, entry in registered("invariant_kinds").items()}
# For each kind, the key that each of its flags sets.
_KEYS = {
    name: {field.metadata["flag"]: field for field in dataclasses.fields(kind) if "flag" in field.metadata}
    for name, kind in _KINDS.items()
}


def _options() -> list[click.Parameter]:
    fields = {f"--{name}": keys[f"--{name}"] for name, keys in _KEYS.items()}
    fields |= {flag: field for keys in _KEYS.values() for flag, field in keys.items()}
    return [
        click.Option([flag, _name(flag)], metavar=field.metadata["metavar"], help=field.metadata["help"], multiple=True)
        for flag, field in fields.items()
    ]


def _name(flag: str) -> str:
    return "of_kind" + flag.replace("-", "_")


@click.command(params=_options(), epilog=_EXAMPLES)
@click.argument("id")
@click.option("--baseline", "with_baseline", is_flag=True, help="Tolerate the violations that there are now.")
@click.option("--reason", metavar="TEXT", help="Why it exists. By default, its finding's title.")
@click.option("--finding", metavar="ID", help="The finding that it answers. By default, one with the same id.")
@click.option("--local", is_flag=True, help="It needs this machine's data, so CI does not run it.")
@click.option("--timeout", type=parse_seconds, metavar="DURATION", help="After this it is undecided.")
@click.option("--no-cache", is_flag=True, help="Run it every time: it looks at more than the project's files.")
@click.option("--replace", is_flag=True, help="Take the place of the invariant with this id, and keep its faults.")
@format_options()
def add(*, id: str, with_baseline: bool, replace: bool, output_format: str, **options: Any) -> None:
    """Write the invariant .hmas/invariants/ID.toml, of the kind that one of the first options names.

    Paths, globs and commands start at the root of the repository.
    """
    keys = _keys_of_kind(options) | {key: options[key] for key in ("reason", "finding", "timeout")}
    keys |= {"local": options["local"] or None, "cache": False if options["no_cache"] else None}
    with running(open_project(), fresh=True) as runner:
        invariant, doubts = add_invariant(runner, id, keys, with_baseline=with_baseline, replace=replace)
        has_a_fault = invariant.faults or runner.history.work_behind(invariant)
    for doubt in doubts:
        warn(printable(doubt))
    if output_format == "json":
        print_json(describe(open_project(), id))
        return
    known = f", with {plural(len(baseline.entries(invariant.baseline)), 'known violation')}" if with_baseline else ""
    click.echo(f"Wrote {invariant.file}{known}")
    click.echo(f"Next: hmas invariant prove {id}" + ("" if has_a_fault else " --bad REV"))


def _keys_of_kind(options: dict[str, Any]) -> dict[str, Any]:
    given = {flag: values for keys in _KEYS.values() for flag in keys if (values := options[_name(flag)])}
    kinds = [name for name in _KINDS if f"--{name}" in given]
    if len(kinds) != 1:
        raise click.UsageError(f"Give exactly one of {', '.join(f'--{name}' for name in kinds or _KINDS)}.")
    fields = _KEYS[kinds[0]]
    if foreign := given.keys() - fields.keys():
        raise click.UsageError(f"{min(foreign)} does not go with --{kinds[0]}.")
    keys: dict[str, Any] = {"kind": kinds[0]}
    for flag, field in fields.items():
        if flag not in given and field.default is dataclasses.MISSING:
            raise click.UsageError(f"--{kinds[0]} needs {flag} {field.metadata['metavar']}.")
        if len(given.get(flag, ())) > 1 and not field.metadata["repeatable"]:
            raise click.UsageError(f"{flag} can be given only once. Add another invariant.")
        if flag in given:
            keys[field.name] = given[flag] if field.metadata["repeatable"] else given[flag][0]
    return keys
