"""Every file, process and server that a command reaches for here is one that the test made."""

import os
import socket
import socketserver
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from hmas.harness.folders import user_folder
from hmas.harness.sandbox import bubblewrap
from hmas.harness.sandbox.box import Sandbox, SandboxError
from hmas.harness.sandbox.traps import remove_traps

from support.sandbox import needs_sandbox

pytestmark = needs_sandbox


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def sh(work):
    def sh(script, env=None, **options):
        return Sandbox(writable=(work,), **options).run(["sh", "-c", script], cwd=work, timeout=60, env=env)

    return sh


def written(file, text="secret"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


@pytest.mark.parametrize("confined", [True, False])
def test_a_command_has_its_streams_its_status_and_a_clean_environment(work, monkeypatch, confined):
    monkeypatch.setenv("PLANTED", "secret")
    script = (
        'cat; pwd; ls -A "$HOME" "$TMPDIR" | grep -v :$ | xargs; command -v python; command -v python3; env >&2; exit 7'
    )
    box = Sandbox(writable=(work,), confined=confined)
    done = box.run(["sh", "-c", script], cwd=work, timeout=60, stdin=b"in\n", env={"A": "b c", "PATH": "/first"})
    _, _, _, *pythons = lines = done.output.splitlines()
    assert (done.exit_status, lines[:3]) == (7, ["in", str(work), ""])
    assert [Path(each).parent for each in pythons] == [Path(sys.executable).parent] * 2
    assert "A=b c\n" in done.errors
    assert "PATH=/first:" in done.errors
    assert "secret" not in done.errors


def test_no_process_inside_holds_our_environment_or_any_capability(sh, monkeypatch):
    monkeypatch.setenv("PLANTED", "secret")
    assert "secret" not in sh("cat /proc/[0-9]*/environ").output
    assert set(sh("grep -E '^Cap(Inh|Prm|Eff|Amb)' /proc/self/status | cut -f2").output.split()) == {"0" * 16}
    assert sh("grep ' /proc ' /proc/mounts | tail -1 | cut -d' ' -f4").output.startswith("ro,")
    assert sh("grep -E '^(NoNewPrivs|Seccomp):' /proc/self/status | cut -f2").output.split() == ["1", "2"]


def test_no_socket_to_a_virtual_machines_host_can_be_made(sh):
    assert "not supported" in sh("python -ISc 'import socket; socket.socket(40)'").errors


def test_the_variables_of_a_command_do_not_act_on_bwrap(sh):
    loaded = sh("true", env={"LD_DEBUG": "libs"}).errors
    assert "libc.so" in loaded
    assert "bwrap" not in loaded


def test_no_user_namespace_can_be_made_inside(sh):
    if "--disable-userns" not in bubblewrap.installed().flags:
        pytest.skip("bubblewrap is older than 0.8")
    assert sh("""python -ISc 'import ctypes; print(ctypes.CDLL(None).unshare(0x10000000))'""").output == "-1\n"


def test_only_what_is_listed_can_be_read_and_only_what_is_writable_written(sh, work, tmp_path):
    lent, other = written(tmp_path / "lent/a", "lent"), written(tmp_path / "other/b")
    script = f"cat {lent} {other}; echo x > {lent}; mkdir -p {other.parent}; echo x > {other}; echo made > made"
    assert sh(script, readable=(lent.parent, tmp_path / "missing")).output == "lent"
    assert [file.read_text() for file in (lent, other, work / "made")] == ["lent", "secret", "made\n"]


def test_masks_hold_under_what_is_readable_and_by_any_name(sh, tmp_path, monkeypatch):
    lent = tmp_path / "lent"
    monkeypatch.setenv("HMAS_HOME", str(lent / "store"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(lent / "config"))
    for name in ("store/hmas.db", ".git/hmas/hmas.db", "answers/a", "key", "dotfiles/hmas.toml"):
        written(lent / name)
    user_folder("config").mkdir(parents=True)
    (user_folder("config") / "config.toml").symlink_to(lent / "dotfiles/hmas.toml")
    written(lent / "answers/public/b", "shown")
    (alias := tmp_path / "alias").symlink_to(lent)
    readable, hidden = (alias, lent / "answers/public"), (alias / "answers", lent / "key")
    done = sh(f"find {alias}/ {lent} -type f | xargs cat; cat {alias}/key", readable=readable, hidden=hidden)
    assert done.output == "shownshown"


def test_one_command_cannot_open_the_way_for_the_next(sh, work, tmp_path):
    options = {"hidden": (written(work / "a/b/key"),), "readable": (work / "later",)}
    sh(f"mv a/b a/c; mv a d; ln -s {written(tmp_path / 'outside')} later", **options)
    assert (work / "later").is_symlink()
    assert sh("cat later */*/key", **options).output == ""


def test_links_out_and_pipes_are_removed_before_we_read(sh, work, tmp_path):
    outside = written(tmp_path / "outside")
    sh(f"mkdir d; touch f; ln -s f own; ln -s gone dangling; ln -s {outside} d/out; mkfifo d/pipe; chmod 100 d")
    remove_traps(Sandbox(writable=(work,)))
    assert sorted(path.name for path in work.rglob("*")) == ["d", "dangling", "f", "own"]


def test_our_processes_cannot_be_seen(sh):
    with subprocess.Popen(["cat", "-", "planted-process"], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL):
        assert "planted-process" not in sh("cat /proc/[0-9]*/cmdline").output


def test_git_works(sh):
    assert sh("git init -q && touch a && git add a && git commit -qm first && git log --format=%s").output == "first\n"


def test_a_server_on_our_loopback_is_out_of_reach(sh):
    with socket.create_server(("127.0.0.1", 0)) as server:
        done = sh(f'python -ISc "import socket; socket.create_connection({server.getsockname()!r})"')
    assert "ConnectionRefusedError" in done.errors


class Shouting(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(self.rfile.read().upper())


_THROUGH_THE_DOOR = """
import socket
clients = [socket.create_connection(("localhost", 8123)) for _ in range(3)]
for client in reversed(clients):
    client.sendall(b"a" * 300_000)
    client.shutdown(socket.SHUT_WR)
    print(client.makefile("rb").read().count(b"A"))
"""


def test_a_door_leads_to_a_socket_outside(sh, work, tmp_path_factory):
    door = tmp_path_factory.mktemp("d") / "s"
    written(work / "client.py", _THROUGH_THE_DOOR)
    with socketserver.ThreadingUnixStreamServer(str(door), Shouting) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        done = sh("python -IS client.py; yes | head -1", doors={8123: door})
        server.shutdown()
    assert (done.output.split(), done.errors) == (["300000"] * 3 + ["y"], "")
    with pytest.raises(SandboxError, match="Unix socket"):
        sh("true", doors={8123: work})


def test_what_a_command_does_wrong_is_not_the_fault_of_the_sandbox(sh, work):
    box = Sandbox(writable=(work,))
    assert sh("echo 'bwrap: No permissions to create new namespace' >&2; exit 1").exit_status == 1
    assert box.run(["no-such-program"], cwd=work, timeout=60).exit_status == 127
    assert box.run(["true"], cwd=work / "removed", timeout=60).exit_status == 126
    assert "NUL" in sh("true", env={"A": "\0--bind\0"}).problem
    assert "128 KB" in sh("#" * 200_000).problem
    assert "Unicode" in sh("\ud800").problem


def test_walls_that_cannot_be_built_are_an_error(sh, monkeypatch, tmp_path):
    with pytest.raises(SandboxError, match="cannot start in"):
        Sandbox().run(["true"], cwd=tmp_path, timeout=60)
    monkeypatch.setattr("hmas.harness.sandbox.mounts.View.options", lambda _: ["--bind", str(tmp_path / "gone"), "/x"])
    with pytest.raises(SandboxError, match=r"could not be made: bwrap: .*gone"):
        sh("true")


def test_no_descriptor_leaks_in_or_stays_open(sh):
    before = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
    assert sh("ls /proc/$$/fd").output.split() == ["0", "1", "2"]
    assert len(os.listdir("/proc/self/fd")) == before  # noqa: PTH208
