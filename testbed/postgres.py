"""A real PostgreSQL server on loopback, started for the tests."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from testbed.places import postgres_programs

PASSWORD = "pw-3a9f1c77"


class Server:
    def __init__(self):
        self._programs, self._folder = postgres_programs(), Path(tempfile.mkdtemp(dir="/tmp"))
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        command = [
            self._programs / "initdb",
            "-D",
            "data",
            "-U",
            "admin",
            "-E",
            "UTF8",
            "--no-sync",
            "--auth-local=trust",
            "--auth-host=scram-sha-256",
        ]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, capture_output=True, env={})
        self.start()
        with self.admin() as connection:  # the least that Passdown needs, as docs/teams.md has it
            connection.execute(f"CREATE ROLE passdown LOGIN PASSWORD '{PASSWORD}'")
            connection.execute("CREATE SCHEMA passdown AUTHORIZATION passdown")
        self.url = f"postgresql://passdown:{PASSWORD}@127.0.0.1:{self.port}/postgres"

    def admin(self):
        return psycopg.connect(host=str(self._folder), port=self.port, user="admin", dbname="postgres", autocommit=True)

    def start(self):
        command = [
            self._programs / "postgres",
            "-D",
            "data",
            "-p",
            str(self.port),
            "-k",
            self._folder,
            "-h",
            "127.0.0.1",
        ]
        self._process = None
        for _ in range(600):
            if self._process is None or self._process.poll() is not None:  # a killed server's children may linger
                self._process = subprocess.Popen(
                    command, cwd=self._folder, user=self._user, stderr=subprocess.DEVNULL, env={}
                )
            with suppress(psycopg.OperationalError), self.admin():
                return
            time.sleep(0.1)
        raise RuntimeError("PostgreSQL did not start")

    def stop(self, how=signal.SIGINT):
        """SIGINT is a fast shutdown; SIGQUIT is a crash, after which it must recover."""
        self._process.send_signal(how)
        self._process.wait()

    @contextmanager
    def hanging(self):
        """Its processes stop, while the kernel goes on taking connections."""
        with self.admin() as connection:
            pids = [pid for (pid,) in connection.execute("SELECT pid FROM pg_stat_activity")]

        def send(how):
            for pid in (self._process.pid, *pids):
                with suppress(ProcessLookupError):
                    os.kill(pid, how)

        send(signal.SIGSTOP)
        try:
            yield
        finally:
            send(signal.SIGCONT)

    def restore(self, project, position):
        """As from a backup that was taken when the project had so many events."""
        with self.admin() as connection:
            connection.execute(
                "DELETE FROM passdown.passdown_events WHERE project = %s AND seq > %s", [project, position]
            )
            connection.execute("UPDATE passdown.passdown_projects SET head = %s WHERE name = %s", [position, project])

    def close(self):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self._folder)
