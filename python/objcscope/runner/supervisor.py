"""Starts the LLDB that runs the program, carries the program's streams, and ends them both."""

from __future__ import annotations

import json
import os
import select
import signal
import socket
import subprocess
import tempfile
import threading
import time
import tty
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from objcscope.errors import Error
from objcscope.setup import launch
from objcscope.setup.exchange import REQUEST

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_GRACE_SECONDS = 3
_POLL_SECONDS = 0.1
_CHUNK = 1 << 16
# More than a terminal holds, so that a program which prints for ever cannot hold up a message.
_MOST_CHUNKS = 64


class Interrupted(Exception):
    def __init__(self, number: int) -> None:
        self.number = number


def to_stderr(data: bytes) -> None:
    with suppress(OSError):
        while data:
            data = data[os.write(2, data) :]


def _feed(fifo: Path) -> None:
    with suppress(OSError), open(fifo, "wb", buffering=0) as sink:
        while data := os.read(0, _CHUNK):
            sink.write(data)


def _kill_group(leader: int) -> None:
    with suppress(OSError):
        os.killpg(leader, signal.SIGKILL)


class Supervisor:
    def __init__(self) -> None:
        self._signal: int | None = None
        self._program: int | None = None
        self._unread = b""
        self._is_over = False
        self._cleanup = stack = ExitStack()
        # A handler that raised could strike between the start of a process and our noting it.
        for each in _ENDING_SIGNALS:
            if signal.getsignal(each) != signal.SIG_IGN:
                stack.callback(signal.signal, each, signal.signal(each, self._note_signal))
        stack.callback(signal.signal, signal.SIGPIPE, signal.signal(signal.SIGPIPE, signal.SIG_IGN))
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # On a terminal the program flushes each line, so a crash loses none of its output.
        self._output, self._terminal = os.openpty()
        stack.callback(os.close, self._output)
        stack.callback(os.close, self._terminal)
        tty.setraw(self._terminal)
        self._link, self._far_end = map(stack.enter_context, socket.socketpair())

    def close(self) -> None:
        self._cleanup.close()

    def _note_signal(self, number: int, _: object) -> None:
        self._signal = number

    def _input(self) -> str:
        """LLDB's server opens the program's streams by name."""
        if os.isatty(0):
            return os.ttyname(0)
        fifo = self._folder / "input"
        os.mkfifo(fifo)
        threading.Thread(target=_feed, args=(fifo,), daemon=True).start()
        return str(fifo)

    def _start(self, request: dict[str, Any]) -> subprocess.Popen[bytes]:
        streams = {"input": self._input(), "output": os.ttyname(self._terminal)}
        exchange = self._folder / "request.json"
        link = self._far_end.fileno()
        exchange.write_text(json.dumps({**request, **streams, "link": link}), encoding="utf-8")
        command = launch.batch_lldb("run")
        try:
            with self._far_end, open(self._folder / "log", "wb") as log:
                return subprocess.Popen(
                    command,
                    env={**os.environ, REQUEST: str(exchange)},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=log,
                    pass_fds=[link],
                    start_new_session=True,  # Ctrl-C is for us, who end things in order.
                )
        except OSError as error:
            raise Error(f"cannot start {command[0]}: {error.strerror}") from None

    def _relay(self) -> None:
        for _ in range(_MOST_CHUNKS):
            if not select.select([self._output], [], [], 0)[0]:
                break
            to_stderr(os.read(self._output, _CHUNK))

    def _receive(self) -> list[dict[str, Any]]:
        ready = select.select([self._link.fileno(), self._output], [], [], _POLL_SECONDS)[0]
        self._relay()
        if self._link.fileno() not in ready:
            return []
        data = self._link.recv(_CHUNK << 4)
        *lines, self._unread = (self._unread + data).split(b"\n")
        messages = list(map(json.loads, lines))
        self._is_over = not data or any("done" in each for each in messages)
        for each in messages:
            self._program = each.get("pid", self._program)
        return messages

    def _end(self, lldb: subprocess.Popen[bytes]) -> None:
        """LLDB ends the program when the link closes, even if we are killed. This makes sure."""
        with suppress(OSError):
            self._link.shutdown(socket.SHUT_WR)
        deadline = time.monotonic() + _GRACE_SECONDS
        while not self._is_over and time.monotonic() < deadline:
            self._receive()
        if self._program:
            _kill_group(self._program)
        with suppress(subprocess.TimeoutExpired):
            lldb.wait(max(deadline - time.monotonic(), 0))
        if lldb.poll() is None:
            _kill_group(lldb.pid)
            lldb.wait()
        self._relay()

    def messages(self, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """What `hosts.lldb.run` sends, up to its last."""
        self._cleanup.callback(self._end, self._start(request))
        while not self._is_over:
            if self._signal:
                raise Interrupted(self._signal)
            for each in self._receive():
                if "done" in each:
                    return
                yield each
        log = (self._folder / "log").read_text("utf-8", "replace")
        raise Error(f"LLDB ended early: {' '.join(log.split())[:500] or 'it gave no reason'}")
