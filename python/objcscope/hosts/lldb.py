"""Registers the commands in LLDB."""

from __future__ import annotations

import sys
from typing import Any

import lldb

from objcscope.commands.command import Command
from objcscope.commands.table import COMMANDS
from objcscope.hosts import interpreter

_SUMMARY = "Look inside the Objective-C runtime, without running code in the target (objcscope)."
_registered: set[int] = set()


class _Handler:
    command: Command
    prefix: str

    def __init__(self, debugger: Any, _: dict[str, Any]) -> None:
        pass

    def get_short_help(self) -> str:
        return self.command.summary

    def get_long_help(self) -> str:
        return self.command.help(self.prefix)

    def __call__(self, debugger: Any, line: str, context: Any, result: Any) -> None:
        from objcscope.api import Scope
        from objcscope.commands.run import run_line

        interrupted = debugger.GetCommandInterpreter().WasInterrupted
        outcome = run_line(
            self.prefix,
            self.command,
            line,
            Scope.from_lldb(context),
            debugger.GetUseColor(),
            interrupted,
        )
        if outcome.failed:
            result.SetError(outcome.text)
        else:
            result.AppendMessage(outcome.text.rstrip("\n"))


def _is_taken(debugger: Any, name: str) -> bool:
    commands = debugger.GetCommandInterpreter()
    # A container is in none of these three, but it does complete.
    matches = lldb.SBStringList()
    commands.HandleCompletion(name, len(name), 0, -1, matches)
    return bool(
        commands.CommandExists(name)
        or commands.UserCommandExists(name)
        or commands.AliasExists(name)
        or name in list(matches)[1:]
    )


def register(debugger: Any) -> None:
    """Harmless the second time: Xcode reads ~/.lldbinit more than once."""
    if debugger.GetID() in _registered:
        return
    problem = interpreter.mismatch()
    if problem:
        print(problem, file=sys.stderr)
        return
    _registered.add(debugger.GetID())
    for prefix in ("objc", "objcscope"):
        # Putting a container over another extension's command crashes LLDB.
        if _is_taken(debugger, prefix):
            if prefix == "objc":
                print("objcscope: `objc` belongs to another extension; type `objcscope` instead.")
            continue
        debugger.HandleCommand(f'command container add --help "{_SUMMARY}" {prefix}')
        for command in COMMANDS.values():
            # LLDB finds a handler by its dotted name.
            name = f"{prefix}_{command.name}"
            globals()[name] = type(name, (_Handler,), {"command": command, "prefix": prefix})
            debugger.HandleCommand(
                f"command script add --class {__name__}.{name} {prefix} {command.name}"
            )


def use_plugin() -> None:
    """Called by the C++ plugin as it loads."""
    if _registered:
        from objcscope.hosts import lldb_target

        lldb_target.plugin_loaded = True
