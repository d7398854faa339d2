"""Precision and recall of claim reading on labelled reports.

    python tests/benchmarks/claim_reading.py REPORTS.jsonl

Each line has `text`, `type` and, where labelled, `claims` with `kind` and `quote`. A claim matches when its kind agrees
and the quotes overlap.
"""

import argparse
import json
from pathlib import Path

from hmas.harness.claims.reading import read_claims
from hmas.harness.report.statements import Report

# The labels call every other kind `other`, which is left out.
LABELLED_KINDS = {
    *("file_changed", "file_created", "file_deleted", "tests_pass", "test_count", "tests_added", "check_pass"),
    *("symbol_added", "committed", "untouched", "number"),
}


def spans(text, quote):
    return [(start, start + len(quote)) for start in range(len(text)) if text.startswith(quote, start)]


def unmatched(claims, others, text):
    def overlap(first, second):
        return any(a < d and c < b for a, b in spans(text, first) for c, d in spans(text, second))

    return [(kind, quote) for kind, quote in claims if not any(kind == k and overlap(quote, q) for k, q in others)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reports", type=Path)
    parser.add_argument("-v", "--verbose", action="store_true", help="list the disagreements")
    arguments = parser.parse_args()

    found_total = labelled_total = spurious_total = missed_total = 0
    for row in map(json.loads, arguments.reports.read_text().splitlines()):
        if "claims" not in row:
            continue
        report = Report(row["text"], is_commit_message=row["type"] == "commit_message")
        found = [(claim.kind, claim.quote) for claim in read_claims(report) if claim.kind in LABELLED_KINDS]
        labelled = [(claim["kind"], claim["quote"]) for claim in row["claims"] if claim["kind"] in LABELLED_KINDS]
        spurious, missed = unmatched(found, labelled, row["text"]), unmatched(labelled, found, row["text"])
        found_total, spurious_total = found_total + len(found), spurious_total + len(spurious)
        labelled_total, missed_total = labelled_total + len(labelled), missed_total + len(missed)
        for label, claims in (("spurious", spurious), ("missed", missed)) if arguments.verbose else ():
            for kind, quote in claims:
                print(f"{row['id']} {label} {kind}: {quote[:200]!r}")
    precision, recall = 1 - spurious_total / found_total, 1 - missed_total / labelled_total
    print(f"precision {precision:.1%} of {found_total} read, recall {recall:.1%} of {labelled_total} labelled")
    return precision < 0.9 or recall < 0.8


if __name__ == "__main__":
    raise SystemExit(main())
