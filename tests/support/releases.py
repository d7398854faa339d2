"""The projects that released versions wrote."""

import tarfile
from pathlib import Path

from support import Project

FOLDER = Path(__file__).parents[1] / "releases"
STORES = sorted(FOLDER.glob("store-*.tar.xz"))


def unpacked(archive, folder):
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    return Project(folder / "calc")
