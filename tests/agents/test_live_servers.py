"""The openai kind against a server that is not ours, with a real model."""

import contextlib
import os
import socket
import subprocess
import time
from dataclasses import replace

import pytest

from hmas.harness.agents.model import Request

from support.kinds import agent_of, free_port

MODEL, REVISION = "HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac"


def downloaded():
    from huggingface_hub import hf_hub_download

    names = ("model.safetensors", "generation_config.json", "tokenizer.json", "tokenizer_config.json", "config.json")
    paths = [hf_hub_download(MODEL, name, revision=REVISION) for name in names]
    return paths[-1].removesuffix("/config.json")


def is_listening(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@pytest.fixture
def served():
    folder, port = downloaded(), free_port()
    command = ["transformers", "serve", folder, "--host=127.0.0.1", f"--port={port}", "--device=cpu", "--dtype=float32"]
    with subprocess.Popen(command, env=os.environ | {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}) as server:
        try:
            deadline = time.monotonic() + 300
            while not is_listening(port):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
            yield agent_of("openai", model=folder, base_url=f"http://127.0.0.1:{port}/v1")
        finally:
            server.kill()


@pytest.mark.models
def test_transformers_serve_answers_streams_and_keeps_the_cap(served):
    request = Request.of("What is the capital of France?", max_tokens=12, logprobs=3)
    plain = served.reply(request)
    assert ("Paris" in plain.text, plain.finish) == (True, "stop")

    *pieces, streamed = served.stream(request)
    assert "".join(piece.text for piece in pieces) == streamed.text == plain.text
    assert streamed.usage == plain.usage

    capped = served.reply(replace(request, max_tokens=3))
    assert (capped.usage.output_tokens, capped.finish) == (3, "length")
