import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
import tomlkit

from hmas.harness.agents.hosts.placement import Placement
from hmas.harness.agents.hosts.survey import survey
from hmas.harness.agents.model import Request
from hmas.harness.agents.roster import Roster
from hmas.harness.agents.router import Router
from hmas.harness.config import config_on_disk
from hmas.harness.errors import ConfigError

from support.models import ChatServer, configure

V100, RTX = "32510, Tesla V100-SXM2-32GB", "24576, NVIDIA GeForce RTX 3090"
FIXED = {"name": "V100", "memory": "32GB", "count": 4}
MOVABLE = {"name": "V100", "memory": "32GB", "movable": True}
RECORD = {
    "server": {"cards": [MOVABLE, FIXED]},
    "workstation": {"here": True, "cards": [{"name": "RTX3090", "memory": "24GB"}]},
}


class Machines:
    """Stand-ins for nvidia-smi and ssh, which print a file and note each use."""

    def __init__(self, folder):
        self.folder = folder
        for tool in ("nvidia-smi", "ssh"):
            (folder / tool).write_text('#!/bin/sh\necho "$SSH_AUTH_SOCK $*" >> "$0.log"\n. "$0.answer"\n')
            (folder / tool).chmod(0o755)
            (folder / f"{tool}.log").touch()
        self.have(here=[RTX], there=[V100] * 5)

    def have(self, *, here=None, there=None, free=1000):
        for tool, cards in (("nvidia-smi", here), ("ssh", there)):
            if cards is not None:
                rows = "".join(f"echo '{index}, {free}, {card}'\n" for index, card in enumerate(cards))
                self.answers(tool, rows or "echo No devices were found; exit 6")

    def answers(self, tool, script):
        (self.folder / f"{tool}.answer").write_text(script)

    def uses(self, tool):
        return (self.folder / f"{tool}.log").read_text().splitlines()

    def config(self, hosts=RECORD, *, personal=None, **agents):
        own = {"server": {"ssh": "me@stand-in"}} if personal is None else personal
        (self.folder / "hmas.toml").write_text(tomlkit.dumps({"hosts": hosts, "agents": agents}))
        (self.folder / "own.toml").write_text(tomlkit.dumps({"hosts": own}))
        return config_on_disk(self.folder, personal=self.folder / "own.toml")

    def survey(self, hosts=RECORD, **more):
        return {report.host: report for report in survey(self.config(hosts, **more), hosts)}

    def placed(self, hosts=RECORD, clock=lambda: 0, **settings):
        config = self.config(hosts, one={"kind": "openai", "model": "m", "tier": 0} | settings)
        placement, spec = Placement(config, clock=clock), Roster(config, self.folder)["one"]
        return lambda *_: placement.refusal(spec)


@pytest.fixture
def machines(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    return Machines(tmp_path)


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_true_record_has_no_differences(machines, monkeypatch):
    monkeypatch.setenv("SSH_AUTH_SOCK", "keys")
    for report in machines.survey().values():
        assert (report.differences, report.notes, report.unreachable) == ([], [], None)
    (login,) = machines.uses("ssh")
    assert login.startswith("keys ")
    assert "-- me@stand-in nvidia-smi" in login
    assert "keys" not in machines.uses("nvidia-smi")[0]


def test_the_movable_card_is_found_on_the_other_host(machines):
    machines.have(here=[RTX, V100], there=[V100] * 4)
    moved = ["the movable V100 is recorded on server and is found on workstation"]
    assert [report.differences for report in machines.survey().values()] == [moved, moved]
    assert [report.differences for report in survey(machines.config(), ["server"])] == [moved]
    assert "seems to be on workstation" in machines.survey(personal={})["workstation"].differences[0]


@pytest.mark.parametrize(
    ("recorded", "found", "differences"),
    [
        ([("T4", "16GB")], ["15360, Tesla T4"], []),
        ([("GB10", "128GB")], ["[N/A], NVIDIA GB10"], []),
        ([("RTX 3090", "24GB"), ("RTX 3090 Ti", "24GB")], [f"{RTX} Ti", RTX], []),
        ([("V100", "32GB"), ("V100", "16GB")], ["16384, Tesla V100-PCIE-16GB", V100], []),
        ([("V100", "32GB")], ["16384, Tesla V100-PCIE-16GB"], ["has 16 GB and is recorded with 32 GB"]),
        ([("V100", "32GB")], [], ["recorded and not found: 1 card, V100"]),
        ([], [RTX, RTX], ["found and not recorded: 2 cards, NVIDIA GeForce RTX 3090 with 24 GB"]),
        ([("A10", "40GB")], ["40960, NVIDIA A100-SXM4-40GB"], ["not found", "not recorded"]),
    ],
)
def test_cards_are_compared_by_name_and_size(machines, recorded, found, differences):
    machines.have(here=found)
    cards = [{"name": name, "memory": memory} for name, memory in recorded]
    said = machines.survey({"box": {"here": True, "cards": cards}})["box"].differences
    assert all(part in line for part, line in zip(differences, said, strict=True))


def test_cards_that_cannot_be_read_are_not_called_missing(machines):
    machines.answers("ssh", "echo Welcome; echo 'Permission denied (publickey).'; exit 255")
    server = machines.survey()["server"]
    assert server.differences == []
    assert "Permission denied" in server.unreachable
    assert machines.placed(host="server", memory="150GB")() is None
    machines.answers("ssh", "exit 127")
    assert machines.survey({"server": {"cards": []}})["server"].unreachable is None


def test_a_repository_cannot_choose_where_ssh_logs_in(machines):
    server = machines.survey({"server": {"ssh": "me@stand-in", "cards": [FIXED]}}, personal={})["server"]
    assert machines.uses("ssh") == []
    assert "personal" in server.notes[0]


@pytest.mark.parametrize(
    ("host", "complaint"),
    [
        ({"ssh": "-v"}, "ssh must be like"),
        ({"address": "http://localhost"}, "address must be like"),
        ({"address": "localhost:70000"}, "address must be like"),
        ({"cards": [{"name": "V100", "memory": 32}]}, "is not a size"),
        ({"cards": [FIXED | {"count": 0}]}, "count must be"),
        ({"card": []}, "unknown key"),
    ],
)
def test_a_bad_host_is_named(machines, host, complaint):
    with pytest.raises(ConfigError, match=f"hosts.box.*{complaint}"):
        machines.config({"box": host})


def test_a_servers_agent_needs_cards_that_are_recorded_and_there_but_not_free(machines):
    assert machines.placed(host="server", memory="160GB")() is None
    assert "recorded on server hold 160 GB" in machines.placed(host="server", memory="161GB")()
    machines.have(there=[V100] * 4)
    assert "found on server hold 128 GB" in machines.placed(host="server", memory="140GB")()


def test_answers_are_kept_for_a_few_seconds_and_shared_by_threads(machines):
    now = [0]
    refusal = machines.placed(host="server", memory="140GB", clock=lambda: now[0])
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(refusal, range(8))) == {None}
    assert len(machines.uses("ssh")) == 1
    machines.have(there=[V100])
    now[0] = 6
    assert refusal()


def test_a_model_in_this_process_needs_free_memory_here_at_first(machines):
    now = [0]
    local = {"kind": "hf", "memory": "10GB", "clock": lambda: now[0]}
    assert "this machine is not its host server" in machines.placed(host="server", **local)()
    refusal = machines.placed(host="workstation", **local)
    assert "the emptiest card of workstation has 1000 MB free" in refusal()
    for now[0], free in ((10, 20000), (20, 1000)):
        machines.have(here=[RTX], free=free)
        assert refusal() is None
    assert machines.placed(kind="hf", host="workstation", memory="2MB", device="cpu")() is None


@pytest.mark.parametrize(
    "hosts", [{"box": {"address": "127.0.0.1"}}, {"box": {"address": "localhost"}}, {"Desk": {}}], ids=str
)
def test_this_machine_is_known_by_its_address_or_name(machines, hosts, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "desk.lan")
    assert machines.placed(hosts, kind="hf", host=next(iter(hosts)))() is None


def test_no_host_costs_nothing_and_an_unknown_one_is_an_error(machines):
    assert machines.placed(memory="900GB")() is None
    assert machines.uses("ssh") == machines.uses("nvidia-smi") == []
    with pytest.raises(ConfigError, match="no host 'sever'"):
        machines.placed(host="sever")()


def test_a_machine_that_refuses_a_connection_is_up(machines, closed_port):
    hosts = {"box": {"address": "127.0.0.1", "here": False}}
    assert machines.placed(hosts, host="box", base_url=f"http://127.0.0.1:{closed_port}/v1")() is None


def test_the_router_passes_over_a_host_that_is_down(project, closed_port):
    with ChatServer("first") as first, ChatServer("second") as second:
        hosts = {"down": {"address": f"127.0.0.1:{closed_port}"}, "up": {"address": f"127.0.0.1:{second.server_port}"}}
        agents = {"a": first.agent(host="down"), "b": second.agent(host="up")}
        configure(project, hosts=hosts, agents=agents, seats={"judge": ["a", "b"]})
        answer = Router.open(project.root).ask("judge", Request.of("Hello"))
    assert (answer.reply.text, first.requests) == ("second", [])
    assert "host down does not answer" in answer.calls[0].problem
