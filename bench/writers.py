"""Many processes writing at once, on both back ends, beside bare commits and the reference memory server."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import apsw

from bench import clients
from bench.kit import Row, needs
from testbed.places import postgres_programs
from testbed.postgres import Server
from testbed.project import Repo

WRITES = 1920
# Each prints when it is ready, waits for the word, and prints how many of its writes were acknowledged.
_LOOP = """
import os, sys
{}
write('warm %d' % os.getpid()); print(flush=True); input()
for n in range(int(sys.argv[1])): write('Writer %d keeps note %d about the parser' % (os.getpid(), n))
print(sys.argv[1], flush=True); input()
"""
_OURS = (
    "from passdown import Passdown; memory = Passdown.open('.'); write = lambda text: memory.notes.add('fact', text)"
)
_BARE = {
    "SQLite": "import apsw; db = apsw.Connection('bare.db'); db.set_busy_timeout(60000); "
    "db.execute('PRAGMA synchronous=FULL'); "
    "write = lambda text: db.execute('INSERT INTO bare VALUES(?)', (text,))",
    "PostgreSQL": "import psycopg; db = psycopg.connect(os.environ['PASSDOWN_URL'], autocommit=True); "
    "write = lambda text: db.execute('INSERT INTO bare VALUES(%s)', (text,))",
}


def race(repo, setup, writers, env):
    command = [sys.executable, "-c", _LOOP.format(setup), str(WRITES // writers)]
    running = [
        subprocess.Popen(
            command, cwd=repo.path, env=os.environ | env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        for _ in range(writers)
    ]
    for process in running:
        process.stdout.readline()
    start = time.perf_counter()
    for process in running:
        print(file=process.stdin, flush=True)
    acknowledged = sum(int(process.stdout.readline()) for process in running)
    rate = acknowledged / (time.perf_counter() - start)
    for process in running:
        process.communicate("\n")
    return acknowledged, rate


def run(workshop):
    needs(postgres_programs())
    server = Server()
    try:
        with server.admin() as connection:
            connection.execute("CREATE TABLE passdown.bare(text text); GRANT INSERT ON passdown.bare TO passdown")
        for engine in _BARE:
            for writers in (1, 8, 32):
                repo = Repo(workshop.folder / f"writers-{engine}-{writers}")
                env = {"PASSDOWN_URL": server.url, "PASSDOWN_PROJECT": str(writers)} if engine == "PostgreSQL" else {}
                apsw.Connection(str(repo.path / "bare.db")).execute(
                    "PRAGMA journal_mode=WAL; CREATE TABLE bare(text)"
                ).fetchall()
                (_, bare), (acknowledged, rate) = (race(repo, setup, writers, env) for setup in (_BARE[engine], _OURS))
                kept = len(repo.json("notes", env=env)) - writers
                detail = f"{rate:,.0f} against {bare:,.0f} a second; {acknowledged:,} acknowledged, {kept:,} kept"
                yield Row(f"{engine}, {writers} writing", detail, "all kept", kept == acknowledged)
    finally:
        server.close()
    for writers in (1, 8, 32):
        yield _reference(workshop.folder / f"reference-{writers}.jsonl", writers)


def _reference(path, writers):
    def write(client):
        return sum(
            client.call("create_entities", entities=[clients.entity(f"{id(client)} {n}", "About the parser")])
            for n in range(WRITES // writers)
        )

    servers = [clients.reference(path) for _ in range(writers)]
    start = time.perf_counter()
    with ThreadPoolExecutor(writers) as pool:
        acknowledged = sum(pool.map(write, servers))
    rate = acknowledged / (time.perf_counter() - start)
    for server in servers:
        server.close()
    return Row(
        f"reference memory server, {writers} writing",
        f"{rate:,.0f} a second; {acknowledged:,} acknowledged, {len(path.read_text().splitlines()):,} kept",
    )
