"""Judge real commits by their own messages, and by the messages of unrelated commits.

    python tests/benchmarks/history.py CLONE...

Nothing of the repositories is run. Which messages say that they changed a named file is decided here without HMAS: a
file that the commit changes is named within eight words after a verb of change, or heads a list item.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

from hmas.harness import verify


def git(clone, *arguments):
    return subprocess.run(["git", *arguments], cwd=clone, capture_output=True, text=True, check=True).stdout


def file_names(clone, commit):
    return {
        Path(path).name for path in git(clone, "diff", "--name-only", "-z", f"{commit}^", commit).split("\0") if path
    }


def says_it_changed(name, message):
    file = rf"`?(?:[\w./-]*/)?(?<![\w.-]){re.escape(name)}\b"
    verb = r"(?:add|update|edit|change|modif|fix|remove|delete|create|rename|move|rewr[io]te|bump|document)"
    verb += r"(?:e?d|e?s|y|ied)?"
    return re.search(rf"(?im)\b{verb} (?:[^\s.;:]+ ){{0,8}}{file}|^ *[-*] {file}`?(?::| [-—])", message)


def refutations(result):
    return [
        f"    {claim.kind}: {claim.quote[:220]!r}: {claim.found}"
        for claim in result.claims
        if claim.status == "refuted"
    ]


def measure(clone, store, arguments):
    commits = git(
        clone, "rev-list", "--min-parents=1", f"--skip={arguments.skip}", f"-{arguments.commits}", "HEAD"
    ).split()
    changed = {commit: file_names(clone, commit) for commit in commits}
    refuted = pairs = caught = 0
    for index, commit in enumerate(commits):
        own = verify(folder=clone, commit=commit, run=False, store=store)
        if own.verdict == "refuted":
            refuted += 1
            print(f"  {clone.name} {commit[:9]} refuted", *refutations(own), sep="\n")
        named = {name for name in changed[commit] if "." in name and says_it_changed(name, own.report)}
        strangers = [other for other in commits[index + 1 :] + commits[:index] if not changed[other] & changed[commit]]
        if named and strangers:
            mismatched = verify(own.report, folder=clone, commit=strangers[0], run=False, store=store)
            pairs += 1
            caught += mismatched.verdict == "refuted"
            if arguments.verbose and mismatched.verdict != "refuted":
                lines = [line for line in own.report.splitlines() if any(name in line for name in named)]
                print(f"  {clone.name} {commit[:9]} not caught: {lines[:3]}")
    print(f"{clone.name}: {refuted}/{len(commits)} refuted; mismatched pairs {caught}/{pairs} refuted", flush=True)
    return refuted, len(commits), caught, pairs


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=50)
    parser.add_argument("--skip", type=int, default=0, help="start this many commits back")
    parser.add_argument("-v", "--verbose", action="store_true", help="list the pairs that were not refuted")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as store:
        results = [measure(clone.resolve(), Path(store), arguments) for clone in arguments.clones]
    refuted, commits, caught, pairs = map(sum, zip(*results, strict=True))
    print(f"in all: {refuted}/{commits} refuted; mismatched pairs {caught}/{pairs} refuted")
    return refuted > 0.01 * commits or caught < 0.8 * pairs


if __name__ == "__main__":
    raise SystemExit(main())
