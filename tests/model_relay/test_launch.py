import pytest

from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.settings import AgentSettings
from hmas.harness.errors import ConfigError
from hmas.harness.model_relay.launch import launch_of


@pytest.fixture
def launch(tmp_path, monkeypatch):
    home = tmp_path / "home"
    for name in ("p/agent.sh", "p/calc.py", "p/my tools/a.sh", "p/conf/a.toml", "p/.git/HEAD", ".ssh/id", "bin/mine"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("true\n")
    (home / "bin/mine").chmod(0o755)
    (home / "p/link").symlink_to(home / ".ssh")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}/bin:/usr/bin:/bin")

    def launched(command, *readable, personal=False):
        settings = AgentSettings(kind="command", command=command, readable=readable)
        found = launch_of(AgentSpec("a", settings, home / "p", is_personal=personal))
        return found.line.replace(str(home), "~"), [str(path.relative_to(home)) for path in found.readable]

    return launched


@pytest.mark.parametrize(
    ("command", "line", "readable"),
    [
        ("sh -e agent.sh calc.py", "sh -e ~/p/agent.sh calc.py", ["p/agent.sh"]),
        ("cat >brief&&./agent.sh 2>&1", "cat >brief&&~/p/agent.sh 2>&1", ["p/agent.sh"]),
        ('sh "my tools/a.sh"', "sh '~/p/my tools/a.sh'", ["p/my tools/a.sh"]),
        ("A='b c' \\\n env -i timeout 5m mine x", "A='b c' \\\n env -i timeout 5m ~/bin/mine x", ["bin/mine"]),
        ('"$HOME/bin/mine" # ./agent.sh', "~/bin/mine # ./agent.sh", ["bin/mine"]),
    ],
)
def test_programs_and_their_scripts_are_found_from_the_project(launch, command, line, readable):
    assert launch(command) == (line, readable)


@pytest.mark.parametrize(
    "command",
    [
        "sed -i s/a/b/ ./calc.py",
        "> ./calc.py echo mine",
        "sh -c calc.py",
        "sh < calc.py",
        "echo $(cat) ./calc.py",
        "cat <<E\n./agent.sh\nE",
        "echo 'a; ./agent.sh' \"unclosed",
        "sh " + "x" * 5000,
        "./conf",
    ],
)
def test_other_words_are_left_for_the_worktree(launch, command):
    assert launch(command) == (command, [])


def test_arguments_under_what_is_listed_start_from_the_project(launch):
    line, readable = launch("A=./conf true conf --with=conf/a.toml conf/new", "conf", "mine")
    assert line == "A=~/p/conf true conf --with=~/p/conf/a.toml conf/new"
    assert readable == ["p/conf", "bin/mine", "p/conf/a.toml"]


@pytest.mark.parametrize("written", ["~/.ssh", "../.ssh", "link"])
def test_only_the_personal_file_opens_the_home(launch, written):
    for arguments in (("true", written), (f"sh {written}/id",)):
        with pytest.raises(ConfigError, match="a repository's file cannot open"):
            launch(*arguments)
        assert launch(*arguments, personal=True)[1]


@pytest.mark.parametrize("written", [".", "", "~", "/", ".git/HEAD", "absent"])
def test_nobody_opens_the_whole_project_or_what_is_not_there(launch, written):
    with pytest.raises(ConfigError, match=r"agents\.a\.readable"):
        launch("true", written, personal=True)
