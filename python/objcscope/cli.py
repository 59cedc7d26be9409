"""The `objcscope` command line."""

from __future__ import annotations

import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterable
from typing import Any, NoReturn

from objcscope import source
from objcscope.commands import arguments
from objcscope.commands.command import SOURCES, Command
from objcscope.commands.lookup import command_named
from objcscope.commands.run import (
    HELP_FLAGS,
    check_output,
    error_document,
    guarded,
    present_in_pieces,
    query,
)
from objcscope.errors import Error, not_live
from objcscope.setup.interpreter import is_xcode_python

_BUFFER = 1 << 16
_TOOLS = {
    "lldb": "Start LLDB with the extension loaded; other arguments pass through.",
    "gdb": "The same for GDB.",
    "install": "Add one line to ~/.lldbinit and ~/.gdbinit, so that every session loads it.",
    "uninstall": "Remove the lines that `install` added.",
    "selftest": "Compare every command's answers with this machine's own Objective-C runtime.",
}


def _usage() -> str:
    from objcscope.commands import overview
    from objcscope.commands.table import COMMANDS

    on_files = [name for name, command in COMMANDS.items() if command.reads_files]
    return "\n".join(
        [
            "Look inside the Objective-C runtime.",
            "",
            "Usage: objcscope COMMAND ... --file PATH [--file PATH...] [--arch ARCH]",
            "       objcscope COMMAND ... --core PATH [--file PATH...]",
            "       objcscope run [--at FUNCTION] [-c 'COMMAND']... -- PROGRAM [ARG...]",
            "       objcscope diff SNAPSHOT SNAPSHOT",
            "       objcscope lldb|gdb ARGS...",
            "       objcscope install|uninstall",
            "       objcscope selftest [COMMAND...]",
            "",
            overview.by_question(),
            "",
            "How do I ask from one shell line, or in CI?",
            f"  {'run':11} Run a program, and ask where it crashes, hangs or is about to exit.",
            "",
            "How do I set it up?",
            *(f"  {name:11} {summary}" for name, summary in _TOOLS.items()),
            "",
            f"These work on files: {', '.join(on_files)}.",
            "`objcscope COMMAND --help` has the flags and examples.\n",
        ]
    )


def _query(command: Command, args: Namespace) -> Any:
    if command.needs_live:
        raise not_live(command.name)
    if args.core:
        from objcscope.setup import launch

        return launch.query_core(command.name, args)

    def no_target() -> NoReturn:
        flags = "--file PATH or --core PATH" if command.reads_files else "--core PATH"
        raise Error(f"give {flags}, or use `objc {command.name}` inside `objcscope lldb`")

    # A diff of two snapshots never opens a target.
    scope = source.Source(no_target, "a shell")
    if args.file:
        scope = source.over_files(source.Source, args.file, args.arch, args.process)
    return query(command, args, scope, lambda: False)


def _start_debugger(name: str, words: list[str]) -> NoReturn:
    from objcscope.setup import launch

    command = launch.lldb_command() if name == "lldb" else launch.gdb_command()
    try:
        os.execv(command[0], [*command, *words])
    except OSError as error:
        raise Error(f"cannot start {command[0]}: {error.strerror}") from None


def _set_up(name: str, words: list[str]) -> tuple[str, int]:
    from objcscope.setup import install

    if HELP_FLAGS.intersection(words):
        return f"{_TOOLS[name]}\n\nUsage: objcscope {name}\n", 0
    if words:
        raise Error(f"{name} takes no arguments, not '{words[0]}'")
    report = install.install() if name == "install" else install.uninstall()
    return "".join(f"{line}\n" for line in report.lines), int(report.failed)


def _program() -> str:
    """For a command that a report suggests. Xcode's pip leaves `objcscope` off PATH."""
    return "xcrun python3 -m objcscope" if is_xcode_python() else "objcscope"


def _print(pieces: Iterable[str]) -> str:
    """Straight to the descriptor: a buffer that cannot be emptied fails again as Python exits."""
    try:
        with open(1, "wb", _BUFFER, closefd=False) as output:
            for piece in pieces:
                output.write(piece.encode(errors="surrogateescape"))
    except OSError as error:
        raise Error(f"cannot write the output: {error.strerror}") from None
    return ""


def main() -> int:
    name, *words = sys.argv[1:] or ["help"]
    if name == "help" and words:
        name, words = words[0], ["--help"]
    status = 0
    wants_json = "--json" in words

    def work() -> Iterable[str]:
        nonlocal status, wants_json
        if name == "help" or name in HELP_FLAGS:
            return [_usage()]
        if name == "--version":
            from objcscope import _core

            return [f"objcscope {_core.version}\n"]
        if name in ("lldb", "gdb"):
            _start_debugger(name, words)
        if name == "run":
            from objcscope import runner
            from objcscope.runner import plan

            wants_json = plan.wants_json(words)
            status = runner.main(words, lambda text: _print([text]))
            return []
        if name == "selftest":
            from objcscope import selftest

            text, status = selftest.main(words)
            return [text]
        if name in _TOOLS:
            text, status = _set_up(name, words)
            return [text]
        command = command_named(name)
        if HELP_FLAGS.intersection(words):
            in_shell = command.help("objcscope", SOURCES)
            details = command.help("objc") if command.needs_live else in_shell
            return [f"{command.summary}\n\n{details}\n"]
        args = arguments.parse("objcscope", command, arguments.rejoin(words), SOURCES)
        args.program, args.is_terminal = _program(), os.isatty(1)
        check_output(command, args)
        result = _query(command, args)
        status = command.exit_status(result, args)
        return present_in_pieces(command, args, result, args.is_terminal)

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `| head` is no error.
    outcome = guarded(lambda: _print(work()))
    if outcome.failed:
        if wants_json:
            guarded(lambda: _print([error_document(outcome)]))
        sys.stderr.write(f"objcscope: {outcome.text}\n")
        return 2
    return status
