"""Replay recorded verdicts on LLMBar (Zeng et al. 2024) through the panel, the router and the store.

    python tests/benchmarks/panel_replay.py llmbar_verdicts.csv

The columns are `id`, `judge`, `label`, `winner` and `winner_swapped`. The last three number the better output, 1 or 2,
as in the original order; an empty one is a verdict that is missing. Each judge is given a family of its own.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import tomlkit

from hmas.harness.agents.model import Reply
from hmas.harness.agents.router import Router
from hmas.harness.config import Config, parse_config
from hmas.harness.panel.panel import Panel
from hmas.harness.plugins import registered
from hmas.harness.scoreboard.model import Outcome
from hmas.harness.store.store import Store

SHOWN_FIRST = re.compile(r"Output (?P<number>[12]) for (?P<id>\S+)")


class Recorded:
    """Says what its judge said of the pair in the prompt, in the order that the prompt has it."""

    def __init__(self, rows):
        self.rows = rows

    def reply(self, request):
        shown = SHOWN_FIRST.search(request.messages[0].content)
        winner = self.rows[shown["id"]]["winner" if shown["number"] == "1" else "winner_swapped"]
        verdict = "first" if winner == shown["number"] else "second"
        return Reply(json.dumps({"verdict": verdict, "quote": shown[0], "reason": "Recorded."}) if winner else "")


def replay(judges, labels, store):
    """The decision on each pair. The store gets the forecasts, and the labels as their outcomes."""
    agents = {judge: {"kind": "recorded", "family": judge, "tier": 0} for judge in judges}
    config = Config(parse_config({"replay": tomlkit.dumps({"agents": agents, "panel": {"reviewers": list(judges)}})}))
    panel = Panel(Router(config, folder=store.parent, store=store), author=None)
    # A connection that stays open spares each call a checkpoint.
    with Store.open(store) as opened:
        decisions = {
            id: panel.compare("Follow the instruction.", f"Output 1 for {id}", f"Output 2 for {id}", subject=id)
            for id in labels
        }
        results = {id: "held" if label == "first" else "failed" for id, label in labels.items()}
        opened.append_all(Outcome(id, result, "LLMBar").record() for id, result in results.items())
    return decisions


def print_panel(name, decisions, labels):
    right = [each.verdict == labels[id] for id, each in decisions.items() if each.verdict]
    share = sum(right) / max(len(right), 1)
    print(f"{name}: decides {len(right)} of {len(labels)}, right on {sum(right)} ({share:.1%})")


def print_alone(judge, decisions, labels):
    """A judge that changes its choice with the order is right in one of the two."""
    p = {id: each.p for id in labels for each in decisions[id].opinions if each.reviewer == judge}
    scores = [p[id] if label == "first" else 1 - p[id] for id, label in labels.items() if p[id] is not None]
    print(
        f"{judge} alone: {sum(scores) / len(scores):.1%} of its verdicts in both orders on {len(scores)} pairs; "
        f"the same in both on {len(scores) - scores.count(0.5)}, and then right on {scores.count(1)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("verdicts", type=Path)
    by_judge, labels = {}, {}
    with parser.parse_args().verdicts.open(newline="") as file:
        for row in csv.DictReader(file):
            by_judge.setdefault(row["judge"], {})[row["id"]] = row
            labels[row["id"]] = {"1": "first", "2": "second"}[row["label"]]
    registered("agent_kinds")["recorded"] = SimpleNamespace(load=lambda: lambda spec: Recorded(by_judge[spec.name]))

    with tempfile.TemporaryDirectory(prefix="hmas-") as scratch:
        print_panel("GPT-4 with PaLM2", replay(["GPT-4", "PaLM2"], labels, Path(scratch, "two")), labels)
        decisions = replay(by_judge, labels, store := Path(scratch, "all"))
        print_panel(f"All {len(by_judge)} judges", decisions, labels)
        for judge in by_judge:
            print_alone(judge, decisions, labels)
        print("\n$ hmas scoreboard", flush=True)
        environment = os.environ | {"HMAS_HOME": str(store), "XDG_CONFIG_HOME": scratch}
        subprocess.run([sys.executable, "-m", "hmas.harness", "scoreboard"], cwd=scratch, env=environment, check=True)


if __name__ == "__main__":
    main()
