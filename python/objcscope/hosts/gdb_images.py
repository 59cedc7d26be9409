"""Images, sections and symbols in GDB, whose Python API offers them only as command output."""

from __future__ import annotations

import bisect
import os
import re
from typing import NamedTuple

import gdb

_OBJECT_FILE = re.compile(r"^(?:Exec|Object) file:\s+`(.*)', ", re.MULTILINE)
_SECTION = re.compile(
    r"^ *\[\d+\] +(0x\w+)->(0x\w+) at (0x\w+): (\S+) ALLOC(?!.*THREAD_LOCAL)", re.MULTILINE
)


class _Image(NamedTuple):
    path: str
    header: int
    sections: list[tuple[str, int, int]]


# Unlike memory, these change only when an object file comes, goes or moves.
_symbol_tables: dict[tuple[str, int], str] = {}
gdb.events.new_objfile.connect(lambda _: _symbol_tables.clear())


def _loaded_images() -> list[_Image]:
    separate_debug = {each.filename for each in gdb.objfiles() if each.owner is not None}
    _, *parts = _OBJECT_FILE.split(gdb.execute("maint info sections -all-objects", to_string=True))
    images = []
    for path, listing in zip(parts[::2], parts[1::2]):
        # A core's own sections follow the last object file's.
        rows = [
            (name, int(start, 16), int(end, 16), int(offset, 16))
            for start, end, offset, name in _SECTION.findall(listing.partition("\nCore file:")[0])
        ]
        if rows and path not in separate_debug:
            _, start, _, offset = min(rows, key=lambda row: row[1])
            images.append(
                _Image(
                    path,
                    start - offset,
                    [(name, start, end - start) for name, start, end, _ in rows],
                )
            )
    return images


def _symbol_table(image: _Image) -> str:
    """Lines of the form "[12] T 0x1234 name section .text"."""
    key = (image.path, image.header)
    if key not in _symbol_tables:
        quoted = "".join("\\" + each if each in " \\'\"" else each for each in image.path)
        usable = image.path.isprintable()  # A newline in a path would begin another command.
        _symbol_tables[key] = (
            gdb.execute(f"maint print msymbols -objfile {quoted}", to_string=True) if usable else ""
        )
    return _symbol_tables[key]


class Images:
    def __init__(self) -> None:
        self._images = _loaded_images()
        self._extents = sorted(
            (start, start + size, index)
            for index, image in enumerate(self._images)
            for _, start, size in image.sections
        )

    def images(self) -> list[tuple[str, str, int]]:
        paths = (each.path.removeprefix("target:") for each in self._images)
        return [
            (path, path if os.path.isfile(path) else "", each.header)
            for path, each in zip(paths, self._images)
        ]

    def sections(self, image: int) -> list[tuple[str, int, int]]:
        return self._images[image].sections

    def image_at(self, address: int) -> int | None:
        position = bisect.bisect_right(self._extents, (address, 2**64)) - 1
        inside = position >= 0 and address < self._extents[position][1]
        return self._extents[position][2] if inside else None

    def find_symbols(self, name: str, image: int | None) -> list[int]:
        addresses = []
        for each in self._images if image is None else [self._images[image]]:
            table = _symbol_table(each)
            for match in re.finditer(re.escape(f" {name} section "), table):
                *_, kind, address = table[
                    table.rfind("\n", 0, match.start()) : match.start()
                ].split()
                if address.startswith("0x") and kind != "S":  # S is a stub that calls it.
                    addresses.append(int(address, 16))
        return addresses
