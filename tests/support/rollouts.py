"""Small transcripts in the formats of Codex and Gemini CLI."""

import json
import sys
import time

from passdown.base.clock import stamp

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_START = time.time() - 86400


def compress(data):
    return zstd.compress(data)


def uid(n):
    return f"{n:08}-0000-7000-8000-000000000000"


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def item(**payload):
    return {"type": "response_item", "payload": payload}


def event(**payload):
    return {"type": "event_msg", "payload": payload}


def user(*texts):
    return item(type="message", role="user", content=[{"type": "input_text", "text": text} for text in texts])


def call(id, name, output, **arguments):
    return [
        item(type="function_call", name=name, call_id=id, arguments=json.dumps(arguments)),
        item(type="function_call_output", call_id=id, output=output),
    ]


def shell(id, command):
    return call(id, "exec_command", "Process exited with code 0\nOutput:\n", cmd=command)


def tokens(n):
    return event(type="token_count", info={"total_token_usage": {"n": n}, "last_token_usage": {"output_tokens": 5}})


def meta(repo, n, **more):
    return {"type": "session_meta", "payload": {"id": uid(n), "cwd": str(repo.path), **more}}


def rollout(home, repo, n, *lines, folder="2026/06/01", **more):
    """As in a fork, every line has the time at which this file was written."""
    timed = ({"timestamp": stamp(_START + 60 * n), **line} for line in (meta(repo, n, **more), *lines))
    return write(home / f".codex/sessions/{folder}/rollout-{uid(n)}.jsonl", timed)


def gemini_turn(n, text):
    at, listing = stamp(_START + 60 * n), {"id": f"call-{n}", "name": "run_shell_command", "args": {"command": "ls"}}
    return [
        {"id": f"user-{uid(n)}", "timestamp": at, "type": "user", "content": [{"text": text}]},
        {"id": f"model-{uid(n)}", "timestamp": at, "type": "gemini", "tokens": {"output": 5}, "toolCalls": [listing]},
    ]


def gemini_chat(home, repo, n, *messages):
    header = {"sessionId": uid(n), "startTime": stamp(_START + 60 * n)}
    path = write(home / f".gemini/tmp/p/chats/session-{n}.jsonl", [header, *messages])
    (path.parent.parent / ".project_root").write_text(str(repo.path))
    return path
