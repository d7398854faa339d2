import json
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from hmas.harness.transcripts import cursor
from hmas.harness.transcripts.cursor import ELISION, Cursor

TEXT = st.text('a"\\\né', max_size=4)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9999, 9999) | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
    max_leaves=20,
)
small_window = patch.object(cursor, "WINDOW", 32)


def over(text):
    return Cursor(text[at : at + 5] for at in range(0, len(text), 5))


@small_window
@given(VALUES, st.sampled_from([None, 2]))
def test_it_agrees_with_the_standard_decoder(value, indent):
    reader = over(json.dumps(value, indent=indent))
    assert (reader.value(), reader.broken, reader.peek()) == (value, False, "")


@small_window
@given(st.text('a"\\\né', min_size=100, max_size=300))
def test_a_long_string_keeps_its_ends_wherever_an_escape_falls(text):
    kept, after = over(json.dumps([text, 1])).value()
    head, tail = kept.split(ELISION)
    assert text.startswith(head)
    assert (tail, after) == (text, 1)


@small_window
@given(VALUES, st.data())
def test_a_cut_is_always_noticed(value, data):
    text = json.dumps([value])
    reader = over(text[: data.draw(st.integers(0, len(text) - 1))])
    reader.value()
    assert reader.broken


@small_window
@patch.object(cursor, "_CONTAINER_BUDGET", 200)
def test_a_huge_array_keeps_its_newest_items():
    reader = over(json.dumps(list(range(100))))
    assert (reader.value(), reader.thinned) == ([97, 98, 99], True)
