"""The dashboard of a project, served from the test's own process."""

import contextlib
import threading

from hmas.healthcheck.dashboard.server import Dashboard
from hmas.healthcheck.examination import begin


@contextlib.contextmanager
def served(root):
    with Dashboard(lambda: begin(root), 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()
