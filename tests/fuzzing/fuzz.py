"""Fuzz a parser with atheris (`pip install atheris`), and keep one input for each place where it crashes.

    PYTHONPATH=tests python tests/fuzzing/fuzz.py NAME SECONDS

The inputs go to found/, where test_readers.py replays them. Commit them with their mends.
"""

import json
import random
import re
import shutil
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["hmas"], enable_loader_override=False):
    from fuzzing.readers import FOUND, SAMPLES, read

ODD_VALUES = (
    None,
    True,
    -1,
    10**30,
    1e308,
    float("nan"),
    "",
    "\ud800",
    "\0",
    "9" * 5000,
    [],
    [[]],
    [None],
    {},
    {"": {}},
)
ODD_WORDS = (
    b"",
    b"0",
    b"-1",
    b"nan",
    b"inf",
    b"1e999",
    b"9" * 30,
    b"9" * 5000,
    b"0001",
    b"9999",
    "²".encode(),
    b"[" * 3000,
    b"\\u0000",
)


def mutated(content, longest, seed):
    """Bytes alone seldom give valid JSON with a value of another type, or a number out of range."""
    dice = random.Random(seed)
    if (way := dice.random()) < 0.3:
        try:
            records = [json.loads(line) for line in content.splitlines()]
            return "\n".join(map(json.dumps, with_an_odd_value(records, dice))).encode()[:longest]
        except (ValueError, RecursionError):
            pass
    if way < 0.5 and (words := list(re.finditer(rb"\w+", content))):
        word = dice.choice(words)
        return (content[: word.start()] + dice.choice(ODD_WORDS) + content[word.end() :])[:longest]
    return atheris.Mutate(content, longest)


def with_an_odd_value(value, dice, depth=0):
    if not value or not isinstance(value, list | dict) or (depth and dice.random() < 0.2):
        return dice.choice(ODD_VALUES) if depth else value
    key = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = with_an_odd_value(value[key], dice, depth + 1)
    return value


def main():
    name, seconds = sys.argv[1:]
    folder, places = Path(tempfile.mkdtemp()), set()
    corpus = shutil.copytree(SAMPLES / name, folder / "corpus")
    warnings.simplefilter("ignore")

    def try_one(content):
        try:
            read(name, content, folder)
        except Exception as error:
            ours = [
                each
                for each in traceback.extract_tb(error.__traceback__)
                if "site-packages" not in each.filename and "/lib/" not in each.filename
            ]
            place = (
                f"{Path(ours[-1].filename).stem}-{ours[-1].name.strip('<_>')}"
                if not isinstance(error, RecursionError)
                else "deep"
            )
            if (found := f"{place}-{type(error).__name__}") not in places:
                places.add(found)
                (FOUND / name).mkdir(parents=True, exist_ok=True)
                (FOUND / name / found).write_bytes(content)
                print(f"{name}: {found}: {error!s:.200}", flush=True)

    flags = [
        f"-max_total_time={seconds}",
        "-max_len=8000",
        "-timeout=20",
        "-print_final_stats=1",
        f"-artifact_prefix={folder}/",
    ]
    atheris.Setup([sys.argv[0], str(corpus), *flags], try_one, custom_mutator=mutated)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
