"""`objcscope install` and `objcscope uninstall`: loading from the debuggers' init files."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from objcscope.errors import Error
from objcscope.setup import bytecode, init_file, init_syntax, launch
from objcscope.setup.interpreter import PACKAGE

_BACKUP = re.compile(r"(~|[.-](bak|backup|old|orig|save|swp))$")
_LOADED = "objcscope-loaded"


@dataclass
class Report:
    lines: list[str] = field(default_factory=list)
    failed: bool = False

    def fail(self, text: str) -> None:
        self.lines.append(text)
        self.failed = True


def _lldb_files() -> list[Path]:
    """An LLDB or an app named X reads ~/.lldbinit-X, if there is one, instead of ~/.lldbinit."""
    others = sorted(Path.home().glob(".lldbinit-*"))
    others = [path for path in others if path.is_file() and not _BACKUP.search(path.name)]
    return [Path.home() / ".lldbinit", *others]


def _gdb_files() -> list[Path]:
    """GDB reads a gdbinit in its configuration folder, if there is one, instead of ~/.gdbinit."""
    home = Path.home()
    folders = [Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")]
    others = [folder / "gdb/gdbinit" for folder in [*folders, home / "Library/Preferences"]]
    return [home / ".gdbinit", *filter(Path.is_file, others)]


def _loader(call: str) -> str:
    """Python that loads this very copy, and leaves the debugger's module path as it was."""
    # LLDB would evaluate backticks.
    folder = ascii(os.path.dirname(PACKAGE)).replace("`", r"\x60")
    gone = "objcscope is gone from its folder. Install it again, or take it out of your init file."
    is_there = "os.path.isfile(sys.path[0] + '/objcscope/__init__.py')"
    return (
        f"import os, sys; sys.path.insert(0, {folder}); "
        f"objcscope = {is_there} and __import__('objcscope'); del sys.path[0]; "
        f"_ = objcscope.{call} if objcscope else print({gone!r}, flush=True)"
    )


@dataclass(frozen=True)
class _Debugger:
    name: str
    find: Callable[[], str]
    files: Callable[[], list[Path]]
    line: str
    end: Callable[[bytes], int]  # The last place in a file where a command can begin.
    batch: tuple[str, ...]  # The flags that run one more argument as a command, and nothing else.

    def objection(self, program: str) -> str | None:
        """Why the line would not work in that debugger, found by trying it."""
        check = f"; print({_LOADED!r}.upper() * ('objcscope._core' in sys.modules))"
        try:
            trial = subprocess.run(
                [program, *self.batch, self.line + check],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                check=False,
            )
        except OSError as error:
            return f"{program} does not start: {error.strerror}"
        if _LOADED.upper() in trial.stdout:
            return None
        reason = trial.stdout.strip().removeprefix("objcscope: ")
        return reason or f"{program} exited with status {trial.returncode}"


_LLDB = _Debugger(
    "LLDB",
    launch.find_lldb,
    _lldb_files,
    f"script {_loader('load_lldb(lldb.debugger)')}",
    init_syntax.lldb_end,
    ("--no-lldbinit", "--batch", "--source-quietly", "--one-line"),
)
_GDB = _Debugger(
    "GDB",
    launch.find_gdb,
    _gdb_files,
    f"python {_loader('load_gdb()')}",
    init_syntax.gdb_end,
    ("-nx", "-batch", "-ex"),
)


def _shown(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if Path.home() in path.parents else str(path)


def _edit(path: Path, change: Callable[[], bool], report: Report) -> bool | None:
    """Whether the file changed; None if it could not."""
    try:
        return change()
    except (OSError, Error) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        report.fail(f"Cannot edit {_shown(path)}: {reason}.")
        return None


def _install(debugger: _Debugger, report: Report) -> None:
    try:
        objection = debugger.objection(debugger.find())
    except Error:
        report.lines.append(f"{debugger.name} was not found.")
        if debugger is _GDB:
            return
        objection = None  # An IDE's own LLDB reads ~/.lldbinit too.
    if objection:
        # Another copy, built for this debugger's Python, may own the line.
        report.fail(f"Not installed for {debugger.name}: {objection}")
        return
    for path in debugger.files():
        changed = _edit(path, partial(init_file.add, path, debugger.line, debugger.end), report)
        if changed is not None:
            report.lines.append(f"{'Added to' if changed else 'Already in'} {_shown(path)}.")
        else:
            report.lines.append(f"Add this line to it yourself:\n  {debugger.line}")


def install() -> Report:
    report = Report()
    for debugger in (_LLDB, _GDB):
        _install(debugger, report)
    if not report.failed:
        report.lines.append("Start a new debugging session, and type `help objc`.")
        report.lines.append(f"To check it on this machine, run `{launch.own_command()} selftest`.")
    return report


def uninstall() -> Report:
    report = Report()
    for path in (*_lldb_files(), *_gdb_files()):
        if _edit(path, partial(init_file.remove, path), report):
            report.lines.append(f"Removed from {_shown(path)}.")
    if not report.lines:
        report.lines.append("No init file loads objcscope.")
    if cache := bytecode.remove():
        report.lines.append(f"Emptied the cache in {_shown(Path(cache))}.")
    return report
