"""Scripted stand-ins for models: a server of OpenAI's protocol on loopback, and the configuration that names it."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import tomlkit


def completion(text, *, usage=(10, 5), likeliest=None, finish="stop"):
    """`likeliest` maps the rivals for the reply's one token to their log-probabilities."""
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish}
    if likeliest:
        rivals = [{"token": token, "logprob": logprob} for token, logprob in likeliest.items()]
        choice["logprobs"] = {"content": [{"token": text, "logprob": likeliest[text], "top_logprobs": rivals}]}
    body = {"id": "c", "object": "chat.completion", "created": 1, "model": "scripted-1", "choices": [choice]}
    return body | ({"usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1]}} if usage else {})


class ChatServer(ThreadingHTTPServer):
    """`answer` is what to reply, or a function from the request's body to that.

    A reply is a text, a `completion`, or (status, headers, body).
    """

    request_queue_size = 128

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer if callable(answer) else lambda _: answer
        self.requests, self.headers = [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def agent(self, **settings):
        return {"kind": "openai", "model": "scripted", "base_url": self.url} | settings

    @property
    def prompts(self):
        return ["\n".join(message["content"] for message in request["messages"]) for request in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        reply = self.server.answer(request)
        reply = completion(reply) if isinstance(reply, str) else reply
        status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
        streams = status == 200 and request.get("stream")
        self.send_response(status)
        for name, value in ({"Content-Type": "text/event-stream" if streams else "application/json"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        try:
            for part in _events(body, request) if streams else [json.dumps(body)]:
                self.wfile.write(part.encode())
        except ConnectionError:
            pass

    def log_message(self, *_):
        pass


def _events(body, request):
    (choice,) = body["choices"]
    text, head = choice["message"]["content"], {"id": "c", "object": "chat.completion.chunk", "model": body["model"]}
    chunks = [{"choices": [{"index": 0, "delta": {"content": text[at : at + 4]}}]} for at in range(0, len(text), 4)]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]})
    if "usage" in body and request.get("stream_options", {}).get("include_usage"):
        chunks.append({"choices": [], "usage": body["usage"]})
    yield from (f"data: {json.dumps(head | chunk)}\n\n" for chunk in chunks)
    yield "data: [DONE]\n\n"


def configure(project, **sections):
    """Write and commit `hmas.toml`."""
    project.write({"hmas.toml": tomlkit.dumps(sections)}).commit("configure")
    return project
