"""Reads a fixture's memory at its checkpoints, by raw offsets and with no debugger."""

from __future__ import annotations

import contextlib
import os
import re
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

from support.programs import Image, Variant, build, runtime_library

ALL_ONES = 2**64 - 1
# Where qemu is told to put the emulated program's address 0.
_GUEST_BASE = 2**40


def symbols(path: Path, *flags: str) -> dict[str, int]:
    listing = subprocess.run(
        ["llvm-nm-19", "--defined-only", *flags, path], capture_output=True, text=True, check=True
    )
    rows = (line.split(" ", 2) for line in listing.stdout.splitlines())
    return {name: int(value, 16) for value, _, name in rows}


class PausedProgram:
    def __init__(self, process: subprocess.Popen[str], images: list[Path], origin: int) -> None:
        self._origin = origin
        self._process = process
        self._images = images
        self._paused = False
        self._symbols: dict[str, int] = {}
        self.printed: dict[str, str] = {}  # the rest of the latest line, by its first word

    def run_to(self, label: str) -> None:
        assert self._process.stdin and self._process.stdout
        while True:
            if self._paused:
                self._process.stdin.write("\n")
                self._process.stdin.flush()
            line = self._process.stdout.readline()
            assert line, f"the program ended before checkpoint '{label}'"
            word, _, rest = line.rstrip("\n").partition(" ")
            self.printed[word] = rest
            self._paused = word == "checkpoint"
            if self._paused and rest == label:
                return

    def base(self, image: Path) -> int:
        maps = Path(f"/proc/{self._process.pid}/maps").read_text()
        first = re.search(rf"^(\w+)-.* {re.escape(str(image))}$", maps, re.MULTILINE)
        assert first, f"{image} is not mapped"
        return int(first[1], 16) - self._origin

    @property
    def symbols(self) -> dict[str, int]:
        if not self._symbols:
            for image in self._images:
                base = self.base(image)
                self._symbols.update({n: base + value for n, value in symbols(image).items()})
        return self._symbols

    def read(self, address: int | str, layout: str) -> tuple[int, ...]:
        """`address` may be a symbol; `layout` is in the notation of `struct`."""
        with open(f"/proc/{self._process.pid}/mem", "rb", buffering=0) as memory:
            memory.seek(
                self._origin + (self.symbols[address] if isinstance(address, str) else address)
            )
            return struct.unpack(f"<{layout}", memory.read(struct.calcsize(f"<{layout}")))

    def word(self, address: int | str) -> int:
        return self.read(address, "Q")[0]

    def text(self, address: int) -> str:
        return bytes(self.read(address, "32B")).partition(b"\0")[0].decode()

    def name_of(self, address: int) -> str:
        """The longest symbol at the address, which is never one of the linker's markers."""
        return max((name for name, at in self.symbols.items() if at == address), key=len)

    def cls(self, name: str) -> int:
        return self.symbols[f"OBJC_CLASS_$_{name}"]

    def metaclass(self, name: str) -> int:
        return self.symbols[f"OBJC_METACLASS_$_{name}"]

    def class_data(self, cls: int) -> int:
        return self.word(cls + 32) & 0x7FFFFFFFFFF8

    def class_flags(self, cls: int) -> int:
        return self.read(self.class_data(cls), "I")[0]


@contextlib.contextmanager
def paused(spec: Image, variant: Variant, *arguments: str) -> Iterator[PausedProgram]:
    program = build(spec, variant)
    images = [runtime_library(variant), program.path]
    images += [program.path.with_name(library.name) for library in spec.links]
    origin = _GUEST_BASE if variant.emulator else 0
    emulator = [*variant.emulator, "-B", hex(origin)] if origin else []
    with subprocess.Popen(
        [*emulator, str(program.path), *arguments],
        env={**os.environ, **variant.environment, "FIXTURE_PAUSE": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield PausedProgram(process, images, origin)
        finally:
            process.kill()
