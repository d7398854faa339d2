import numpy as np
import pytest

from hmas.engines.events.catalogue.view import View
from hmas.engines.events.digest.lexicon import Lexicon
from hmas.engines.events.digest.reading import FixedReader
from hmas.engines.events.settings import EventSettings
from hmas.engines.events.sources.model import Item
from hmas.harness.errors import InputError

from support.events import ASSETS, Newsroom, item
from support.models import ChatServer

READER = FixedReader(EventSettings(assets=ASSETS | {"BBY": ["Best Buy"], "EUR/USD": []}), Lexicon.load())


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Acme beats estimates", {"ACME": 1}),
        ("Acme did not beat estimates", {"ACME": -1}),
        ("Acme doesn’t expect a slowdown", {"ACME": 1}),
        ("Acme's loss narrows", {"ACME": 1}),
        ("Rising costs at Acme", {"ACME": -1}),
        ("Despite strong sales, Acme tumbles", {"ACME": -1}),
        ("Acme gains after weak quarter", {"ACME": 1}),
        ("Acme rises as Bolt Motors falls", {"ACME": 1, "BOLT": -1}),
        ("Acme and Bolt fall", {"ACME": -1, "BOLT": -1}),
        ("Best Buy names a new director", {"BBY": 0}),
        ("The acme of a bolt from the blue", {}),
        ("$TSLA soars; Widgets (NYSE: WDG) sinks", {"TSLA": 1, "WDG": -1}),
        ("Wall Street Journal: Acme slumps", {"ACME": -1}),
        ("Dollar surges", {"EURUSD": -1}),
        ("Euro climbs against the dollar", {"EURUSD": 1}),
        ("Inflation cools", {"SPX": 1}),
        ("Unemployment jumps", {"SPX": -1}),
    ],
)
def test_the_fixed_layer(title, expected):
    assert {asset: np.sign(link.sentiment) for asset, link in READER.read(Item(title=title)).links.items()} == expected


def test_an_asset_that_only_the_text_names_is_less_relevant():
    links = READER.read(Item(title="Acme soars", text="Its rival Bolt fell.")).links
    assert [(link.relevance, np.sign(link.sentiment)) for link in links.values()] == [(1, 1), (0.4, -1)]


@pytest.mark.parametrize(
    "content",
    [
        "word,score\nmoons,0.9\nsoars,-1\n",
        "Word;Sentiment\nMOONS;positive\nsoars;-0,8\n",
        "Word,Negative,Positive\nMOONS,0,2009\nSOARS,2009,0\nFELL,0,0\n",
    ],
)
def test_a_users_words_go_over_ours(tmp_path, content):
    (file := tmp_path / "own.csv").write_text(content)
    lexicon = Lexicon.load(file)
    assert [
        np.sign(lexicon.tone(text).sentiment) for text in ("it moons", "it never moons", "it soars", "it fell")
    ] == [1, -1, -1, -1]
    file.write_text("word,score\nmoons,7\n")
    with pytest.raises(InputError, match="line 2: the score is '7'"):
        Lexicon.load(file)


def test_a_model_reads_only_what_is_unsure_or_matters(tmp_path):
    titles = ["$XYZ soars", "$XYZ names a director", "$QRS faces a delay", "Acme soars", "A cat fell and rose"]
    with ChatServer("Negative.") as server:
        room = Newsroom(tmp_path, agents={"small": server.agent()}, seats={"reader": ["small"]})
        done = room.add(*(item(title, f"2024-03-0{day}") for day, title in enumerate(titles, 1)))
    read = {each.title: (each.read_by, *each.sentiments.values()) for each in room.ask(View.items)}
    assert (done.escalated, len(server.requests)) == (2, 2)
    assert (read["$QRS faces a delay"], read["Acme soars"], read["$XYZ soars"][0]) == (
        ("small", -0.6),
        ("small", 0),
        "lexicon",
    )


@pytest.mark.parametrize(("answer", "note"), [((400, {}, {}), "reader failed"), ("BUY NOW", "unusable")])
def test_without_an_answer_the_lexicon_stands(tmp_path, answer, note):
    with ChatServer(answer) as server:
        room = Newsroom(tmp_path, agents={"small": server.agent()})
        assert note in room.add(item("Acme soars", "2024-03-01"), reader="small").notes[0]
    assert [(each.read_by, each.sentiments["ACME"] > 0) for each in room.ask(View.items)] == [("lexicon", True)]


@pytest.mark.models
def test_a_real_embedder_knows_a_story_in_other_words(tmp_path):
    titles = ["Acme's chief executive resigns", "Acme CEO steps down", "Acme opens a plant in Ohio"]
    room = Newsroom(tmp_path, {"embedder": "sentence-transformers/all-MiniLM-L6-v2"})
    room.add(*(item(title, f"2024-03-01T0{hour}", f"paper{hour}") for hour, title in enumerate(titles)))
    assert [len(each.voices) for each in room.ask(View.events)] == [1, 2]


def test_an_endless_sentence_is_read_to_its_end():
    reading = READER.read(Item(title="News", text="and so on " * 400 + "Bolt Motors collapses"))
    assert list(reading.links) == ["BOLT"]
