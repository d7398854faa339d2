"""Each page of the dashboard with 1,000,000 results, against 1,000. It may take three times as long.

The projects and stores are those of health.py. The two take turns, and the median of each is used.
"""

import argparse
import statistics
import tempfile
import threading
import time
from pathlib import Path

import httpx
from health import build, fill, seconds

from hmas.healthcheck.dashboard.server import Dashboard
from hmas.healthcheck.dashboard.site import menu
from hmas.healthcheck.examination import begin

DETAILS = (
    "records?table=invariant_results",
    "records?table=invariant_results&where.invariant=rule3&before.invariant_results=500",
    "record?table=invariant_results&id=500",
    "reports?id=3",
)


def served(project, results):
    if not (project / ".git").exists():
        build(project)
        fill(project, results)
        seconds(["hmas", "health", "--refresh"], project)
    server = Dashboard(lambda: begin(project), 0)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.url


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="Build the projects here, or use those that are here.")
    with tempfile.TemporaryDirectory() as scratch, httpx.Client(trust_env=False, timeout=60) as client:
        folder, ratios = parser.parse_args().keep or Path(scratch), []
        urls = [served(folder / str(results), results) for results in (1000, 1_000_000)]

        def took(url):
            start = time.perf_counter()
            client.get(url).raise_for_status()
            return time.perf_counter() - start

        for page in (*menu(), *DETAILS):
            small, large = map(
                statistics.median, zip(*([took(url + page) for url in urls] for _ in range(15)), strict=True)
            )
            ratios.append(large / small)
            print(f"{page}: {1000 * small:.0f} ms, and {1000 * large:.0f} ms: {large / small:.2f} x")
    return max(ratios) > 3


if __name__ == "__main__":
    raise SystemExit(main())
