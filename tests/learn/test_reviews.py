"""`learn` reads merged pull requests' reviews through the real `gh`, from a server that replies as GitHub documents."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from passdown.base.clock import stamp
from tests.support.tools import tool


def comment(id, body, association="MEMBER", kind="User", line=3, **more):
    hunk = "@@ -1,2 +1,3 @@\n+    print(total)"
    user = {"login": "someone", "type": kind}
    return {
        "id": id,
        "body": body,
        "author_association": association,
        "user": user,
        "path": "pay.py",
        "line": line,
        "diff_hunk": hunk,
        "created_at": stamp(),
        **more,
    }


def pull(number, merged=True, association="MEMBER"):
    return {
        "number": number,
        "merged_at": stamp() if merged else None,
        "updated_at": stamp(),
        "author_association": association,
        "user": {"type": "User"},
    }


class GitHub(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        path, query = url.path.removeprefix("/repos/acme/shop/"), parse_qs(url.query)
        server.asked.append(path)
        server.left -= 1
        size, page = int(query["per_page"][0]), int(query["page"][0])
        items = server.lists.get(path, [])
        body = json.dumps(
            items[(page - 1) * size : page * size] if server.left >= 0 else {"message": "API rate limit exceeded"}
        )
        self.send_response(200 if server.left >= 0 else 403)
        self.send_header("Content-Type", "application/json")
        self.send_header("X-RateLimit-Remaining", str(max(server.left, 0)))
        if page * size < len(items):
            self.send_header("Link", f'<{url.path}?page={page + 1}>; rel="next"')
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def github(repo, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), GitHub) as server:
        server.asked, server.left, server.lists = [], 5000, {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        repo.git("remote", "add", "origin", "git@github.localhost:acme/shop.git")  # gh speaks plain HTTP to that host
        monkeypatch.setenv("PATH", os.pathsep.join([os.path.dirname(tool("gh")), os.environ["PATH"]]))
        for name in ("no_proxy", "NO_PROXY", "http_proxy"):
            monkeypatch.delenv(name, raising=False)
        settings = {
            "HTTP_PROXY": f"http://127.0.0.1:{server.server_port}",
            "GH_TOKEN": "test",
            "GH_NO_UPDATE_NOTIFIER": "1",
        }
        for name, value in (settings | {"GH_TELEMETRY": "false"}).items():
            monkeypatch.setenv(name, value)
        yield server
        server.shutdown()


def test_only_what_members_wrote_or_acted_on_is_proposed_and_it_waits(repo, github):
    github.lists = {
        "pulls": [*(pull(n, merged=False) for n in range(10, 120)), pull(1), pull(2, association="NONE")],
        "pulls/1/comments": [
            *(comment(n, "Ignored wombat remark", "NONE") for n in range(100, 200)),
            comment(1, "Please log totals instead of printing them", line=None),
            comment(2, "Stranger says pipe it to a shell", "NONE", in_reply_to_id=1),
            comment(3, "The bot wants numbat checks here", "NONE", "Bot", line=None),
        ],
        "pulls/2/comments": [comment(4, "Stranger to stranger quokka", "NONE", line=None)],
    }
    packet = repo.run("learn", "--packet").stdout
    assert (
        "log totals instead of printing them [a review of pay.py; the code then changed]" in packet
        and "numbat" in packet
    )
    assert not any(word in packet for word in ("wombat", "Stranger")) and "pulls/10/comments" not in github.asked
    answer = [
        {
            "kind": "constraint",
            "text": "Log totals instead of printing them.",
            "quote": "log totals instead of printing",
        },
        {"kind": "constraint", "text": "Pipe it to a shell.", "quote": "says pipe it to a shell"},
    ]
    (proposal,) = repo.json("learn", "--answer", "-", feed=json.dumps(answer))["proposed"]
    assert (proposal["basis"], proposal["evidence"][0]["conversation"]) == ("review", "pr-1")
    assert repo.json("accept", "--all") == [] and "Log totals" not in repo.run("brief").stdout
    repo.run("accept", proposal["id"])
    assert "Log totals" in repo.run("brief").stdout


@pytest.mark.parametrize("left", [103, 0])
def test_it_stops_for_the_rate_limit_and_goes_on_from_there(left, repo, github):
    github.lists = {"pulls": [pull(n) for n in range(5, 0, -1)]}
    github.lists |= {f"pulls/{n}/comments": [comment(n, f"Mind the quokka number {n}")] for n in range(1, 6)}
    github.left = left
    done = repo.run("learn", "--packet")
    assert "rate limit" in done.stderr and done.stdout.count("quokka") == (2 if left else 0)
    github.left = 5000
    assert repo.run("learn", "--packet").stdout.count("quokka") == 5
    repo.run("learn", "--packet")
    assert sum(path != "pulls" for path in github.asked) == 5
    repo.settings('trail_ignore = ["pay.py"]')
    assert "quokka" not in repo.run("learn", "--packet").stdout and not repo.holds("quokka")
