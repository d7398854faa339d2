"""Where the store is."""

import os
from pathlib import Path

from hmas.harness.folders import user_folder
from hmas.harness.git.repository import Repository

DATABASE = "hmas.db"
ARTIFACTS = "artifacts"


def store_folder(repository: Repository | None) -> Path:
    """In git's common directory the store survives `git clean`, and all the worktrees share it."""
    if home := os.environ.get("HMAS_HOME"):
        return Path(home).absolute()
    if repository:
        return repository.common_dir / "hmas"
    return user_folder("data")
