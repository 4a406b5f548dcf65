"""A scripted model on loopback, in four wire formats. It keeps every request that it is sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

COMPACTING = ("Then, produce the <state_snapshot> XML", "respond only with the summary text")  # Qwen Code, Copilot
PACKET_OPENING, CHECK_OPENING = "Find what people taught", "Check a coding agent's change"


class Turn(NamedTuple):
    """One answer: a text, or a tool call. `usage` is the input tokens to report, `then` runs before answering.

    With another `status` the text is an error's.
    """

    text: str = ""
    tool: str = ""
    arguments: object = None
    namespace: str = ""
    usage: int = 50
    then: object = None
    status: int = 200


def strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
    elif isinstance(value, str):
        yield value


def _is_strict(schema):
    if not isinstance(schema, dict):
        return True
    closed = schema.get("additionalProperties") is False and set(schema.get("required", ())) == set(
        schema.get("properties", ())
    )
    return (schema.get("type") != "object" or closed) and all(map(_is_strict, schema.values()))


def refusal(path, body):
    """Why the real service would answer 400, as far as that is known."""
    tools, shape = body.get("tools"), (body.get("text") or {}).get("format") or {}
    if "enerateContent" in path and any(tool.get("functionDeclarations") == [] for tool in tools or ()):
        return "tools[0].tool_type: required one_of 'tool_type' must have one initialized field"
    if "/completions" in path and tools == []:
        return "Invalid 'tools': empty array"
    if shape.get("strict") and not (shape["schema"].get("type") == "object" and _is_strict(shape["schema"])):
        return "Invalid schema for response_format"
    if "/messages" in path and any(
        tool.get("input_schema", {"type": "object"}).get("type") != "object" for tool in tools or ()
    ):
        return "tools.0.input_schema.type: Input should be 'object'"
    return None


def _messages(turn, id, model):
    start = (
        {"type": "tool_use", "id": f"toolu_{id}", "name": turn.tool, "input": {}}
        if turn.tool
        else {"type": "text", "text": ""}
    )
    more = (
        {"type": "input_json_delta", "partial_json": json.dumps(turn.arguments)}
        if turn.tool
        else {"type": "text_delta", "text": turn.text}
    )
    usage = {"input_tokens": turn.usage, "output_tokens": 7}
    yield {
        "type": "message_start",
        "message": {
            "id": f"msg_{id}",
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [],
            "usage": usage,
        },
    }
    yield {"type": "content_block_start", "index": 0, "content_block": start}
    yield {"type": "content_block_delta", "index": 0, "delta": more}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if turn.tool else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def _completions(turn, id, model):
    call = {
        "index": 0,
        "id": f"call_{id}",
        "type": "function",
        "function": {"name": turn.tool, "arguments": json.dumps(turn.arguments)},
    }
    usage = {"prompt_tokens": turn.usage, "completion_tokens": 7, "total_tokens": turn.usage + 7}
    delta = {"role": "assistant", **({"tool_calls": [call]} if turn.tool else {"content": turn.text})}
    yield {
        "id": id,
        "model": model,
        "usage": usage,
        "choices": [{"index": 0, "delta": delta, "finish_reason": "tool_calls" if turn.tool else "stop"}],
    }


def _responses(turn, id, model):
    item = {
        "type": "message",
        "id": f"msg_{id}",
        "role": "assistant",
        "content": [{"type": "output_text", "text": turn.text}],
    }
    if turn.tool:
        given = (
            {"type": "custom_tool_call", "input": turn.arguments}
            if isinstance(turn.arguments, str)
            else {"type": "function_call", "arguments": json.dumps(turn.arguments)}
        )
        item = {
            "name": turn.tool,
            "call_id": f"call_{id}",
            **given,
            **({"namespace": turn.namespace} if turn.namespace else {}),
        }
    yield {"type": "response.output_item.done", "item": item}
    yield {
        "type": "response.completed",
        "response": {
            "id": id,
            "usage": {"input_tokens": turn.usage, "output_tokens": 7, "total_tokens": turn.usage + 7},
        },
    }


def _generate(turn, id, model):
    part = {"functionCall": {"name": turn.tool, "args": turn.arguments}} if turn.tool else {"text": turn.text}
    usage = {"promptTokenCount": turn.usage, "candidatesTokenCount": 7, "totalTokenCount": turn.usage + 7}
    yield {
        "candidates": [{"index": 0, "finishReason": "STOP", "content": {"role": "model", "parts": [part]}}],
        "usageMetadata": usage,
    }


class Model:
    """Answers the main agent from `turns`, one after another. A sub-agent is known by `CHILD` without `PARENT`."""

    SUMMARY = "<state_snapshot>Current work: the summary of a long conversation.</state_snapshot>"

    def __init__(self, turns=(), child=(), *, learning=False, think=lambda: None, asked=None):
        """With `learning` the turns answer packets, whose whole requests are kept. `think` runs before a last word.

        `asked` gives the answer to any question of Passdown's own, from its text.
        """
        self._think, self._asked, self.questions = think, asked, []
        self.packets = [] if learning else None
        self.main, self.child, self.other = [], [], []
        self._turns = {False: iter(turns), True: iter(child)}
        self._ids = count()
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                kind, text, *status = model._answer(self.path, body)
                self.send_response(*status or [200])
                self.send_header("content-type", kind)
                self.end_headers()
                self.wfile.write(text.encode())

            def do_GET(self):
                self.send_error(404)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # a harness that is killed hangs up
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path, body):
        if "count" in path.lower():
            return "application/json", json.dumps({"input_tokens": 50, "totalTokens": 50})
        if why := refusal(path, body):
            return "application/json", json.dumps({"error": {"code": 400, "message": why}}), 400
        text = "\n".join(strings({name: value for name, value in body.items() if name != "tools"}))
        working = body.get("tools") or "additional_tools" in text
        working = working and not any(words in text[-3000:] for words in COMPACTING)
        if self._asked and (PACKET_OPENING in text or CHECK_OPENING in text):
            self.questions.append(text)
            turn = self._asked(text)
        elif PACKET_OPENING in text and self.packets is not None:
            self.packets.append(body)
            turn = next(self._turns[False])
        elif not working or "CONTEXT CHECKPOINT COMPACTION" in text[-3000:] or "Respond with TEXT ONLY" in text:
            self.other.append(text)
            turn = Turn(self.SUMMARY)
        else:
            is_child = "CHILD" in text and "PARENT" not in text
            (self.child if is_child else self.main).append(text)
            turn = next(self._turns[is_child], Turn("Done."))
        if not (turn.tool or text in self.questions):
            self._think()
        if turn.then:
            turn.then()
        if turn.status != 200:
            error = {"type": "rate_limit_error", "code": turn.status, "message": turn.text}
            return "application/json", json.dumps({"type": "error", "error": error}), turn.status
        wire = next((w for w in (_messages, _completions, _responses) if f"/{w.__name__[1:]}" in path), _generate)
        events = list(wire(turn, f"{id(self):x}{next(self._ids):04d}", body.get("model")))
        if ":generateContent" in path:
            return "application/json", json.dumps(events[0])
        return "text/event-stream", "".join(
            f"event: {e['type']}\n" * ("type" in e) + f"data: {json.dumps(e)}\n\n"
            if "type" in e
            else f"data: {json.dumps(e)}\n\n"
            for e in events
        )
