"""Every command as typed in a shell, on the file and on a core of a small and a large app."""

from __future__ import annotations

import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from bench import programs, source
from bench.live import require
from bench.session import ENVIRONMENT
from bench.table import duration, markdown
from objcscope.commands.table import COMMANDS

SMALL, LARGE = (5, 10_000), (programs.LARGE, 1_000_000)  # Images, and objects.
_ROUNDS = 3
_ENOUGH = 2.0  # Seconds, after which a command is not run again.

_CLASS, _METHOD = source.SUBJECT, source.SUBJECT_METHOD
#: Each command line, and something that its answer has, as text and as JSON.
_LINES = {
    "assoc": "keys",
    "audit": _METHOD,
    "cache Item": "setSibling:",
    "categories": _CLASS,
    f"class {_CLASS}": source.SYSTEM_SUBJECT,
    "classes": _CLASS,
    "diff SNAPSHOT": "",
    "doctor": "951.1",
    "explain '[groups count]'": "__NSArrayM",
    "frame 1": "",
    "holders Item": "groups",
    "initialize": "Item",
    "instances": "groups",
    "leaks": "_sibling",
    "load": "Item",
    "locks": "",
    f"methods {_CLASS}": _METHOD,
    "methods --all": _METHOD,
    "object groups --depth 2": "Item",
    "pools": "",
    "protocol Tracked": "Item",
    f"resolve '-[{_CLASS} {_METHOD}]'": _METHOD,
    "snapshot --output SNAPSHOT": "",
    "swizzles": "",
    "whatis tracked": "",
}


class Input(NamedTuple):
    flags: list[str]
    snapshot: Path


def _seconds(line: str, given: Input) -> float:
    """The least time that a user waits for the answer, which goes to a file."""
    words = [str(given.snapshot) if each == "SNAPSHOT" else each for each in shlex.split(line)]
    command = [sys.executable, str(programs.BUILD / "bin" / "objcscope"), *words, *given.flags]
    sign = _LINES[line.removesuffix(" --json")].encode()
    taken: list[float] = []
    while len(taken) < _ROUNDS and sum(taken) < _ENOUGH:
        with tempfile.TemporaryFile() as output:
            start = time.monotonic()
            status = subprocess.run(command, stdout=output, env=ENVIRONMENT, check=False).returncode
            taken.append(time.monotonic() - start)
            output.seek(0)
            # An audit with findings exits with 1.
            require(status in (0, 1) and sign in output.read(), f"`{line}` gave a wrong answer")
    return min(taken)


def table(sizes: tuple[tuple[int, int], ...]) -> str:
    timed = {line.split()[0] for line in _LINES}
    left_out = [
        name for name, each in COMMANDS.items() if not each.needs_live and name not in timed
    ]
    require(not left_out, f"bench/shell.py has no line for {left_out}")
    cells: dict[str, list[str]] = {line: [] for line in _LINES}
    head = ["Text, and JSON"]
    with tempfile.TemporaryDirectory() as folder:
        for kind in ("file", "core"):
            for images, objects in sizes:
                app, core = programs.app_and_core(images, objects)
                given = Input(
                    [f"--{kind}", str(app if kind == "file" else core)], Path(folder, "s")
                )
                head.append(f"{kind.title()}, {(images - 1) * source.CLASSES_PER_IMAGE:,} classes")
                # `diff` needs the snapshot.
                for line in sorted(_LINES, key=lambda each: not each.startswith("snapshot")):
                    forms = [line, f"{line} --json"]
                    works = kind == "core" or COMMANDS[line.split()[0]].reads_files
                    cells[line].append(
                        ", ".join(duration(_seconds(each, given)) for each in forms if works)
                    )
    rows = [[f"`{line.replace(_CLASS, 'CLASS')}`", *row] for line, row in cells.items()]
    return markdown("In a shell", head, rows)
