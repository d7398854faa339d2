import csv
import gzip
import json
import os
import threading
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmas.harness.errors import InputError
from hmas.harness.tables import delimited, json_stream, read_rows

PLAIN = 'id,input\n1,café\n2,"a, b; c\nd"\n'
ROWS = [{"id": "1", "input": "café"}, {"id": "2", "input": "a, b; c\nd"}]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content, name="t.csv", required=("id", "input"), **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_rows((tmp_path / name).relative_to(tmp_path), what="table", required=required, **options))

    return read


SAVED = {
    "plain": PLAIN,
    "no last line end": PLAIN.rstrip(),
    **{encoding: PLAIN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "gzip": gzip.compress(PLAIN.encode("utf-16")),
    "semicolons": 'id;input\n1;café\n2;"a, b; c\nd"\n',
    "tabs": 'id\tinput\n1\tcafé\n2\t"a, b; c\nd"\n',
    "declared": 'sep=^\nid^input\n1^café\n2^"a, b; c\nd"\n',
    "spaced": 'id, input\n1, café\n2, "a, b; c\nd"\n',
    "headings": PLAIN.replace("id,input", '" ID ",Input '),
    "blanks": '\n,,\nid,input,,\n1,café,,\n\n  \n2,"a, b; c\nd"\n,,,\n',
    "title": 'Sums; of May, "draft\n# by hand\n\n' + PLAIN,
    "joined": 'id,input\n1,café\n\ufeffid,input\n2,"a, b; c\nd"\n',
    "lines": LINES,
    "lines from windows": ("\n" + LINES.replace('"id"', '" ID"')).replace("\n", "\r\n").encode("utf-16"),
    "array": json.dumps(ROWS, indent=2),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
}


@pytest.mark.parametrize("form", SAVED)
def test_however_it_was_saved_a_table_has_the_same_rows(read, form):
    assert [row.values for row in read(SAVED[form])] == ROWS


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "titles", ["", "Sums\n", "Sums_\n_\n", "# By hand, in May\n# Source: us\n", "Exported_2024-05-01\n\n"]
)
def test_titles_are_passed_over_with_no_column_to_look_for(read, titles, delimiter):
    content = f"{titles}id_input\n1_a\n2_b\n".replace("_", delimiter)
    assert [row.values for row in read(content, required=())] == [{"id": "1", "input": "a"}, {"id": "2", "input": "b"}]


def test_no_row_is_taken_for_a_header_under_titles(read):
    assert len(read("title\nUp | Reuters\nDown | AP\n", required=())) == 2
    for ragged in ("a,b\nx,y,z\nu,v,w\n", "title\nUp, they say\nDown, they say\n", "score\n1,5\n2,5\n"):
        with pytest.raises(InputError, match="line 2: the row has"):
            read(ragged, required=())


def test_one_endless_line_is_refused(read, monkeypatch):
    monkeypatch.setattr(delimited, "LARGEST_CELL", 5000)
    with pytest.raises(InputError, match="line 2: the line is over the limit"):
        read("id,input\n" + "," * 10_000)


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ('Title\n\nid,input\n1,"a\nb"\n\n2,c\n', [4, 7]),
        ("\n" + LINES.replace("\n", "\r\r"), [2, 4]),
        (SAVED["array"], [2, 6]),
    ],
)
def test_a_row_is_placed_on_the_line_where_it_starts(read, content, lines):
    assert [row.place for row in read(content)] == [f"t.csv, line {line}" for line in lines]


def test_cells_are_kept_as_they_are(read):
    huge = "x" * 2_000_000
    rows = read(f',id,input\n0, 1 ,say "hi"\n,2,{huge}\n')
    assert [row.values for row in rows] == [
        {"column 1": "0", "id": " 1 ", "input": 'say "hi"'},
        {"id": "2", "input": huge},
    ]


def test_the_first_accent_may_come_late(read):
    assert read(("id,input\n" + f"1,{'a' * 999}\n" * 200 + "2,€é\n").encode("cp1252"))[-1].values["input"] == "€é"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "t.csv: the table is empty"),
        (",,\n", "t.csv: there is no header"),
        ("id;prompt\n1;a\n", "line 1: the header has no column 'input'; it has 'id', 'prompt'"),
        ("id,input,ID\n1,a,2\n", "line 1: more than one column is headed 'id'"),
        ("id,input\n1,a,b\n", "line 2: the row has 3 cells, and the header names 2"),
        ("id,input,\n1,a,b\n", "line 2: the row has 3 cells"),
        ("id,input\n1,a\n2\n", "line 3: the row has 1 cell,"),
        ('id,input\n1,"a\n2,b\n', "line 2: a quote is opened and never closed"),
        ('id,input\n1,"a\n2,"b"\n', "line 2: a quoted cell goes on after its closing quote, on line 3"),
        (LINES + "[1]\n", "line 3: found [1], which is not an object"),
        (LINES + '{"id": 3}\n', "line 3: the row has no key 'input'; it has 'id'"),
        (LINES + '{"id": 3, "id": 4}\n', "line 3: the key 'id' is given twice"),
        (LINES + '{"id": 3, "ID": 4}\n', "line 3: the key 'id' is given twice"),
        (LINES + '{"id": 3, "inp', "line 3: not valid JSON: unterminated string"),
        ('{"id": 3,\n' + LINES, "line 1: not valid JSON"),
        (json.dumps(ROWS)[:-1], "at the end of the file"),
        ('{"id": ' + "[" * 5000, "nested too deeply"),
        (b"PK\x03\x04\x14\0\0\0", "a workbook (such as .xlsx)"),
        (b"PAR1\x15\0", "a Parquet file"),
        (bytes(range(256)), "the table is binary"),
        (gzip.compress(PLAIN.encode())[:-6], "cut off or damaged"),
        (PLAIN.encode("utf-16")[:-1], "cut off or damaged"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_what_would_lose_data_is_refused(read, content, message):
    with pytest.raises(InputError) as refusal:
        read(content)
    assert message in str(refusal.value)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_limit_holds_for_unpacked_bytes(read, pack):
    with pytest.raises(InputError, match="over the limit"):
        read(pack(b"id,input\n" + b"1,a\n" * 1000), limit=2000)


@pytest.mark.parametrize("name", ["absent.csv", "."])
def test_a_file_that_cannot_be_read_is_named(tmp_path, name):
    with pytest.raises(InputError, match="cannot read the table"):
        list(read_rows(tmp_path / name, what="table"))


def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[PLAIN.encode()], daemon=True).start()
    assert [row.values for row in read_rows(pipe, what="table")] == ROWS


@pytest.mark.parametrize(
    ("start", "row", "end"), [("id,input\n", "1,%s\n", ""), ("", '{"id": "%s"}\n', ""), ("[", '{"id": "%s"},', "{}]")]
)
def test_memory_does_not_grow_with_the_file(tmp_path, start, row, end):
    (path := tmp_path / "t").write_text(start + row % ("x" * 10_000) * 1000 + end)
    tracemalloc.start()
    count = sum(1 for _ in read_rows(path, what="table"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count >= 1000
    assert peak < path.stat().st_size / 4


@pytest.mark.parametrize("block", range(1, 40, 3))
def test_json_may_be_split_anywhere(read, monkeypatch, block):
    monkeypatch.setattr(json_stream, "_BLOCK", block)
    rows = [{"id": -1.5e-7 * index, "input": ["😀" * (index % 5), True, None, 'a"\\']} for index in range(200)]
    assert [row.values for row in read(json.dumps(rows))] == rows


@settings(max_examples=60, deadline=None)
@given(st.lists(st.text('a ,;\t|"\né', max_size=8)), st.sampled_from(",;\t|"))
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, cells, delimiter):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("id", "input"), *enumerate(cells)])
    assert [row.values["input"] for row in read_rows(path, what="table")] == cells
