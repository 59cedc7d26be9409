"""Stops the threads that qemu's stub leaves running when one thread reaches a breakpoint.

A debugger would read such a thread's registers at one moment and its stack at another, and now and
then get a backtrace that never existed. A guest thread is one of qemu's, so ptrace can hold it.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import time
from collections.abc import Iterable

_DETACH, _SYSCALL, _SEIZE, _INTERRUPT = 17, 24, 0x4206, 0x4207
_ANY_KIND_OF_CHILD = 0x40000000  # __WALL
_SECONDS_TO_REACH_A_SYSTEM_CALL = 2
_LIBC = ctypes.CDLL(None, use_errno=True)


def _ptrace(request: int, thread: int, data: int = 0) -> None:
    if _LIBC.ptrace(*map(ctypes.c_long, (request, thread, 0, data))) == -1:
        raise OSError(ctypes.get_errno(), f"ptrace request {request:#x} for thread {thread}")


def _stop_at_system_call(thread: int) -> int:
    """Only there are the guest's registers up to date. Gives the signal that it is owed, or 0."""
    _ptrace(_SEIZE, thread)
    _ptrace(_INTERRUPT, thread)
    _ptrace(_SYSCALL, thread, _owed(os.waitpid(thread, _ANY_KIND_OF_CHILD)[1]))
    deadline = time.monotonic() + _SECONDS_TO_REACH_A_SYSTEM_CALL
    while True:
        stopped, status = os.waitpid(thread, _ANY_KIND_OF_CHILD | os.WNOHANG)
        if stopped:
            return _owed(status)
        if time.monotonic() > deadline:
            _ptrace(_INTERRUPT, thread)
        time.sleep(0.0005)


def _owed(status: int) -> int:
    number = os.WSTOPSIG(status) if os.WIFSTOPPED(status) else 0
    return 0 if number == signal.SIGTRAP else number


class HeldThreads:
    def __init__(self) -> None:
        self._signals: dict[int, int] = {}

    def hold(self, threads: Iterable[int]) -> None:
        for thread in threads:
            with contextlib.suppress(ProcessLookupError):  # It has ended.
                self._signals[thread] = _stop_at_system_call(thread)

    def release(self) -> None:
        while self._signals:
            with contextlib.suppress(ProcessLookupError):
                _ptrace(_DETACH, *self._signals.popitem())
