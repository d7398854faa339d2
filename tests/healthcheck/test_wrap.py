import json
import os
import pty
import signal
import sqlite3
import subprocess
import sys

import pytest

from hmas.harness.relay import TAIL_KEPT
from hmas.harness.store import failures
from hmas.harness.store.store import Store
from hmas.healthcheck.wrapping import run_wrapped

from support import HMAS

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HMAS_HOME", str(tmp_path / "store"))
    return tmp_path / "store"


def start(script, **options):
    return subprocess.Popen([HMAS, "wrap", "job", "--", "sh", "-c", script], start_new_session=True, **PIPES | options)


def wrap(*arguments, **options):
    return subprocess.run([HMAS, "wrap", *arguments], capture_output=True, timeout=60, **options)


def beats(store, columns="event, exit_status"):
    with Store.open_for_reading(store) as opened:
        return [tuple(row) for row in opened.rows(f"SELECT {columns} FROM beats ORDER BY id")]


def error(store):
    with Store.open_for_reading(store) as opened:
        ((digest,),) = opened.rows("SELECT payload FROM errors")
        return json.loads(opened.artifact(digest))


def test_the_streams_pass_byte_for_byte_and_apart(store):
    data = bytes(range(256)) * 1000
    done = wrap("job", "--key", "7", "--", "sh", "-c", "tee copy; cat copy copy >&2", input=data)
    assert (done.returncode, done.stdout, done.stderr) == (0, data, data * 2)
    assert beats(store, "name, event, key, exit_status") == [("job", "start", "7", None), ("job", "ok", "7", 0)]


def test_output_is_not_held_back_and_the_store_is_not_held_open(store):
    with start("printf out; printf err >&2; read _") as job:
        assert (job.stdout.read(3), job.stderr.read(3)) == (b"out", b"err")
        assert not (store / "hmas.db-wal").exists()
        store.rename("replaced")
        job.communicate(b"\n")
    assert beats(store) == [("ok", 0)]


def test_merged_streams_keep_their_order():
    with start("for n in $(seq 200); do echo $n; echo $n >&2; done", stderr=subprocess.STDOUT) as job:
        assert job.communicate()[0].split() == [b"%d" % n for n in range(1, 201) for _ in "12"]


def test_the_job_has_our_environment_and_descriptors(store, tmp_path):
    given = {"PATH": os.environ["PATH"], "HMAS_HOME": str(store), "OPENAI_API_KEY": "k", "GIT_INDEX_FILE": "i"}
    seen = dict(line.split("=", 1) for line in wrap("job", "env", env=given, text=True).stdout.splitlines())
    assert seen == given if sys.platform == "linux" else seen.items() >= given.items()
    (tmp_path / "extra").write_text("more")
    with (tmp_path / "extra").open() as extra:
        assert wrap("job", "cat", f"/dev/fd/{extra.fileno()}", pass_fds=[extra.fileno()]).stdout == b"more"


@pytest.mark.parametrize("ours", [["job"], ["job", "--"], ["--key", "a", "job"], ["job", "--key=a"]])
def test_the_commands_options_are_its_own(ours):
    assert wrap(*ours, "echo", "a", "--help", "--key", "b", "--", "-h").stdout == b"a --help --key b -- -h\n"


@pytest.mark.parametrize("ours", [["a b", "--"], ["--", "env"], ["job", "--json"], ["job", "--key", ""]])
def test_bad_usage_runs_nothing(ours, tmp_path):
    assert wrap(*ours, "touch", "ran").returncode == 2
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        (["sh", "-c", "exit 3"], 3, ""),
        (["sh", "-c", r"printf 'a\n\033[31merror: no feed\033[0m\nbye\n' >&2; exit 1"], 1, ": error: no feed"),
        ([sys.executable, "-c", "class Stale(Exception): ...\nraise Stale('x') from OSError('y')"], 1, ": Stale: x"),
        (["sh", "-c", "echo working >&2; kill -KILL $$"], 137, ": killed by SIGKILL"),
        (["no-such-program"], 127, ": no-such-program could not be started: No such file or directory"),
        (["./plain"], 126, ": ./plain could not be started: Permission denied"),
        (["./without-shebang"], 4, ""),
    ],
)
def test_a_failure_keeps_its_status_and_is_recorded_with_its_cause(store, tmp_path, command, status, cause):
    for name, mode in (("plain", 0o644), ("without-shebang", 0o755)):
        (tmp_path / name).write_text("exit 4\n")
        (tmp_path / name).chmod(mode)
    assert run_wrapped("job", command, key=None, warn=print) == status
    assert beats(store) == [("start", None), ("fail", status)]
    assert error(store)["message"] == f"exit status {status}{cause}"


def test_only_the_end_of_long_output_is_kept_and_no_part_of_a_secret(store, monkeypatch):
    monkeypatch.setenv("FEED_TOKEN", "hunter2hunter2")
    done = wrap("job", "sh", "-c", f"seq 200000 >&2; echo {'x' * 190} $FEED_TOKEN >&2; exit 1")
    assert done.stderr.endswith(b"hunter2hunter2\n")
    assert "\n200000\n" in error(store)["details"]
    assert len(error(store)["details"]) <= TAIL_KEPT
    assert "hunter" not in str(error(store))


def test_a_background_child_is_not_waited_for_and_can_still_write(store):
    os.mkfifo("go")
    with start("(read _ < go; echo late >&2; echo lived) &") as job:
        assert job.wait(60) == 0
        (store.parent / "go").write_text("\n")
        assert job.communicate() == (b"lived\n", b"late\n")


@pytest.mark.parametrize("errors", [subprocess.PIPE, subprocess.STDOUT])
def test_a_reader_that_leaves_ends_the_job_as_it_would_without_us(store, errors):
    with start("exec yes", stderr=errors) as job:
        job.stdout.close()
        assert job.wait(60) == 141
    assert beats(store)[-1] == ("fail", 141)


def test_errors_that_nobody_reads_are_still_recorded(store):
    with start("read _; seq 100000 >&2; echo gone >&2; exit 5") as job:
        job.stderr.close()
        job.stdin.close()
        assert job.wait(60) == 5
    assert error(store)["message"] == "exit status 5: gone"


COUNTS_SIGNALS = """
import signal, sys
caught = {signal.SIGTERM, signal.SIGHUP, signal.SIGINT}
signal.pthread_sigmask(signal.SIG_BLOCK, caught | {signal.SIGUSR1})
print("ready", all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)), flush=True)
print("got", int(signal.sigwait(caught)), flush=True)
signal.sigwait({signal.SIGUSR1})
sys.exit(10 + len(signal.sigpending()))
"""


@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGHUP), (os.kill, signal.SIGINT)]
)
def test_a_signal_reaches_the_job_once_and_its_end_is_recorded(store, send, number):
    with start(f"exec python -c '{COUNTS_SIGNALS}'") as job:
        job.stdout.readline()
        send(job.pid, number)
        assert job.stdout.readline() == b"got %d\n" % number
        job.send_signal(signal.SIGUSR1)
        assert (job.wait(60), job.stderr.read()) == (10, b"")
    assert beats(store)[-1] == ("fail", 10)


def test_a_job_does_not_outlive_a_killed_wrapper():
    with start("echo ready; sleep 600") as job:
        job.stdout.readline()
        job.send_signal(signal.SIGKILL)
        assert job.communicate(timeout=60) == (b"", b"")


def test_an_interactive_job_keeps_its_terminal_and_gets_one_interrupt():
    ours, theirs = pty.openpty()
    login = f"import os; os.login_tty({theirs}); os.execvp('hmas', ['hmas', 'wrap', 'job', *os.sys.argv[1:]])"
    command = [sys.executable, "-c", login, "python", "-c", COUNTS_SIGNALS]
    with subprocess.Popen(command, pass_fds=[theirs]) as job, os.fdopen(ours, "r+b", buffering=0) as terminal:
        os.close(theirs)
        assert terminal.readline() == b"ready True\r\n"
        terminal.write(b"\x03")
        assert terminal.readline().endswith(b"got 2\r\n")
        job.send_signal(signal.SIGUSR1)
        assert job.wait(60) == 10


@pytest.mark.parametrize("fault", ["locked", "damaged", "newer", "unwritable"])
def test_a_store_that_cannot_be_written_costs_one_warning(store, monkeypatch, fault):
    Store.open(store).close()
    connection = sqlite3.connect(store / "hmas.db", isolation_level=None)
    connection.execute({"locked": "BEGIN IMMEDIATE", "newer": "PRAGMA user_version = 99"}.get(fault, "SELECT 1"))
    monkeypatch.setattr(failures, "LOCK_WAIT_SECONDS", 0.01)
    if fault == "damaged":
        (store / "hmas.db").write_bytes(b"rubbish" * 1000)
    if fault == "unwritable":
        monkeypatch.setenv("HMAS_HOME", str(store / "hmas.db" / "under-a-file"))
    warnings = []
    assert run_wrapped("job", ["sh", "-c", "exit 7"], key=None, warn=warnings.append) == 7
    connection.close()
    assert len(warnings) == 1
    assert "the start of job was not recorded" in warnings[0]


def test_the_end_is_recorded_if_the_store_recovers(store):
    store.touch()
    assert run_wrapped("job", ["rm", str(store)], key=None, warn=print) == 0
    assert beats(store, "event") == [("ok",)]
