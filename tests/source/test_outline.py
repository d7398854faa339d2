import pytest

from hmas.harness.source.bodies import is_hollow, is_skipped, is_stub
from hmas.harness.source.dependencies import declared_dependencies
from hmas.harness.source.outline import outline


def only(path, source, kind):
    (definition,) = (found for found in outline(path, source.encode()).definitions if found.kind == kind)
    return definition


@pytest.mark.parametrize(
    ("path", "source", "name", "skipped"),
    [
        ("a.py", "@pytest.mark.skip\ndef test_a():\n    assert f()", "test_a", True),
        ("a.py", "class T:\n    def test_a(self):\n        self.assertTrue(f())", "test_a", False),
        ("a.js", "describe('x', () => { it.skip('it\\'s fine', () => { f(); }); });", "it's fine", True),
        ("a.ts", "test.each([1])('adds %i', (n: number) => { expect(f(n)).toBe(1); });", "adds %i", False),
        ("a.rs", "#[test]\n#[ignore]\nfn adds() { assert!(f()); }", "adds", True),
        ("a.go", "package a\nfunc TestAdds(t *testing.T) { f() }", "TestAdds", False),
    ],
)
def test_tests_are_found(path, source, name, skipped):
    test = only(path, source, "test")
    assert (test.name, is_skipped(test), is_hollow(test)) == (name, skipped, False)


@pytest.mark.parametrize(
    ("path", "source", "stub"),
    [
        ("a.py", 'def f():\n    """Later."""\n    raise NotImplementedError("soon")', True),
        ("a.py", "def f():\n    return []  # TODO", True),
        ("a.py", "def f():\n    return []", False),
        ("a.py", "@abstractmethod\ndef f(): ...", False),
        ("a.js", "const f = () => { throw new Error('not implemented'); };", True),
        ("a.js", "exports.f = function (a) { throw new Error('TODO'); };", True),
        ("a.js", "function f() { throw new Error('bad input'); }", False),
        ("a.rs", "fn f(a: u8) -> u8 { let _ = a; todo!() }", True),
        ("a.go", 'package a\nfunc f() { panic("TODO") }', True),
    ],
)
def test_stubs(path, source, stub):
    assert is_stub(only(path, source, "function")) is stub


def test_comments_are_not_code_but_indentation_and_directives_are():
    def tokens(source):
        return outline("a.py", source.encode()).tokens

    plain = "def f(a):\n    if a:\n        g()\n    h()\n"
    assert tokens(plain) == tokens(plain.replace("    if", '    """Why."""\n    # How.\n    if'))
    assert tokens(plain) != tokens(plain.replace("    h()", "        h()"))
    assert tokens(plain) != tokens(plain.replace("g()", "g()  # type: ignore"))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("package.json", '{"devDependencies": {"left": "1"}}'),
        ("pyproject.toml", '[project.optional-dependencies]\nall = ["Left>=1"]'),
        ("Cargo.toml", '[dependencies]\nleft = { version = "1" }'),
        ("requirements-dev.txt", "# tools\nleft==1\n"),
        ("go.mod", "module a\n\nrequire (\n\tleft v1.0.0\n)\n"),
    ],
)
def test_dependencies(path, text):
    assert declared_dependencies(path, text) == {"left"}
