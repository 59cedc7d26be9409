"""A live Darwin process of a real app's size, and the packets that each question takes in it."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from darwin_lldb.debugserver import Packet
from support.debuggers import debug
from support.lldb_session import DarwinSession
from support.programs import PROGRAMS, Program, Variant, build, image, objc_cc

GROUP = 50  # One library with a +load, and the others that it links.
_SOURCES = PROGRAMS / "cable"


class Size(NamedTuple):
    images: int
    threads: int
    mappings: int


FULL = Size(1000, 40, 3000)

#: A command, and what its answer must say, from how the program is written.
QUESTIONS = {
    "methods Screen": "Screen(Statistics)",
    "resolve -[Screen appear]": "-[Screen appear]",
    "explain": "layout",
    "object self": "_model",
    "load": "+[Screen(Statistics) load]",
    "holders Model": "held from sharedCache",
    "holders draft": "held from draft, a variable",
    "holders Window": "held from heldByKit0000",
    "leaks": "Leaked._other",
}


def _renamed(library: bytes, old: str, new: str) -> bytes:
    """With a UUID of its own, too."""
    uuid = re.search(rb"\x1b\0\0\0\x18\0\0\0(.{16})", library, re.DOTALL)
    assert uuid
    library = library.replace(uuid[1], hashlib.sha256(uuid[1] + new.encode()).digest()[:16])
    return library.replace(old.encode(), new.encode())


def _link(plain: Program, images: int, folder: Path) -> None:
    """Linking a thousand libraries would take minutes, so they are copies of two."""
    root = folder / "RuntimeRoot"
    root.mkdir(parents=True)
    first = [root / f"libKit00{number:02}.dylib" for number in range(GROUP)]
    for each in first[1:]:
        each.write_bytes(_renamed(plain.path.read_bytes(), "libKit0000", each.stem))
    flags = "-shared", "-g0", "-DHAS_LOAD"
    objc_cc(plain.variant, *flags, _SOURCES / "system.m", *first[1:], "-o", first[0])
    for name in (f"Kit{group:02}" for group in range(1, images // GROUP)):
        for each in first:
            copy = each.with_name(each.name.replace("Kit00", name))
            copy.write_bytes(_renamed(each.read_bytes(), "Kit00", name))
    inputs = _SOURCES / "main.m", *sorted(root.glob("libKit??00.dylib"))
    objc_cc(plain.variant, "-fobjc-arc", f"-Wl,-rpath,{root}", *inputs, "-o", folder / "main")


def app(images: int, variant: Variant) -> Program:
    """Its libraries are under a RuntimeRoot, by which objcscope knows them for the system's."""
    plain = build(image("cable", "system", "-g0", name="libKit0000.so"), variant)
    inputs = plain.path.with_name("fingerprint"), _SOURCES / "main.m", Path(__file__)
    key = hashlib.sha256(b"".join(each.read_bytes() for each in inputs)).hexdigest()[:12]
    folder = plain.path.with_name(f"app-{images}-{key}")
    with plain.path.with_name("lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "main").exists():
            shutil.rmtree(folder, ignore_errors=True)
            _link(plain, images, folder)
    return Program(folder / "main", variant)


@contextlib.contextmanager
def stopped(size: Size, variant: Variant, host: str, malloc: str = "") -> Iterator[DarwinSession]:
    arguments = str(size.threads), str(size.mappings)
    environment = {"FIXTURE_MALLOC": malloc} if malloc else {}
    with debug(app(size.images, variant), host, *arguments, environment=environment) as session:
        assert isinstance(session, DarwinSession)
        session.run_to("ready")
        yield session


def again(session: DarwinSession, line: str, expected: str) -> list[Packet]:
    """The packets of a command, at a stop where there may have been others."""
    with session.counting() as sent:
        text = session.text(line)
    assert expected in " ".join(text.split()) and "warning:" not in text, f"objc {line}\n{text}"
    return sent


def fresh(session: DarwinSession, line: str) -> list[Packet]:
    """The same at a new stop, at which LLDB has forgotten all memory and regions."""
    session.run_to("ready")
    return again(session, line, QUESTIONS[line])


def pass_debug_trap(session: DarwinSession) -> None:
    """Apple's debugserver moves on past it by itself, as an x86-64 CPU does."""
    if session.program.variant.arch == "arm64":
        frame = "lldb.debugger.GetSelectedTarget().process.selected_thread.frames[0]"
        session.command(f"script {frame}.SetPC({frame}.pc + 4)")


def overflow(session: DarwinSession) -> list[Packet]:
    """From past the debug trap, runs to the crash and explains it."""
    session.resume()
    return again(session, "explain", "arrange calls itself")
