import tempfile

import pytest

from hmas.harness.suites.model import Outcome, RunStatus
from hmas.harness.suites.runners.unittest import Unittest


def case(body="pass"):
    return f"import os, unittest\nclass A(unittest.TestCase):\n    def test_a(self): {body}\n"


class Cache(dict):
    put = dict.__setitem__


def test_a_green_run_happens_once(project, judged):
    project.write({"test_a.py": case()}).commit()
    bench = judged(project)
    assert bench.now() is bench.now() is bench.at_base()
    assert bench.started == ["Running unittest"]


def test_a_failure_is_confirmed_once(project, judged):
    project.write({"test_a.py": case(), "test_b.py": case("self.fail()")}).commit()
    bench = judged(project)
    assert bench.now(confirm=False).status is bench.now().status is bench.now().status is RunStatus.FAILED
    assert len(bench.started) == 2


def test_a_flaky_test_is_named_and_not_cached(project, judged, tmp_path):
    flaky = case(f"os.path.exists('{tmp_path}/seen') or self.fail(os.mkdir('{tmp_path}/seen'))")
    project.write({"test_a.py": case(), "test_b.py": flaky}).commit()
    cache = Cache()
    result = judged(project, cache=cache).now()
    assert (result.status, result.summary, cache) == (RunStatus.PASSED, "1 passed, 1 flaky", {})
    assert result.having(Outcome.FLAKY)[0].id == "test_b.py::A::test_a"


def test_a_test_that_another_spoils_is_not_flaky(run):
    result = run({"test_a.py": case("os.mkdir('left')"), "test_b.py": case("assert not os.path.exists('left')")})
    assert result.summary == "1 passed, 1 failed"


def test_a_mixed_tree(project, judged):
    project.write({"n.py": "N = 1", "test_a.py": case("import n; assert n.N == 1")}).commit()
    bench = judged(project.write({"n.py": "N = 2", "test_a.py": case("import n; assert n.N == 2")}))
    old_tests = bench.after.replacing({"test_a.py": bench.before["test_a.py"]})
    assert bench.bench.run(bench.suite, old_tests).status is RunStatus.FAILED


def test_a_pass_is_cached_until_something_that_matters_changes(project, judged, monkeypatch):
    project.write({".gitignore": "*.local", "hmas.toml": '[suites.unittest]\ncopy = ["a.local"]'})
    project.write({"test_a.py": case(), "a.local": "1"}).commit()
    cache = Cache()

    def is_cached():
        bench = judged(project, cache=cache)
        assert bench.now().cached is (not bench.started)
        assert bench.now().tests[0].outcome is Outcome.PASSED
        return bench.now().cached

    assert [is_cached(), is_cached()] == [False, True]
    monkeypatch.setenv("SHLVL", "9")
    assert is_cached()
    monkeypatch.setenv("DATABASE_URL", "sqlite://")
    assert not is_cached()
    for files in ({"a.local": "22"}, {"notes.txt": ""}, {"node_modules/a/package.json": "{}"}):
        project.write(files)
        assert [is_cached(), is_cached()] == [False, True]
    cache.update(dict.fromkeys(cache, b"damaged"))
    assert not is_cached()


def test_a_failure_is_never_cached(project, judged):
    project.write({"test_a.py": case("self.fail()")}).commit()
    cache = Cache()
    judged(project, cache=cache).now()
    assert not cache


def test_secrets_do_not_reach_the_cache(project, judged, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "s3cret-value")
    project.write({"test_a.py": case("print(os.environ['SHOP_TOKEN'])")}).commit()
    cache = Cache()
    judged(project, cache=cache).now()
    assert cache and not any(b"s3cret" in value for value in cache.values())


def test_nothing_is_left_behind(project, judged, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    project.write({"test_a.py": case("os.makedirs('a/b'); os.chmod('a', 0o500)")}).commit()
    assert judged(project).now().status is RunStatus.PASSED
    assert not list((tmp_path / "temporary").iterdir())


def test_a_runner_that_crashes_is_undecided(run, monkeypatch):
    monkeypatch.setattr(Unittest, "run", lambda *_: 1 / 0)
    result = run({"test_a.py": case()})
    assert result.status is RunStatus.UNDECIDED and "ZeroDivisionError" in result.summary


@pytest.mark.parametrize("name", ["with space", "it's"])
def test_awkward_folder_names(run, name):
    assert run({f"{name}/tests/test_a.py": case()}).summary == "1 passed"
