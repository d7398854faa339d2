import pytest

from hmas.harness.folders import cache_folder
from hmas.harness.git.repository import Repository
from hmas.harness.suites.environment import cargo, leases
from hmas.harness.suites.model import RunStatus


def manifest(name, rest=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{rest}'


SMALL = {
    "Cargo.toml": manifest("sums", "[lib]\ndoctest = false\n"),
    "src/lib.rs": "pub fn two() -> u8 { 2 }\n#[test] fn is_two() { assert_eq!(two(), 2) }\n",
}


@pytest.fixture(autouse=True)
def toolchain(needs):
    needs("cargo")


def test_every_kind_of_test_in_a_workspace(run):
    result = run(
        {
            "Cargo.toml": '[workspace]\nmembers = ["sums"]\nresolver = "2"\n',
            "sums/Cargo.toml": manifest("sums"),
            "sums/src/lib.rs": "mod inner;\n/// ```\n/// sums::two();\n/// ```\npub fn two() -> u8 { 2 }",
            "sums/src/inner.rs": """
                mod tests {
                    #[test] fn bad() { panic!("wrong sum") }
                    #[test] #[ignore = "slow"] fn later() {}
                    #[test] #[should_panic] fn panics() { panic!() }
                }
            """,
            "sums/tests/outer.rs": "#[test] fn good() {}",
        },
        confirm=False,
    )
    assert {test.id: (test.outcome, test.group, test.file) for test in result.tests} == {
        "sums/src/lib.rs::inner::tests::bad": ("failed", "lib", "sums/src/inner.rs"),
        "sums/src/lib.rs::inner::tests::later": ("skipped", "lib", "sums/src/inner.rs"),
        "sums/src/lib.rs::inner::tests::panics": ("passed", "lib", "sums/src/inner.rs"),
        "sums/tests/outer.rs::good": ("passed", "test:outer", "sums/tests/outer.rs"),
        "sums/src/lib.rs::doc::two[1]": ("passed", "doc", "sums/src/lib.rs"),
    }
    assert any("wrong sum" in test.message for test in result.tests)


def test_no_tree_gets_anothers_artifacts(project, judged, state):
    project.write(SMALL).commit()
    project.edit("src/lib.rs", "{ 2 }", "{ 3 }")
    untouched, bench = state(project.root), judged(project)
    assert bench.now(confirm=False).status is RunStatus.FAILED
    assert bench.at_base().status is RunStatus.PASSED
    assert bench.now().status is RunStatus.FAILED
    assert state(project.root) == untouched


def test_dependencies_are_compiled_once(project, judged, tmp_path):
    (tmp_path / "dep/src").mkdir(parents=True)
    (tmp_path / "dep/Cargo.toml").write_text(manifest("dep"))
    (tmp_path / "dep/src/lib.rs").write_text("")
    needing = SMALL["Cargo.toml"] + f'[dependencies]\ndep = {{ path = "{tmp_path}/dep" }}\n'
    project.write(SMALL | {"Cargo.toml": needing}).commit()
    assert ["Compiling dep" in judged(project).now().output for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    ("files", "status", "unloadable"),
    [
        ({"tests/a.rs": "#[test] fn a() { sums::gone(); }"}, RunStatus.BROKEN, ("tests/a.rs",)),
        ({"tests/a.rs": "#[test] fn a() { std::process::exit(0) }"}, RunStatus.BROKEN, ()),
        ({"src/lib.rs": ""}, RunStatus.EMPTY, ()),
        ({"Cargo.toml": manifest("sums", '[dependencies]\nnobody-has-this = "1"')}, RunStatus.UNDECIDED, ()),
    ],
)
def test_never_a_pass(run, files, status, unloadable):
    result = run(SMALL | files)
    assert (result.status, result.unloadable) == (status, unloadable)


def test_a_script_finds_the_program_in_target(run):
    files = {"Cargo.toml": manifest("hello"), "src/main.rs": "fn main() {}"}
    files["hmas.toml"] = '[suites.cargo]\ncommand = "cargo build && target/debug/hello"'
    assert run(files).status is RunStatus.PASSED


def test_target_folders_are_not_shared_and_not_kept_beyond_the_limit(project, monkeypatch):
    repository = Repository.find(project.root)
    monkeypatch.setattr(leases, "SIZE_LIMIT", 15)
    with cargo.leased_target(repository, timeout=1) as one, cargo.leased_target(repository, timeout=1) as other:
        assert one != other
        for target in (one, other):
            (target / "built").write_text("ten bytes.")
    assert len(list(cache_folder("kept").glob("*/built"))) == 1
