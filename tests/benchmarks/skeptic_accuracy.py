"""The default skeptic's balanced accuracy on labelled pairs, and the weights that they give.

    python tests/benchmarks/skeptic_accuracy.py PAIRS.jsonl [--code]

Each line has `source`, `document`, `claim` and `supported`. The first row is the skeptic as it ships. The second
fits its weights afresh without the documents that it is scored on, and is the one that counts
for pairs that it was fitted to.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler

from hmas.harness.agents.router import Router
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.skeptic import signals
from hmas.harness.skeptic.default import DEFAULT_SKEPTIC
from hmas.harness.skeptic.skeptic import Skeptic, probability

FOLDS, SHUFFLES, RESAMPLES = 8, 10, 1000


def shipped(rows):
    """Each pair's `p`, and the signals that it was made of."""
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, HMAS_HOME=scratch):
        router = Router.open(Path(scratch))
        subjects = [(row["claim"], [Exhibit("document", row["document"])]) for row in rows]
        with mock.patch.object(signals, "combined", wraps=signals.combined) as combined:
            supports = Skeptic(router, [router.roster[DEFAULT_SKEPTIC]]).weigh(subjects)
    assert combined.call_count == len(rows), "a document is empty"
    return np.array([support.p for support in supports]), [call.args[0] for call in combined.call_args_list]


def fit(values, labels):
    """The first column is the constant."""
    scaler = StandardScaler().fit(values[:, 1:])
    model = LogisticRegression(class_weight="balanced").fit(scaler.transform(values[:, 1:]), labels)
    weights = model.coef_[0] / scaler.scale_
    return np.r_[model.intercept_[0] - weights @ scaler.mean_, weights]


def cross_validated(values, labels, documents, lacks_a_number, shuffle):
    log_odds = np.zeros(len(labels))
    for seen, unseen in GroupKFold(FOLDS, shuffle=True, random_state=shuffle).split(values, labels, documents):
        log_odds[unseen] = values[unseen] @ fit(values[seen], labels[seen])
    return np.array(
        [probability(odds, lacks_a_number=lacks) for odds, lacks in zip(log_odds, lacks_a_number, strict=True)]
    )


def scores(p, labels, sources):
    """By source, their mean, and on the half that is furthest from 0.5."""
    by_source = [
        balanced_accuracy_score(labels[sources == each], p[sources == each] >= 0.5) for each in np.unique(sources)
    ]
    surer = np.argsort(-abs(p - 0.5))[: len(p) // 2]
    return 100 * np.array([*by_source, np.mean(by_source), balanced_accuracy_score(labels[surer], p[surer] >= 0.5)])


def spread(p, labels, sources, documents):
    """The standard error, by drawing whole documents within each source."""
    dice = np.random.default_rng(0)
    groups = [
        [np.flatnonzero(documents == each) for each in np.unique(documents[sources == source])]
        for source in np.unique(sources)
    ]
    draws = (
        np.concatenate([group[at] for group in groups for at in dice.integers(len(group), size=len(group))])
        for _ in range(RESAMPLES)
    )
    return np.std([scores(p[rows], labels[rows], sources[rows]) for rows in draws], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--code", action="store_true", help="fit the weights for code and logs, not those for prose")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.pairs.read_text().split("\n") if line]
    labels, sources = (np.array([row[key] for row in rows]) for key in ("supported", "source"))
    documents = np.unique([row["document"] for row in rows], return_inverse=True)[1]
    p, seen = shipped(rows)
    names = list(signals.FOR_CODE_AND_LOGS if options.code else signals.FOR_PROSE)
    values = np.array([[each[name] for name in names] for each in seen], float)
    refitted = [
        cross_validated(values, labels, documents, [each["number"] for each in seen], n) for n in range(SHUFFLES)
    ]

    print(f"{len(rows)} pairs".ljust(20), *(f"{title:>10}" for title in (*np.unique(sources), "mean", "surer half")))
    for title, figures in {
        "as shipped": scores(p, labels, sources),
        "cross-validated": np.mean([scores(each, labels, sources) for each in refitted], axis=0),
        "standard error": spread(p, labels, sources, documents),
    }.items():
        print(title.ljust(20), *(f"{figure:10.1f}" for figure in figures))
    print(f"Doubted, of the true claims: {np.mean(p[labels] < 0.5):.0%}; of the false: {np.mean(p[~labels] < 0.5):.0%}")
    print("Weights:", dict(zip(names, fit(values, labels).round(2).tolist(), strict=True)))


if __name__ == "__main__":
    main()
