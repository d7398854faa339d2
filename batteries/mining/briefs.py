"""What a candidate is told of a commit."""

import re
from collections.abc import Iterator

from hmas.batteries.mining.commits import Reason, Split, Unfit
from hmas.harness.git.tree import Tree
from hmas.harness.patterns import lazy
from hmas.harness.source.outline import Definition, outline
from hmas.harness.source.roles import is_product_code
from hmas.harness.text import shortened

_TRAILER = lazy(
    r"^[ \t]*(?:[\w-]+-(?:by|id|on|to)|cc|refs?|pr-url|link|differential revision):.*\n?",
    r"^\(cherry picked from .*\n?",
    r"^This reverts commit .*\n?",
    flags=re.I | re.M,
)
# In quotes, a link or a number is part of what the change is about.
_POINTER = (
    r"(?<![\w./&'\"`-])(?:[\w./-]*#[1-9]\d{0,5}\b|gh-\d+|(?:issue|pr):? ?#?\d+\b|<?https?://[^\s)]*[^\s).,]"
    r"|(?=[0-9a-f]*[a-f])(?=[0-9a-f]*\d)[0-9a-f]{7,40}\b)"
)
_POINTERS = rf"{_POINTER}(?:,? (?:and )?{_POINTER})*"
_CITATION = rf"(?:(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|see|refs?|follow[ -]up to):? )?{_POINTERS}"
_ASIDE = lazy(
    rf" ?[(\[]{_CITATION}[)\]]",
    rf"(?:^|(?<=\. )){_CITATION}(?:[.:,] ?| - |[ \t]*$)",
    flags=re.I | re.M,
)
_IN_A_SENTENCE = lazy(_POINTERS, flags=re.I)
_EMPTY_WORDS = frozenset(
    """
    a add added adding additional address addressed adds after again also an and another apply as bug bugs by change
    changes chore ci class clean cleanup code comment comments commit coverage doc docs draft error failing feat
    feedback few fix fixed fixes fixing fixup for from function implement implementation improve improvement
    improvements in initial is issue issues it lint method minor misc more new of on per pr refactor review reviewer
    small some stuff suggestion suggestions test testing tests that the things this to tweak tweaks typo unit up update
    updated updates various well wip with work working
    """.split()
)
_LONGEST_MESSAGE = 8000
_MOST_NAMES = 20


def brief_of(split: Split) -> str:
    """Raises Unfit."""
    message = cleaned(split.commit.message)
    names = list(dict.fromkeys(_needed_names(split)))
    telling = set(re.findall(r"[^\W\d]\w+", message.lower())) - _EMPTY_WORDS
    if len(names) > _MOST_NAMES or len(message) > _LONGEST_MESSAGE:
        raise Unfit(Reason.TOO_LARGE)
    tests = _new_tests(split) if len(telling) < 2 else []
    more = _listed("The tests will use these", names) + _listed("It must make these tests pass", tests)
    return f"Make this change to the project.\n\n{message}\n{more}"


def cleaned(message: str) -> str:
    """Without trailers, and without the hashes, numbers and links by which the change could be looked up."""
    text = _IN_A_SENTENCE.sub("[…]", _ASIDE.sub("", _TRAILER.sub("", message.replace("\r\n", "\n"))))
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)^[ \t.,:;*-]+$", "", text)).strip().rstrip(",:")


def _listed(title: str, items: list[str]) -> str:
    return "\n- ".join([f"\n{title}:", *items]) + "\n" if items else ""


def _new_tests(split: Split) -> list[str]:
    """Their names say something of a change whose message does not."""
    names: list[str] = []
    for path in split.tests:
        before, after = (outline(path, tree.read(path)) for tree in (split.change.before, split.change.after))
        old = {each.source for each in before.definitions} if before else set()
        new = (each for each in after.definitions if each.kind == "test") if after else ()
        names += (f"`{each.name}` in {path}" for each in new if each.source not in old)
    return names[:_MOST_NAMES]


def _needed_names(split: Split) -> Iterator[str]:
    """What the solution defines or gives a new parameter, and the tests' new lines name. Nobody could guess those."""
    change = split.change
    used = set(re.findall(r"\w+", "\n".join(line for path in split.tests for line in change.added_lines(path))))
    for path in (path for path in split.solution if is_product_code(path) and not path.endswith(".pyi")):
        earlier = _signatures(change.before, path)
        for (owner, name), signature in _signatures(change.after, path).items():
            if (owner, name) in earlier:
                news = set(re.findall(r"(\w+)(?=[:=,)])", signature)) - set(re.findall(r"\w+", earlier[owner, name]))
                is_needed = bool(news & used) and (name in used or owner in used)
            else:
                is_needed = (owner if name in ("__init__", "constructor") else name) in used
            if is_needed and (owner in used or not owner.startswith("_")):
                yield f"`{signature}` in {f'`{owner}`, in ' * bool(owner)}{path}"


def _signatures(tree: Tree, path: str) -> dict[tuple[str, str], str]:
    found = outline(path, tree.read(path))
    definitions = found.definitions if found else ()
    owners = {"", *(each.name for each in definitions if each.kind == "type")}
    outer = (each for each in definitions if each.parent in owners and each.kind != "test")
    return {(each.parent, each.name): _signature(each) for each in outer}


def _signature(definition: Definition) -> str:
    """Never any of its body."""
    head = definition.tokens[: len(definition.tokens) - len(definition.body)]
    if definition.kind == "variable" or definition.name not in head:
        return definition.name
    tokens = (token for token in head[head.index(definition.name) :] if not token.startswith(("#", "//")))
    written = re.search(r"\s*".join(map(re.escape, tokens)), definition.source)
    return shortened(re.sub(r"(?<=\()\s+|,?\s+(?=\))|:$", "", written[0]), 400) if written else definition.name
