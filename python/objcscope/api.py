"""The commands as functions. Each returns what its command prints with `--json --stats`.

    from objcscope.api import Scope

    scope = Scope.from_lldb(lldb.debugger)
    print(scope.resolve("-[Person run]")["winner"])

Failures raise `objcscope.errors.Error`. The result types are in `objcscope.results`.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from objcscope.commands.table import Commands
from objcscope.operands.subjects import Subject
from objcscope.source import Path, Progress, Source, over_files

__all__ = ["Path", "Progress", "Scope", "Subject"]


class Scope(Source, Commands):
    """A process, a core or a set of files, with a method for each command.

    Every call reads afresh whatever can change. Set `runtime` to an objc4 tag to override
    detection, and `roots` to the addresses of tables that libobjc has no symbols for.
    """

    @staticmethod
    def from_files(
        paths: Path | Iterable[Path], arch: str | None = None, *, process: str | None = None
    ) -> Scope:
        """Apps, libraries, archives or folders of them, as they will stand after launch.

        `process` names an app extension or a test bundle, to look at in place of the app.

        Example:
            scope = Scope.from_files(["My.app", "Kit.xcframework"])
        """
        listed = [paths] if isinstance(paths, (str, bytes, os.PathLike)) else paths
        return over_files(Scope, listed, arch, process)

    @staticmethod
    def from_lldb(context: Any) -> Scope:
        """An SBDebugger's selected frame at each call, or an SBFrame or SBExecutionContext.

        Example:
            scope = Scope.from_lldb(lldb.debugger)
        """
        from objcscope.hosts.lldb import source

        return source.over(context, Scope)

    @staticmethod
    def from_gdb() -> Scope:
        """GDB's selected frame at each call.

        Example:
            scope = Scope.from_gdb()
        """
        from objcscope.hosts.gdb import source

        return source.over(Scope)
