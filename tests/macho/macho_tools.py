"""Links Mach-O files with lld, and asks both the reader and llvm-objdump about them."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

BUILD = Path(os.environ.get("OBJCSCOPE_BUILD", Path(__file__).parents[2] / "build"))
DUMP = BUILD / "tests" / "macho" / "macho_dump"
STAND_INS = 1 << 45
SYSTEM = """--- !tapi-tbd
tbd-version: 4
targets: [ x86_64-macos, arm64-macos ]
install-name: /usr/lib/libSystem.B.dylib
exports:
  - targets: [ x86_64-macos, arm64-macos ]
    symbols: [ dyld_stub_binder, _system_data, _system_function, _system_optional ]
...
"""


def run(*command: object, stdin: str = "") -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, input=stdin, text=True, stdout=subprocess.PIPE, check=True).stdout


@dataclass
class Linker:
    folder: Path
    cpu: str = "arm64"
    chained: bool = True

    def compile(self, source: str) -> Path:
        output = self.folder / "scratch.o"
        target = f"--target={self.cpu}-apple-macos12"
        run("clang-19", target, "-xc", "-c", "-", "-o", output, stdin=source)
        return output

    def link(self, name: str, source: str, *flags: object) -> Path:
        output = self.folder / name
        output.parent.mkdir(parents=True, exist_ok=True)
        system = self.folder / "libSystem.tbd"
        system.write_text(SYSTEM)
        fixups = "-fixup_chains" if self.chained else "-no_fixup_chains"
        platform = ["-arch", self.cpu, "-platform_version", "macos", "12", "12"]
        run("ld64.lld-19", *platform, fixups, self.compile(source), *flags, system, "-o", output)
        return output

    def dylib(self, name: str, source: str = "", *flags: object) -> Path:
        install_name = "@rpath/" + name.rpartition("Frameworks/")[2]
        return self.link(name, source, "-dylib", "-install_name", install_name, *flags)

    def executable(self, name: str, source: str = "", *flags: object) -> Path:
        return self.link(name, source + "\nint main(void) { return 0; }", *flags)


@dataclass
class Image:
    header: int
    path: Path
    sections: list[tuple[int, int, str]] = field(default_factory=list)


class Reader:
    """What the reader makes of the files and flags in `arguments`."""

    def __init__(self, *arguments: object) -> None:
        self.arguments = arguments
        self.notes: list[str] = []
        self.images: list[Image] = []
        for line in run(DUMP, *arguments).splitlines():
            kind, *values = line.split("\t")
            if kind == "note":
                self.notes.append(values[0])
            elif kind == "image":
                self.images.append(Image(int(values[0], 16), Path(values[1])))
            elif kind == "section":
                self.images[-1].sections.append((int(values[0], 16), int(values[1], 16), values[2]))

    @property
    def names(self) -> list[str]:
        return [image.path.name for image in self.images]

    def ask(self, questions: Sequence[str]) -> list[str]:
        output = run(DUMP, *self.arguments, stdin="".join(f"{each}\n" for each in questions))
        return output.partition("\n\n")[2].splitlines()

    def find(self, name: str) -> list[int]:
        return [int(each, 16) for each in self.ask([f"find {name}"])[0].split()]

    def word(self, address: int, *before: str) -> int:
        answer = self.ask([*before, f"read {address:x} 8"])[-1]
        return int.from_bytes(bytes.fromhex(answer), "little")

    def pointer(self, name: str) -> int:
        (address,) = self.find(name)
        return self.word(address)

    def describe(self, addresses: Sequence[int]) -> list[tuple[str, int] | None]:
        """Each address as a symbol and an offset into it."""
        answers = [each.split("\t") for each in self.ask([f"symbol {at:x}" for at in addresses])]
        return [
            (answer[1], at - int(answer[0], 16)) if answer[0] else None
            for at, answer in zip(addresses, answers)
        ]


def refusal(*arguments: object) -> str:
    words = [str(word) for word in (DUMP, *arguments)]
    result = subprocess.run(words, input="", text=True, capture_output=True, check=False)
    assert result.returncode == 2
    (line,) = result.stderr.splitlines()
    return line


def objdump(path: Path, cpu: str, *flags: str) -> str:
    return run("llvm-objdump-19", "--macho", f"--arch={cpu}", *flags, path)


def rows(path: Path, cpu: str, flag: str) -> list[list[str]]:
    lines = objdump(path, cpu, flag).replace("(weak import)", "").replace("(weak_import)", "")
    return [line.split() for line in lines.splitlines() if re.match(r"\S+ +\S+ +0x", line)]


def unfixed_sections(path: Path, cpu: str) -> tuple[int, dict[int, bytes]]:
    """The header's address, and each section's bytes by address, all as linked."""
    slices = objdump(path, cpu, "--universal-headers")
    fat = re.search(rf"architecture {cpu}\n.*?offset (\d+)", slices, re.DOTALL)
    data = path.read_bytes()[int(fat[1]) if fat else 0 :]
    text = objdump(path, cpu, "--private-headers")
    sections = {}
    for address, size, offset in re.findall(r" addr (\w+)\n +size (\w+)\n +offset (\d+)", text):
        start, count = int(offset), int(size, 16)
        if count:
            sections[int(address, 16)] = data[start : start + count] if start else bytes(count)
    return int(re.findall(r"segname __TEXT\n +vmaddr (\w+)", text)[0], 16), sections


def words_at(sections: dict[int, bytes], addresses: Sequence[int]) -> list[int]:
    starts = [max(start for start in sections if start <= at) for at in addresses]
    return [
        int.from_bytes(sections[start][at - start : at - start + 8], "little")
        for start, at in zip(starts, addresses)
    ]


def check_against_objdump(path: Path, cpu: str) -> tuple[int, int]:
    """Holds every byte of every section to llvm-objdump. Returns how many rebases and binds."""
    linked, expected = unfixed_sections(path, cpu)
    slots = [int(row[2], 16) for row in rows(path, cpu, "--rebase")]
    rebases = dict(zip(slots, words_at(expected, slots)))
    binds = {int(row[2], 16): (row[6], int(row[4])) for row in rows(path, cpu, "--bind")}
    binds |= {int(row[2], 16): (row[4], 0) for row in rows(path, cpu, "--lazy-bind")}
    binds |= {int(row[2], 16): (row[5], int(row[4])) for row in rows(path, cpu, "--weak-bind")}
    for row in rows(path, cpu, "--dyld-info"):
        if row[4] == "rebase":
            rebases[int(row[2], 16)] = int(row[5], 16)
        else:
            binds[int(row[2], 16)] = (row[7], int(row[5], 16))

    reader = Reader("--arch", cpu, path)
    slide = reader.images[0].header - linked
    answers = reader.ask([f"read {at + slide:x} {len(data):x}" for at, data in expected.items()])
    got = dict(zip(expected, map(bytes.fromhex, answers)))
    values = {at: target + slide for at, target in rebases.items()}
    found = reader.ask([f"find {name.removeprefix('_')}" for name, _ in binds.values()])
    for (at, (_, addend)), symbol in zip(binds.items(), found):
        values[at] = (int(symbol, 16) + addend) % (1 << 64)
    for start, data in expected.items():
        fixed = bytearray(data)
        for at, value in values.items():
            if start <= at < start + len(data):
                fixed[at - start : at - start + 8] = value.to_bytes(8, "little")
        assert got[start] == fixed, f"the section at {start:#x}"
    return len(rebases), len(binds)
