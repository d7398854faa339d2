"""Connect to a Dask cluster, and check that HMAS can run on it."""

import contextlib
import logging
import threading
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from importlib.metadata import version
from typing import Any

import distributed
from distributed.comm.addressing import get_address_host_port, parse_address

from hmas.harness.errors import HmasError, InputError
from hmas.harness.executor.remote import VERSION
from hmas.harness.executor.switchboard import PATIENCE, Switchboard
from hmas.harness.text import shortened

CONNECT_SECONDS = 5.0


class ClusterError(HmasError):
    """The cluster cannot be used as it is."""


@contextlib.contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of a scheduler that has the switchboard."""
    _check_address(address)
    _silence_dask()
    client = _new_client(address)
    try:
        _prepare_scheduler(client, address)
        yield client
    finally:
        with contextlib.suppress(Exception):  # A scheduler that is gone must not hide the result, or its own error.
            client.close(timeout=CONNECT_SECONDS)


def check_workers(client: Any, addresses: Sequence[str]) -> None:
    """A worker that has just died, or is too busy to answer, is let be: `run_job` compares versions too."""
    with contextlib.suppress(OSError):
        found = _awaited(client, client.run, version, "hmas", workers=list(addresses), on_error="return")
        for address, answer in sorted(found.items()):
            _check_version(f"The worker {address}", answer)


def _check_address(address: str) -> None:
    with contextlib.suppress(ValueError):
        if parse_address(address)[0] in {"tcp", "tls"}:
            host, port = get_address_host_port(address)
            if host and 0 < port < 65536:
                return
    raise InputError(f"--scheduler {address!r} is not a scheduler's address. Write it as tcp://HOST:8786.")


def _silence_dask() -> None:
    """For good, since its threads still log after the client has closed. What matters becomes an error of ours."""
    own = [name for name in logging.root.manager.loggerDict if name.startswith("distributed.")]
    for name in ("distributed", *own, "tornado", "tornado.application"):
        logger = logging.getLogger(name)
        logger.handlers = [logging.NullHandler()]
        logger.propagate = False
    warnings.filterwarnings("ignore", module=r"distributed\b")


def _new_client(address: str) -> Any:
    """In a thread, since Dask waits for ever for the greeting of a server that is not Dask's."""
    client_class: Any = distributed.Client
    made: Future[Any] = Future()

    def make() -> None:
        try:
            made.set_result(client_class(address, timeout=CONNECT_SECONDS, set_as_default=False, name="hmas"))
        except Exception as error:
            made.set_exception(error)

    threading.Thread(target=make, daemon=True).start()
    try:
        return made.result(2 * CONNECT_SECONDS)
    except Exception as error:
        # Dask's messages begin with the repr of an object of its own.
        cause = shortened(str(error.__cause__ or error).rpartition(">: ")[2], 200) or "timed out"
        raise ClusterError(
            f"No Dask scheduler answers at {address} ({cause}). "
            "Give the address that `dask scheduler` printed after `Scheduler at:`."
        ) from error


def _prepare_scheduler(client: Any, address: str) -> None:
    place = f"The scheduler at {address}"
    try:
        _check_version(place, _awaited(client, client.run_on_scheduler, version, "hmas"))
        _awaited(client, client.register_plugin, Switchboard())
    except ClusterError:
        raise
    except Exception as error:
        _check_version(place, error)
        raise ClusterError(
            f"{place} cannot load HMAS: {type(error).__name__}: {error}. "
            "Start it with the versions of Python and Dask that are used here."
        ) from error


def _check_version(place: str, found: object) -> None:
    mend = f"Install HMAS {VERSION} there, with its extras, and start it again."
    if isinstance(found, ImportError):
        raise ClusterError(f"{place} does not have HMAS. {mend}")
    if isinstance(found, str) and found != VERSION:
        raise ClusterError(f"{place} has HMAS {found}. {mend}")


def _awaited(client: Any, method: Any, *arguments: object, **options: object) -> Any:
    """These methods have no time limit of their own. Called in the client's loop, they give something to await."""

    async def call() -> Any:
        return await method(*arguments, **options)

    return client.sync(call, callback_timeout=PATIENCE)
