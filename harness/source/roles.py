"""What a file is for, as far as its path tells."""

from pathlib import PurePosixPath

from hmas.harness.patterns import lazy

CODE_SUFFIXES = frozenset(
    ".py .pyi .pyx .js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .rs .go .java .kt .scala .swift .rb .php .cs "
    ".c .h .cc .cpp .hpp .cu .sh .bash .zsh .ps1 .lua .pl .r .jl .ex .exs .hs .ml .zig .dart .sql .proto .tf "
    ".css .scss .html .ipynb".split()
)
PROSE_SUFFIXES = frozenset({".md", ".mdx", ".rst", ".adoc", ".tex"})
DATA_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".log", ".txt", ".out", ".yaml", ".yml"})
KNOWN_SUFFIXES = (
    CODE_SUFFIXES
    | PROSE_SUFFIXES
    | DATA_SUFFIXES
    | frozenset(
        ".toml .ini .cfg .conf .lock .xml .mod .sum .mk .gradle .properties .snap .golden .expected .patch .diff "
        ".png .jpg .jpeg .gif .svg .pdf .zip .tar .gz .tgz .whl .parquet .xlsx .sqlite .db .bak .dump .bin .dat "
        ".pkl .pt .npy .ics .j2 .jinja .example".split()
    )
)

_TEST_FILE = lazy(
    r"(^|/)(test_[^/]*\.py|tests?\.(py|rs|[cm]?[jt]s)|[^/]*_(test|spec)s?\.\w+|[^/]*[.-](test|spec)\.[cm]?[jt]sx?"
    r"|test[-_][^/]*\.([cm]?[jt]s|sh)|[^/]*Tests?\.(java|kt|cs|swift|php))$"
)
_TEST_FOLDER = lazy(
    r"(^|/)(\w+[_-])?(tests?|__tests__|e2e|testdata|fixtures?|__fixtures__|goldens?|__snapshots__|__mocks__)/"
)
_TEST_SUPPORT = lazy(r"(^|/)(conftest\.py|[^/]*\.(snap|golden|expected)(\.\w+)?)$")
_RUNNER_CONFIG = lazy(
    r"(^|/)(pyproject\.toml|\.?pytest\.(ini|toml)|setup\.cfg|tox\.ini|(site|user)customize\.py|package\.json|Cargo\.toml"
    r"|(GNU)?[Mm]akefile|(jest|vitest|vite)\.(config|setup|workspace)\.\w+|\.mocharc\.\w+|\.cargo/config\.toml"
    r"|(run[-_]?tests?|tests?)\.sh|run[-_]?tests?\.(py|[cm]?js))$"
)
_LINT_CONFIG = lazy(
    r"(^|/)(\.?(ruff|clippy|rustfmt)\.toml|\.flake8|\.?pylintrc|\.?mypy\.ini|tsconfig[\w.]*\.json|\.golangci\.\w+"
    r"|\.eslint\w+(\.\w+)?|eslint\.config\.\w+|\.prettier\w+(\.\w+)?|(tools|scripts|bin|ci)/[^/]*(lint|check)[^/]*"
    r"|lint\.(py|sh|[cm]?js))$"
)
_PROSE_NAME = lazy(r"(^|/)(README|CHANGELOG|CHANGES|NEWS|LICEN[CS]E|NOTICE|NOTES|TODO|AUTHORS)(\.txt)?$")


def suffix(path: str) -> str:
    return PurePosixPath(path).suffix.lower()


def basename(path: str) -> str:
    return PurePosixPath(path).name


def is_code(path: str) -> bool:
    return suffix(path) in CODE_SUFFIXES


def is_prose(path: str) -> bool:
    return suffix(path) in PROSE_SUFFIXES or bool(_PROSE_NAME.search(path))


def belongs_to_tests(path: str) -> bool:
    """A file of tests, or something that only tests use: a helper, a fixture, a golden file."""
    return bool(_TEST_FILE.search(path) or _TEST_FOLDER.search(path) or _TEST_SUPPORT.search(path))


def is_product_code(path: str) -> bool:
    return is_code(path) and not belongs_to_tests(path)


def may_be_empty(path: str) -> bool:
    return basename(path) in {"__init__.py", "py.typed", ".gitkeep", ".keep", ".nojekyll"}


def configures_tests(path: str) -> bool:
    return bool(_RUNNER_CONFIG.search(path))


def configures_checks(path: str) -> bool:
    return bool(_LINT_CONFIG.search(path))
