"""What a rewritten module calls where it could be mutated. The environment reaches every `hmas` that a test starts."""

import os
from pathlib import Path

_logged = set()


def choose(original, **others):
    """Each of `others` is what the mutant of that name has in place of `original`."""
    if log := os.environ.get("MUTANTS_REACHED"):
        for name, other in others.items():
            if (log, name) not in _logged and _differ(original, other):
                _logged.add((log, name))
                with Path(log).open("a") as file:
                    file.write(f"{name}\n")
    return others.get(os.environ.get("MUTANT"), original)


def apply(left, right, original, **others):
    return choose(original(left, right), **{name: other(left, right) for name, other in others.items()})


def _differ(original, other):
    return bool(original) != other if isinstance(other, bool) else original != other
