import json

import pytest

from hmas.harness.transcripts.reading import read_transcript


@pytest.fixture
def read(tmp_path):
    """Read a transcript given as records (JSON Lines), a document, or raw bytes."""

    def read(content, *, name="session.jsonl"):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content).encode()
        elif isinstance(content, dict):
            content = json.dumps(content, indent=1).encode()
        (tmp_path / name).write_bytes(content)
        return read_transcript(tmp_path / name)

    return read
