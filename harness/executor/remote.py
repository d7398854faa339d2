"""The part of the executor that runs on a Dask worker."""

import pickle
import threading
from importlib.metadata import version

from distributed import get_worker

from hmas.harness.executor.model import Crashed, Event, Progress, perform
from hmas.harness.executor.switchboard import Caller

VERSION = version("hmas")


def run_job(coordinator: str, coordinator_version: str, key: int, parcel: bytes) -> None:
    """`parcel` is the work and its job, pickled, so that neither Dask nor the scheduler looks inside."""
    worker = get_worker()
    line = Caller(worker, coordinator)
    if coordinator_version != VERSION or not line.ask("claim", key=key, worker=worker.address):
        return
    interruption = threading.Event()
    # It also ends if the scheduler does.
    line.begin("watch", key=key).add_done_callback(lambda _: interruption.set())

    def send(event: Event) -> bool | None:
        is_ending = not isinstance(event, Progress)
        taken: bool | None = line.ask("send", key=key, is_ending=is_ending, event=pickle.dumps(event))
        return taken

    def report(value: object) -> None:
        if send(Progress(key, value)) is None:
            interruption.set()
            raise KeyboardInterrupt

    def unpack_and_work() -> object:
        work, job = pickle.loads(parcel)
        return work(job, report)

    ending = perform(key, unpack_and_work, interruption)
    try:
        send(ending)
    except Exception as error:
        send(Crashed(key, f"its result cannot be sent: {error}"))
