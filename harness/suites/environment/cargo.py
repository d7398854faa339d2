"""A private target folder for cargo, kept between runs so that dependencies are compiled once."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from hmas.harness.git.repository import Repository
from hmas.harness.suites.environment.leases import leased


@contextlib.contextmanager
def leased_target(repository: Repository, *, timeout: float, purpose: str = "cargo") -> Iterator[Path]:
    """Cargo trusts whatever is newer than its sources, so write the snapshot only once this is held.

    Its files are then newer than anything that was built from another tree.
    """
    with leased(purpose, repository, timeout=timeout) as target:
        # A script could run another tree's program from here. Cargo links the current ones again.
        for product in (*target.glob("debug/*"), *target.glob("release/*"), *target.glob("*/examples/*")):
            if product.is_file() and product.parent.resolve() == product.parent:
                product.unlink()
        yield target
