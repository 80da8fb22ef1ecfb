"""A PostgreSQL server of the tests' own, on a private socket."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg


def find_programs():
    found = [shutil.which("pg_ctl"), *Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")]
    return next((Path(program).resolve().parent for program in found if program), None)


class PostgresServer:
    def __init__(self, programs):
        self._programs = programs
        self._folder = Path(tempfile.mkdtemp())
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        self._numbers = itertools.count()
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--no-sync", "--username=test", "--encoding=UTF8", "--locale=C")
        self.start()

    def start(self):
        # Only the server is ever killed, not the machine, so the disk needn't be flushed.
        options = f"-h '' -k {self._folder} -c fsync=off"
        self._run("pg_ctl", "start", "-l", "log", "-o", options)

    @property
    def socket(self):
        return f"{self._folder}/.s.PGSQL.5432"

    def crash(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def remove(self):
        self.crash()
        shutil.rmtree(self._folder)

    def new_database(self, encoding="UTF8"):
        name, server = f"test{next(self._numbers)}", f"host={self._folder} user=test"
        with psycopg.connect(f"{server} dbname=postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}'")
        return f"{server} dbname={name}"

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments, "-D", "data"]
        subprocess.run(command, check=True, user=self._user, cwd=self._folder, capture_output=True)
