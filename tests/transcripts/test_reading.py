import contextlib
import copy
import gzip
import json
import tracemalloc

import pytest
import zstandard

from hmas.harness.errors import InputError
from hmas.harness.transcripts.cursor import ELISION, WINDOW
from hmas.harness.transcripts.reading import read_transcript
from hmas.harness.transcripts.source import LARGEST_TRANSCRIPT

MESSAGE = "Done ✓\r\n\u2028é"
SAID = {"type": "assistant", "message": {"content": MESSAGE}}
LINES = (json.dumps(SAID, ensure_ascii=False) + "\n") * 2


def claude(output):
    call = {"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": "pytest"}}
    result = {"type": "tool_result", "tool_use_id": "a", "content": output, "is_error": False}
    return [
        {"type": "assistant", "cwd": "/app", "timestamp": "2026-01-01", "message": {"id": "m", "content": [call]}},
        {"type": "user", "message": {"content": [result]}, "toolUseResult": {"interrupted": False}},
        SAID,
    ]


def codex(output):
    payloads = [
        {"type": "function_call", "call_id": "a", "name": "shell", "arguments": {"command": ["pytest"]}},
        {"type": "function_call_output", "call_id": "a", "output": output},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": MESSAGE}]},
    ]
    change = {"type": "FileChange", "id": "b", "status": "completed", "changes": {"a.py": {"type": "add"}}}
    last = {"type": "event_msg", "payload": {"type": "item_completed", "item": change}}
    return [*({"type": "response_item", "payload": payload} for payload in payloads), last]


def atif(output):
    call = {"tool_call_id": "a", "function_name": "Bash", "arguments": {"command": "pytest"}}
    results = [{"source_call_id": "a", "content": output, "extra": {}}]
    step = {"source": "agent", "tool_calls": [call], "observation": {"results": results}, "message": MESSAGE}
    return {"schema_version": "ATIF-v1.6", "agent": {"name": "bot"}, "steps": [step]}


@pytest.mark.parametrize(
    "data",
    [
        *(LINES.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        LINES.replace("\n", "\r\n\r\n").encode(),
        LINES.replace("\n", "\r").encode(),
        LINES.rstrip().encode(),
        LINES.encode("utf-8-sig") * 2,
        gzip.compress(LINES.encode(), mtime=0),
        zstandard.compress(b'{"type": "x"}\n') + zstandard.compress(LINES.encode()),
        json.dumps(SAID, indent=2).encode() * 2,
        json.dumps([SAID, SAID]).encode(),
    ],
    ids=lambda data: str(len(data)),
)
def test_any_packing_gives_the_message_verbatim(read, data):
    transcript = read(data, name="no-suffix")
    assert (transcript.last_message, transcript.gaps) == (MESSAGE, ())


@pytest.mark.parametrize(
    ("data", "gap"),
    [
        (LINES.encode()[:-9], "the last line is cut off"),
        (f"Warning: something\n{LINES}".encode(), "1 line could not be read as JSON, from line 1 on"),
        (("[" * 5000 + f"\n{LINES}").encode(), "1 line could not be read"),
        (gzip.compress(LINES.encode(), mtime=0)[:-6], "compressed data is cut off"),
    ],
    ids=["cut", "noise", "deep", "gzip"],
)
def test_damage_is_a_gap(read, data, gap):
    transcript = read(data)
    assert transcript.last_message == MESSAGE
    assert gap in transcript.gaps[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \n", "is empty"),
        (b"\x89PNG\0\0\x01", "is binary"),
        (b"\x1f\x8bnot gzip at all", "cannot unpack"),
        (b"\x28\xb5\x2f\xfd" + b"\xff" * 30, "cannot unpack"),
        (b"All tests pass.", "not a JSON transcript"),
        ({"name": "app"}, "not a known transcript format"),
        ({"steps": [{"role": "user", "text": "Hi"}]}, "atif-viewer"),
        ({"responses_create_params": {}}, "NeMo Gym"),
        ({"environment": "x", "trajectory": []}, "SWE-agent"),
        (b'[{"role": "system", "content": "Hi"}]', "mini-swe-agent"),
        ([{"type": "user", "message": {"content": "Hi"}}], "no message from the agent"),
        (LINES.encode()[:50], "no message from the agent .the last line is cut off"),
    ],
)
def test_refusals_name_the_file_and_the_cause(read, content, cause):
    with pytest.raises(InputError, match=rf"session\.jsonl: .*{cause}"):
        read(content)


@pytest.mark.parametrize("name", ["missing", "."])
def test_an_unreadable_path(tmp_path, name):
    with pytest.raises(InputError, match="cannot read the transcript"):
        read_transcript(tmp_path / name)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "session.jsonl").open("wb") as file:
        file.truncate(LARGEST_TRANSCRIPT + 1)
    with pytest.raises(InputError, match="over the limit of 4 GB"):
        read_transcript(tmp_path / "session.jsonl")


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress], ids=["gzip", "zstd"])
def test_a_compression_bomb_is_refused(read, pack):
    with pytest.raises(InputError, match="unpacks to over 200 times its size"):
        read(pack(LINES.encode()) + pack(b" " * 2**20) * 100)


def test_half_a_surrogate_pair_is_replaced(read):
    assert read([{"type": "assistant", "message": {"content": "a\ud83d"}}]).last_message == "a\ufffd"


def test_a_message_too_long_to_keep_verbatim_is_refused(read):
    with pytest.raises(InputError, match="over the limit"):
        read([{"type": "assistant", "message": {"content": "x" * 3 * WINDOW}}])


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("build", [claude, codex, atif])
def test_any_field_may_have_any_type(read, build):
    content = copy.deepcopy(build("ok"))
    for parent, key in list(places(content)):
        original = parent[key]
        for parent[key] in (None, True, 1.5, "x", [[], {}], {"type": []}):
            with contextlib.suppress(InputError):
                assert ELISION not in read(content).last_message
        parent[key] = original


@pytest.mark.parametrize("build", [claude, codex, atif])
def test_a_huge_result_is_not_held(read, tmp_path, build):
    size = 20 * WINDOW
    read(build("x" * size + "\n5 passed in 1s"))
    tracemalloc.start()
    try:
        transcript = read_transcript(tmp_path / "session.jsonl")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    [command] = transcript.commands
    assert command.output.endswith("\n5 passed in 1s")
    assert (command.lost_start, transcript.last_message, transcript.gaps) == (True, MESSAGE, ())
    assert peak < size
