"""What dyld's cache builder adds to the images: one pool of selectors, and its tables."""

from __future__ import annotations

import random
import struct

from .classes import SIDES, Class
from .images import Image, Regions
from .memory import PAGE, Arena, Memory, signed

BASE, SIZE = 0x180000000, 0xA0000000
TYPES = "v16@0:8"
_SLOT = 32  # Bytes of each selector.
_NUMBERED = "selectorNumber"


class SharedCache:
    def __init__(self, memory: Memory, selectors: int) -> None:
        self._memory = memory
        whole = Arena(BASE, SIZE)
        memory.add(whole, b"dyld_v1  arm64e\0".ljust(0xE0, b"\0") + struct.pack("<QQ", BASE, SIZE))
        text = whole.part(0x58000000, PAGE)
        self.objc_ro = whole.part(0x8000000, PAGE)
        self.regions = Regions(text, *(whole.part(0x10000000, PAGE) for _ in range(3)))
        self.header_infos = self.objc_ro.take(8 + 24 * 4096)
        self.selectors = self.objc_ro.part(selectors * _SLOT, PAGE)
        self.header_info_rws = self.regions.data.take(8 + 8 * 4096)
        self.empty_list = 0
        self.images: list[Image] = []
        self.next_selector = 0
        self._names: dict[int, str] = {}
        self._numbers: dict[str, int] = {}
        self._classes: dict[str, list[tuple[int, int]]] = {}
        self.new_selectors(0, "\N{SHOCKED FACE WITH EXPLODING HEAD}", TYPES)

    def new_selectors(self, count: int, *named: str) -> range:
        """The builder adds each image's new selectors after those of the images before it."""
        for name in named:
            self._names[self.next_selector], self._numbers[name] = name, self.next_selector
            self.next_selector += 1
        self.next_selector += count
        return range(self.next_selector - count, self.next_selector)

    def selector_name(self, number: int) -> str:
        return self._names.get(number) or f"{_NUMBERED}{number}:"

    def selector(self, name: str) -> int | None:
        number = (
            int(name[len(_NUMBERED) : -1])
            if name.startswith(_NUMBERED)
            else self._numbers.get(name)
        )
        return None if number is None else self.selectors.start + _SLOT * number

    def selector_page(self, address: int) -> bytes:
        """Made on demand, since few of them are ever read."""
        first = (address - self.selectors.start) // _SLOT
        names = map(self.selector_name, range(first, first + PAGE // _SLOT))
        return b"".join(name.encode().ljust(_SLOT, b"\0") for name in names)

    def add_image(self, path: str, classes: int, methods: int) -> Image:
        image = Image(path, self.regions, classes, methods)
        image.cache_index = len(self.images)
        self.images.append(image)
        return image

    def list_class(self, name: str, address: int, image: Image) -> None:
        self._classes.setdefault(name, []).append((address, image.cache_index or 0))

    def write_tables(self, opt: int, classes: list[Class]) -> None:
        """`opt` is libobjc's objc_opt_t, which leads to the rest."""
        memory = self._memory
        memory.write(self.header_infos, struct.pack("<II", len(self.images), 24))
        memory.write(self.header_info_rws, struct.pack("<II", len(self.images), 8))
        for index, image in enumerate(self.images):
            record = self.header_infos + 8 + 24 * index
            memory.put(record, image.header - record)
        offsets = [
            each and each - opt for each in (0, self.header_infos, 0, 0, self.header_info_rws)
        ]
        offsets += [0, self.hash_table(self._classes) - opt, 0]
        memory.write(opt, struct.pack("<II8iq", 16, 0, *offsets, self.selectors.start - opt))
        self.empty_list = memory.add_words(self.objc_ro, 3)
        for cls in classes:
            for side in SIDES if cls.preattached else ():
                self._preattach(cls, side)

    def hash_table(self, entries: dict[str, list[tuple[int, int]]]) -> int:
        """Of classes or protocols. The real one is a perfect hash; these buckets are shuffled."""
        memory = self._memory
        names = {name: memory.add_text(self.objc_ro, name) for name in entries}
        capacity = 1 << len(names).bit_length()
        mask = capacity // 4 - 1
        header = struct.pack("<5I4xQ", 0, capacity, len(names), 0, mask, 0)
        table = memory.add(self.objc_ro, header + bytes(1024 + mask + 1 + capacity))
        offsets, objects = [0] * capacity, [0] * capacity
        duplicates: list[int] = []
        for bucket, name in zip(random.Random(0).sample(range(capacity), len(names)), names):
            offsets[bucket] = names[name] - table
            found = [(address - BASE) << 1 | index << 48 for address, index in entries[name]]
            if len(found) == 1:
                objects[bucket] = found[0]
            else:
                objects[bucket] = 1 | len(duplicates) << 1 | len(found) << 48
                duplicates += found
        layout = f"<{capacity}i{capacity}QI{len(duplicates)}Q"
        body = struct.pack(layout, *offsets, *objects, len(duplicates), *duplicates)
        memory.add(self.objc_ro, body, 1)
        return table

    def _preattach(self, cls: Class, side: int) -> None:
        rows = [(e.address, e.image) for e in cls.preattached if e.side == side]
        if not rows:
            return
        own = [each.address for each in cls.own if each.side == side]
        rows.append((own[0] if own else self.empty_list, cls.image))
        table = self.objc_ro.take(8 + 8 * len(rows))
        entries = [
            (address - (table + 8 + 8 * row)) << 16 | (image and image.cache_index or 0)
            for row, (address, image) in enumerate(rows)
        ]
        self._memory.put(table, 8 | len(rows) << 32, *entries)
        self._memory.put(cls.ro + 72 * side + 32, signed(table | 1))
