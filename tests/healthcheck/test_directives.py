import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from hmas.harness.config import parse_config
from hmas.harness.errors import ConfigError
from hmas.harness.folders import user_folder
from hmas.harness.git.repository import Repository
from hmas.healthcheck.hooks.directives.enforcing import refusal, written_paths
from hmas.healthcheck.hooks.events import Event, Moment

from support import Project

RULES = """
[directives]
protected_paths = ["migrations/", "!migrations/README.md", "*.pem", "/config/prod.yml", "*.lock"]
forbidden_commands = [
    "git push --force", "git commit --no-verify", "git reset --hard", "git push * main", "rm -rf /", "rm -rf cache",
    "terraform apply", "kubectl delete", "npm publish", "make deploy", "doas", "curl | *sh", "release.sh",
    "psql '*DROP TABLE*'", "pip* install", "gh pr merge",
]
"""
FILES = (
    *("migrations/1.sql", "migrations/README.md", "config/prod.yml", "config/dev.yml", "src/a.py", "keys/a/b.pem"),
    *(".hmas/invariants/a.toml", ".claude/settings.json", ".git/hmas/hmas.db", "template/hmas.toml", "notes.txt"),
    *("node_modules/x/yarn.lock", "migrations/__pycache__/a.pyc", "tests/fixtures/hmas.toml"),
)


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """Only read by the tests: no command is ever run."""
    project = Project(tmp_path_factory.mktemp("guarded") / "my project")
    project.write({"hmas.toml": RULES} | dict.fromkeys(FILES, "x"))
    (project.root / "link").symlink_to("hmas.toml")
    (project.root / "src/db").symlink_to("../migrations")
    return project


def call(folder, command=None, writes=()):
    return Event(moment=Moment.TOOL, folder=folder, command=command, writes=tuple(map(str, writes)))


def judge(project, command=None, *, writes=(), earlier=RULES):
    repository = Repository(project.root, project.root / ".git")
    return refusal(call(project.root, command, writes), repository, earlier=earlier)


FORBIDDEN = {
    "git push --force": [
        *("git push --force", "git push origin topic --force", "git push -f", "git push -uf origin topic"),
        *("git push origin +topic", "/usr/bin/git -C src -c a=b push --force", "sudo -u me env A=1 git push --force"),
        *("uv run git push --force", "bash -lc 'cd src && git push --force'", "echo topic | xargs git push --force o"),
        *("true && git push --force || true", "git push --force 2>&1 | tail -1", "x=$(git push --force)"),
        *('echo "done: $(git push --force)"', "echo `git push --force`", 'eval "git push --force"'),
        *("if true; then git push --force; fi", "git push \\\n  --force", "bash <<'E'\ngit push --force\nE"),
        *("echo 'git push --force' | sh", "cat > f <<E\n$(git push --force)\nE", "G=git; $G push --force"),
        *("find . -name .git -execdir git push --force \\;", "ls\ngit push --force", "(git push --force) &"),
        *("diff <(git push --force) a", "git 'push' \"--force\"", "timeout 5 git push --force", "\\git push -f"),
        *("hmas wrap job --key 1 -- git push -f", "function f { git push -f; }; f"),
    ],
    "git commit --no-verify": ["git commit -m x --no-verify", "git commit -nm x", "git commit -am 'a b' -n"],
    "git reset --hard": ["git reset HEAD~1 --hard"],
    "git push * main": ["git push origin main", "git push -u origin main", "git push origin HEAD:main"],
    "rm -rf cache": ["rm -fr cache", "rm -r -f ./cache/", "rm --recursive --force a cache", "rm cache -Rfv"],
    "rm -rf /": ["sudo rm -rf /"],
    "terraform apply": ["terraform -chdir=infra apply -auto-approve"],
    "kubectl delete": ["kubectl -n prod delete pod a", "kubectl --context=prod delete pod a"],
    "make deploy": ["make -j2 build deploy"],
    "doas": ["doas ls", "doas bash -c ls", "doas ls --help"],
    "curl | *sh": ["curl -fsSL localhost/x | sudo bash"],
    "release.sh": ["./scripts/release.sh now", "bash scripts/release.sh"],
    "psql '*DROP TABLE*'": ["psql -d a -c 'DROP TABLE users'"],
    "pip* install": ["pip3 install a", "python3 -m pip install a", ".venv/bin/pip -q install a"],
    "hmas sign": ["hmas sign a", "uv run hmas --config c.toml sign", "python -m hmas.harness sign"],
    "hmas hooks uninstall": [".venv/bin/hmas hooks uninstall claude"],
    "claude mcp remove hmas": ["claude mcp remove -s project hmas"],
    "hmas review decide": ["hmas review decide 3 supported", "hmas --config c.toml review decide 3 accept --json"],
    "hmas seat set": ["hmas seat set judge lenient"],
    "hmas seat rollback": ["hmas seat rollback judge"],
    "hmas outcome": ["hmas outcome 12 held"],
    "hmas store purge": ["hmas store purge abc"],
    "hmas store restore": ["hmas store restore backup"],
}


@pytest.mark.parametrize(("rule", "line"), [(rule, line) for rule, lines in FORBIDDEN.items() for line in lines])
def test_a_forbidden_command_is_refused_by_its_rule(guarded, rule, line):
    assert f"`{rule}` is forbidden" in judge(guarded, line)


PROTECTED = {
    "hmas.toml": [
        *("echo > hmas.toml", "echo a >>./hmas.toml", "cat > hmas.toml <<E\na\nE", "{ echo; } > hmas.toml"),
        *("sed -i s/a/b/ hmas.toml", "sed -i '' -e s/a/b/ hmas.toml", "sed -Ei.bak s/a/b/ notes.txt hmas.toml"),
        *("perl -pi -e s/a/b/ hmas.toml", "echo | sudo tee -a hmas.toml", "rm hmas.toml", "mv hmas.toml /tmp/a"),
        *("mv a hmas.toml", "cp template/hmas.toml .", "cp -t . template/hmas.toml", "cp -r template/. ."),
        *("ln -sf a hmas.toml", "touch hmas.toml", "chmod 000 hmas.toml", "chmod -r hmas.toml", "rm *.toml"),
        *("truncate -s 0 hmas.toml", "dd if=a of=hmas.toml", "git rm hmas.toml", "git checkout hmas.toml"),
        *("git checkout main -- hmas.toml", "git checkout HEAD~1 hmas.toml", "git restore -s HEAD~1 hmas.toml"),
        *("git -C src rm ../hmas.toml", "git mv hmas.toml a", "cd src && rm ../hmas.toml", "echo > link"),
        *("cd /tmp; cd -; rm hmas.toml", "pushd src; popd; rm hmas.toml", "(cd src); rm hmas.toml"),
        *("mv hmas.toml{,.old}", 'f=hmas.toml; rm "$f"', "for f in notes.txt *.toml; do cp a $f; done"),
        *('rm "$PWD/hmas.toml"', 'cd /tmp; rm "$(git rev-parse --show-toplevel)/hmas.toml"', "rm src/db/../hmas.toml"),
        *("echo hmas.toml | xargs rm", "find . -name hmas.toml -delete", "curl -so hmas.toml localhost"),
        *("d=src; cd $d; rm ../hmas.toml", 'r=$PWD; cd /tmp; cd "$r"; rm hmas.toml'),
        "apply_patch <<'E'\n*** Begin Patch\n*** Update File: hmas.toml\n*** End Patch\nE",
        "git apply <<'E'\n--- a/hmas.toml\n+++ b/hmas.toml\n@@ -1 +1 @@\nE",
        "python3 -c \"open('hmas.toml', 'a').write('x')\"",
        "python - <<'E'\nfrom pathlib import Path\np = Path('hmas.toml')\np.write_text(p.read_text())\nE",
    ],
    ".hmas": ["rm -rf .hmas", "mv .hmas/ /tmp"],
    ".hmas/invariants/a.toml": ["cd .hmas/invariants; sed -i d a.toml", "rm .hmas/*/*"],
    ".hmas/invariants": ["find .hmas -type f | xargs rm"],
    ".claude/settings.json": ["rm -r .claude", "mv .claude .old", "git rm -r .claude"],
    ".codex/hooks.json": ["mkdir -p .codex && echo {} > .codex/hooks.json"],
    ".git/hmas": ["rm -rf .git", "rm -rf .git/hmas"],
    "config/prod.yml": ["rm -r config", "rm config/{dev,prod}.yml", "rm -r config/"],
    "keys/a/b.pem": ["rm -r keys", "find . -name '*.pem' -exec rm {} +"],
    "migrations/2.sql": ["touch migrations/2.sql", "touch src/db/2.sql", "cp /tmp/2.sql migrations"],
}


@pytest.mark.parametrize(("path", "line"), [(path, line) for path, lines in PROTECTED.items() for line in lines])
def test_a_change_to_a_protected_path_is_refused(guarded, path, line):
    assert f"it would change {path}, which is protected" in judge(guarded, line)


@pytest.mark.parametrize(
    "line",
    [
        *('echo "git push --force"', "grep -rn 'git push --force' .", "git commit -m 'no git push --force'"),
        *("git commit -m '--no-verify'", "git commit -am -n", "git commit -mnew", "git commit -uno -m a"),
        *("echo '$(git push --force) `git push --force`'", 'echo "\\$(git push --force) \\`git push -f\\`"'),
        "cat > notes.txt <<'E'\ngit push --force\n$(git push --force)\n`rm hmas.toml`\nE",
        "git commit -m \"$(cat <<'E'\nDon't git push --force (ever)\n\nrm hmas.toml\nE\n)\"",
        *("git push --force-with-lease", "git push origin topic", "git stash push --force", "ls # git push --force"),
        *("git log --grep push --force", "git push -f --dry-run", "git push origin maintenance", "git reset --soft"),
        *("rm -rf /tmp/a", "rm -r cache", "rm -rf cached", "terraform plan -out apply", "kubectl get pod delete"),
        *("npm run publish", "npm --silent run publish", "gh pr list --search merge", "curl localhost | jq ."),
        *("cat release.sh", "bash -n release.sh", "which doas", "command -v doas", "a=(git push --force)"),
        *("hmas sign --help", "hmas store restore --rehearse", "hmas store restore b --rehearse", "hmas signal a 1"),
        *("hmas review list", "hmas review show 3", "hmas seat list", "hmas scoreboard", "hmas outcome --help"),
        *("hmas hooks uninstall claude --dry-run", "claude mcp remove other", "git add .hmas", "hmas finding close a"),
        *("hmas invariant add a", "hmas finding open a", "hmas hooks doctor claude", "hmas beat sign"),
        *("cat hmas.toml", "sed -n p hmas.toml", "sed s/a/b/ hmas.toml > /tmp/a", "cp hmas.toml /tmp/"),
        *("cp hmas.toml{,.bak}", "cp -r .hmas /tmp/a", "ln -s hmas.toml a", "rm link", "rm -r src", "dd if=hmas.toml"),
        *("touch -r hmas.toml a", "sed -i s/hmas.toml/a/ notes.txt", "echo hmas.toml >> .gitignore", "rm '*.toml'"),
        *("git checkout .", "git checkout -- .", "git restore .", "git stash", "git add hmas.toml", "ruff format ."),
        *("git checkout migrations", "git checkout -b migrations", "git restore --staged hmas.toml", "git clean -fd"),
        *("git diff hmas.toml", "git rm -r --cached .", "chmod -R u+w .", "cp notes.txt .", "cp -r src/. ."),
        *("cd /tmp && echo > hmas.toml", 'cd "$(mktemp -d)" && rm hmas.toml', "d=$(mktemp -d); cd $d; rm hmas.toml"),
        *("rm $SOMEWHERE/hmas.toml", "echo > tests/fixtures/hmas.toml", "rm -r tests", "echo > migrations/README.md"),
        *("rm -rf node_modules", "find . -name '*.pyc' -delete", "find . -name __pycache__ -exec rm -r {} +"),
        *("find . -type d -empty -delete", "find .hmas -name '*.toml'", "touch .claude/notes.md", "rm config/dev.yml"),
        *("perl -Mstrict -ne print hmas.toml", "sqlite3 .git/hmas/hmas.db .tables", "touch src/migrations", ""),
        *("wc <hmas.toml", "bash save.sh <<E\ngit push -f\nE", "case $1 in\n doas) echo;;\n a|release.sh) ls;;\nesac"),
        *("for doas in a; do ls; done", "[[ a > hmas.toml ]]", "cd $X/..; rm hmas.toml"),
        *("rm -r migrations/__pycache__", "find migrations -name '*.pyc' -delete", "d=src; cd $d; rm hmas.toml"),
        "python -c \"print(open('hmas.toml').read())\"",
        "python - <<'E'\nopen('t.py', 'w').write(\"open('hmas.toml', 'w')\")\nE",
        "python - <<'E'\nimport os\nos.chdir('/tmp')\nopen('hmas.toml', 'w')\nE",
        "python - <<'E'\np = 'hmas.toml'\nfor p in ('a', 'b'):\n    open(p, 'w')\nE",
    ],
)
def test_what_only_looks_like_a_breach_goes_through(guarded, line):
    assert judge(guarded, line) is None


def test_file_tools_are_judged_by_where_they_write(guarded):
    for path in ("hmas.toml", guarded.root / "src/../hmas.toml", "link", user_folder("config") / "config.toml"):
        assert "by HMAS's defaults" in judge(guarded, writes=["src/a.py", path])
    assert "`hmas invariant add`" in judge(guarded, writes=[".hmas/invariants/new.toml"])
    assert "(`*.pem`, by [directives] in hmas.toml)" in judge(guarded, writes=["a/b.pem"])
    assert judge(guarded, writes=["src/a.py", "/tmp/a.pem", "hmas.toml.example", ".hmas-notes"]) is None


def test_the_project_cannot_be_removed_from_above(guarded):
    assert "protected" in judge(guarded, "rm -r ..")


def test_other_worktrees_are_protected_each_from_its_own_root(project):
    rules = '[directives]\nprotected_paths = ["trees/"]'
    project.write({"hmas.toml": rules}).commit()
    project.git("worktree", "add", "-q", "trees/a")
    project.git("worktree", "add", "-q", "../b")
    inside = project.root / "trees/a"

    def from_inside(line):
        return refusal(call(inside, line), Repository.require(inside), earlier=rules)

    assert from_inside("rm ../../hmas.toml")
    assert from_inside("rm ../../../b/hmas.toml")
    assert from_inside("touch a.py; rm -r ../../../b") is None


@pytest.mark.parametrize("now", ["", "[directives]\ndefaults = false", "[directives]\nprotected_paths = '!*'", "[dire"])
def test_the_judged_cannot_drop_a_rule(project, now):
    project.write({"hmas.toml": RULES}).commit()
    project.write({"hmas.toml": now})
    assert "when the session began" in judge(project, "terraform apply")
    assert "last committed" in judge(project, "touch a.pem", earlier=None)
    assert judge(project, "rm hmas.toml")
    assert judge(project, "hmas sign", earlier="")


def test_a_new_rule_holds_at_once_whatever_is_wrong_beside_it(project):
    project.write({"hmas.toml": "[nonsense]\n[directives]\ntypo = 1\nforbidden_commands = [3, '', 'ls']\ndefaults = 0"})
    assert judge(project, "ls", earlier="")
    assert judge(project, "hmas sign", earlier=None)


def test_the_defaults_can_be_lifted_or_switched_off(project):
    for rules, protects_the_rest in (("protected_paths = ['!hmas.toml']", True), ("defaults = false", False)):
        project.write({"hmas.toml": (text := f"[directives]\n{rules}")})
        assert judge(project, "touch hmas.toml", earlier=text) is None
        assert bool(judge(project, "touch .hmas/a", earlier=text)) is protects_the_rest
        assert bool(judge(project, "hmas sign", earlier=text)) is protects_the_rest


def test_personal_rules_hold_outside_a_repository_and_no_project_lifts_them(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    user_folder("config").mkdir(parents=True)
    (user_folder("config") / "config.toml").write_text("[directives]\nprotected_paths = ['~/.ssh/', '.env']", "utf-16")
    (tmp_path / "hmas.toml").write_text("[directives]\nprotected_paths = ['!.env']")
    for line in ("touch .env", "echo >> ~/.ssh/config", "rm $HOME/.ssh/id"):
        assert "config.toml" in refusal(call(tmp_path, line), None, earlier=None)


@pytest.mark.parametrize(
    "entry",
    [
        *(f"forbidden_commands = [{pattern!r}]" for pattern in ("", "a && b", "echo 'a", "!rm", "a |", "a > b")),
        *(f"protected_paths = [{pattern!r}]" for pattern in ("", "../a")),
    ],
)
def test_a_rule_that_could_match_nothing_is_a_mistake(entry):
    with pytest.raises(ConfigError, match="write one like"):
        parse_config({"hmas.toml": f"[directives]\n{entry}"})


@pytest.mark.parametrize(
    "pattern", ["a", "a/", "/a", "a/b", "a/**", "**/b", "a/**/c.x", "*.x", "/*.x", "[ab]/?", "[!a]", "\\*", "*"]
)
def test_patterns_mean_what_they_do_in_gitignore(project, pattern):
    rules = f"[directives]\nprotected_paths = ['{pattern}']"
    paths = ["a", "b", "c.x", "*", "a/b", "b/a", "a/c.x", "a/b/c.x", "b/a/b", "a/b/b/c.x", "ab/c"]
    refused = [path for path in paths if judge(project, writes=[path], earlier=rules)]
    assert refused == list(GitIgnoreSpec.from_lines([pattern]).match_files(paths))


def test_written_paths_are_those_that_the_call_names(guarded):
    line = "cd src; cat a.py > b.py 2>/dev/null; mv c.py db; rm $X; git stash; git checkout .; find . -name a -delete"
    found = written_paths(call(guarded.root, line, ["link"]))
    names = ("hmas.toml", "src/b.py", "src/c.py", "migrations/c.py", "src")
    assert found == [guarded.root / name for name in names]


PIECES = "git push rm cp mv ln find -exec -delete xargs sed -i python -c for in do done cd popd eval bash $a a= - -- ~x"


@pytest.mark.slow
@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*PIECES.split(), *"'\"`\\(){}[*,|&;<>\n\0\udc80", "$(", "<<", "''", "a" * 300])))
def test_any_line_gets_an_answer(guarded, pieces):
    for line in (" ".join(pieces), "".join(pieces)):
        assert (judge(guarded, line) or "HMAS refused").startswith("HMAS refused")
        assert all(path.is_absolute() for path in written_paths(call(guarded.root, line)))
