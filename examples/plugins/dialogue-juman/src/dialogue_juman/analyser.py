"""A running analyser: a line of text in, and a line for each word out, up to `EOS`."""

import re
import subprocess
import threading
from contextlib import suppress
from pathlib import Path


class Analyser:
    def __init__(self, command: list[str], folder: Path, patience: float) -> None:
        self._command = command
        self._folder = folder
        self._patience = patience
        self._process: subprocess.Popen[str] | None = None
        self._lock = threading.Lock()  # A `def` hook may run on several threads at once.

    def version(self) -> str:
        with self._run("-v", stderr=subprocess.STDOUT) as process:
            number = re.search(r"\d+\.\d\S*", process.communicate("")[0])
        return number[0] if number else "unknown"

    def analyse(self, text: str) -> list[str]:
        """Raises `OSError` if the program fails, and starts it afresh for the next text."""
        with self._lock:
            process = self._process = self._process or self._run()
            assert process.stdin and process.stdout
            watchdog = threading.Timer(self._patience, process.kill)
            watchdog.start()
            try:
                print(text, file=process.stdin, flush=True)
                words = []
                for line in process.stdout:
                    if line == "EOS\n":
                        return words
                    if not line.startswith(("@", "#")):  # Other readings, and comments.
                        words.append(line)
                raise ChildProcessError("it stopped, or hung and was killed")
            except BaseException:
                self.close()  # Whatever it has yet to write belongs to this text, not the next.
                raise
            finally:
                watchdog.cancel()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()

    def _run(self, *arguments: str, stderr: int = subprocess.DEVNULL) -> "subprocess.Popen[str]":
        # Its complaints quote the text, which mustn't reach the bot's log.
        return subprocess.Popen(
            [*self._command, *arguments],
            cwd=self._folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
        )
