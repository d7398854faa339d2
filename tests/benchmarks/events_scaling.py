"""Ten times the items may cost fifteen times the time: over ten times the days, and crowded into the same days."""

import random
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from hmas.engines.events.catalogue.ingesting import ingest
from hmas.engines.events.project import Project

WORDS = [f"{a}{b}{c}" for a in "bcdfgklmnprst" for b in ("al", "en", "ir", "on", "ut") for c in "aeioxyz"]
VERBS = ("rises", "falls", "beats estimates", "warns of", "names", "plans", "profit jumps", "loss widens")


def seconds(count, days, assets):
    generator, start = random.Random(0), datetime(2020, 1, 1, tzinfo=UTC)
    rows = (
        f"{start + timedelta(days=days * number / count)},T{generator.randrange(assets)},paper{generator.randrange(9)},"
        f"{generator.choice(VERBS)} {' '.join(generator.sample(WORDS, 6))}"
        for number in range(count)
    )
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "news.csv")).write_text("\n".join(["date,ticker,source,title", *rows]))
        (project := Project.scratch(Path(folder))).store().close()
        began = time.process_time()
        assert ingest(project, [file]).added == count
        return time.process_time() - began


def main():
    seconds(100, 10, 5)
    ratios = []
    for name, days, assets in (
        ("ten times the days", 200, 20),
        ("the same days", 20, 20),
        ("the same days, one asset", 20, 1),
    ):
        few, many = seconds(3000, 20, assets), seconds(30_000, days, assets)
        ratios.append(many / few)
        print(f"{name}: 3,000 items in {few:.1f} s, 30,000 in {many:.1f} s: {many / few:.1f}x")
    raise SystemExit(max(ratios) > 15)


if __name__ == "__main__":
    main()
