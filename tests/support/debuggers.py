"""A program, or its core, inside a real debugger with the extension loaded.

with debug(build(categories()), "gdb") as session:
    session.run_to("main")
    lists = session.objc("methods Foo -i")["lists"]
"""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from support.gdb_session import GdbSession
from support.lldb_session import DarwinSession, LldbSession
from support.programs import Program
from support.session import Session

# scripts/check-debuggers sets this, to test a package that is built for another debugger.
HOSTS = tuple(os.environ.get("OBJCSCOPE_HOSTS", "plugin lldb gdb").split())


@contextlib.contextmanager
def debugger(
    host: str, environment: Mapping[str, str] | None = None, kind: type[Session] | None = None
) -> Iterator[Session]:
    """A debugger with no program. `host` is one of HOSTS."""
    with tempfile.TemporaryDirectory() as folder:
        kind = kind or (GdbSession if host == "gdb" else LldbSession)
        with contextlib.closing(kind(host, Path(folder), environment or {})) as session:
            yield session


@contextlib.contextmanager
def debug(
    program: Program, host: str, *arguments: str, environment: Mapping[str, str] | None = None
) -> Iterator[Session]:
    """The program is loaded, and starts at the first `run_to`, `checkpoints` or `resume`.

    A Mach-O program gets a DarwinSession.
    """
    kind = DarwinSession if program.variant.format == "macho" else None
    with debugger(host, {**program.variant.environment, **(environment or {})}, kind) as session:
        session.program, session.arguments = program, arguments
        session.load(program)
        yield session


@contextlib.contextmanager
def open_core(program: Program, core: Path, host: str) -> Iterator[Session]:
    with debugger(host) as session:
        session.load_core(program, core)
        yield session
