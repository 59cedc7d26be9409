"""Finds the programs that objcscope works with, and starts a debugger with it loaded."""

from __future__ import annotations

import json
import os
import pickle
import shlex
import shutil
import site
import subprocess
import tempfile
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from objcscope.errors import Error
from objcscope.setup import bytecode
from objcscope.setup.exchange import REPLY, REQUEST
from objcscope.setup.interpreter import PACKAGE, PLUGIN, is_xcode_python, linked_lldb

GDB_SCRIPT = os.path.join(PACKAGE, "hosts", "gdb_init.py")


def own_command() -> str:
    """What this user types in a shell to run objcscope. pip seldom leaves it on PATH."""
    if shutil.which("objcscope"):
        return "objcscope"
    if is_xcode_python() and os.path.dirname(PACKAGE) == site.getusersitepackages():
        return "xcrun python3 -m objcscope"
    # A build folder, a CMake prefix and a Python prefix each keep it in their own bin.
    for prefix in list(Path(PACKAGE).parents)[1:4]:
        if (prefix / "bin" / "objcscope").is_file():
            return shlex.quote(str(prefix / "bin" / "objcscope"))
    return "python3 -m objcscope"


def xcode_tool(name: str) -> str | None:
    """The path of a tool of the selected Xcode; None where there is no Xcode."""
    if not shutil.which("xcrun"):
        return None
    found = subprocess.run(["xcrun", "--find", name], capture_output=True, check=False)
    return os.fsdecode(found.stdout.rstrip(b"\n")) if found.returncode == 0 else None


def find(variable: str, *names: str) -> str:
    """The program that the environment variable names, or else the first of `names` there is."""
    wanted = [os.environ[variable]] if os.environ.get(variable) else names
    for name in wanted:
        found = shutil.which(name)
        if found:
            return found
    raise Error(f"cannot find {wanted[-1]}; install it, or set {variable} to its path")


def find_lldb() -> str:
    """Xcode's comes before PATH's, which on a Mac may be Homebrew's, with another Python."""
    preferred = os.environ.get("OBJCSCOPE_LLDB") or linked_lldb() or xcode_tool("lldb")
    return find("OBJCSCOPE_LLDB", *filter(None, [preferred]), "lldb-19", "lldb")


def find_gdb() -> str:
    return find("OBJCSCOPE_GDB", "gdb-multiarch", "gdb")


def lldb_quoted(path: str) -> str:
    return '"' + "".join("\\" + each if each in '"\\`$' else each for each in path) + '"'


def lldb_command() -> list[str]:
    """Loads the C++ plugin where this LLDB is the one it was linked against."""
    lldb = find_lldb()
    if os.path.realpath(lldb) == linked_lldb() and not os.environ.get("OBJCSCOPE_NO_PLUGIN"):
        return [lldb, "-O", f"plugin load {lldb_quoted(PLUGIN)}"]
    return [lldb, "-O", f"command script import {lldb_quoted(PACKAGE)}"]


def gdb_command() -> list[str]:
    return [find_gdb(), "-iex", f"source {GDB_SCRIPT}"]


def batch_lldb(module: str) -> list[str]:
    """An LLDB that calls `answer` in that module of `hosts`, and quits."""
    script = f"script import objcscope.hosts.lldb.{module} as host; host.answer(lldb.debugger)"
    return [*lldb_command(), "--batch", "--no-lldbinit", "-o", script]


def ask_lldb(
    module: str,
    request: list[Any],
    subject: str,
    timeout: float | None = None,
    environment: dict[str, str] | None = None,
) -> Any:
    """Has a batch LLDB call `answer` in that module of `hosts`, which calls `reply`."""
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "request.json")
        exchange.write_text(json.dumps(request), encoding="utf-8")
        command = batch_lldb(module)
        try:
            finished = subprocess.run(
                command,
                env={**os.environ, **(environment or {}), REQUEST: str(exchange)},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=timeout,
                check=False,
            )
        except OSError as error:
            raise Error(f"cannot start {command[0]}: {error.strerror}") from None
        except subprocess.TimeoutExpired:
            raise Error(f"LLDB gave no answer on {subject} in {timeout} seconds") from None
        with suppress(FileNotFoundError), open(exchange.with_name(REPLY), "rb") as file:
            return pickle.load(file)
    raise Error(f"LLDB gave no answer on {subject}: {' '.join(finished.stderr.split())[:500]}")


def query_core(name: str, args: Namespace) -> Any:
    """The result of a command on a core, which a batch LLDB opens."""
    for path in (args.core, *(args.file or [])):
        if not (os.path.isfile(path) or (path is not args.core and os.path.isdir(path))):
            raise Error(
                f"{path} is not a file; with --core, give the core and the binaries themselves"
            )
    outcome = ask_lldb("core", [name, vars(args)], args.core, environment=bytecode.environment())
    if "failure" in outcome:
        raise Error(outcome["failure"], outcome["kind"])
    return outcome["result"]
