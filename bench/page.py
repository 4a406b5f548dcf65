"""The page's slowest list against its plainest, over HTTP, at 20,000 notes."""

import signal
import time
from urllib.request import HTTPCookieProcessor, build_opener

from bench.kit import Row, at_most, medians, timed


def run(workshop):
    repo, browser = workshop.store(20_000), build_opener(HTTPCookieProcessor())
    with repo.start("ui", "--no-open") as server:
        browser.open(address := server.stdout.readline().strip())

        def get(path):
            return browser.open(address.partition("/?")[0] + path).read().decode()

        notes, first = timed(get, "/notes"), timed(get, "/review")
        yield at_most("To review against Notes, at first sight", first / notes, 3, detail=f"{first * 1000:.0f} ms")
        began = time.monotonic()
        while "still being compared" in get("/review"):
            time.sleep(0.5)
        yield Row("until that list is whole", f"{time.monotonic() - began:.1f} s")

        def write(n):
            repo.run("note", "decision", f"Resolve harness identity lazily, variant {n}")

        times = medians({"write": write, "notes": lambda _: get("/notes"), "review": lambda _: get("/review")}, 15)
        server.send_signal(signal.SIGINT)
    ratio = times["review"] / times["notes"]
    yield at_most("the same later, after each new decision", ratio, 3, detail=f"{times['review'] * 1000:.0f} ms")
