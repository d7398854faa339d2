import pytest

from support import workers


@pytest.fixture(scope="module", autouse=True)
def warm_workers(request):
    with pytest.MonkeyPatch.context() as patch:
        if not request.config.getoption("--cold"):
            patch.setattr("hmas.engines.research.strategies.running.supervise", workers.supervise)
        yield
