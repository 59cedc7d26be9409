"""Sessions in LLDB, on a Linux program and on one that it takes for Darwin's."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from darwin_lldb.debugserver import Packet, Settings
from darwin_lldb.server import Server
from support.programs import BUILD, Program
from support.session import TIMEOUT, Session

_WATCH_LLDB = bool(os.environ.get("OBJCSCOPE_WATCH_LLDB"))
# LLDB's commands that evaluate an expression or print a value, for which it may run code.
_EVALUATES = re.compile(r"(p|po|v|call|expr|expression|frame variable|watchpoint set)\b")
# LLDB names all that it compiles for the target __lldb_something or $__lldb_expr.
_COMPILED = re.compile(rb"\b__lldb_\w+")


class LldbSession(Session):
    _DELETE = "breakpoint delete --force"

    def _launcher(self, prelude: str) -> list[str]:
        serve = "from support import agent; agent.serve(agent.InLldb(lldb.debugger))"
        settings = (
            "target.disable-aslr false",  # Containers forbid turning it off.
            "symbols.enable-external-lookup false",
            "stop-disassembly-display never",
        )
        early = [word for each in settings for word in ("-O", f"settings set {each}")]
        if _WATCH_LLDB:
            self._types_log.touch()
            early += ["-O", f"log enable --file {self._types_log} lldb types expr"]
        return ["lldb", "--batch", "--no-lldbinit", *early, "-o", f"script {prelude}; {serve}"]

    @property
    def _types_log(self) -> Path:
        return self.folder / "types.log"

    def _ask(self, *request):
        """Under scripts/check-debuggers, fails if our code makes LLDB try to run any."""
        ours = request[0] != "command" or request[1].startswith(("objc", "script"))
        if not (_WATCH_LLDB and ours):
            return super()._ask(*request)
        with self._types_log.open("rb") as log:
            log.seek(0, os.SEEK_END)
            outcome = super()._ask(*request)
            compiled = sorted({name.decode() for name in _COMPILED.findall(log.read())})
        assert not compiled, f"LLDB tried to run code for {request}: {', '.join(compiled)}"
        return outcome

    def load(self, program: Program) -> None:
        emulator = program.variant.emulator
        if emulator:
            prefix = "settings set platform.plugin.qemu-user"
            self.command(f"{prefix}.architecture {emulator[0].removeprefix('qemu-')}")
            self.command(f"platform select qemu-user --sysroot {emulator[2]}")
        self.command(f'target create "{program.path}"')

    def load_core(self, program: Program, core: Path) -> None:
        emulator = program.variant.emulator
        if emulator:
            self.command(f"platform select remote-linux --sysroot {emulator[2]}")
        self.command(f'target create "{program.path}" --core "{core}"')

    def _start(self) -> None:
        streams = f"-o {self._stdout} -e {self._stderr}"
        emulator = self.program.variant.emulator
        stop = "--stop-at-entry" if emulator else ""
        self.command(f"process launch {stop} {streams} -- {shlex.join(self.arguments)}")
        if emulator:
            self._add_dynamic_linker(next(Path(emulator[2]).glob("lib/ld-linux*")))
            self.command("continue")

    def _add_dynamic_linker(self, path: Path) -> None:
        """Under qemu LLDB never finds it, and so sees no library until the executable starts."""
        entry = int.from_bytes(path.read_bytes()[24:32], "little")
        pc = int(self.command("register read pc").split()[2], 16)
        self.command(f"target modules add {path}")
        self.command(f"target modules load --file {path.name} --slide {pc - entry}")

    def resume_in_background(self) -> None:
        self.command("script lldb.debugger.SetAsync(True)")
        self.command("continue")
        deadline = time.monotonic() + TIMEOUT
        while self.function is not None:  # Another of LLDB's threads takes in the change.
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def break_at(self, function: str) -> None:
        self.command(f'breakpoint set --name "{function}"')

    def break_at_entry(self, function: str) -> None:
        self.command(f"breakpoint set --skip-prologue false --name '{function}'")

    def write_word(self, address: int, value: int) -> None:
        self.command(f"memory write --size 8 {address:#x} {value:#x}")


class DarwinSession(LldbSession):
    """LLDB on a Mach-O program, which it takes for a live Darwin process.

    Any request fails if code ran in the target meanwhile, unless it is one of LLDB's own commands
    that evaluate, or `may_run_code` is set.
    """

    def __init__(self, host: str, folder: Path, environment: Mapping[str, str]) -> None:
        super().__init__(host, folder, environment)
        self.packets: list[Packet] = []
        self.link = Settings(environment=self._environment)
        self.may_run_code = False
        self._server: Server | None = None
        self._checked = 0

    def close(self) -> None:
        super().close()
        if self._server:
            self._server.close()

    @contextlib.contextmanager
    def counting(self) -> Iterator[list[Packet]]:
        """At the end of the block, the list has the packets that were sent in it."""
        sent: list[Packet] = []
        first = len(self.packets)
        yield sent
        sent += self.packets[first:]

    def _ask(self, *request):
        try:
            return super()._ask(*request)
        finally:
            if self._server and self._server.failure:
                raise self._server.failure
            self._check_packets(request)

    def _check_packets(self, request) -> None:
        sent = self.packets[self._checked :]
        self._checked += len(sent)
        if not (self.may_run_code or (request[0] == "command" and _EVALUATES.match(request[1]))):
            ran = [each.request for each in sent if each.runs_code]
            assert not ran, f"code ran in the target for {request}: {ran}"

    def load(self, program: Program) -> None:
        self._server = Server(program.path, BUILD, self.link, self.packets.append)
        # To print the arguments of a method, LLDB itself would run code.
        frame = "frame #${frame.index}: ${frame.pc}{ ${function.name}}{ at ${line.number}}\\n"
        self.command(f'settings set frame-format "{frame}"')
        stop = "thread #${thread.index}{, stop reason = ${thread.stop-reason}}\\n"
        self.command(f'settings set thread-stop-format "{stop}"')
        for line in self._server.target_commands:
            self.command(line)

    def _launch_command(self) -> str:
        self._ask("connect", str(self._server.path), self.as_xcode)
        options = f"-w {self.folder} -o {self._stdout} -e {self._stderr}"
        return f"process launch {options} -- {shlex.join(self.arguments)}"

    def _start(self) -> None:
        self.command(self._launch_command())

    def restart(self, *arguments: str) -> None:
        """The next `resume` launches the program afresh."""
        self.arguments, self._started = arguments, False
        for each in (self._stdout, self._stderr):
            each.write_text("")

    def resume_in_background(self) -> None:
        if not self.as_xcode:
            super().resume_in_background()
            return
        line = "continue" if self._started else self._launch_command()
        self._started = True
        succeeded, text = self._ask("begin", line)
        assert succeeded, text

    def wait(self) -> None:
        """With `as_xcode`, after `resume_in_background`: until the next stop or the exit."""
        self._ask("wait")

    def interrupt(self) -> None:
        """With `as_xcode`, presses the pause button."""
        self._ask("interrupt")
