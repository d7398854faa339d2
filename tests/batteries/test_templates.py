import json

import pytest

from hmas.batteries.importing.model import OverLimit
from hmas.batteries.importing.promptfoo.templates import render

GIVEN = {
    "word": "ab",
    "items": ["a", "b"],
    "many": list(range(1000)),
    "pairs": [["a", 1], ["b", 2]],
    "long": "x" * 10**5,
    "texts": ["x" * 10**5] * 2,
}


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{% for a in items if a != 'c' %}{{ loop.index }}{{ a }}{% else %}none{% endfor %}", "1a2b"),
        ("{% for name, count in pairs %}{{ name ~ count }}{% endfor %}", "a1b2"),
        ("{{ items | join(', ') | upper }} {{ many | length }} {{ missing | default('x') }}", "A, B 1000 x"),
        ("{% set both = [word + 'c', {'k': word}] %}{{ both | dump }}", '["abc",{"k":"ab"}]'),
        ("{% set said | upper %}{{ word }}{% endset %}{% filter trim %} {{ said }} {% endfilter %}", "AB"),
        ("{% macro twice(a) %}{{ a }}{{ caller() }}{% endmacro %}{% call twice(word) %}!{% endcall %}", "ab!"),
        ("{% for a in many %}{{ long | length }}{% endfor %}", "100000" * 1000),
        ("{% for a in many %}{% set b = long | default('') %}{{ b[0] }}{% endfor %}", "x" * 1000),
        ("{% for a in many %}{% for b in [0] if a %}{% for c in texts %}{% endfor %}{% endfor %}{% endfor %}", ""),
    ],
    ids=range(9),
)
def test_loops_filters_and_macros_are_filled_in(template, text):
    assert render(template, GIVEN) == text


@pytest.mark.parametrize(
    "template",
    [
        "{% for a in many %}" * 4 + "{% endfor %}" * 4,
        "{% for a in long %}{% for b in long if false %}{% endfor %}{% endfor %}",
        "{% set word = word ~ word %}" * 60,
        "{% set word = word + word %}" * 60,
        "{% set a = word %}" + "{% set b %}{{ a }}{{ a }}{% endset %}{% set a = b %}" * 60,
        "{% set items = [items, items] %}" * 60 + "{{ items }}",
        "{{ word" + " | dump" * 40 + " }}",
        "{{ long | join(long) }}",
        "{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(60) }}",
        "{% for a in many %}{% set rest = long[1:] %}{% endfor %}",
    ],
    ids=range(10),
)
def test_a_short_template_cannot_fill_the_memory_or_run_for_ever(template, monkeypatch):
    monkeypatch.setattr("hmas.batteries.importing.promptfoo.metering._MOST", 2**20)
    with pytest.raises(OverLimit, match="works through over 1 MB"):
        render(template, GIVEN)


def test_a_runaway_template_ends_the_import_at_its_first_test(project):
    tests = [{"vars": {"text": "x" * 10**5}, "assert": [{"type": "equals", "value": "x"}]}] * 3
    project.write({"p.json": json.dumps({"prompts": ["{{ text | join(text) }}"], "tests": tests})})
    done = project.hmas("battery", "import", "p.json", "out.jsonl")
    assert (done.returncode, "test 1: a template works through over 32 MB" in done.stderr) == (2, True)
