"""Answers one command-line request on a core. `objcscope --core` runs this inside a batch LLDB."""

from __future__ import annotations

import json
import os
from argparse import Namespace
from typing import Any

import lldb

from objcscope.api import Scope
from objcscope.commands.run import guarded, query
from objcscope.commands.table import COMMANDS
from objcscope.errors import Error


def _open(debugger: Any, core: str, files: list[str]) -> None:
    error = lldb.SBError()
    target = debugger.CreateTarget(files[0] if files else None, None, None, False, error)
    if not target.IsValid():
        raise Error(f"LLDB cannot open {files[0]}: {error.GetCString()}")
    # Once LLDB has seen a file, it matches it to the core's image by UUID.
    for path in files[1:]:
        if not target.AddModule(path, None, None).IsValid():
            raise Error(
                f"LLDB cannot open {path}; give an image that the core's process had loaded"
            )
    if not target.LoadCore(core, error).IsValid():
        raise Error(f"{core} is not a core that LLDB can open: {error.GetCString()}")
    debugger.SetSelectedTarget(target)


def answer(debugger: Any) -> None:
    """The request and the answer pass through a file, so that no path is ever quoted for LLDB."""
    exchange = os.environ["OBJCSCOPE_REQUEST"]
    with open(exchange, encoding="utf-8") as file:
        name, fields = json.load(file)
    args = Namespace(**fields)

    def work() -> str:
        _open(debugger, args.core, args.file or [])
        return json.dumps(query(COMMANDS[name], args, Scope.from_lldb(debugger), lambda: False))

    with open(exchange, "w", encoding="utf-8") as file:
        json.dump(guarded(work)._asdict(), file)
