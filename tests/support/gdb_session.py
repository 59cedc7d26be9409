"""A session in GDB, on a Linux program that runs natively or under qemu."""

from __future__ import annotations

import os
import re
import resource
import shlex
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path

import pytest

from support.programs import BUILD, Program
from support.qemu_threads import HeldThreads
from support.session import TIMEOUT, Session

_OTHER_DEBUGGER = "OBJCSCOPE_PROGRAM" in os.environ
_RESUMES = re.compile(r"(continue|finish|stepi?|nexti?|signal|kill|detach)\b")


class GdbSession(Session):
    _DELETE = "delete"

    def __init__(self, host: str, folder: Path, environment: Mapping[str, str]) -> None:
        super().__init__(host, folder, environment)
        self._qemu: subprocess.Popen | None = None
        self._held = HeldThreads()

    def close(self) -> None:
        self._held.release()
        super().close()

    def attempt(self, line: str) -> tuple[bool, str]:
        if not (self._qemu and _RESUMES.match(line)):
            return super().attempt(line)
        self._held.release()
        succeeded, text = super().attempt(line)
        if succeeded:  # The thread that stopped is now selected, and it answers GDB.
            self._held.hold(self._ask("other_threads"))
        return succeeded, text

    def _launcher(self, prelude: str) -> list[str]:
        serve = "from support import agent; agent.serve(agent.InGdb())"
        settings = ("breakpoint pending on", "disable-randomization off", "debuginfod enabled off")
        early = [word for each in settings for word in ("-iex", f"set {each}")]
        return ["gdb", "--batch", "--nx", *early, "-ex", f"python {prelude}; {serve}"]

    def _knows(self, emulator: str) -> bool:
        cpu = emulator.removeprefix("qemu-").replace("_", "-")
        return cpu in self.command("python print(gdb.architecture_names())")

    def load(self, program: Program) -> None:
        if program.variant.emulator:
            if _OTHER_DEBUGGER and not self._knows(program.variant.emulator[0]):
                pytest.skip("this GDB was built for this machine's CPU alone")
            # As qemu does, look in the sysroot first and then at the path itself.
            root = self.folder / "sysroot"
            root.mkdir()
            (root / "lib").symlink_to(Path(program.variant.emulator[2], "lib"))
            for top in {program.path.parts[1], BUILD.parts[1]}:
                (root / top).symlink_to(f"/{top}")
            self.command(f"set sysroot {root}")
        self.command(f'file "{program.path}"')

    def load_core(self, program: Program, core: Path) -> None:
        self.load(program)
        self.command(f"core-file {core}")

    def _start(self) -> None:
        emulator = self.program.variant.emulator
        if not emulator:
            self.command(f"run {shlex.join(self.arguments)} >{self._stdout} 2>{self._stderr}")
            return
        socket = self.folder / "gdb.socket"
        with self._stdout.open("w") as stdout, self._stderr.open("w") as stderr:
            self._qemu = self._spawn(
                [*emulator, "-g", socket, self.program.path, *self.arguments],
                env=self._environment,
                stdout=stdout,
                stderr=stderr,
            )
        deadline = time.monotonic() + TIMEOUT
        while not (socket.exists() and self.attempt(f"target remote {socket}")[0]):
            assert self._qemu.poll() is None and time.monotonic() < deadline, self.output
            time.sleep(0.02)
        self.command("continue")

    def resume_in_background(self) -> None:
        self.command("continue &")

    def break_at(self, function: str) -> None:
        self.command(f"break -function '{function}'")

    def break_at_entry(self, function: str) -> None:
        self.command(f"break *'{function}'")

    def write_word(self, address: int, value: int) -> None:
        data = value.to_bytes(8, "little")
        self.command(f"python gdb.selected_inferior().write_memory({address}, {data!r})")

    def save_core(self, path: Path) -> None:
        """Under qemu this ends the program."""
        if not self.program.variant.emulator:
            self.command(f"gcore {path}")
            return
        hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
        resource.prlimit(self._qemu.pid, resource.RLIMIT_CORE, (hard, hard))
        self.command("signal SIGABRT")
        self._qemu.wait()
        (core,) = self.folder.glob("qemu_*.core")
        core.rename(path)
