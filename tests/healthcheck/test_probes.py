import base64
import contextlib
import os
import re
import socket
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from hmas.harness.config import parse_config
from hmas.harness.errors import ConfigError
from hmas.healthcheck import health
from hmas.healthcheck.examination import begin, examine

from support import HMAS

HUNG = """
import shutil, socket, threading
from hmas.healthcheck.examination import begin, examine

socket.getaddrinfo = shutil.disk_usage = lambda *_: threading.Event().wait()
for fact in examine(begin(), refresh=["probes"]).facts:
    print(fact.text)
"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Authorization"]))
        path, _, onward = self.path.partition("?to=")
        if path == "/not-http":
            self.wfile.write(b"SSH-2.0\r\n")
            return
        self.send_response({"/busy": 503, "/moved": 302, "/loop": 302}.get(path, 200))
        self.send_header("Location", onward or path)
        if path == "/short":
            self.send_header("Content-Length", "100")
        self.end_headers()
        with contextlib.suppress(OSError):
            self.wfile.write("all ready é".encode())
            while path in {"/drip", "/flood"}:
                self.wfile.write(b"." if path == "/drip" else bytes(2**20))
                time.sleep(0.02)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    with contextlib.ExitStack() as stack:

        def start():
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False))
            server.request_queue_size = 64
            server.server_bind()
            server.server_activate()
            server.seen, server.host = [], f"127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture
def closed():
    """A port of ours on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def declare(project, **probes):
    lines = [f"{name} = {{ {keys} }}" for name, keys in probes.items()]
    return project.write({"hmas.toml": "\n".join(["[probes]", *lines])})


def facts(root, *, refresh=False, days=0):
    site = begin(root, clock=lambda: datetime.now(UTC) + timedelta(days=days))
    found = examine(site, refresh=["probes"] * refresh).facts
    return {fact.subject: fact for fact in found if fact.kind.startswith("probe-") or fact.subject == "probes"}


def expect(project, *cases):
    """Each case is a definition, and part of its cause or None if it is up."""
    declare(project, **{f"p{number}": keys for number, (keys, _) in enumerate(cases)})
    found = facts(project.root, refresh=True)
    assert "probes" not in found
    for number, (keys, cause) in enumerate(cases):
        fact = found.get(f"p{number}")
        assert fact is None if cause is None else fact and cause in fact.text, (keys, fact)


def assert_ends(pid_file):
    status = Path("/proc", pid_file.read_text().strip(), "stat")
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for _ in range(500):
            if status.read_text().split()[2] == "Z":
                return
            time.sleep(0.02)
        pytest.fail("the child is still running")


def test_commands(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not for projects")
    expect(
        project,
        ('command = "test -f hmas.toml && test -z $OPENAI_API_KEY", kind = "command"', None),
        ('command = "echo first; echo no queue >&2; exit 3"', "exited with status 3: no queue"),
        ('command = "kill -9 $$"', "signal 9"),
        ('command = "sleep 600 & echo $! > child; wait", timeout = 1', "timed out after 1 s"),
    )
    assert_ends(project.root / "child")


def test_an_interrupted_refresh_leaves_no_daemon(project):
    daemon = "import os, time; os.setsid(); open('new', 'w').write(str(os.getpid())); os.rename('new', 'child')"
    project.write({"daemon.py": f"{daemon}; time.sleep(60)"})
    declare(project, slow='command = "python daemon.py & wait", timeout = 60')
    with subprocess.Popen([HMAS, "health", "--refresh"], cwd=project.root) as running:
        while running.poll() is None and not (project.root / "child").exists():
            time.sleep(0.02)
        running.terminate()
    assert_ends(project.root / "child")


def test_more_probes_than_cores_all_run_at_once(project):
    waits_for_all = 'command = "touch $$.here; until set -- *.here; [ $# = 24 ]; do sleep 0.2; done", timeout = 60'
    expect(project, *[(waits_for_all, None)] * 24)


def test_servers(project, serve, closed):
    host = serve().host
    expect(
        project,
        (f'tcp = "{host}"', None),
        (f'tcp = "{closed}"', "Connection refused"),
        (f'http = "http://{host}/a é"', None),
        (f'url = "http://{host}", kind = "http", contains = "ready é"', None),
        (f'http = "http://{closed}"', "Connection refused"),
        (f'http = "https://{host}", timeout = 2', host),
        (f'http = "http://{host}", contains = "steady"', "without 'steady'"),
        (f'http = "http://{host}/busy"', "status 503"),
        (f'http = "http://{host}/busy", status = [200, 503]', None),
        (f'http = "http://{host}", status = 204', "status 200, not 204"),
        (f'http = "http://{host}/moved?to=/"', None),
        (f'http = "http://{host}/moved?to=/busy"', "status 503"),
        (f'http = "http://{host}/moved?to=/busy", status = 302', None),
        (f'http = "http://{host}/moved?to=file://{project.root}/hmas.toml"', "not a web address"),
        (f'http = "http://{host}/loop"', "redirects more than 5 times"),
        (f'http = "http://{host}/not-http"', "no valid HTTP"),
        (f'http = "http://{host}/short"', "broke off"),
        (f'http = "http://{host}/drip", timeout = 0.5', "timed out after 0.5 s"),
        (f'http = "http://{host}/flood", contains = "never"', "in its first MB"),
    )


def test_only_other_hosts_go_through_the_proxy(project, serve, monkeypatch):
    server, proxy = serve(), serve()
    monkeypatch.setenv("http_proxy", f"http://{proxy.host}")
    monkeypatch.setenv("no_proxy", "")
    hosts = [server.host, f"localhost:{server.server_port}", f"127.1:{server.server_port}", "far.invalid"]
    expect(project, *[(f'http = "http://{host}/"', None) for host in hosts])
    assert (len(server.seen), proxy.seen) == (3, [("http://far.invalid/", None)])


def test_credentials_reach_their_server_and_nothing_else(project, serve):
    server, other = serve(), serve()
    declare(
        project,
        web=f'http = "http://me:swordfish%21@{server.host}/moved?to=http://{other.host}/busy?to=swordfish"',
        shell='command = "echo cannot reach db://swordfish@host; exit 1"',
    )
    found = facts(project.root, refresh=True)
    assert server.seen[0][1] == "Basic " + base64.b64encode(b"me:swordfish!").decode()
    assert other.seen[0][1] is None
    assert found.keys() == {"web", "shell"}
    assert "swordfish" not in str(found)
    assert b"swordfish" not in (project.root / ".git" / "hmas" / "hmas.db").read_bytes()


def test_a_hung_lookup_or_mount_times_out_and_the_process_exits(project, closed):
    targets = {"name": f'tcp = "{closed}"', "web": f'http = "http://{closed}"', "mount": 'disk = ".", min_free = "1B"'}
    declare(project, **{name: f"{keys}, timeout = 0.2" for name, keys in targets.items()})
    done = subprocess.run([sys.executable, "-c", HUNG], cwd=project.root, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout.count("timed out after 0.2 s")) == (0, 3), done.stderr


def test_files_and_disks(project):
    project.write({"data/old.csv": "1", "data/deep/new.csv": "12", "data/empty.csv": "", "a[1]": "1", "ahead": "1"})
    for name, days in (("data/old.csv", -3.01), ("ahead", 9)):
        os.utime(project.root / name, (time.time() + days * 86400,) * 2)
    expect(
        project,
        ('file = "data/**/*.csv", max_age = "1h"', None),
        (f'file = "{project.root}/data/deep/*", max_age = "1h"', None),
        ('file = "a[1]"', None),
        ('file = "data/*.csv", max_age = "1d"', "data/old.csv was 3 d old"),
        ('file = "data/empty.csv", max_age = "1h"', "has 0 B"),
        ('file = "data/empty.csv", max_age = "1h", min_size = 0', None),
        ('file = "data/deep/new.csv", min_size = "1KB"', "has 2 B, under the min_size of 1 KB"),
        ('file = "data"', "data is a folder; to look at the files in it, write data/*"),
        ('file = "data/*.txt"', "no file at data/*.txt"),
        ('file = "ahead", max_age = "1h"', "ahead of this clock"),
        ('disk = "data", min_free = "1KB"', None),
        ('disk = ".", min_free = "0.001%"', None),
        ('disk = ".", min_free = "999999999TB"', "under the min_free"),
        ('disk = ".", min_free = "99.99999%"', "under the min_free"),
        ('disk = "unmounted", min_free = "1KB"', "No such file"),
    )


def test_gpus(project, tmp_path, monkeypatch):
    def stand_in(script):
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "nvidia-smi").chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    stand_in(r"printf '0, 40960, 81920\nWARNING: a, b, c\n1, 1024, 81920\n2, [N/A], [N/A]\n'")
    expect(
        project,
        ("gpu = true", None),
        ("gpu = 3", None),
        ("gpu = 4", "lists 3 GPUs, not 4"),
        ('gpu = true, min_free = "40GB"', None),
        ('gpu = 2, min_free = "10%"', "found 1 (free: 40 GB, 1 GB, [N/A])"),
    )
    stand_in("echo The driver is not loaded.; echo Some advice.; exit 9")
    expect(project, ("gpu = true", "nvidia-smi exited with status 9: The driver is not loaded"))
    monkeypatch.setattr("shutil.which", lambda _: None)
    expect(project, ("gpu = true", "not on PATH"))


def test_a_probes_life(project):
    def kind(**when):
        return [(fact.kind, fact.severity) for fact in facts(project.root, **when).values()]

    declare(project, queue='command = "echo >> runs; test -f up"')
    assert kind() == [("probe-unrun", "warning")]
    assert kind(refresh=True) == [("probe-down", "error")]
    facts(project.root, refresh=True, days=2.01)
    assert "was down 1 d ago (first seen down 3 d ago)" in facts(project.root, days=3.02)["queue"].text
    declare(project, queue='command = "echo >> runs; test -f up", severity = "warning"')
    assert kind() == [("probe-down", "warning")]
    assert (project.root / "runs").read_text() == "\n\n"

    project.write({"up": ""})
    assert kind(refresh=True) == kind(days=6) == []
    assert kind(days=8) == [("probe-stale", "warning")]
    declare(project, queue='command = "false"')
    assert kind() == [("probe-changed", "warning")]
    assert "first seen" not in facts(project.root, refresh=True, days=1)["queue"].text
    declare(project)
    assert kind() == []


def test_results_belong_to_a_worktree(project, tmp_path):
    declare(project, queue='command = "false"').commit()
    project.git("worktree", "add", "-q", tmp_path / "other")
    assert health(project.root, refresh=True).exit_status == 1
    assert facts(tmp_path / "other")["queue"].kind == "probe-unrun"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("timeout = 1", "exactly one"),
        ('command = "true", tcp = "a:1"', "not command and tcp"),
        ('command = " "', "empty"),
        ('command = "true", kind = "http"', "kind is http"),
        ('command = "true", max_age = "1h"', "only for file"),
        ('command = "true", severity = "fatal"', "severity"),
        ('command = "true", timeout = 0', "positive"),
        ('http = "me:swordfish@host/path"', "http://"),
        ('http = "http://me:swordfish/x@host"', "percent-encoded"),
        ('http = "http://host", status = 42', "HTTP status"),
        ('tcp = "host"', "host and a port"),
        ('tcp = "host:70000"', "host and a port"),
        ('file = "a", max_age = 5', "length of time"),
        ('disk = "."', "min_free"),
        ('disk = ".", min_free = 10', '"10GB" or "10%"'),
        ('disk = ".", min_free = "150%"', "below 100%"),
        ("gpu = false", "must be true"),
    ],
)
def test_a_bad_definition_is_named(keys, message):
    with pytest.raises(ConfigError, match=rf"probes\.it.*{re.escape(message)}") as raised:
        parse_config({"hmas.toml": f"probes.it = {{ {keys} }}"})
    assert "swordfish" not in str(raised.value)


def test_the_manuals_example_is_valid_and_needs_no_pydantic():
    page = (Path(__file__).parents[2] / "docs" / "probes.md").read_text()
    script = "import sys; from hmas.harness.config import parse_config as parse\n"
    script += "print(len(parse({'': sys.argv[1]})['probes']), 'pydantic' in sys.modules)"
    example = re.search(r"```toml\n(.*?)```", page, re.S)[1]
    assert subprocess.check_output([sys.executable, "-c", script, example], text=True) == "6 False\n"
