"""A scripted Messages API on loopback that records every request."""

import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def say(words):
    return {"type": "text", "text": words}


def call(name, /, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def answer(**fields):
    return call("StructuredOutput", **fields)


def failure(status):
    return {"type": "error", "status": status}


def _stream(message):
    block = message["content"][0]
    if block["type"] == "text":
        start, delta = say(""), {"type": "text_delta", "text": block["text"]}
    else:
        start, delta = {**block, "input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    events = {
        "message_start": {"message": {**message, "content": [], "stop_reason": None}},
        "content_block_start": {"index": 0, "content_block": start},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]},
        "message_stop": {},
    }
    return "".join(f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n" for name, data in events.items())


class Replier(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, content, kind="application/json"):
        try:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(content.encode())))
            self.end_headers()
            self.wfile.write(content.encode())
        except ConnectionError:
            pass

    def request_body(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))


class _Handler(Replier):
    def do_POST(self):
        request = self.request_body()
        request["_sent"] = {"path": self.path, "login": self.headers["x-api-key"] or self.headers["Authorization"]}
        request.setdefault("model", self.path)  # A cloud names it in the path.
        if "count_tokens" in self.path:
            return self.reply(200, '{"input_tokens": 100}')
        block = dict(self.server.reply_to(request))
        time.sleep(block.pop("delay", 0))
        if block["type"] == "error":
            return self.reply(
                block["status"], json.dumps({"type": "error", "error": {"type": "api_error", "message": "scripted"}})
            )
        if block["type"] == "tool_use":
            block["id"] = f"toolu_{uuid.uuid4().hex[:24]}"
        message = {
            **{"id": f"msg_{uuid.uuid4().hex[:24]}", "type": "message", "role": "assistant", "model": request["model"]},
            **{"content": [block], "stop_reason": "tool_use" if "id" in block else "end_turn", "stop_sequence": None},
            "usage": {"input_tokens": 100, "output_tokens": 10},
        }
        if request.get("stream"):
            return self.reply(200, _stream(message), "text/event-stream")
        return self.reply(200, json.dumps(message))


class MockAPI(ThreadingHTTPServer):
    """A conversation follows `script`. A call that wants structured output gets `background`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.background_requests = [], [], []
        self.background, self.background_script = say("ok"), []
        self.hold = []  # While it is not empty, a background call gets no answer.
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reply_to(self, request):
        tools = [tool.get("name") for tool in request.get("tools", [])]
        if "StructuredOutput" in tools:
            self.background_requests.append(request)
            while self.hold:
                time.sleep(0.1)
            return self.background_script.pop(0) if self.background_script else self.background
        self.requests.append(request)
        return self.script.pop(0) if self.script and tools else say("ok")

    def saw(self, words):
        return words in json.dumps(self.requests, ensure_ascii=False)
