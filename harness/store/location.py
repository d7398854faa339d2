"""Where the store is."""

import os
from pathlib import Path

from hmas.harness.folders import user_folder
from hmas.harness.git.repository import Repository

DATABASE = "hmas.db"
ARTIFACTS = "artifacts"


def is_read_only(folder: Path) -> bool:
    """Of a folder that may not exist yet."""
    return not os.access(next(filter(os.path.exists, (folder, *folder.parents))), os.W_OK)


def store_folder(repository: Repository | None) -> Path:
    """In git's common directory the store survives `git clean`, and all the worktrees share it."""
    if home := os.environ.get("HMAS_HOME"):
        return Path(home).absolute()
    if repository:
        return repository.common_dir / "hmas"
    return user_folder("data")


def store_here() -> Path:
    """That of the working folder."""
    return store_folder(Repository.find(Path.cwd()))
