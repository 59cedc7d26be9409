"""Look inside the Objective-C runtime of a process, a core or a binary, without running its code.

In LLDB, `command script import` this folder. For scripts, see `objcscope.api`.
"""

from __future__ import annotations

from typing import Any


def __lldb_init_module(debugger: Any, _: dict[str, Any]) -> None:
    from objcscope.hosts import lldb

    lldb.register(debugger)
