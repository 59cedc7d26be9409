"""A debugger in a process of its own, driven through the agent inside it."""

from __future__ import annotations

import contextlib
import json
import os
import re
import select
import signal
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from support.programs import BUILD, REPO, Output, Program

# scripts/check-debuggers sets these, to test a package that is built for another debugger.
OBJCSCOPE = Path(os.environ.get("OBJCSCOPE_PROGRAM", BUILD / "bin" / "objcscope"))
TIMEOUT = int(os.environ.get("OBJCSCOPE_TIMEOUT", "300"))
_AGENT_PATH = [str(REPO / "tests"), str(REPO / "fixtures")]


class Variable(NamedTuple):
    name: str
    kind: str
    size: int
    address: int | None
    value: int | None
    summary: str


class Session:
    """What the two debuggers share. Lines go to the debugger just as a user types them."""

    def __init__(self, host: str, folder: Path, environment: Mapping[str, str]) -> None:
        self.host = host
        self.folder = folder
        self.program: Program | None = None
        self.arguments: tuple[str, ...] = ()
        # Set it before the launch. Only a DarwinSession can be driven asynchronously.
        self.as_xcode = False
        self._started = False
        self._at_checkpoints = False
        self._groups: list[subprocess.Popen] = []
        self._stdout = folder / "stdout"
        self._stderr = folder / "stderr"
        self._stdout.touch()
        self._stderr.touch()
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        self._environment = {
            **os.environ,
            "OBJCSCOPE_TRACEBACK": "1",
            "OBJCSCOPE_NO_PLUGIN": "1" if host == "lldb" else "",
            "DEBUGINFOD_URLS": "",
            **environment,
        }
        with (folder / "log").open("w") as log:
            self._spawn(
                [
                    OBJCSCOPE,
                    *self._launcher(f"import sys; sys.path += {_AGENT_PATH!r}"),
                ],
                env={**self._environment, "AGENT_PIPES": f"{their_requests} {their_replies}"},
                pass_fds=(their_requests, their_replies),
                stdout=log,
                stderr=log,
            )
        os.close(their_requests)
        os.close(their_replies)
        self._requests = os.fdopen(requests, "w")
        self._replies = os.fdopen(replies)

    def _spawn(self, command, **options) -> subprocess.Popen:
        self._groups.append(
            subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                cwd=self.folder,
                start_new_session=True,
                **options,
            )
        )
        return self._groups[-1]

    def close(self) -> None:
        for process in self._groups:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        with contextlib.suppress(BrokenPipeError):
            self._requests.close()
        self._replies.close()

    @property
    def log(self) -> str:
        """What the debugger printed outside any command's result."""
        return (self.folder / "log").read_text(errors="replace")

    def _ask(self, *request):
        print(json.dumps(request), file=self._requests, flush=True)
        ready = select.select([self._replies], [], [], TIMEOUT)[0]
        reply = self._replies.readline() if ready else ""
        assert reply, f"the debugger {'died' if ready else 'hung'} on {request}\n{self.log}"
        return json.loads(reply)

    def attempt(self, line: str) -> tuple[bool, str]:
        return tuple(self._ask("command", line))

    def command(self, line: str) -> str:
        succeeded, text = self.attempt(line)
        assert succeeded, f"{line}\n{text}\n{self.log}"
        return text

    def text(self, line: str) -> str:
        return self.command(f"objc {line}")

    def objc(self, line: str) -> dict:
        return json.loads(self.text(f"{line} --json"))

    def error(self, line: str) -> str:
        """The message of a command that must fail, in one line and by design."""
        succeeded, text = self.attempt(f"objc {line}")
        message = text.strip().removeprefix("error: ")
        assert not succeeded, f"objc {line} succeeded:\n{text}"
        assert "\n" not in message and "has a bug" not in message, f"{message}\n{self.log}"
        return message

    def read(self, address: int, size: int) -> bytes:
        return bytes.fromhex(self._ask("read", address, size))

    def variable(self, expression: str) -> Variable | None:
        """What the host itself finds in the selected frame, for `node.items[2]` and the like."""
        found = self._ask("variable", re.findall(r"[\w$]+", expression))
        return found and Variable(*found)

    @property
    def function(self) -> str | None:
        """Where the innermost frame is; None once the program has exited."""
        where = self._ask("where")
        return where and where[0]

    @property
    def pid(self) -> int:
        return self._ask("where")[2]

    @property
    def output(self) -> Output:
        """What the program has printed so far."""
        stdout, stderr = (each.read_text(errors="replace") for each in (self._stdout, self._stderr))
        return Output(0, stdout, stderr)

    def resume(self) -> None:
        """Starts or continues, until the next stop or the exit."""
        if self._started:
            self.command("continue")
        else:
            self._started = True
            self._start()

    def checkpoints(self) -> Iterator[str]:
        """Stops at each checkpoint left, with its caller selected, and gives its label."""
        if not self._at_checkpoints:
            self._at_checkpoints = True
            self.break_at("checkpoint")
        while True:
            self.resume()
            where = self._ask("where")
            if not where or where[0] != "checkpoint":
                return
            self.command("up")
            yield self.read(where[1], 64).partition(b"\0")[0].decode()

    def run_to(self, label: str) -> None:
        assert label in self.checkpoints(), f"no checkpoint {label}\n{self.output}"

    def flushed_output(self) -> Output:
        """At a checkpoint: lets it return, which flushes all that was printed before it."""
        if self.function == "checkpoint":
            self.command("down")
            self.command("finish")
        return self.output

    def finish(self) -> Output:
        """Runs to the exit or a crash."""
        self.delete_breakpoints()
        self.resume()
        return self.output

    def delete_breakpoints(self) -> None:
        self._at_checkpoints = False
        self.attempt(self._DELETE)  # LLDB fails where there are none.

    def step_instruction(self) -> None:
        self.command("stepi")
