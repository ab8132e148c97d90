"""A throwaway PostgreSQL server on the loopback interface, from Debian's packages."""

from __future__ import annotations

import glob
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg

_START_SECONDS = 60


@contextmanager
def server() -> Iterator[str]:
    """Gives its URL, which has a password. PostgreSQL refuses to run as root."""
    folders = sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))
    if not folders:
        raise RuntimeError("PostgreSQL is not installed under /usr/lib/postgresql")
    programs, password = Path(folders[-1]).parent, secrets.token_hex(8)
    home = Path(tempfile.mkdtemp(prefix="merger-postgresql-", dir="/tmp"))
    (home / "password").write_text(password)
    how: dict[str, Any] = {"cwd": home, "stdout": subprocess.DEVNULL}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        how |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        for path in home, home / "password":
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
    try:
        setup = "-D data -U merger -A scram-sha-256 --pwfile password -E UTF8 --locale C.UTF-8 -N"
        subprocess.run([programs / "initdb", *setup.split()], check=True, **how)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        flags = f"-D data -h 127.0.0.1 -p {port} -F -c unix_socket_directories="
        command = [str(programs / "postgres"), *flags.split()]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, **how) as process:
            try:
                url = f"postgresql://merger:{password}@127.0.0.1:{port}/postgres"
                _wait_for(url, process)
                yield url
            finally:
                process.send_signal(signal.SIGQUIT)
    finally:
        shutil.rmtree(home, ignore_errors=True)


def _wait_for(url: str, process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while True:
        try:
            return psycopg.connect(url).close()
        except psycopg.OperationalError:
            if process.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
