"""Health in Prometheus's text format. Labels hold only what stays the same while a fact lasts."""

from datetime import datetime

from hmas.harness.monitoring.facts import Severity
from hmas.healthcheck.examination import Health


def exposition(health: Health, *, project: str) -> str:
    """`project` tells apart the files that several projects give to one collector."""
    totals = [({"severity": level}, sum(fact.severity is level for fact in health.facts)) for level in Severity]
    each = [({"kind": fact.kind, "subject": fact.subject, "severity": fact.severity}, 1) for fact in health.facts]
    moment = int(datetime.fromisoformat(health.at).timestamp())
    gauges: dict[str, tuple[str, list[tuple[dict[str, str], int]]]] = {
        "hmas_healthy": ("1 if no fact is an error.", [({}, int(not health.exit_status))]),
        "hmas_health_facts": ("How many things are wrong.", [(dict(labels), count) for labels, count in totals]),
        "hmas_health_fact": ("1 for each thing that is wrong.", each),
        "hmas_health_timestamp_seconds": ("When health was read.", [({}, moment)]),
    }
    lines = []
    for name, (help, samples) in gauges.items():
        lines += [f"# HELP {name} {help}", f"# TYPE {name} gauge"]
        lines += (f"{name}{{{_labels({'project': project} | labels)}}} {value}" for labels, value in samples)
    return "\n".join(lines)


def _labels(labels: dict[str, str]) -> str:
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
    valid = {name: value.encode(errors="replace").decode() for name, value in labels.items()}
    return ",".join(f'{name}="{value.translate(escapes)}"' for name, value in valid.items())
