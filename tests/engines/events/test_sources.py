import io
import json
import threading
import zipfile
from datetime import timedelta
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hmas.engines.events.catalogue.view import View
from hmas.harness.errors import HmasError, InputError

from support.events import Newsroom

RSS = """<?xml version="1.0" encoding="{encoding}"?>
<rss version="2.0"><channel><title>Gazette</title><link>https://www.gazette.example/</link>
<item><title>Acme &amp; Söhne soars</title><link>https://www.gazette.example/a</link><guid>a</guid>
<description>&lt;p&gt;Profit &lt;b&gt;doubled&lt;/b&gt;.&lt;/p&gt;</description>
<pubDate>Tue, 05 Mar 2024 09:30:00 -0500</pubDate></item>
<item><title>Bolt slumps</title><source url="https://wire.example">Wire</source></item>
</channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Blog</title><entry><id>1</id><title>Acme &lt;3 falls</title>
<published>2024-03-05T10:00:00+01:00</published><updated>2024-03-07T10:00:00Z</updated></entry></feed>"""


@pytest.fixture
def room(tmp_path):
    return Newsroom(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "iso-8859-1", "utf-16"])
def test_rss(room, encoding):
    dated, undated = room.read("feed", RSS.format(encoding=encoding).encode(encoding))
    assert (dated.title, dated.text, dated.publisher) == ("Acme & Söhne soars", "Profit doubled .", "gazette")
    assert (dated.happened[:16], dated.known[:16], dated.seen[:10]) == ("2024-03-05T14:30",) * 2 + ("2025-01-01",)
    assert (dated.backfilled, undated.backfilled, undated.known, undated.publisher) == (True, False, dated.seen, "wire")


def test_an_atom_entry_is_known_in_its_present_words_only_since_its_update(room):
    (entry,) = room.read("blog.xml", ATOM)
    assert (entry.title, entry.happened[:13], entry.known[:13]) == ("Acme <3 falls", "2024-03-05T09", "2024-03-07T10")


@pytest.mark.parametrize(
    ("written", "known"),
    [
        ("2024-03-04 17:30:00", "04T22:30"),
        ("Mon, 04 Mar 2024 05:30 PM EST", "04T22:30"),
        ("Mon, 04 Mar 2024 17:30:00 HST", "05T03:30"),
        ("Mon, 04 Mar 2024 17:30:00 GMT+3", "04T14:30"),
        ("Mon, 04 Mar 2024 17:30:00 XYZT", "06T04:59"),
    ],
)
def test_no_date_of_a_feed_is_known_too_soon(tmp_path, written, known):
    feed = f"<rss><channel><item><title>A</title><pubDate>{written}</pubDate></item></channel></rss>"
    assert Newsroom(tmp_path, {"zone": "America/New_York"}).read("feed.xml", feed)[0].known[8:16] == known


def test_a_table_under_any_name_with_mixed_zones_and_angles(tmp_path):
    room = Newsroom(tmp_path, {"zone": "America/New_York"})
    found = room.read("2024-03-01.txt", "date,title\n2024-03-05 09:30,EPS <Est and sales >Est\n2024-03-05T15:00Z,B\n")
    assert [(each.known[11:16], each.title) for each in found] == [("14:30", "EPS <Est and sales >Est"), ("15:00", "B")]
    assert room.ingest(tmp_path / "2024-03-01.txt", assets=("ACME",), publisher="x").added == 0


def test_a_table_under_a_title_is_no_note(room):
    assert len(room.read("a.txt", "Our news\n\ndate,title\n2024-03-05,Acme soars\n2024-03-06,Bolt sinks\n")) == 2


@pytest.mark.parametrize(
    ("written", "known"),
    [("1709649000000", "05T14:30"), ("2024-03-05 06:30 PT", "05T14:30"), ("2024-03-05 20:00 IST", "06T14:59")],
)
def test_no_time_of_a_table_is_known_too_soon(tmp_path, written, known):
    room = Newsroom(tmp_path, {"zone": "Asia/Tokyo"})
    assert room.read("a.csv", f"date,title\n{written},A\n")[0].known[8:16] == known


def test_odd_texts_are_read(room):
    articles = [{"url": None, "title": title, "seendate": "20240306T010000Z"} for title in (None, "A \ud800")]
    assert len(room.read("a.json", json.dumps({"articles": articles}))) == 1
    assert len(room.read("a.csv", f"title\nB &#{'9' * 5000};\n")) == 2


def test_a_revision_in_the_same_run_is_not_backdated(room, tmp_path):
    for name, title in (("a.xml", "Acme soars"), ("b.xml", "Acme plunges")):
        (tmp_path / name).write_text(ATOM.replace("Acme &lt;3 falls", title))
    room.ingest(tmp_path / "a.xml", tmp_path / "b.xml")
    assert [each.title for each in room.ask(View.items, "2024-06-01")] == ["Acme soars"]


def test_a_feed_that_is_fetched_is_live(room, tmp_path):
    (tmp_path / "feed.xml").write_text(RSS.format(encoding="utf-8"))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        assert (room.ingest(f"{url}/feed.xml?key=hidden").added, room.ingest(f"{url}/feed.xml").added) == (2, 0)
        with pytest.raises(HmasError, match="HTTP 404"):
            room.ingest(f"{url}/gone.xml")
        server.shutdown()
    assert room.rows("SELECT DISTINCT backfilled, origin FROM event_items") == [(0, f"{url}/feed.xml")]


def gdelt_row(width, **cells):
    place, added = (52, "20220224051500") if width == 61 else (50, "20220224")
    row = dict.fromkeys(range(width), "") | {0: "1029", 1: "20220224", 2: "202202", 6: "RUSSIA", 7: "RUS"}
    row |= {16: "UKRAINE", 17: "UKR", 25: "1", 28: "19", 30: "-10.0", 31: "40", place: "Kyiv", width - 2: added}
    row |= {width - 1: "https://news.example.co.uk/a"} | {int(key[1:]): value for key, value in cells.items()}
    return "\t".join(row.values()) + "\n"


@pytest.mark.parametrize(("width", "known"), [(61, "2022-02-24T05:15"), (58, "2022-02-25T23:59")])
def test_gdelt_events(room, width, known):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("x.export.CSV", gdelt_row(width) + gdelt_row(width, c0="7", c6="POLICE", c7="UKR"))
    found = {each.title: each for each in room.read("x.export.CSV.zip", packed.getvalue())}
    war, local = found["Russia fights Ukraine in Kyiv"], found["Police fights Ukraine in Kyiv"]
    assert (war.sentiments, war.known[:16], war.publisher, local.sentiments) == ({"SPX": -1}, known, "example", {})


def test_gdelt_articles(room):
    cells = ["20240305143000-7", "20240305143000", "1", "a.example", "https://a.example/x", *[""] * 21]
    room.read("g.gkg.csv", "\t".join([*cells, "<PAGE_TITLE>Acme&#x27;s profit jumps</PAGE_TITLE>"]))
    listed = {"articles": [{"url": "https://b.example/y", "title": "Bolt sinks", "seendate": "20240306T010000Z"}]}
    found = [(each.title, each.known[:13], each.publisher) for each in room.read("api.json", json.dumps(listed))]
    assert found == [("Acme's profit jumps", "2024-03-05T14", "a"), ("Bolt sinks", "2024-03-06T01", "b")]


@pytest.mark.parametrize(
    "content",
    [
        "Published At,Headline,Ticker,Source\n2024-03-05T14:30:00Z,Shares soar,acme,Wire\n",
        "\ufeffdate;time;title;symbol;publisher\r\n2024-03-05;14:30;Shares soar;$ACME;www.wire.com\r\n",
        "News\nExported by,us\n\nDate,Headline,Ticker,Source\n2024-03-05 14:30,Shares soar,acme,Wire\n",
        "sep=;\ndate;title;ticker;source\n2024-03-05 09:30 EST;Shares soar;acme;Wire\n",
        "date,title,ticker,source\n2024-03-05 23:30 Asia/Tokyo,Shares soar,acme,Wire\n",
        'pubDate,text,tickers,source\n"Tue, 05 Mar 2024 09:30:00 -0500",Shares soar,"[\'ACME\']",wire\n',
        '{"articles": [{"source": {"name": "Wire"}, "title": "Shares soar", '
        '"Publication Date": "9:30 AM ET Tue, 5 March 2024", "ticker": "NYSE:ACME, nan"}]}',
        '{"feed": [{"title": "Shares soar", "time_published": "20240305T143000", "source": "Wire", '
        '"ticker_sentiment": [{"ticker": "ACME"}]}]}',
        '{"datetime": 1709649000, "headline": "Shares soar", "related": "ACME", "source": {"name": "Wire"}}\n',
        '[{"publishedAt": "2024-03-05 15:30+01:00", "title": "Shares soar", "symbols": ["ACME"], '
        '"url": "http://wire.com"}]',
    ],
)
def test_tables_as_people_save_them(room, content):
    (found,) = room.read("news.csv", content)
    assert (found.title, found.known[:16], found.publisher) == ("Shares soar", "2024-03-05T14:30", "wire")
    assert found.sentiments["ACME"] > 0.5


def test_a_day_with_no_time_is_known_at_its_end_and_a_stated_sighting_holds(room):
    first, second = room.read(
        "n.csv", "date,title,first_seen\n2024-03-05,Acme soars,\n2024-03-05,Bolt sinks,2024-03-08 10:00\n"
    )
    assert (first.happened[:16], first.known[:16], second.known[:16]) == (
        "2024-03-05T00:00",
        "2024-03-05T23:59",
        "2024-03-08T10:00",
    )


def test_a_folder_of_notes_and_an_edit_that_is_not_backdated(room, tmp_path):
    (notes := tmp_path / "inbox").mkdir()
    (notes / "2024-03-05-call.md").write_text("# Acme wins an order\n\nIt is large.")
    (notes / "b.txt").write_text("---\ndate: 2024-03-06\ntickers: [ON]\ntitle: Weak guidance\n---\nBody")
    (notes / "chart.png").write_bytes(b"\x89PNG")
    assert "passed over 1 file" in room.ingest(notes).notes[0]
    (notes / "2024-03-05-call.md").write_text("# Acme loses an order")
    room.ingest(notes)
    found = [(each.title, each.known[:10], list(each.sentiments)) for each in room.ask(View.items)]
    assert found == [
        ("Acme loses an order", "2025-01-01", ["ACME"]),
        ("Weak guidance", "2024-03-06", ["ON"]),
        ("Acme wins an order", "2024-03-05", ["ACME"]),
    ]


def index_file(name="USEPUINDXM", months=40):
    values = (100 + np.random.default_rng(0).normal(0, 2, 40) + 80 * (np.arange(40) >= 30)).round(1)
    dates = pd.date_range("2020-01-01", periods=40, freq="MS")
    return pd.DataFrame({"observation_date": dates, name: values})[:months].to_csv(index=False)


def test_an_index_is_known_after_its_release_and_only_its_jump_is_news(room):
    room.read("epu.csv", index_file(months=35))
    room.read("epu.csv", index_file())
    assert room.last.added == 5
    (jump,) = [each for each in room.ask(View.impacts) if abs(each.surprise) == 1]
    assert (jump.asset, jump.channel, jump.surprise, jump.direction) == ("SPX", "uncertainty", -1, -1)
    assert ("for 2022-07-01" in jump.title, jump.known[:10]) == (True, "2022-09-01")


def test_an_unknown_index_needs_its_meaning(room):
    with pytest.raises(InputError, match="--rising good"):
        room.read("x.csv", index_file("shipping"))
    room.read("x.csv", index_file("shipping"), rising="good", lag=timedelta(days=10))
    assert ("2022-07-11", 1) in [(each.known[:10], each.direction) for each in room.ask(View.impacts)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", RSS.format(encoding="utf-8")[:300], "cut off"),
        ("a.csv", "date,title\n2024-03-05,A\n2024-03-06,B\nsoon,C\n", "line 4"),
        ("a.csv", "date,title\nsoon,A\n", "not a date"),
        ("a.csv", "date,words\n2024-03-05,A\n", "--column"),
        ("a.csv", "", "empty"),
        ("a.csv", gdelt_row(61) + "1\t2\n", "line 2"),
        ("a.md", "---\ntitle: [\n---\n", "front matter"),
        ("a.md", f"---\ntitle: {'[' * 50}\n---\n", "nested over 20 deep"),
        ("a.wav", "RIFFnoise", "cannot be read"),
    ],
)
def test_bad_input_names_its_cause_and_stores_nothing(room, name, content, cause):
    (good := room.folder / "good.csv").write_text("title\nAcme soars\n")
    (bad := room.folder / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        room.ingest(good, bad)
    assert room.ask(View.items) == []


@pytest.mark.models
def test_a_spoken_clip_is_transcribed_and_digested_once(tmp_path):
    """The clip is Flite's voice, saying "The central bank raised interest rates, and stocks fell sharply."."""
    room, clip = Newsroom(tmp_path, {"whisper": "openai/whisper-tiny"}), Path(__file__).with_name("spoken.ogg")
    room.ingest(clip)
    (event,) = room.ask(View.events)
    assert ("interest rates" in event.title.lower(), event.channel, event.impacts[0].direction) == (
        True,
        "monetary",
        -1,
    )
    assert "transcribed before" in room.ingest(clip).notes[0]
