"""A program that `objcscope run` has launched, and the stops at which it is worth asking."""

from __future__ import annotations

import os
import signal
import threading
import time
from contextlib import suppress
from enum import Enum, auto
from typing import Any, NamedTuple

import lldb

from objcscope.errors import Error
from objcscope.hosts.lldb import target as lldb_target
from objcscope.setup.exchange import REQUEST

_EXITS = ["exit", "quick_exit", "_exit", "_Exit", "__exit"]
_C_LIBRARIES = ("libsystem_c.dylib", "libsystem_kernel.dylib", "libc.so.6")
_FAULTS = ("SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP", "SIGSYS")
_SECONDS_BETWEEN_PAUSES = 0.5


class Why(Enum):
    CRASHED = auto()
    REACHED = auto()
    EXITING = auto()
    HUNG = auto()
    GONE = auto()


class Stop(NamedTuple):
    why: Why
    detail: str = ""  # Of a crash, or the signal that the program did not survive.


class Launched:
    def __init__(self, debugger: Any, request: dict[str, Any]) -> None:
        self._request = request
        self._seconds_left: float | None = request["timeout"]
        self._is_late = False
        self.pid: int | None = None
        debugger.SetAsync(False)
        error = lldb.SBError()
        self._target = debugger.CreateTarget(request["program"], None, None, True, error)
        if not self._target.IsValid():
            raise Error(
                f"LLDB cannot open {request['program']}; give an executable for this machine, "
                "and not a script that starts one"
            )
        self._process = self._target.GetProcess()
        libraries = lldb.SBFileSpecList()
        for each in _C_LIBRARIES:
            libraries.Append(lldb.SBFileSpec(each, False))
        self._exit = self._target.BreakpointCreateByNames(
            _EXITS, lldb.eFunctionNameTypeFull, libraries, lldb.SBFileSpecList()
        )
        self._at = self._target.BreakpointCreateByName(request["at"]) if request["at"] else None

    def launch(self) -> None:
        """Leaves it stopped at its first instruction."""
        request = self._request
        options = lldb.SBLaunchInfo(request["arguments"])
        # Not LLDB's default, which also switches address randomisation off: containers forbid that.
        options.SetLaunchFlags(
            lldb.eLaunchFlagDebug
            | lldb.eLaunchFlagStopAtEntry
            | lldb.eLaunchFlagLaunchInSeparateProcessGroup
        )
        environment = self._target.GetEnvironment()
        environment.Unset(REQUEST)
        for name, _, value in (each.partition("=") for each in request["environment"]):
            environment.Set(name, value, True)
        options.SetEnvironment(environment, False)
        options.AddOpenFileAction(0, request["input"], True, False)
        options.AddOpenFileAction(1, request["output"], False, True)
        options.AddOpenFileAction(2, request["output"], False, True)
        error = lldb.SBError()
        self._process = self._target.Launch(options, error)
        if error.Fail():
            raise Error(f"LLDB cannot start {request['program']}: {error.GetCString()}")
        self.pid = self._process.GetProcessID()
        signals = self._process.GetUnixSignals()
        signals.SetShouldSuppress(signals.GetSignalNumberFromName("SIGINT"), False)

    @property
    def knows_function(self) -> bool:
        return self._at is None or self._at.GetNumLocations() > 0

    @property
    def exit_status(self) -> int:
        return int(self._process.GetExitStatus())

    def _pause_when_late(self, has_stopped: threading.Event, seconds: float) -> None:
        # LLDB loses a pause that comes during a breakpoint's callback, so this presses again.
        while not has_stopped.wait(min(seconds, threading.TIMEOUT_MAX)):
            self._is_late = True
            self._process.SendAsyncInterrupt()
            seconds = _SECONDS_BETWEEN_PAUSES

    def _resume(self) -> None:
        if self._seconds_left is None:
            error = self._process.Continue()
        else:
            start, has_stopped = time.monotonic(), threading.Event()
            watch = threading.Thread(
                target=self._pause_when_late, args=(has_stopped, self._seconds_left)
            )
            watch.start()
            error = self._process.Continue()
            has_stopped.set()
            watch.join()
            self._seconds_left -= time.monotonic() - start
            self._is_late = self._is_late or self._seconds_left <= 0
        if error.Fail() and self._process.GetState() != lldb.eStateExited:
            raise Error(f"LLDB cannot run the program: {error.GetCString()}", "read-failed")

    def _signal(self, thread: Any) -> str:
        if thread.GetStopReason() != lldb.eStopReasonSignal:
            return ""
        number = thread.GetStopReasonDataAtIndex(0)
        return self._process.GetUnixSignals().GetSignalAsCString(number) or ""

    def _has_crashed(self, thread: Any) -> bool:
        faults = (lldb.eStopReasonException, lldb.eStopReasonInstrumentation)
        return thread.GetStopReason() in faults or self._signal(thread) in _FAULTS

    @staticmethod
    def _is_at(thread: Any, point: Any) -> bool:
        if point is None or thread.GetStopReason() != lldb.eStopReasonBreakpoint:
            return False
        pairs = range(0, thread.GetStopReasonDataCount(), 2)
        return point.GetID() in map(thread.GetStopReasonDataAtIndex, pairs)

    def _select(self, thread: Any) -> None:
        self._process.SetSelectedThread(thread)
        thread.SetSelectedFrame(0)

    def run(self) -> Stop:
        """To the next stop that matters, with its thread selected. Other signals are delivered."""
        delivered: dict[int, str] = {}
        while True:
            self._resume()
            if self._process.GetState() not in (lldb.eStateStopped, lldb.eStateCrashed):
                return Stop(Why.GONE, delivered.get(self.exit_status, ""))
            threads = list(self._process)
            for thread in filter(self._has_crashed, threads):
                self._select(thread)
                name = lldb_target.real_name(thread.GetFrameAtIndex(0).GetFunctionName())
                cause = self._signal(thread) or thread.GetStopDescription(200)
                return Stop(Why.CRASHED, f"{cause} in {name}" if name else cause)
            for why, point in ((Why.REACHED, self._at), (Why.EXITING, self._exit)):
                for thread in threads:
                    if self._is_at(thread, point):
                        self._select(thread)
                        return Stop(why)
            if self._is_late:
                self._select(threads[0])
                return Stop(Why.HUNG)
            delivered = {
                each.GetStopReasonDataAtIndex(0): name
                for each in threads
                if (name := self._signal(each))
            }

    def finish(self) -> Stop:
        """Lets a program that is about to exit do so, which flushes its files."""
        for each in filter(None, (self._exit, self._at)):
            each.SetEnabled(False)
        return self.run()

    def kill_group(self) -> None:
        """With whatever it has started. Any thread may call this."""
        if self.pid:
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)

    def kill(self) -> None:
        self._process.Kill()
        self.kill_group()
