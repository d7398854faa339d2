"""The default skeptic against a plain transformers pipeline that reads every chunk with the same model.

    python tests/benchmarks/skeptic_speed.py PAIRS.jsonl [--every N]

The plain one cuts each document into chunks that fit the model's 512 tokens, asks the same question of each, and
takes the best. transformers 5 has no `pipeline()` for this kind of model, so it is the calls that one makes: a pass
for each chunk, with no decoding beyond the first token. Loading is left out of both times.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
import transformers
from sklearn.metrics import balanced_accuracy_score

from hmas.harness.agents.entailment import question
from hmas.harness.agents.model import Pair
from hmas.harness.agents.router import Router
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.skeptic.default import DEFAULT_SKEPTIC
from hmas.harness.skeptic.skeptic import Skeptic

AT_A_TIME = 60


def plain_pipeline(spec):
    tokenizer = transformers.AutoTokenizer.from_pretrained(spec.model, revision=spec.revision)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(spec.model, revision=spec.revision).eval()
    yes, no = ([tokenizer(word).input_ids[0] for word in words] for words in (("Yes", "yes"), ("No", "no")))

    def prompt(document, claim):
        return tokenizer(question(Pair(document, claim), model=spec.model, chats=False), return_tensors="pt")

    @torch.inference_mode()
    def support(chunk, claim):
        logits = model(**prompt(chunk, claim), decoder_input_ids=torch.tensor([[0]])).logits[0, 0]
        return float((logits[yes].logsumexp(0) - logits[no].logsumexp(0)).sigmoid())

    def judge(row):
        tokens, room = tokenizer(row["document"]).input_ids[:-1], 512 - prompt("", row["claim"]).input_ids.shape[1]
        chunks = (
            tokenizer.decode(tokens[at : at + room], skip_special_tokens=True) for at in range(0, len(tokens), room)
        )
        return max(support(chunk, row["claim"]) for chunk in chunks)

    return lambda rows: list(map(judge, rows))


def skeptic(router, spec):
    router.agent(spec).load()
    judge = Skeptic(router, [spec])
    return lambda rows: [
        each.p for each in judge.weigh([(row["claim"], [Exhibit("", row["document"])]) for row in rows])
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth pair")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.pairs.read_text().split("\n") if line][:: options.every]
    labels, sources = (np.array([row[key] for row in rows]) for key in ("supported", "source"))

    with tempfile.TemporaryDirectory() as os.environ["HMAS_HOME"]:
        router = Router.open(Path(os.environ["HMAS_HOME"]))
        spec = router.roster[DEFAULT_SKEPTIC]
        judges = {"skeptic": skeptic(router, spec), "plain": plain_pipeline(spec)}
        p, seconds = {name: [] for name in judges}, dict.fromkeys(judges, 0.0)
        # In turns, so that whatever else the machine does slows both.
        for start in range(0, len(rows), AT_A_TIME):
            for name, judge in judges.items():
                began = time.perf_counter()
                p[name] += judge(rows[start : start + AT_A_TIME])
                seconds[name] += time.perf_counter() - began

    accuracy = {}
    for name in judges:
        said = np.array(p[name]) >= 0.5
        accuracy[name] = 100 * np.mean(
            [balanced_accuracy_score(labels[sources == each], said[sources == each]) for each in set(sources)]
        )
        print(f"{name:8} {len(rows) / seconds[name]:6.2f} claims a second, balanced accuracy {accuracy[name]:.1f}")
    ratio = seconds["plain"] / seconds["skeptic"]
    print(f"{len(rows)} pairs, {torch.get_num_threads()} threads: {ratio:.1f} times as fast; at least 6")
    return bool(ratio < 6 or accuracy["skeptic"] < accuracy["plain"] - 1)


if __name__ == "__main__":
    raise SystemExit(main())
