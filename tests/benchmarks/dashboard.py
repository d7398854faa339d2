"""Each page of the dashboard with 1,000,000 results, against 1,000. It may take three times as long.

The projects and stores are those of health.py. A second pair is the last release's project, which has records for every
page, with each table's rows repeated: up to 1,000 and up to 50,000, or 3,000,000 in all. Each pair takes turns.
"""

import argparse
import statistics
import tarfile
import tempfile
import threading
import time
from pathlib import Path

import httpx
from health import ROOT, build, fill, seconds

from hmas.harness.store.chain import chained_tables
from hmas.harness.store.database import quoted
from hmas.harness.store.store import Store
from hmas.healthcheck.dashboard.server import Dashboard
from hmas.healthcheck.dashboard.site import menu
from hmas.healthcheck.examination import begin

DETAILS = (
    "records?table=invariant_results",
    "records?table=invariant_results&where.invariant=rule3&before.invariant_results=500",
    "record?table=invariant_results&id=500",
    "reports?id=3",
)
# Health looks at each strategy that is registered, as it does at each invariant.
NOT_RESULTS = {"strategies", "tranches"}


def with_results(project, results):
    if not (project / ".git").exists():
        build(project)
        fill(project, results)
        seconds(["hmas", "health", "--refresh"], project)
    return project


def with_rows_repeated(folder, rows):
    with tarfile.open(max((ROOT / "tests/releases").glob("store-*.tar.xz"))) as packed:
        packed.extractall(folder, filter="data")
    with Store.open(folder / "calc/.git/hmas") as store, store.database.transaction(write=True):
        for table in set(chained_tables(store.database)) - NOT_RESULTS:
            columns = ", ".join(quoted(column["name"]) for column in store.rows(f"PRAGMA table_info({table})")[1:])
            count = f"SELECT count(*) FROM {table}"
            # As in use, where a receipt has an outcome or two, and not thousands.
            values = (
                columns.replace(quoted("subject"), f"'receipt:' || (id + ({count}))")
                if table == "outcomes"
                else columns
            )
            for _ in range(rows.bit_length()):
                lacking = f"max({rows} - ({count}), 0)"
                store.rows(f"INSERT OR IGNORE INTO {table} ({columns}) SELECT {values} FROM {table} LIMIT {lacking}")
    return folder / "calc"


def served(project):
    server = Dashboard(lambda: begin(project), 0)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.url


def ratios(projects, pages):
    urls = list(map(served, projects))
    with httpx.Client(trust_env=False, timeout=60) as client:

        def took(url):
            start = time.perf_counter()
            client.get(url).raise_for_status()
            return time.perf_counter() - start

        for page in pages:
            turns = ([took(url + page) for url in urls] for _ in range(15))
            small, large = map(statistics.median, zip(*turns, strict=True))
            print(f"{page}: {1000 * small:.0f} ms, and {1000 * large:.0f} ms: {large / small:.2f} x", flush=True)
            yield large / small


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="Build the first pair here, or use those that are here.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = parser.parse_args().keep or Path(scratch)
        worst = max(ratios([with_results(folder / str(n), n) for n in (1000, 1_000_000)], [*menu(), *DETAILS]))
        print("With records of every kind:")
        pair = [with_rows_repeated(Path(scratch, f"repeated-{rows}"), rows) for rows in (1000, 50_000)]
        return max(worst, *ratios(pair, menu())) > 3


if __name__ == "__main__":
    raise SystemExit(main())
