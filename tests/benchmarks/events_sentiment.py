"""Macro F1 on the headlines of SEntFiN that name one entity: our fixed layer, VADER, and with a model behind ours.

The lexicon was written with the `seen` half in view. The halves are split by a hash of the headline.
"""

import argparse
import ast
import csv
import hashlib
import tempfile
import time
from pathlib import Path

from sklearn.metrics import f1_score
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from hmas.engines.events.digest.lexicon import Lexicon
from hmas.engines.events.digest.reading import FixedReader, ModelReader
from hmas.engines.events.project import Project
from hmas.engines.events.settings import EventSettings
from hmas.engines.events.sources.model import Item

SIGNS = {"positive": 1, "neutral": 0, "negative": -1}


def labelled(file, half):
    with file.open(encoding="utf-8-sig") as lines:
        for row in csv.DictReader(lines):
            try:
                decisions = ast.literal_eval(row["Decisions"])
            except (ValueError, SyntaxError):
                continue
            if len(decisions) == 1 and hashlib.sha256(row["Title"].encode()).digest()[0] % 2 == (half == "unseen"):
                ((entity, label),) = decisions.items()
                yield Item(title=row["Title"], assets=(entity,)), SIGNS[label]


def sign(value, neutral=1e-9):
    return (value >= neutral) - (value <= -neutral)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentfin", type=Path)
    parser.add_argument("--half", choices=["seen", "unseen"], default="unseen")
    parser.add_argument("--reader", help="such as hf:google/flan-t5-base")
    arguments = parser.parse_args()
    items, truth = zip(*labelled(arguments.sentfin, arguments.half), strict=True)

    def report(name, signs):
        print(f"{name}: {(score := 100 * f1_score(truth, signs, average='macro')):.1f}")
        return score

    fixed, vader = FixedReader(EventSettings(), Lexicon.load()), SentimentIntensityAnalyzer()
    readings = [fixed.read(item) for item in items]
    print(
        f"{len(items):,} headlines, of which "
        f"{sum(each.needs_a_model for each in readings) / len(items):.1%} are escalated"
    )
    theirs = report("VADER", [sign(vader.polarity_scores(item.title)["compound"], 0.05) for item in items])
    ours = report("The fixed layer", [sign(each.sentiment) for each in readings])
    if arguments.reader:
        with tempfile.TemporaryDirectory() as folder:
            model, start = ModelReader(Project.scratch(Path(folder)).router(), arguments.reader), time.monotonic()
            report("With the model", [sign(model.read(*pair).sentiment) for pair in zip(items, readings, strict=True)])
        print(
            f"{model.asked:,} asked in {time.monotonic() - start:.0f} s; {model.unusable} unusable; "
            f"outage: {model.outage}"
        )
    raise SystemExit(ours < theirs + 10)


if __name__ == "__main__":
    main()
