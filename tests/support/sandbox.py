import pytest

from hmas.harness.sandbox.box import sandbox_problem

needs_sandbox = pytest.mark.skipif(sandbox_problem() is not None, reason="there is no working bubblewrap")
