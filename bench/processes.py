"""The measurements that time a whole process: reading a file, and starting a debugger."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench.live import require
from bench.programs import BUILD, FOLDER, run
from bench.session import BARE_GDB, BARE_LLDB, ENVIRONMENT, GDB, HOSTS, with_python

PATIENCE = 30  # Seconds. The time that cctools' otool takes grows with the square of the size.
_STARTS = 15


class Listing(NamedTuple):
    seconds: float
    finished: bool


def find_otool() -> str:
    """cctools' own, which Debian does not package."""
    installed = FOLDER / "cctools" / "bin" / "otool"
    if os.environ.get("OTOOL"):
        return os.environ["OTOOL"]
    if not installed.exists():
        require(
            shutil.which("micromamba") is not None,
            "install micromamba, or set OTOOL to the otool of conda-forge's cctools",
        )
        run("micromamba", "create", "-qy", "-p", FOLDER / "cctools", "-c", "conda-forge", "cctools")
    return str(installed)


def _listing(command: list[str], signs: tuple[bytes, ...], methods: int) -> Listing:
    """Checks that at least `methods` lines of the output start with one of `signs`."""
    seconds: list[float] = []
    while len(seconds) < 3 and sum(seconds) < 10:
        with tempfile.TemporaryFile() as output:
            start = time.perf_counter()
            # A timeout here would make Python poll, and so blur a short time.
            limited = ["timeout", str(PATIENCE), *command]
            status = subprocess.run(limited, stdout=output, env=ENVIRONMENT, check=False).returncode
            seconds.append(time.perf_counter() - start)
            if status == 124:
                return Listing(seconds[-1], False)
            output.seek(0)
            listed = sum(line.lstrip().startswith(signs) for line in output)
        require(
            status == 0 and listed >= methods, f"{command} listed {listed} of {methods} methods"
        )
    return Listing(median(seconds), True)


def listings(file: Path, methods: int, otool: str) -> tuple[Listing, Listing, Listing]:
    """Every method of a file by objcscope, by cctools' otool and by LLVM's."""
    ours = [sys.executable, str(BUILD / "bin" / "objcscope"), "methods", "--all", "--file"]
    return (
        _listing([*ours, str(file)], (b"-", b"+"), methods),
        _listing([otool, "-oV", str(file)], (b"imp ",), methods),
        _listing(["llvm-otool-19", "-oV", str(file)], (b"imp ",), methods),
    )


def loading() -> dict[str, tuple[float, float]]:
    """By host: the seconds to start the debugger and its Python, and what objcscope adds."""
    seconds: dict[str, list[float]] = {host: [] for host in (*HOSTS, BARE_LLDB, BARE_GDB)}
    for _ in range(_STARTS):
        for host, series in seconds.items():
            start = time.perf_counter()
            subprocess.run(
                with_python(host, "pass"), capture_output=True, env=ENVIRONMENT, check=True
            )
            series.append(time.perf_counter() - start)
    alone = {host: median(seconds[BARE_GDB if host == GDB else BARE_LLDB]) for host in HOSTS}
    return {host: (alone[host], median(seconds[host]) - alone[host]) for host in HOSTS}
