"""A copy of the stopped damage fixture: a host for objcscope whose memory a test may change."""

from __future__ import annotations

import copy
import functools
import os
import re
import struct
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from support.programs import Image, Variant, build, image, runtime_library

PAGE = 4096
_GUEST_BASE = 2**40  # Where qemu is told to put the emulated program's address 0.
_GUEST_SIZE = 2**35  # An iOS isa has room for only 36 address bits.


@dataclass
class Recording:
    """Implements objcscope.hosts.protocol.Host."""

    variant: Variant
    thread_id: int = 1
    printed: dict[str, int] = field(default_factory=dict)
    pages: dict[int, bytes] = field(default_factory=dict)  # by address
    image_rows: list[tuple[str, str, int]] = field(default_factory=list)
    section_rows: list[tuple[int, int, int, str]] = field(default_factory=list)
    symbol_rows: list[tuple[int, int, int, str]] = field(default_factory=list)  # image, at, size
    frame_rows: list[tuple[int, int, int, str, bool]] = field(default_factory=list)

    def copy(self) -> Recording:
        other = copy.copy(self)
        other.pages = dict(self.pages)
        return other

    def write(self, address: int, data: bytes) -> None:
        """Maps whatever pages it needs."""
        while data:
            start, offset = address - address % PAGE, address % PAGE
            part, page = data[: PAGE - offset], self.pages.get(start, bytes(PAGE))
            self.pages[start] = page[:offset] + part + page[offset + len(part) :]
            address, data = address + len(part), data[len(part) :]

    def put(self, address: int, layout: str, *values: int) -> None:
        self.write(address, struct.pack(f"<{layout}", *values))

    def get(self, address: int, layout: str = "Q") -> int:
        return struct.unpack(f"<{layout}", self.read(address, struct.calcsize(layout)))[0]

    def symbol(self, name: str) -> int:
        (address,) = self.find_symbols(name, None)
        return address

    def save(self, path: Path) -> None:
        """In the form that tests/fuzz/recording.cpp reads."""
        lines = [f"arch {self.arch()}", f"thread {self.thread_id}"]
        lines += [f"image {header} {file}" for file, _, header in self.image_rows]
        lines += [f"section {' '.join(map(str, row))}" for row in self.section_rows]
        lines += [f"symbol {' '.join(map(str, row))}" for row in self.symbol_rows]
        lines += [f"frame {' '.join(map(str, row[:4]))}" for row in self.frame_rows]
        lines += [f"variable {row[3]} {row[0]}" for row in self.variables(1, 0, 0)]
        pages = b"".join(b"page %d\n%s" % page for page in self.pages.items())
        path.write_bytes("".join(f"{line}\n" for line in lines).encode() + pages)

    def arch(self):
        return self.variant.arch

    def was_never_written(self, address):
        return False

    def run_id(self):
        return None

    def read(self, address, size):
        data = b""
        while len(data) < size and (page := self.pages.get(address - address % PAGE)):
            data += page[address % PAGE :]
            address += PAGE - address % PAGE
        return data[:size]

    def images(self):
        return self.image_rows

    def sections(self, image):
        return [(name, at, size) for owner, at, size, name in self.section_rows if owner == image]

    def image_at(self, address):
        return next((i for i, at, size, _ in self.section_rows if 0 <= address - at < size), None)

    def find_symbols(self, name, image):
        return [at for i, at, _, each in self.symbol_rows if each == name and image in (None, i)]

    def symbol_at(self, address):
        rows = self.symbol_rows
        return next(((name, at) for _, at, size, name in rows if 0 <= address - at < size), None)

    def threads(self):
        return [(1, self.thread_id)]

    def stop_signal(self, thread):
        return ""

    def region_from(self, address):
        start = end = min((at for at in self.pages if address < at + PAGE), default=None)
        while end in self.pages:
            end += PAGE
        return start and (start, end, True, True, False, "")

    def block_source(self, invoke):
        return None

    def dirty_pages(self, address):
        return None

    def frames(self, thread, limit):
        return self.frame_rows[:limit]

    def selected_frame(self):
        return (1, 0)

    def read_register(self, thread, frame, name):
        column = {"pc": 0, "sp": 1, "rbp": 2, "x29": 2}.get(name)
        return None if column is None else self.frame_rows[frame][column]

    def variables(self, thread, frame, limit):
        prefix = "variable:"
        return [
            (name.removeprefix(prefix), "pointer", 8, at, self._word(at), "")
            for name, at in self.printed.items()
            if name.startswith(prefix) and frame == 0
        ]

    def variable(self, thread, frame, path):
        return next((row for row in self.variables(thread, frame, 0) if [row[0]] == path), None)

    def _word(self, address):
        return self.get(address) if len(self.read(address, 8)) == 8 else None


def fixture(variant: Variant) -> Image:
    """The damage program, with every kind of method list that the release has."""
    sources = ["damage/main.m"] + ["changing_methods/small.S"] * variant.since("787.1")
    system = [image("shared_cache", "system.S", name="libSystemKit.so")] * variant.since("818.2")
    return Image(tuple(sources), ("-Wl,--no-as-needed",), links=tuple(system))


def _tool(*command) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def _add_image(recording: Recording, path: Path, base: int) -> None:
    index = len(recording.image_rows)
    recording.image_rows.append((str(path), str(path), base))
    headers = _tool("llvm-readelf-19", "--sections", "--wide", path)
    for name, at, size in re.findall(r"\] (\S+) +\S+ +(\w{16}) \w+ (\w+)", headers):
        if int(at, 16) and name != ".tbss":
            recording.section_rows.append((index, base + int(at, 16), int(size, 16), name))
    listing = _tool("llvm-nm-19", "--defined-only", "--print-size", path)
    listing += _tool("llvm-nm-19", "--defined-only", "--print-size", "--dynamic", path)
    for at, size, name in sorted(set(re.findall(r"^(\w{16}) (\w{16}) \w (.+)$", listing, re.M))):
        recording.symbol_rows.append((index, base + int(at, 16), int(size, 16), name))


def _add_memory(recording: Recording, pid: int, origin: int, files: list[Path]) -> None:
    row = re.compile(r"^(\w+)-(\w+) (\S+) \S+ \S+ \S+ *(.*)$", re.M)
    maps = [
        (int(start, 16), int(end, 16), mode, name)
        for start, end, mode, name in row.findall(Path(f"/proc/{pid}/maps").read_text())
        if not origin or origin <= int(start, 16) < origin + _GUEST_SIZE
    ]
    for file in files:
        _add_image(recording, file, min(m[0] for m in maps if m[3] == str(file)) - origin)
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for start, end, mode, name in maps:
            ours = Path(name) in files
            if not mode.startswith("r" if ours else "rw") or (name.startswith("/") and not ours):
                continue
            for at in range(start, end, PAGE):
                page = os.pread(memory.fileno(), PAGE, at)
                # Most of qemu's stack is never touched.
                if end - start < 2**20 or page.strip(b"\0"):
                    recording.pages[at - origin] = page


def _add_frames(recording: Recording) -> None:
    """Follows the frame pointers from the method that stopped."""
    fp = recording.printed["frame"]
    method = "-[Dog pose]" if "variable:self" in recording.printed else "+[Animal load]"
    pc, sp = recording.symbol(method) + 32, fp - 96
    while symbol := recording.symbol_at(pc):
        recording.frame_rows.append((pc, sp, fp, symbol[0], False))
        pc, sp, fp = recording.get(fp + 8), fp + 16, recording.get(fp)
    recording.frame_rows.append((pc, sp, fp, "", False))


@functools.cache
def _record(variant: Variant, label: str) -> Recording:
    spec = fixture(variant)
    program = build(spec, variant)
    files = [program.path, *(program.path.with_name(library.name) for library in spec.links)]
    files += [runtime_library(variant).with_name("libobjc.collections.so")]
    origin = _GUEST_BASE if variant.emulator else 0
    emulator = [*variant.emulator, "-B", hex(origin), "-R", hex(_GUEST_SIZE)] if origin else []
    recording = Recording(variant)
    with subprocess.Popen(
        [*emulator, str(program.path)],
        env={**os.environ, "FIXTURE_PAUSE": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        recording.thread_id = process.pid
        try:
            while (line := process.stdout.readline().split()) != ["checkpoint", label]:
                assert line, f"the program ended before checkpoint '{label}'"
                if line[0] == "checkpoint":
                    print(file=process.stdin, flush=True)
                else:
                    recording.printed[line[0]] = int(line[1], 16)
            # On its way to wait for input, it allocates a buffer.
            while Path(f"/proc/{process.pid}/stat").read_text().split()[2] != "S":
                time.sleep(0.005)
            _add_memory(recording, process.pid, origin, [*files, runtime_library(variant)])
        finally:
            process.kill()
    _add_frames(recording)
    return recording


def record(variant: Variant, label: str = "ready") -> Recording:
    """A private copy of the fixture at a checkpoint: "load" or "ready"."""
    return _record(variant, label).copy()
